//! `skill-patch log`.

use insta::assert_snapshot;

use crate::support::World;

#[test]
fn the_log_says_who_approved_a_skill_and_what_happened() {
    let world = World::new();
    world.ok("draft demo More; sp sign SP-001");
    world.ok("sp sign SP-001 --now --reason 'An outage' --commit");
    assert_snapshot!(world.shows("skill-patch log demo"), @r"
    exit: 0
    --- stdout
    .claude/skills/demo
    SP-001  [ID]
      signed by owner <owner@example.com> ([FINGERPRINT]) on [TIME]
      wait waived by owner <owner@example.com>: An outage
    SP-000  [ID]  the root of trust
      signed by owner <owner@example.com> ([FINGERPRINT]) on [TIME]
    ");
    assert_snapshot!(world.shows("skill-patch log"), @r"
    exit: 0
    --- stdout
    [TIME]  skill_patch_signed    SP-000 policy
    [TIME]  skill_patch_proposed  SP-001 demo
    [TIME]  skill_patch_applied   SP-001 demo shadow
    [TIME]  skill_patch_applied   SP-001 demo promoted
    [TIME]  skill_patch_waived    SP-001 demo An outage
    ");
    assert_snapshot!(world.shows("skill-patch log dmeo"), @"
    exit: 5
    --- stderr
    error: there is no skill called dmeo
    help: did you mean demo?
    ");
}

#[test]
fn there_is_no_log_outside_a_repository() {
    let world = World::empty();
    assert_snapshot!(world.shows("cd ..; skill-patch log"), @"
    exit: 1
    --- stderr
    error: this folder is not in a git repository
    help: go to your project, or run: git init
    ");
}
