//! The specification's way: `propose`, plain gpg, `apply`, seven days, and `--promote`.

use crate::support::{DEMO, World, command_after};
use crate::threats::scene::Scene;

#[test]
fn it_lands_with_its_trailer_and_a_clone_of_depth_one_verifies_it() {
    let mut scene = Scene::under("", "");
    scene.ok("draft demo Lesson; cp $(proposal SP-001) ../signed; sign SP-001; sp apply SP-001");
    scene.ok("git add -A; git commit -qm Shadow; skill-patch verify");
    scene
        .refuses("later +6d sp apply SP-001 --promote", 4)
        .says("6 days of 7");
    scene.ok("later +8d sp apply SP-001 --promote --commit; cmp ../signed $(proposal SP-001)");
    scene
        .ok("gpg --verify $P/SP-001*.asc $(proposal SP-001); git log -1")
        .says("Skill-Patch-SHA: ");
    scene.move_to_a_clone("--depth 1");
    scene.ok("later +8d skill-patch verify");
    assert!(scene.read(DEMO).ends_with("Lesson\n"));
}

#[test]
fn the_wait_runs_from_the_signature_whatever_date_the_draft_has() {
    let world = World::new();
    world.ok("later -30d draft demo Lesson; sign SP-001; sp apply SP-001");
    world
        .refuses("sp apply SP-001 --promote", 4)
        .says("0 days of 7");
}

#[test]
fn signatures_from_elsewhere_add_up_to_the_threshold() {
    let scene = Scene::team("soak_days = 0\nthreshold = 2");
    scene.ok("draft demo Lesson; gpg -u owner@ -o ../binary.sig --detach-sign $(proposal SP-001)");
    let apply = "sp apply SP-001 --signature";
    scene
        .run(&format!("{apply} ../binary.sig"))
        .exits(2)
        .says("has 1 valid signature and needs 2");
    scene
        .run(&format!("{apply} ../binary.sig"))
        .exits(2)
        .says("has 1 valid signature");
    scene.refuses("sp apply SP-001 --promote", 6);
    scene.ok("gpg -u mate@ --armor -o - --detach-sign $(proposal SP-001) | sed 's/$/\\r/' > ../mailed.asc");
    scene.ok(&format!(
        "{apply} ../mailed.asc; sp apply SP-001 --promote --commit"
    ));
    scene.passes();
}

#[test]
fn one_signer_may_use_gpg_and_the_other_the_ceremony_in_either_order() {
    let scene = Scene::team("soak_days = 0\nthreshold = 2");
    scene
        .run("draft demo One; sign SP-001 -u owner@; sp apply SP-001")
        .exits(2);
    scene.ok("sp sign SP-001 --key mate@; sp promote SP-001 --commit");
    scene
        .run("draft demo Two; sp sign SP-002 --key mate@")
        .says("1 valid signature");
    scene.ok("sign SP-002 -u owner@; sp apply SP-002; sp promote SP-002 --commit");
    scene.passes();
}

#[test]
fn a_draft_that_names_another_statement_than_its_own_is_refused() {
    let scene = Scene::new();
    scene.ok("draft demo Lesson; echo 'More prose.' >> $(proposal SP-001); sign SP-001");
    let refusal = scene
        .refuses("sp apply SP-001", 1)
        .says("names a statement other")
        .err;
    scene.ok(command_after(&refusal, "redraft it: "));
    scene.ok("sign SP-002; sp apply SP-002; sp apply SP-002 --promote --commit");
    scene.passes();
}

#[test]
fn a_signed_draft_of_another_repository_is_refused() {
    let mut scene = Scene::new();
    scene.ok("draft demo Lesson; sign SP-001; git init -q ../second");
    scene.root = scene.home().join("second");
    scene.ok("skill .claude/skills/demo; skill-patch init; sneak; cp ../project/$P/SP-001* $P");
    scene
        .refuses("sp apply SP-001", 1)
        .says("names a statement other");
}

#[test]
fn it_takes_no_policy_and_no_link_to_text_that_the_diff_does_not_show() {
    let scene = Scene::with("echo Unseen > notes.md");
    scene.ok("echo 'soak_days = 1' > ../a.toml; skill-patch propose --policy --from ../a.toml; sign SP-001");
    scene
        .refuses("sp apply SP-001", 1)
        .says("changes the policy");
    scene.ok("cp -R $SKILL ../c; ln -s ../../../notes.md ../c/notes.md");
    scene.ok("skill-patch propose --skill demo --from ../c --accept link; sign SP-002");
    scene.ok("skill-patch show SP-002").says("+Unseen");
    scene
        .refuses("sp apply SP-002", 1)
        .says("brings in notes.md");
    scene.ok("sp sign SP-002 --accept link; sp promote SP-002 --commit");
    scene.passes();
}

#[test]
fn it_starts_no_rival_of_a_waiting_proposal() {
    let world = World::new();
    world.ok("draft demo One; draft demo Two; sign SP-001; sign SP-002; sp apply SP-001");
    world
        .refuses("sp apply SP-002", 1)
        .says("SP-001 is already in shadow");
}

#[test]
fn a_review_shows_all_of_a_skill_that_only_an_expired_key_approved() {
    let scene = Scene::set_up(
        "soak_days = 0",
        "gpg -q --batch --passphrase '' --quick-gen-key 'brief <brief@example.com>' ed25519 sign 2d
        skill-patch init --signer owner@ --signer brief@",
    );
    scene.ok("seq 1000 1020 >> $DEMO; at_once 1 --key brief@; draft demo Lesson");
    scene.ok("skill-patch show SP-002").never("+1000");
    scene.ok("later +5d skill-patch show SP-002").says("+1000");
    scene.ok("later +5d sign SP-002 -u owner@");
    scene
        .refuses("later +5d sp apply SP-002", 1)
        .says("only an expired key");
}

#[test]
fn it_brings_no_revoked_text_back_and_the_inbox_does_not_offer_it() {
    let scene = Scene::new();
    scene.ok("echo Bad >> $DEMO; at_once 1");
    scene.ok("skill-patch revoke demo --reason Harm --confirm 'I have read SP-002' --commit");
    scene.ok("skill-patch propose --revert SP-002; sign SP-003");
    scene
        .refuses("sp apply SP-003", 1)
        .says("revoked this very text");
    scene.ok("skill-patch review").never("skill-patch apply");
    scene
        .refuses("skill-patch propose --revert SP-000", 2)
        .says("is the root");
}
