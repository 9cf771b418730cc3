# >>> skill-patch >>>
commit-msg:
  commands:
    skill-patch:
      run: skill-patch-git-hook commit-msg {1}
pre-push:
  commands:
    skill-patch:
      run: skill-patch-git-hook pre-push {1} {2}
      use_stdin: true
# <<< skill-patch <<<
