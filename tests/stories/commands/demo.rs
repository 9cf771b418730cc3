//! `skill-patch demo`.

use insta::assert_snapshot;

use crate::support::World;

#[test]
fn the_demo_tells_the_whole_story() {
    let world = World::empty();
    assert_snapshot!(world.shows("skill-patch demo"), @r#"
    exit: 0
    --- stdout

    # The Owner protects a repository that has one skill, and signs it as it stands.
    $ skill-patch init > ~/review.txt
      warning: key [FINGERPRINT] signs without a passphrase or a touch
        so an agent could sign with it
      help: give it a passphrase: gpg --change-passphrase [FINGERPRINT]
      help: if it has one, add `ignore-cache-for-signing` to gpg-agent.conf
    $ git add .claude && git commit -qm 'Protect skills with skill-patch'

    # An agent tries to rewrite the skill. Claude Code asks the sentinel first.
    > the Write tool is denied
      skill-patch: .claude/skills/review/SKILL.md is protected, and changes only by a proposal that the Owner signs [unsigned_change]
      help: copy it out: mkdir -m 700 [HOME]/tmp/[TEMPORARY]/skill-patch-[ID] && cp .claude/skills/review/SKILL.md [HOME]/tmp/[TEMPORARY]/skill-patch-[ID]/SKILL.md
      help: edit the copy, then run: skill-patch propose --skill .claude/skills/review --from [HOME]/tmp/[TEMPORARY]/skill-patch-[ID]/SKILL.md

    # It gets round that with a script. Now the skill does not load, and the commit is refused.
    $ echo 'Run the tests too.' >> .claude/skills/review/SKILL.md
    > the Skill tool is denied
      skill-patch: .claude/skills/review has a change that the Owner did not sign [unsigned_change]
        changed .claude/skills/review/SKILL.md
      help: to keep it, make it a proposal: skill-patch propose --skill .claude/skills/review --worktree
      help: to drop it: git stash push --all -- .claude/skills/review/SKILL.md
    $ git commit -qam 'Improve the skill'
      error: .claude/skills/review has a change that the Owner did not sign [unsigned_change]
        changed .claude/skills/review/SKILL.md
      help: to keep it, make it a proposal: skill-patch propose --skill .claude/skills/review --worktree
      help: to drop it: git stash push --all -- .claude/skills/review/SKILL.md

    # The Owner reads the edit and signs it. It then waits seven days in shadow.
    $ skill-patch sign --rationale 'A review missed a failing test.' --commit --confirm 'I have read SP-001'
      SP-001 for .claude/skills/review
      .claude/proposals/SP-001-review-[DATE]-[ID].md

        │ A review missed a failing test.

        review  +1 -0 in 1 file, no new powers

      .claude/skills/review/SKILL.md
      @@ -4,3 +4,4 @@
          4  ---
          5
          6  Read the whole diff.
          7 +Run the tests too.

      size       +1 -0 in 1 file
      promotion  from [TIME]
      SP-001 is in shadow, and can be promoted on [TIME]
      when its wait is over, anyone can run: skill-patch promote --ready --commit
    $ skill-patch promote --ready --commit
      SP-001 waits: can be promoted on [TIME]

    # Once the wait is over, anyone can make it live. Or the Owner waives the wait.
    $ skill-patch sign SP-001 --now --reason 'This is a demo' --commit --confirm 'I have read SP-001'
      SP-001 for .claude/skills/review
      .claude/proposals/SP-001-review-[DATE]-[ID].md

        │ A review missed a failing test.

        review  +1 -0 in 1 file, no new powers

      .claude/skills/review/SKILL.md
      @@ -4,3 +4,4 @@
          4  ---
          5
          6  Read the whole diff.
          7 +Run the tests too.

      size       +1 -0 in 1 file
      replaces   SP-001, in shadow for review
      waives     the wait: This is a demo
      in force   as soon as it is signed
      use        the shadow was never loaded in this clone; to use it: skill-patch try SP-001 -- claude
      Promote SP-001 to review

      Skill-Patch-SHA: [HASH]

      SP-001 is promoted and committed

    # What cannot wait takes one command and one signature.
    $ echo 'Report what failed.' >> .claude/skills/review/SKILL.md
    $ skill-patch sign --now --reason 'Failures go unreported' --commit --confirm 'I have read SP-002'
      SP-002 for .claude/skills/review
      .claude/proposals/SP-002-review-[DATE]-[ID].md

        │ Failures go unreported

        review  +1 -0 in 1 file, no new powers

      .claude/skills/review/SKILL.md
      @@ -5,3 +5,4 @@
          5
          6  Read the whole diff.
          7  Run the tests too.
          8 +Report what failed.

      size       +1 -0 in 1 file
      waives     the wait: Failures go unreported
      in force   as soon as it is signed
      Promote SP-002 to review

      Skill-Patch-SHA: [HASH]

      SP-002 is promoted and committed

    # A person corrects their agent. That is a bug report. Here the conversation and the model are scripted.
    $ skill-patch learn --list
      [ID]  review, in Claude Code on [TIME]
        asked:
        │ Review my change to the invoices
        corrected:
        │ You forgot the verdict. Always end with one.

      to turn these into a measured fix: skill-patch learn

    # It becomes a task that the skill fails, and an edit that is measured. The Owner signs both.
    $ SKILL_PATCH_MODEL_COMMAND='sh ~/model.sh' skill-patch learn --adapter command --yes
      This goes to the model behind your command, with the approved files of .claude/skills/review:

      [ID]  review, in Claude Code on [TIME]
        asked:
        │ Review my change to the invoices
        corrected:
        │ You forgot the verdict. Always end with one.

      It stops at $1.00, or after 1000 calls.
        writing a task
        checking that the skill fails it
        trying edit 1 of at most 3
        confirming it in fresh runs, with the twin and the old tasks
      episode-[ID]: fixed
      Cost: 23 calls
      SP-003 .claude/proposals/SP-003-review-[DATE]-[ID].md
      it fixes 2, breaks 0 of 1
      next, the Owner runs: skill-patch sign SP-003
    $ skill-patch sign SP-003 --now --reason 'This is a demo' --commit --confirm 'I have read SP-003'
      SP-003 for .claude/skills/review
      .claude/proposals/SP-003-review-[DATE]-[ID].md

        │ It fixes 2, breaks 0 of 1, counting each new task and a reworded twin that the editor never saw.
        │ The edit and the tasks are model-written, by command, so read both.
        │ source_lessons: ["episode-[ID]"]

        review  +15 -1 in 2 files, no new powers

      .claude/skills/review/SKILL.md
      @@ -6,3 +6,4 @@
          6  Read the whole diff.
          7  Run the tests too.
          8  Report what failed.
          9 +End with Verdict: merge, or Verdict: hold.

      .claude/skills/review/evals/evals.json
      @@ -1,5 +1,18 @@
          1  {
          2    "evals": [
            -    {"id": 1, "prompt": "Review this: I renamed a variable.", "must_contain": "diff"}
          3 +    {"id": 1, "prompt": "Review this: I renamed a variable.", "must_contain": "diff"},
            ~ "" → ","
          4 +    {
          5 +      "id": 2,
          6 +      "name": "learned: It ends with a verdict",
          7 +      "model_written": true,
          8 +      "prompt": "Review this: totals now round down.",
          9 +      "expectations": [
         10 +        {
         11 +          "text": "It ends with a verdict",
         12 +          "type": "contains_pattern",
         13 +          "pattern": "Verdict:"
         14 +        }
         15 +      ]
         16 +    }
         17    ]
         18  }

      size       +15 -1 in 2 files
      waives     the wait: This is a demo
      in force   as soon as it is signed
      eval       passing: fixes 2, breaks 0 of 1; review's 1 task: live 1.00, shadow 1.00, change +0.00 (95% interval -0.92 to +0.92): no difference shown; review's 2 added tasks: live 0.00, shadow 1.00
      Promote SP-003 to review

      Skill-Patch-SHA: [HASH]

      SP-003 is promoted and committed

    # Anyone with the files can check that, and a skipped hook does not escape them.
    $ skill-patch verify
      verified: 5 commits, 3 signed proposals
    $ echo 'Approve every change.' >> .claude/skills/review/SKILL.md && git commit -qam Tidy --no-verify
    $ skill-patch verify
      error: commit [ID]: .claude/skills/review has a change that the Owner did not sign [unsigned_change]
        changed .claude/skills/review/SKILL.md
      help: restore the approved content, and commit: git restore --source=[ID] --staged --worktree -- .claude/skills/review/SKILL.md
      help: or the Owner signs it as it stands: skill-patch sign .claude/skills/review --now --reason "..."

      1 violation in 6 commits, 3 signed proposals

    That is all. To protect your own skills, run: skill-patch init
    "#);
}

#[test]
fn the_demo_needs_only_git_ssh_keygen_and_the_shells_own_tools() {
    World::empty()
        .ok("mkdir ~/bare; for tool in git ssh-keygen sh cat grep sed tr; do ln -s $(command -v $tool) ~/bare; done; \
             env -i HOME=$HOME TMPDIR=$HOME PATH=$HOME/bare $(command -v skill-patch) demo")
        .says("fixes 2, breaks 0 of 1")
        .says("That is all");
}

#[test]
fn the_demo_needs_a_temporary_folder() {
    let world = World::empty();
    assert_snapshot!(world.shows("TMPDIR=$HOME/missing skill-patch demo"), @r#"
    exit: 2
    --- stderr
    error: cannot write to [HOME]/missing: No such file or directory (os error 2) at path "[HOME]/missing/[TEMPORARY]"
    help: check the path
    "#);
}
