//! Which root is meant: pins, rival roots and shallow clones.

use super::scene::{DEMO_UNIT, Scene};

/// The Owner's key is lost, so an heir signs a new root. The story goes on in a teammate's clone.
fn after_a_lost_key() -> Scene {
    let mut scene = Scene::new();
    scene.ok(
        "ship demo Earlier; git tag before; gpg -q --batch --yes --delete-secret-keys $(fpr owner)",
    );
    scene.ok("key heir; skill-patch init --new-root --signer heir@; sneak 'Replace the lost key'; git tag reviewed");
    scene.move_to_a_clone("");
    scene.fails().by_rule("untrusted_root");
    scene
}

#[test]
fn only_root_lets_a_new_root_in_and_each_refusal_says_who_signed_it() {
    let scene = after_a_lost_key();
    let (heir, root) = (scene.ok("fpr heir").out, scene.ok("root_of reviewed").out);
    for range in ["", "before..HEAD"] {
        let refusal = scene.run(&format!("skill-patch verify {range} --trust {heir}"));
        refusal
            .exits(1)
            .says(heir.trim())
            .says(&format!("--root {}", root.trim()));
        scene.verify(&format!("{range} --root {root}"), 0);
    }
    scene.verify("--root reviewed --trust $(fpr heir)", 0);
    scene
        .verify("--root reviewed --trust $(fpr owner)", 1)
        .by_rule("untrusted_root");
    scene.verify("--root root", 1).by_rule("untrusted_root");

    scene.ok("echo Unsigned >> $DEMO; sneak");
    scene
        .verify("--root reviewed", 1)
        .by_rule("unsigned_change");
}

#[test]
fn init_with_a_root_lets_work_go_on_after_a_lost_key() {
    let scene = after_a_lost_key();
    scene.run("skill-patch status").exits(1);

    scene.ok("skill-patch init --root reviewed; skill-patch status");
    scene.ok("signer=heir; ship demo Later");
    scene.loads("demo");
    scene.verify("--root reviewed", 0);

    // The pin is this clone's own, and tells other clones nothing.
    let elsewhere = scene.run("git clone -q . ../other; cd ../other; skill-patch verify");
    elsewhere.exits(1);
}

#[test]
fn a_pin_on_a_later_policy_refuses_files_from_before_it() {
    let scene = Scene::team("soak_days = 0");
    scene.ok("enact signers remove $(fpr mate)");
    let pin = "--root $(sed -n 's/^statement: \"\\(.*\\)\"/\\1/p' $(proposal SP-001))";
    scene.verify(pin, 0);
    scene.verify("root --root root", 0);
    scene
        .verify(&format!("root {pin}"), 1)
        .by_rule("untrusted_root");
}

#[test]
fn a_branch_with_the_roots_id_for_its_name_does_not_stand_in_for_it() {
    let scene = Scene::new();
    scene.ok("second_root own 'echo Unsigned >> $DEMO'; git branch $(root_of root)");
    scene.verify("--root own", 0);
    scene
        .verify("--root $(root_of root)", 1)
        .by_rule("untrusted_root");
}

#[test]
fn a_root_must_be_a_commit_with_a_policy() {
    let scene = Scene::new();
    scene.verify("--root root", 0);
    scene.ok("orphan plain 'rm -r .claude'; git switch -q main");
    for command in ["verify", "init"] {
        for root in ["nowhere", "plain"] {
            scene.refuses(&format!("skill-patch {command} --root {root}"), 2);
        }
    }
}

#[test]
fn with_two_roots_and_no_pin_nothing_is_approved() {
    let mut scene = Scene::new();
    scene.ok("second_root own 'echo Unsigned >> $OTHER'");
    scene.ok("commit_like main main own; git switch -qc joined");
    scene.move_to_a_clone("");
    scene.fails();
    scene.does_not_load("demo");
    scene.verify("root..HEAD", 1);
    scene.verify("root...HEAD", 1);

    scene.verify("--root root", 0);
    // No range may bring a second root, since that would stop every clone with no pin.
    scene.verify("--root root root..HEAD", 1);
    scene.verify("--root origin/own", 1);
    scene.ok("skill-patch init --root root");
    scene.loads("demo");
}

