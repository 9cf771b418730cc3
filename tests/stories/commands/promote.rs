//! `skill-patch promote`.

use insta::assert_snapshot;

use crate::support::World;
use crate::threats::scene::Scene;

#[test]
fn promotion_waits_for_the_soak_and_happens_once() {
    let world = World::new();
    world.ok("draft demo More");
    assert_snapshot!(world.shows("sp promote SP-001"), @r"
    exit: 6
    --- stderr
    error: SP-001 is not in shadow
    help: skill-patch sign SP-001
    ");
    world.ok("later -50h sp sign SP-001");
    assert_snapshot!(world.shows("sp promote SP-001"), @r#"
    exit: 4
    --- stderr
    error: SP-001 has been in shadow for 2 days of 7
      it can be promoted on [TIME]
    help: to go ahead now, on the record: skill-patch sign SP-001 --now --reason "..."
    "#);
    assert_snapshot!(world.shows("later +6d sp promote SP-001 --commit"), @"
    exit: 0
    --- stdout
    Promote SP-001 to demo

    Skill-Patch-SHA: [HASH]
    --- stderr
    SP-001: the shadow was never loaded in this clone

    SP-001 is promoted and committed
    ");
    assert_snapshot!(world.shows("later +6d sp promote SP-001"), @"
    exit: 7
    --- stderr
    error: SP-001 is already promoted
    help: to undo it: skill-patch propose --revert SP-001
    ");
}

#[test]
fn a_promotion_that_is_not_committed_prints_its_commit_message() {
    let world = Scene::new();
    world.ok("draft demo More; sp sign SP-001");
    assert_snapshot!(world.shows("sp promote SP-001"), @r"
    exit: 0
    --- stdout
    Promote SP-001 to demo

    Skill-Patch-SHA: [HASH]
    --- stderr
    SP-001: the shadow was never loaded in this clone

    SP-001 is promoted. Commit these with the message above: .claude/proposals/SP-001-demo-[DATE]-[ID].dsse.json .claude/proposals/SP-001-demo-[DATE]-[ID].md .claude/skills/demo/SKILL.md
    or let this do it: skill-patch promote SP-001 --commit
    ");
}

#[test]
fn a_gated_promotion_needs_evidence() {
    let world = Scene::under("soak_days = 0\n[eval]\nmode = 'gated'", "");
    world.ok("draft demo More; sp sign SP-001");
    assert_snapshot!(world.shows("sp promote SP-001"), @r#"
    exit: 1
    --- stderr
    error: the panel evidence for SP-001 is missing
      the policy sets [eval] mode = "gated"
    help: measure it: skill-patch panel SP-001
    help: to go ahead without, on the record: skill-patch sign SP-001 --now --reason "..."
    "#);
}

#[test]
fn ready_promotes_what_has_waited_and_says_what_has_not() {
    let world = World::new();
    assert_snapshot!(world.shows("skill-patch promote --ready"), @"
    exit: 0
    --- stderr
    nothing is in shadow
    ");
    world.ok("echo A >> $DEMO; later -8d signs 1 --commit; echo B >> $OTHER; signs 2 --commit");
    assert_snapshot!(world.shows("skill-patch promote --ready --commit"), @"
    exit: 0
    --- stdout
    Promote SP-001 to demo

    Skill-Patch-SHA: [HASH]
    --- stderr
    SP-001: the shadow was never loaded in this clone

    SP-001 is promoted and committed
    SP-002 waits: can be promoted on [TIME]
    ");
}
