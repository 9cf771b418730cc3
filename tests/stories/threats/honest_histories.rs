//! The ways in which honest teams use git all pass.

use super::scene::Scene;

#[track_caller]
fn all_is_well(scene: &Scene) {
    scene.passes();
    scene.verify("root..HEAD", 0);
    scene.ok("skill-patch status");
    scene.loads("demo");
}

#[test]
fn a_proposal_that_two_branches_promoted_merges_with_either_record() {
    for side in ["ours", "theirs"] {
        let scene = Scene::new();
        scene.ok("draft demo More; later -2d sp sign SP-001; sneak Shadow");
        scene.ok("git switch -qc side; later -1d sp promote SP-001 --commit");
        scene.ok("git switch -q main; sp promote SP-001 --commit");
        scene.ok(&format!("merge -X {side} side"));
        all_is_well(&scene);
    }
}

#[test]
fn propose_skips_the_numbers_on_local_branches() {
    let scene = Scene::new();
    scene.ok("git switch -qc side; draft demo One; draft other Two; sneak; git switch -q main");
    // The clone's own count would skip those numbers too.
    scene.ok("rm -r .git/skill-patch");
    assert_eq!(scene.ok("draft demo Three").out, "SP-003\n");
}

#[test]
fn propose_skips_the_numbers_on_remote_tracking_branches_so_that_drafts_merge() {
    let mut scene = Scene::new();
    scene.ok("git switch -qc side; draft demo Theirs; sneak; git switch -q main");
    scene.move_to_a_clone("");
    assert_eq!(scene.ok("draft demo Ours").out, "SP-002\n");

    scene.ok("sneak; merge origin/side");
    all_is_well(&scene);
}

#[test]
fn a_shadow_from_before_a_hand_over_lands_once_the_heir_signs_it() {
    let scene = Scene::new();
    scene.ok("git switch -qc side; draft demo More; sp sign SP-001; sneak Shadow");
    scene.ok("git switch -q main; hand_over_to heir; git switch -q side");
    // The merge may stop to ask for the heir's signature.
    scene.run("git merge --no-edit main");
    scene.ok("sp sign SP-001 --key heir@");
    scene.ok(
        "git add -A; git commit -qm Merge; skill-patch promote --ready --commit; grep More $DEMO",
    );
    all_is_well(&scene);
}

#[test]
fn a_backport_merges_back_after_a_hand_over() {
    let scene = Scene::new();
    scene.ok("ship demo Fix; git tag fix; hand_over_to heir; ship demo Later");
    scene.ok("branch_off release root; git cherry-pick fix");
    all_is_well(&scene);

    scene.ok("git switch -q main; merge -X ours release");
    all_is_well(&scene);
}

#[test]
fn a_branch_merges_again_after_it_was_squashed() {
    let scene = Scene::new();
    scene.ok("git switch -qc side; ship demo One; ship demo Two");
    scene.ok("git switch -q main; git merge -q --squash side; git commit -q --no-edit");
    scene.ok("git switch -q side; ship demo Three; git switch -q main; merge -X theirs side");
    all_is_well(&scene);
}

#[test]
fn branches_that_merged_each_other_merge_once_more() {
    let scene = Scene::new();
    scene.ok("git switch -qc side; ship other One; git switch -q main; ship demo Two");
    scene.ok("merge side; git switch -q side; merge main~1; ship other Three");
    scene.ok("git switch -q main; ship demo Four; git merge -q --no-edit side");
    all_is_well(&scene);
}

#[test]
fn a_merge_of_many_branches_takes_each_ones_approval() {
    let scene = Scene::with("skill .claude/skills/third");
    scene.ok("for name in demo other third; do git switch -qc $name root; ship $name More; done");
    scene.ok("merge demo other");
    all_is_well(&scene);
}

#[test]
fn an_old_branch_takes_one_signature_after_a_change_of_policy() {
    let scene = Scene::new();
    scene.ok("git switch -qc old; ship demo More; git switch -q main");
    scene.ok("key mate; enact signers add mate@example.com");
    scene.verify("main...old", 1);
    scene.ok("git switch -q old; merge main; sign_now --commit");
    scene.verify("main...old", 0);
    scene.ok("git switch -q main; git merge -q --no-edit old");
    all_is_well(&scene);
}

#[test]
fn three_dots_judge_the_merge_and_two_dots_the_tip() {
    let scene = Scene::new();
    scene.ok("ship demo Ours; branch_off behind root");
    scene.verify("main...behind", 0);
    scene.verify("main..behind", 1);

    scene.ok("ship demo Theirs");
    scene.passes();
    scene.verify("main...behind", 1);
}

#[test]
fn a_history_with_no_policy_can_be_merged_in() {
    let scene = Scene::new();
    scene.ok("orphan library 'rm -r .claude README.md; echo Code > library.c'");
    scene.ok("git switch -q main; merge --allow-unrelated-histories library");
    all_is_well(&scene);
}

#[test]
fn an_unsigned_commit_that_a_later_one_mends_does_no_harm() {
    let scene = Scene::new();
    scene.ok("echo Slip >> $DEMO; sneak; git checkout -q root -- $DEMO; git commit -qm Mend");
    all_is_well(&scene);
}

/// As a hosting service does it, with no hook, after the request's check has passed.
const SQUASH: &str = "skill-patch verify --strict main...topic
    git switch -q main; git merge -q --squash topic; sneak Squash";

#[test]
fn a_squash_may_add_a_link_and_then_edit_its_target() {
    let scene = Scene::with("echo Tidy > rules.md");
    scene.ok("git switch -qc topic; ln -s ../../../rules.md $SKILL/rules.md; sign_now --commit");
    scene.ok("echo Brief >> rules.md; sign_now --commit");
    scene.ok(SQUASH);
    all_is_well(&scene);
}

#[test]
fn a_squash_may_hold_two_changes_of_the_policy() {
    let scene = Scene::new();
    scene.ok("git switch -qc topic; for n in 1 2; do echo \"# $n\" >> $SETTINGS; sign_now policy --commit; done");
    scene.ok(SQUASH);
    all_is_well(&scene);
}
