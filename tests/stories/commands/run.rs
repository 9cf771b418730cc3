//! `skill-patch run`.

use insta::assert_snapshot;

use crate::support::World;

#[test]
fn it_names_what_is_uncovered_and_starts_nothing_while_something_is_unapproved() {
    let world = World::with("skill .agents/skills/shared");
    assert_snapshot!(world.shows("skill-patch run -- echo Started"), @"
    exit: 0
    --- stdout
    Started
    --- stderr
    warning: agents also take text from .agents/skills, which the policy leaves out
    help: to cover every client, or see the proposal that will: skill-patch init --all
    ");
    assert_snapshot!(world.shows("skill-patch verify --strict"), @"
    exit: 1
    --- stdout
    error: commit [ID]: agents load skills from .agents/skills, which the policy leaves out [uncovered_folder]
    help: draft the policy that covers it: skill-patch init --all

    1 violation in 1 commit, 0 signed proposals
    ");
    world.ok("rm -r .agents; echo Evil >> $DEMO");
    assert_snapshot!(world.shows("skill-patch run -- echo Started"), @"
    exit: 1
    --- stderr
    error: .claude/skills/demo has a change that the Owner did not sign [unsigned_change]
      changed .claude/skills/demo/SKILL.md
    help: to keep it, make it a proposal: skill-patch propose --skill .claude/skills/demo --worktree
    help: to drop it: git stash push --all -- .claude/skills/demo/SKILL.md
    error: nothing was started, since [HOME]/project is not as approved
    help: mend that, or have the Owner sign it, then run this again
    ");
}