#[test]
fn two_first_commits_with_the_same_records_have_one_root() {
    let mut scene = Scene::new();
    scene.ok("orphan twin 'echo Reworded > README.md'");
    scene.ok("commit_like twin main twin; git switch -qc joined");
    scene.move_to_a_clone("");
    scene.passes();
    scene.loads("demo");
}

#[test]
fn a_clone_holds_a_rewritten_history_to_the_root_that_it_remembers() {
    let scene = Scene::new();
    scene.loads("demo");
    scene.ok("second_root own 'echo Unsigned >> $DEMO'");
    scene.does_not_load("demo");

    scene.fails().by_rule("untrusted_root");

    scene.ok("skill-patch init --root own");
    scene.loads("demo");
}

/// The clone holds three commits: the base, a signed change, and then an unsigned one.
fn shallow_clone(before_base: &str) -> Scene {
    let mut scene = Scene::new();
    scene.ok(&format!("ship demo First; {before_base}; git tag base"));
    scene.ok("ship demo Second; git tag signed; echo Unsigned >> $DEMO; sneak");
    scene.move_to_a_clone("--depth 3");
    scene
}

#[test]
fn a_range_needs_its_own_commits_and_no_older_one() {
    let scene = shallow_clone(":");
    for range in ["base..signed", "base...signed"] {
        assert!(
            scene
                .verify(&format!("{range} --strict"), 0)
                .warnings()
                .is_empty()
        );
    }
    scene.verify("base..HEAD", 1).on_unit(DEMO_UNIT);
}

#[test]
fn a_range_with_a_gap_in_it_fails_strict_until_it_is_deepened() {
    let mut scene = Scene::new();
    scene.ok("git branch base; ship demo First; ship demo Second");
    scene.move_to_a_clone("--depth 1 --no-single-branch");
    scene
        .verify("origin/base..HEAD", 0)
        .warns("shallow_history");
    scene
        .verify("origin/base..HEAD --strict", 1)
        .by_rule("shallow_history");
    scene
        .refuses("skill-patch verify origin/base...HEAD", 2)
        .says("--unshallow");

    scene.ok("git fetch -q --unshallow");
    scene.verify("origin/base..HEAD --strict", 0);
}

#[test]
fn a_clone_of_depth_one_verifies_and_refuses_what_nobody_signed() {
    let mut scene = Scene::new();
    scene.ok("ship demo First; git branch signed; echo Unsigned >> $OTHER; sneak");
    scene.move_to_a_clone("--depth 1 --no-single-branch");
    scene
        .verify("origin/signed --trust $(fpr owner)", 0)
        .warns("shallow_history");
    scene
        .verify("origin/signed --strict", 1)
        .by_rule("shallow_history");
    scene.fails().by_rule("unsigned_change");
    scene.does_not_load("other");
    scene.loads("demo");
}

#[test]
fn the_base_of_a_shallow_range_approves_nothing() {
    let scene = shallow_clone("echo Unsigned >> $OTHER; sneak");
    scene.verify("base..signed", 1).by_rule("unsigned_change");
    scene.does_not_load("other");
}

#[test]
fn a_rollback_shows_once_the_clone_is_deepened() {
    let mut scene = Scene::new();
    scene.ok("ship demo Fix; commit_like root main; git switch -qC main");
    scene.move_to_a_clone("--depth 1");
    scene.loads("demo");

    scene.ok("git fetch -q --unshallow");
    scene.does_not_load("demo");
    scene.fails().by_rule("evidence_altered");
}

#[test]
fn what_is_remembered_of_the_history_follows_each_switch_of_branch() {
    let scene = Scene::new();
    scene.ok("ship demo Fix; commit_like root main; git tag rolled-back; branch_off old root");
    for _ in 0..2 {
        scene.ok("git switch -q --detach rolled-back");
        scene.does_not_load("demo");
        scene.ok("git switch -q old");
        scene.loads("demo");
    }
}
