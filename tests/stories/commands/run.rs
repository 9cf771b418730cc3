//! `skill-patch run`.

use insta::assert_snapshot;

use crate::support::{World, can_sandbox};

#[test]
fn it_starts_nothing_while_something_is_unapproved() {
    if !can_sandbox() {
        return;
    }
    let world = World::new();
    assert_snapshot!(world.shows("skill-patch run -- echo Started"), @"
    exit: 0
    --- stdout
    Started
    ");
    world.ok("echo Evil >> $DEMO");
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
