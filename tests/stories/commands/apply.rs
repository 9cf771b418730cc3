//! `skill-patch apply`.

use insta::assert_snapshot;

use crate::support::World;
use crate::threats::scene::Scene;

#[test]
fn a_signed_proposal_goes_into_shadow_and_is_promoted_after_the_soak() {
    let world = World::new();
    world.ok("draft demo More; sign SP-001");
    assert_snapshot!(world.shows("skill-patch apply SP-001 --confirm yes"), @r#"
    exit: 3
    --- stderr
    error: the phrase must be exactly "I have read SP-001"
    help: read its review, then pass: --confirm "I have read SP-001"
    "#);
    assert_snapshot!(world.shows("sp apply SP-001 --promote"), @r"
    exit: 6
    --- stderr
    error: SP-001 is not in shadow
    help: skill-patch sign SP-001
    ");
    assert_snapshot!(world.shows("sp apply SP-001"), @r"
    exit: 0
    --- stdout
    SP-001 is in shadow, and can be promoted on [TIME]
      .git/skill-patch/shadows/SP-001/.claude/skills/demo/SKILL.md.shadow.md
    ");
    assert_snapshot!(world.shows("later +2d sp apply SP-001 --promote"), @r#"
    exit: 4
    --- stderr
    error: SP-001 has been in shadow for 2 days of 7
      it can be promoted on [TIME]
    help: to go ahead now, on the record: skill-patch sign SP-001 --now --reason "..."
    "#);
    assert_snapshot!(world.shows("later +8d sp apply SP-001 --promote --commit"), @"
    exit: 0
    --- stdout
    Promote SP-001 to demo

    Skill-Patch-SHA: [HASH]
    --- stderr
    SP-001: the shadow was never loaded in this clone

    SP-001 is promoted and committed
    ");
    assert_snapshot!(world.shows("later +8d sp apply SP-001"), @"
    exit: 7
    --- stderr
    error: SP-001 is already promoted
    help: to undo it: skill-patch propose --revert SP-001
    ");
}

#[test]
fn only_a_signers_signature_of_this_very_text_counts() {
    let world = World::new();
    world.ok("draft demo More; key stranger");
    assert_snapshot!(world.shows("sp apply SP-001"), @r"
    exit: 2
    --- stderr
    error: SP-001 has 0 valid signatures and needs 1
    help: a signer runs: skill-patch sign SP-001
    ");
    world.ok("sign SP-001 -u stranger@");
    assert_snapshot!(world.shows("sp apply SP-001"), @r"
    exit: 2
    --- stderr
    error: .claude/proposals/SP-001-demo-[DATE]-[ID].md.asc is not a signer's signature of SP-001
      key [FINGERPRINT] is not published in .claude/trust
    help: sign it: skill-patch sign SP-001
    ");
    world.ok("sign SP-001 -u owner@; echo Afterthought >> $(ls $P/SP-001*.md)");
    assert_snapshot!(world.shows("sp apply SP-001"), @r"
    exit: 2
    --- stderr
    error: .claude/proposals/SP-001-demo-[DATE]-[ID].md.asc is not a signer's signature of SP-001
      a signature is damaged, or was made over other text
    help: sign it: skill-patch sign SP-001
    ");
    assert_snapshot!(world.shows("sp apply SP-002"), @"
    exit: 5
    --- stderr
    error: there is no proposal SP-002
    help: see what there is: skill-patch list
    ");
}

#[test]
fn a_shadow_is_written_on_request() {
    let world = Scene::new();
    world.ok("draft demo More; sp sign SP-001");
    assert_snapshot!(world.shows("sp apply SP-001"), @r"
    exit: 0
    --- stdout
    SP-001 is in shadow, and can be promoted now
      .git/skill-patch/shadows/SP-001/.claude/skills/demo/SKILL.md.shadow.md
    ");
}

#[test]
fn a_retired_proposal_is_not_applied() {
    let world = World::new();
    world.ok("draft demo More; sign SP-001; sp apply SP-001; skill-patch retire SP-001 --confirm 'I have read SP-002'");
    assert_snapshot!(world.shows("sp apply SP-001"), @r"
    exit: 1
    --- stderr
    error: SP-001 was retired, and stays so
    help: redraft it: skill-patch propose --skill .claude/skills/demo --patch .claude/proposals/SP-001-demo-[DATE]-[ID].md
    ");
}
