//! A signature approves one change, in one repository, at one point of its history.

use super::scene::{DEMO_UNIT, Scene};
use crate::python_tool::python_draft;

#[test]
fn a_proposal_lands_in_a_clone_and_not_in_a_twin_with_the_same_signer_and_skills() {
    let scene = Scene::new();
    scene.ok("git clone -q . ../clone; ship demo More");
    scene.ok(
        "git init -q ../twin; cd ../twin; skill $SKILL; skill .claude/skills/other
        echo 'soak_days = 0' > $SETTINGS; skill-patch init; sneak Root",
    );
    let copy_into = |folder: &str| {
        scene.run(&format!(
            "cp -R $SKILL ../{folder}/.claude/skills; cp -R $P ../{folder}/.claude
            cd ../{folder}; sneak; skill-patch verify"
        ))
    };
    copy_into("clone").exits(0);
    copy_into("twin").exits(1).says("untrusted_root");
    let without_root = "cd ../twin; git rm -q $(git diff --name-only HEAD~ -- \"$P/SP-000*\")
        git commit -q --amend --no-edit --no-verify; skill-patch verify";
    scene.run(without_root).exits(1).says(DEMO_UNIT);
}

#[test]
fn an_abandoned_adoption_does_not_replace_what_was_signed_since() {
    let scene = Scene::new();
    scene.ok("git switch -qc abandoned; echo Vendor >> $DEMO; later -2d sign_now demo --commit");
    scene.ok("git switch -qc at_once root; git checkout -q abandoned -- .claude; sneak");
    scene.passes();

    scene.ok("git switch -q main; ship demo Fix; git checkout -q abandoned -- .claude; sneak");
    scene.fails().on_unit(DEMO_UNIT);
    scene.does_not_load("demo");
}

#[test]
fn an_abandoned_diff_does_not_land_when_the_text_comes_round_again() {
    let scene = Scene::new();
    scene.ok("git switch -qc abandoned; ship demo Abandoned; git switch -q main");
    scene.ok("ship other Unrelated; git switch -qc at_once; git cherry-pick abandoned");
    scene.passes();

    scene.ok("git switch -q main; ship demo Tried; enact propose --revert SP-003");
    scene.ok("git diff --quiet root -- $DEMO; git cherry-pick abandoned");
    scene.fails().on_unit(DEMO_UNIT);
}

#[test]
fn a_squash_must_hold_the_text_of_its_last_proposal() {
    let scene = Scene::new();
    scene.ok("echo Vendor >> $DEMO; later -2d sign_now demo --commit; git tag adopted");
    scene.ok("ship demo Fix; commit_like main root");
    scene.passes();

    scene.ok("git checkout -q adopted -- $DEMO; sneak; commit_like HEAD root");
    scene.fails().on_unit(DEMO_UNIT);
}

#[test]
fn a_proposal_that_was_undone_does_not_land_a_second_time() {
    let scene = Scene::new();
    scene.ok("ship demo Mistake; git tag mistake; enact propose --revert SP-001");
    scene.passes();

    scene.ok("git checkout -q mistake -- $DEMO; sneak");
    scene.fails().on_unit(DEMO_UNIT);
}

#[test]
fn a_signature_does_not_serve_another_proposal() {
    let scene = Scene::new();
    scene.ok("echo First >> $DEMO; commit_signed_by owner@");
    scene.passes();

    scene.ok("echo Second >> $DEMO; commit_signed_by owner@");
    let record = |id: &str| scene.ok(&format!("printf %s $(record {id})")).out;
    let borrowed = scene.json(&record("SP-001"))["signatures"].clone();
    scene.change(&record("SP-002"), |record| record["signatures"] = borrowed);
    scene.ok("git commit -qa --amend --no-edit --no-verify");
    scene.fails().by_rule("bad_signature");
}

#[test]
fn a_mark_does_not_waive_a_wait() {
    let scene = Scene::under("soak_days = 7", "");
    scene.ok("draft demo Hasty; sp sign SP-001 --commit");
    scene.passes();

    scene.ok("echo Hasty >> $DEMO; mark $(record SP-001); sneak");
    scene.fails().by_rule("soak_not_over");
}

#[test]
fn a_retirement_on_one_branch_stops_a_promotion_on_another() {
    let scene = Scene::new();
    scene.ok("draft demo More; sp sign SP-001; sneak Shadow");
    scene.ok("git switch -qc side; sp promote SP-001 --commit; commit_like side main side");
    scene.passes();

    scene.ok("git switch -q main; confirmed retire SP-001; sneak Retire");
    scene.ok("merge side");
    scene.fails();
    scene.does_not_load("demo");
}

#[test]
fn a_promotion_without_its_text_is_refused_on_its_way_in() {
    let scene = Scene::new();
    scene.ok("echo More >> $DEMO; commit_signed_by owner@");
    scene.verify("root..HEAD", 0);

    scene.ok("git checkout -q root -- $DEMO; sneak; commit_like HEAD root");
    scene.verify("root..HEAD", 1);
}

#[test]
fn a_signed_proposal_of_an_older_format_lands_nothing() {
    let scene = Scene::new();
    python_draft(&scene, "More", "draft");
    scene.ok(r#"sign SP-001; echo More >> $DEMO; text=$(proposal SP-001)
        printf '{"format_version": 1, "status": "promoted", "signatures": ["%s"]}' \
            "$(awk '{printf "%s\\n", $0}' $text.asc)" > ${text%.md}.state.json; sneak"#);
    scene.fails().on_unit(DEMO_UNIT);
    scene.does_not_load("demo");
}
