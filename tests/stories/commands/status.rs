//! `skill-patch status`.

use insta::assert_snapshot;

use crate::support::World;

#[test]
fn status_names_what_is_in_shadow_and_fails_on_what_is_unapproved() {
    let world = World::new();
    assert_snapshot!(world.shows("skill-patch status"), @"
    exit: 0
    --- stdout
    everything protected is approved (2 skills)
    ");
    world.ok("draft demo More; sp sign SP-001");
    assert_snapshot!(world.shows("skill-patch status"), @"
    exit: 0
    --- stdout
    everything protected is approved (2 skills)
    SP-001  shadow    demo  can be promoted on [TIME]
    ");
    world.ok("echo Unsigned >> $OTHER");
    assert_snapshot!(world.shows("skill-patch status"), @"
    exit: 1
    --- stdout
    error: .claude/skills/other has a change that the Owner did not sign [unsigned_change]
      changed .claude/skills/other/SKILL.md
    help: to keep it, make it a proposal: skill-patch propose --skill .claude/skills/other --worktree
    help: to drop it: git stash push --all -- .claude/skills/other/SKILL.md
    the Owner can read and sign all edits at once, with `skill-patch sign`
    SP-001  shadow    demo  can be promoted on [TIME]
    ");
}

#[test]
fn there_is_no_status_before_init() {
    let world = World::empty();
    assert_snapshot!(world.shows("skill-patch status"), @"
    exit: 2
    --- stderr
    error: this repository has no skill-patch policy
    help: set one up: skill-patch init
    ");
}

#[test]
fn status_names_the_rivals_in_a_dispute() {
    let world = World::new();
    world.ok("git switch -qc side; land demo Theirs; git switch -q main; land demo Ours");
    world.ok("git merge -q --no-verify --no-edit -X ours side");
    assert_snapshot!(world.shows("skill-patch status"), @r#"
    exit: 1
    --- stdout
    error: .claude/skills/demo is in dispute: SP-001 and SP-002 landed apart, and nobody has signed the result [content_mismatch]
    help: put the wanted text in place, and the Owner runs: skill-patch sign .claude/skills/demo --now --reason "..."
    "#);
}
