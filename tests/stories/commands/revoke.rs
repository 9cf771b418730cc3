//! `skill-patch revoke`.

use insta::assert_snapshot;

use crate::support::World;

#[test]
fn a_revocation_is_reviewed_and_takes_effect_at_once() {
    let world = World::new();
    world.ok("land demo Bad; git branch behind");
    assert_snapshot!(world.shows("skill-patch revoke demo --reason Misleads --commit"), @r"
    exit: 3
    --- stdout
    SP-002 for .claude/skills/demo
    .claude/proposals/SP-002-revoke-demo-[DATE]-[ID].md

      │ Misleads

      demo  +0 -1 in 1 file, no new powers

    .claude/skills/demo/SKILL.md
    @@ -4,4 +4,3 @@
        4  ---
        5
        6  BODY_demo
          -Bad

    size       +0 -1 in 1 file
    bans       .claude/skills/demo as of SP-001
    waives     the wait: Misleads
    in force   as soon as it is signed
    --- stderr
    .claude/skills/demo goes back to what SP-000 held
    error: nothing is signed yet
    help: once you have read it: skill-patch revoke demo --reason Misleads --commit --expect [HASH] --confirm 'I have read SP-002'
    ");
    assert_snapshot!(world.shows("skill-patch revoke demo --reason Misleads --commit --confirm 'I have read SP-002' | tail -n 4"), @r"
    exit: 0
    --- stdout
    in force   as soon as it is signed
    Promote SP-002 to demo

    Skill-Patch-SHA: [HASH]
    --- stderr
    .claude/skills/demo goes back to what SP-000 held

    SP-002 is promoted and committed
    ");
    assert_snapshot!(world.shows("git switch -q behind; skill-patch status"), @r"
    exit: 1
    --- stdout
    error: .claude/skills/demo has text that SP-002 on main revoked [revoked_skill]
      Misleads
    help: take it in: git merge --no-edit main
    ");
}

#[test]
fn only_a_live_skill_can_be_revoked() {
    let world = World::new();
    world.ok("draft demo More");
    assert_snapshot!(world.shows("skill-patch revoke SP-001 --reason Bad"), @"
    exit: 1
    --- stderr
    error: SP-001 is not promoted
    help: to drop one that is not live: skill-patch retire SP-001
    ");
    assert_snapshot!(world.shows("skill-patch revoke policy --reason Bad"), @"
    exit: 1
    --- stderr
    error: the policy cannot be revoked
    help: name a skill; to undo a change to the policy: skill-patch propose --revert SP-NNN
    ");
    assert_snapshot!(world.shows("skill-patch revoke demmo --reason Bad"), @"
    exit: 5
    --- stderr
    error: there is no skill called demmo
    help: did you mean demo?
    ");
}
