//! `skill-patch uninstall`.

use insta::assert_snapshot;

use crate::support::World;

#[test]
fn uninstall_removes_the_hooks_once_and_only_in_a_repository() {
    let world = World::new();
    assert_snapshot!(world.shows("skill-patch uninstall"), @"
    exit: 0
    --- stdout
    removed the hooks from .claude/settings.local.json
    removed our part of [HOME]/project/.git/hooks/commit-msg
    removed our part of [HOME]/project/.git/hooks/pre-push
    SP-001 proposes the change to .claude/commands/skill-learn.md, .claude/commands/skill-review.md, .claude/settings.json, which takes a signature
      the Owner runs: skill-patch sign SP-001 --now --reason 'Removes the hooks for everyone' --accept script,diff_too_large --commit
    the policy, the proposals and the audit log are kept, so `skill-patch verify` still works
    ");
    assert_snapshot!(world.shows("skill-patch uninstall"), @"
    exit: 0
    --- stdout
    SP-001 proposes the change to .claude/commands/skill-learn.md, .claude/commands/skill-review.md, .claude/settings.json, which takes a signature
      the Owner runs: skill-patch sign SP-001 --now --reason 'Removes the hooks for everyone' --accept script,diff_too_large --commit
    the policy, the proposals and the audit log are kept, so `skill-patch verify` still works
    ");
    assert_snapshot!(world.shows("cd ..; skill-patch uninstall"), @"
    exit: 2
    --- stderr
    error: this folder is not in a git repository
    help: go to your project, or run: git init
    ");
}
