//! `skill-patch retire`.

use insta::assert_snapshot;

use crate::support::World;
use crate::threats::scene::Scene;

#[test]
fn a_retired_proposal_is_gone_for_good() {
    let world = World::new();
    world.ok("draft demo More; sp sign SP-001");
    assert_snapshot!(world.shows("skill-patch retire SP-001"), @r"
    exit: 3
    --- stdout
    SP-002, which changes no file
    .claude/proposals/SP-002-retire-[DATE]-[ID].md

      │ Withdraws SP-001.

    size       +0 -0 in 0 files
    retires    SP-001
    in force   as soon as it is signed
    --- stderr
    error: nothing is signed yet
    help: once you have read it: skill-patch retire SP-001 --expect [HASH] --confirm 'I have read SP-002'
    ");
    assert_snapshot!(world.shows("skill-patch retire SP-001 --commit --confirm 'I have read SP-002' | tail -n 4"), @r"
    exit: 0
    --- stdout
    SP-001 is retired
    Retire SP-001 by SP-002

    Skill-Patch-SHA: [HASH]
    --- stderr

    SP-002 is signed and committed
    ");
    assert_snapshot!(world.shows("sp sign SP-001"), @r"
    exit: 1
    --- stderr
    error: SP-001 was retired, and stays so
    help: redraft it: skill-patch propose --skill .claude/skills/demo --patch .claude/proposals/SP-001-demo-[DATE]-[ID].md
    ");
}

#[test]
fn only_an_open_proposal_can_be_retired() {
    let world = Scene::new();
    world.ok("ship demo More");
    assert_snapshot!(world.shows("skill-patch retire SP-001"), @"
    exit: 7
    --- stderr
    error: SP-001 is already promoted
    help: to undo it: skill-patch propose --revert SP-001
    ");
    assert_snapshot!(world.shows("skill-patch retire SP-002"), @"
    exit: 5
    --- stderr
    error: there is no proposal SP-002
    help: see what there is: skill-patch list
    ");
}

#[test]
fn anyone_drops_a_draft_and_its_number_is_not_used_again() {
    let world = World::new();
    let before = world.files();
    world.ok("draft demo More; rm .git/skill-patch/last-id");
    assert_snapshot!(world.shows("skill-patch retire SP-001"), @r"
    exit: 0
    --- stdout
    SP-001 is retired
    --- stderr
    no commit has it, so a copy is kept: [HOME]/project/.git/skill-patch/retired-SP-001-demo-[DATE]-[ID].md
    ");
    assert_eq!(world.files(), before);
    assert_eq!(world.ok("draft demo Again").out, "SP-002\n");
}
