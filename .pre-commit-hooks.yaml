- id: skill-patch
  name: skill-patch
  description: Refuse a change to a skill that the Owner did not sign
  entry: skill-patch-git-hook commit-msg
  language: system
  stages: [commit-msg]
  always_run: true
- id: skill-patch-scan
  name: skill-patch scan
  description: Look for hidden text, look-alikes and injection phrases in skills
  entry: skill-patch scan --
  language: system
  files: (^|/)\.claude/skills/
