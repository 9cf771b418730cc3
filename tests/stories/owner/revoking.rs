//! `revoke`: back to the earlier text or out, at once, also in checkouts that lag behind.

use crate::support::{DEMO, command_after};
use crate::threats::scene::Scene;

fn revoke(number: u32, arguments: &str) -> String {
    format!(
        "skill-patch revoke {arguments} --reason Bad{number} --commit --confirm 'I have read SP-00{number}'"
    )
}

fn last_line(scene: &Scene) -> String {
    scene.read(DEMO).lines().last().unwrap().to_owned()
}

#[test]
fn each_revocation_goes_further_back_and_never_to_revoked_text() {
    let scene = Scene::under("", "");
    scene.ok("echo One >> $DEMO; at_once 1; echo Two >> $DEMO; at_once 2");
    for (number, wanted) in [(3, "One"), (4, "BODY_demo")] {
        scene.ok(&revoke(number, "demo"));
        assert_eq!(last_line(&scene), wanted);
        scene.loads("demo");
    }
    scene.ok(&revoke(5, "demo")).says("so it is removed");
    assert!(!scene.has(DEMO));
    assert_eq!(scene.signatures(), 5);
    scene.is_committed();
    scene.passes();
}

#[test]
fn it_never_goes_back_to_text_that_nobody_signed() {
    let scene = Scene::new();
    scene.ok(
        "skill .claude/skills/fresh; sneak; echo Bad >> .claude/skills/fresh/SKILL.md; at_once 1",
    );
    scene.ok(&revoke(2, "fresh"));
    assert!(!scene.has(".claude/skills/fresh"));
    scene.verify("--strict", 0);
}

#[test]
fn revoking_a_proposal_takes_back_its_skills_and_what_was_built_on_them() {
    let scene = Scene::new();
    scene.ok(r"echo Bad | tee -a $DEMO >> $OTHER; printf '\0\377' > $SKILL/a.bin; at_once 1");
    scene.ok("ship demo Later; draft other Waiting; sp sign SP-003; sneak");
    let run = scene.ok(&revoke(4, "sp-001"));
    run.says("demo as of SP-001")
        .says("demo as of SP-002")
        .says("SP-003 is retired");
    scene.ok("git diff --quiet root -- .claude/skills");
    scene.is_committed();
    scene.passes();
}

#[test]
fn delete_removes_the_skill_and_an_edit_in_the_way_is_not_lost() {
    let scene = Scene::new();
    scene.ok("ship demo One; echo Mine >> $DEMO");
    let refusal = scene.refuses(&revoke(2, "demo --delete"), 1).err;
    scene.ok(command_after(&refusal, "to drop it: "));
    scene.ok(&revoke(2, "demo --delete"));
    assert!(!scene.has(DEMO));
    scene.passes();
}

#[test]
fn one_signer_of_two_stops_a_skill_and_the_second_brings_back_the_earlier_text() {
    let scene = Scene::team("threshold = 2");
    scene.ok("echo Bad >> $DEMO; at_once 1 --key owner@; sp sign SP-001 --key mate@ --commit");
    scene
        .ok(&revoke(2, "demo --key owner@"))
        .says("its ban counts already");
    scene.does_not_load("demo");
    scene.loads("other");
    scene
        .refuses("skill-patch retire SP-002", 1)
        .says("cannot be withdrawn");
    scene.ok("sp sign SP-002 --key mate@ --commit");
    assert_eq!(last_line(&scene), "BODY_demo");
    scene.is_committed();
    scene.passes();
}

#[test]
fn the_same_revocation_again_does_nothing_and_no_variable_switches_it_off() {
    for target in ["demo", "SP-002", "demo --delete"] {
        let scene = Scene::new();
        scene.ok("ship demo Good; ship demo Bad");
        scene.ok(&format!("CEO_SOTA_DISABLE=1 {}", revoke(3, target)));
        scene.ok("not grep -r Bad .claude/skills");
        let before = scene.files();
        scene.ok(&revoke(3, target)).says("already");
        assert_eq!(scene.files(), before);
    }
}

