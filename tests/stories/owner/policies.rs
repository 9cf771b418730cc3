//! A new policy: it is in force at once, states every unit anew, and lets no edit skip its wait.

use crate::support::{DEMO, command_after};
use crate::threats::scene::Scene;

const EDIT: &str = "echo 'max_diff_lines = 300' >> $SETTINGS";

#[test]
fn approved_units_are_only_listed_and_an_edit_that_is_not_named_stays_unsigned() {
    let scene = Scene::under("", "");
    scene.ok(&format!(
        "{EDIT}; echo Mine >> $DEMO; skill .claude/skills/new"
    ));
    let run = scene.ok("signs 1 policy --commit");
    run.says("demo stays approved").never("Mine").never("BODY_");
    scene.passes();
    scene.loads("other");
    scene.does_not_load("demo");
    scene.does_not_load("new");
}

#[test]
fn an_edit_goes_with_a_policy_only_if_its_wait_is_waived() {
    let scene = Scene::under("", "");
    scene.ok(&format!("{EDIT}; echo Mine >> $DEMO"));
    let refusal = scene.refuses("signs 1 policy demo --commit", 1).err;
    let command = command_after(&refusal, "make it live at once: ").replace("...", "Why");
    scene.ok(&format!("{command} --confirm 'I have read SP-001'"));
    scene.is_committed();
    scene.passes();
}

#[test]
fn a_mark_that_came_too_early_does_not_go_live_with_a_policy() {
    let scene = Scene::under("", "");
    scene.ok(
        "echo Early >> $DEMO; signs 1 --commit; mark $(record SP-001); echo Early >> $DEMO; sneak",
    );
    scene.ok(EDIT);
    scene.refuses("signs 2 policy", 1).says("cannot go with it");
}

#[test]
fn what_a_policy_newly_guards_is_shown_in_full_and_taken_as_it_stands() {
    let scene = Scene::under("", "echo 'Be tidy.' > notes.md");
    scene
        .ok(r#"echo 'protect = ["notes.md"]' >> $SETTINGS; signs 1 policy --commit"#)
        .says("+Be tidy.");
    scene.passes();
    scene.ok("echo More >> notes.md; sneak");
    scene.fails().on_unit("notes.md");
}

#[test]
fn waiting_proposals_are_signed_again_and_keep_their_days() {
    let scene = Scene::under("", "");
    scene.ok("echo One >> $DEMO; later -8d signs 1 --commit; echo Two >> $DEMO; later -3d signs 2 --commit");
    let asked = scene
        .run(&format!("{EDIT}; skill-patch sign policy --commit"))
        .exits(3)
        .says("+Two");
    scene.ok(&format!(
        "sleep 1; {}",
        command_after(&asked.err, "once you have read it: ")
    ));
    scene.is_committed();
    scene.ok("skill-patch promote --ready --commit; skill-patch verify");
    assert!(scene.read(DEMO).ends_with("One\n"));
    scene.ok("later +5d skill-patch promote --ready --commit; later +5d skill-patch verify");
    assert!(scene.read(DEMO).ends_with("One\nTwo\n"));
}

#[test]
fn one_that_waits_on_another_branch_takes_one_signature_after_the_merge() {
    let scene = Scene::under("", "");
    scene.ok(
        "git switch -qc topic; echo More >> $DEMO; later -8d signs 1 --commit; git switch -q main",
    );
    scene.ok(&format!("{EDIT}; signs 2 policy --commit; merge topic"));
    scene.ok("sp sign SP-001 --commit; skill-patch promote --ready --commit; grep -q More $DEMO");
    scene.passes();
}

#[test]
fn removing_a_signer_takes_effect_at_once_and_the_review_lists_what_they_approved() {
    let scene = Scene::team("");
    scene.ok(
        "echo More >> $DEMO; at_once 1 --key mate@; skill-patch signers remove mate@example.com",
    );
    scene
        .ok("sp sign SP-002 --key owner@ --commit")
        .says("demo in SP-001, by");
    scene.ok("not grep $(fpr mate) $SIGNERS");
    scene.passes();
    scene.loads("demo");
}

#[test]
fn signing_after_a_merge_drops_what_a_removed_key_had_added() {
    let scene = Scene::team("");
    scene.ok(
        "git switch -qc topic; echo Theirs >> $DEMO; at_once 1 --key mate@; git switch -q main
        enact signers remove mate@example.com; git switch -q topic; merge main",
    );
    scene.verify("main..topic", 1);
    scene.ok("at_once 3").says("drops").says("+Theirs");
    scene.is_committed();
    scene.verify("main..topic", 0);
    scene.passes();
}

#[test]
fn rival_policies_are_settled_first_and_every_unit_is_then_shown() {
    let scene = Scene::new();
    scene.ok(
        "git switch -qc side; policy 'soak_days = 1'; git switch -q main; policy 'soak_days = 2'
        merge -X ours side; echo More >> $DEMO",
    );
    let refusal = scene.refuses("at_once 3", 1).err;
    let command = command_after(&refusal, "sign that first: ");
    scene
        .ok(&format!(
            "git restore $DEMO; {command} --accept script --commit --confirm 'I have read SP-003'"
        ))
        .says("+BODY_other");
    scene.passes();
}

#[test]
fn text_that_only_an_expired_key_approved_is_shown_in_full() {
    let init = "key brief default 2y; faketime 2020-06-01 skill-patch init --signer owner@ --signer brief@";
    let scene = Scene::set_up("", init);
    scene.ok("echo Old >> $DEMO; faketime 2020-07-01 skill-patch sign --key brief@ --now --reason Why --commit --confirm 'I have read SP-001'");
    scene
        .run("echo New >> $DEMO; skill-patch sign")
        .exits(3)
        .says("+Old");
    scene
        .run("git restore $DEMO; echo New >> $OTHER; skill-patch sign")
        .exits(3)
        .never("+BODY_other");
}