#[test]
fn a_revocation_follows_a_rename_and_spares_an_unrelated_new_skill() {
    let scene = Scene::new();
    scene.ok("ship demo Bad; git mv $SKILL .claude/skills/jotter; skill .claude/skills/new
        sed -i 's/name: demo/name: jotter/' .claude/skills/jotter/SKILL.md; seq 20 >> .claude/skills/new/SKILL.md
        git add -A; at_once 2");
    scene.ok(&revoke(3, "SP-001")).says("jotter");
    assert_eq!(scene.ok("ls .claude/skills").out, "new\nother\n");
    scene.passes();
}

#[test]
fn what_another_branch_built_on_the_bad_text_is_banned_and_what_never_held_it_is_not() {
    let scene = Scene::new();
    scene.ok("ship demo Bad; git switch -qc topic; ship demo Later; git switch -q main");
    scene.ok(&revoke(3, "demo"));
    scene.ok("git switch -q topic");
    scene.does_not_load("demo");
    scene.ok("git switch -qc release root; ship demo Fix");
    scene.loads("demo");
}

#[test]
fn a_policy_that_stated_the_bad_text_anew_does_not_hide_what_came_before() {
    let scene = Scene::new();
    scene.ok("ship demo Bad; git switch -qc topic; ship demo Later; git switch -q main; policy 'soak_days = 1'");
    scene.ok(&revoke(4, "demo"));
    assert_eq!(last_line(&scene), "BODY_demo");
    scene.ok("git switch -q topic");
    scene.does_not_load("demo");
}

#[test]
fn a_revocation_that_is_picked_onto_a_release_branch_takes_one_signature_there() {
    let scene = Scene::new();
    scene.ok("ship demo Bad; git branch release; ship demo Later");
    scene.ok(&revoke(3, "SP-001"));
    scene.ok("git switch -q release; git cherry-pick -X theirs main; at_once 4");
    assert_eq!(last_line(&scene), "BODY_demo");
    scene.passes();
}

#[test]
fn a_branch_that_lacks_the_revocation_does_not_load_the_skill_until_it_merges() {
    let scene = Scene::new();
    scene.ok("ship demo Bad; branch_off topic main");
    scene.loads("demo");
    scene.ok(&format!(
        "git switch -q main; {}; git switch -q topic",
        revoke(2, "demo")
    ));
    let denial = scene.agent_loads("demo").denied("revoked_skill");
    scene.loads("other");
    scene.ok(command_after(&denial, "take it in: "));
    scene.loads("demo");

    scene.ok("git switch -q --detach root");
    scene.loads("demo");
}

#[test]
fn a_clone_stops_loading_it_once_it_has_fetched() {
    let mut scene = Scene::new();
    scene.ok("git branch -m trunk; ship demo Bad");
    scene.move_to_a_clone("");
    scene.ok(&format!("cd ../project; {}", revoke(2, "demo")));
    scene.loads("demo");
    scene.ok("git fetch -q");
    scene.agent_loads("demo").denied("on origin/trunk");
}

#[test]
fn a_revocation_that_nobody_signed_switches_nothing_off() {
    let scene = Scene::new();
    scene.ok(&format!(
        "ship demo Good; git branch topic; {}",
        revoke(2, "demo")
    ));
    let record = scene.ok("ls $P/SP-002*.json").out;
    scene.change(record.trim(), |it| it["signatures"] = serde_json::json!([]));
    scene.ok("git commit -qa --amend --no-edit --no-verify; git switch -q topic");
    scene.loads("demo");
}

#[test]
fn every_signer_can_run_the_same_revocation() {
    let scene = Scene::team("threshold = 2");
    scene.ok("echo Bad >> $DEMO; at_once 1 --key owner@; sp sign SP-001 --key mate@ --commit");
    for key in ["owner", "owner", "mate"] {
        scene.ok(&revoke(2, &format!("demo --key {key}@")));
    }
    assert_eq!(last_line(&scene), "BODY_demo");
    assert_eq!(scene.signatures(), 4);
    scene.is_committed();
}

#[test]
fn revoking_a_waiver_retires_what_was_built_on_its_text_while_that_waited() {
    let scene = Scene::new();
    scene.ok("echo Bad >> $DEMO; signs 1 --commit; echo More >> $DEMO; signs 2 --commit; at_once 1 SP-001");
    scene.ok(&revoke(3, "SP-001")).says("SP-002 is retired");
    scene.refuses("sp sign SP-002", 1);
}

#[test]
fn a_file_that_git_ignores_neither_stops_a_revocation_nor_goes_with_the_skill() {
    let scene = Scene::with("echo .env > .gitignore");
    scene.ok("echo TOKEN > $SKILL/.env");
    scene.ok(&revoke(1, "demo --delete")).never("TOKEN");
    assert_eq!(scene.ok("ls -A $SKILL").out, ".env\n");
}
