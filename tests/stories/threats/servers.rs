//! A server holds every ref to its own root of trust, whatever the pusher's hooks did.

use super::scene::{NO_SOAK, Scene};
use crate::migration::signable;

fn with_server() -> Scene {
    serving(Scene::team(NO_SOAK))
}

fn serving(scene: Scene) -> Scene {
    scene.ok("git init -q --bare ../server; (cd ../server; skill-patch init)");
    scene.ok("git remote add origin ../server");
    takes(&scene, "main");
    scene
}

#[track_caller]
fn takes(scene: &Scene, refs: &str) {
    scene.ok(&format!("git push --no-verify origin {refs}"));
}

#[track_caller]
fn refuses(scene: &Scene, refs: &str) {
    let held = || scene.ok("git ls-remote origin").out;
    let before = held();
    let push = scene.run(&format!("git push --no-verify origin {refs}"));
    push.exits(1).says("pre-receive hook declined");
    assert_eq!(held(), before);
}

const OWN_ROOT: &str = "second_root own 'echo Unsigned >> $DEMO'";

#[test]
fn a_branch_with_no_policy_cannot_gain_a_root_in_a_later_push() {
    let scene = with_server();
    scene.ok("orphan pages 'rm -r .claude'");
    takes(&scene, "pages");

    scene.ok("git checkout -q main -- .claude; echo Unsigned >> $DEMO; strangers_root; sneak");
    refuses(&scene, "pages");
}

#[test]
fn no_kind_of_ref_brings_another_root() {
    let scene = with_server();
    scene.ok("git tag -am Release honest; git switch -q --detach");
    scene.ok(&format!("{OWN_ROOT}; git tag -am Release forged"));
    for name in ["heads/topic", "review/1"] {
        refuses(&scene, &format!("own:refs/{name}"));
        takes(&scene, &format!("main:refs/{name}"));
        refuses(&scene, &format!("+own:refs/{name}"));
    }
    refuses(&scene, "forged");
    takes(&scene, "honest");
}

#[test]
fn a_merge_does_not_bring_another_root() {
    let scene = with_server();
    scene.ok(OWN_ROOT);
    for parents in ["main own", "own main"] {
        scene.ok(&format!("commit_like own {parents}"));
        refuses(&scene, "HEAD:refs/heads/main");
        refuses(&scene, "HEAD:refs/heads/topic");
    }
    scene.ok("git switch -q main; ship demo Signed");
    takes(&scene, "main");
}

#[test]
fn the_root_is_remembered_when_every_branch_is_deleted() {
    let scene = with_server();
    scene.ok("ship demo Signed");
    takes(&scene, "main");
    scene.ok(&format!(
        "git -C ../server update-ref -d refs/heads/main; {OWN_ROOT}"
    ));
    refuses(&scene, "own:refs/heads/main");
    takes(&scene, "main");
}

#[test]
fn one_bad_ref_stops_the_whole_push() {
    let scene = with_server();
    scene.ok("ship demo Signed; git switch -qc topic; echo Unsigned >> $OTHER; sneak");
    refuses(&scene, "main topic");
    takes(&scene, "main");
}

#[test]
fn a_replace_ref_on_the_server_hides_nothing() {
    let scene = with_server();
    scene.ok("git switch -qc topic; echo Unsigned >> $DEMO; sneak");
    takes(&scene, "root:refs/replace/$(git rev-parse topic)");
    refuses(&scene, "topic");
}

#[test]
fn a_removed_signer_reaches_main_neither_by_a_merge_nor_by_a_forced_push() {
    let scene = with_server();
    scene.ok("enact signers remove $(fpr mate)");
    takes(&scene, "main");

    scene.ok("git switch -qc old root; echo Late >> $DEMO; commit_signed_by mate@");
    refuses(&scene, "+old:main");
    scene.ok("merge main");
    refuses(&scene, "old:main");

    // What was signed under the older policy takes one more signature.
    scene.ok("git switch -qc honest root; ship demo Late; merge main");
    refuses(&scene, "honest:main");
    scene.ok("sign_now --commit");
    takes(&scene, "honest:main");
}

#[test]
fn a_branch_may_drop_what_only_a_removed_signer_signed() {
    let scene = with_server();
    scene.ok("git switch -qc topic; signer=mate; ship demo Late");
    takes(&scene, "topic");
    scene.ok("git switch -q main; enact signers remove $(fpr mate)");
    takes(&scene, "main");

    scene.ok("git switch -q topic; commit_like main topic main");
    takes(&scene, "HEAD:topic");
}

#[test]
fn the_servers_keeper_can_pin_a_reviewed_root_after_a_lost_key() {
    let scene = with_server();
    scene.ok("key heir; skill-patch init --new-root --signer heir@; sneak");
    refuses(&scene, "main");

    let refusal = scene
        .run("git push --no-verify origin main")
        .says(scene.ok("fpr heir").out.trim());
    let root = scene.ok("root_of main").out;
    refusal.says(&format!("skill-patch init --root {}", root.trim()));
    scene.ok(&format!("cd ../server; skill-patch init --root {root}"));
    scene.ok("signer=heir; ship demo Signed");
    takes(&scene, "main");

    scene.ok("echo Late >> $DEMO; signer=heir; commit_signed_by owner@");
    refuses(&scene, "main");
}

#[test]
fn a_forced_push_cannot_make_the_server_forget_an_approval() {
    let scene = with_server();
    scene.ok("echo '# Passing' >> $SETTINGS; sign_now policy --commit
        git checkout root -- $SETTINGS; sign_now policy --commit");
    takes(&scene, "main");
    scene.ok("git tag whole; commit_like root root");
    refuses(&scene, "+HEAD:main");

    // A squash keeps every record, so it forgets nothing.
    scene.ok("commit_like whole root");
    takes(&scene, "+HEAD:main");
}

#[test]
fn another_name_for_a_guarded_branch_is_guarded() {
    let scene = serving(Scene::team("soak_days = 0\nguard_branches = ['main']"));
    scene.ok("git -C ../server symbolic-ref refs/heads/trunk refs/heads/main");
    scene.ok("echo Unsigned >> $DEMO; sneak");
    refuses(&scene, "HEAD:trunk");
    takes(&scene, "HEAD:refs/heads/topic");
}

#[test]
fn the_default_branch_cannot_come_back_without_its_policy() {
    let scene = with_server();
    scene.ok("git -C ../server update-ref -d refs/heads/main");
    scene.ok("orphan plain 'git rm -rqf $P $SIGNERS .claude/trust; echo Unsigned >> $DEMO'");
    refuses(&scene, "plain:refs/heads/main");
    takes(&scene, "plain");
}

#[test]
fn a_tag_of_an_old_commit_passes_only_if_that_commit_does() {
    let scene = with_server();
    scene.ok("git tag a-good; echo Unsigned >> $DEMO; sneak; git tag b-bad");
    scene.ok("git checkout -q root -- $DEMO; sneak; git tag c-mended");
    takes(&scene, "main");
    refuses(&scene, "a-good b-bad c-mended");
    takes(&scene, "a-good c-mended");
}

#[test]
fn a_release_branch_takes_nothing_new_from_a_signer_whom_main_has_removed() {
    let scene = with_server();
    takes(&scene, "main:refs/heads/release");
    scene.ok("enact signers remove $(fpr mate)");
    takes(&scene, "main");

    scene.ok("git switch -qc late root; echo Late >> $DEMO; commit_signed_by mate@");
    refuses(&scene, "late:release");
    scene.ok("git switch -qc fix root; ship demo Fix");
    takes(&scene, "fix:release");
}

#[test]
fn a_server_with_a_work_tree_judges_pushes_too() {
    let scene = Scene::new();
    scene.ok("git clone -q . ../server; git remote add origin ../server");
    scene.ok("printf '#!/bin/sh\\nexec skill-patch-git-hook pre-receive\\n' > ../server/.git/hooks/pre-receive");
    scene.ok("chmod +x ../server/.git/hooks/pre-receive; ship demo Signed");
    takes(&scene, "HEAD:refs/heads/topic");
    scene.ok("echo Unsigned >> $DEMO; sneak");
    scene
        .run("git push --no-verify origin HEAD:topic")
        .exits(1)
        .says("unsigned_change");
}

#[test]
fn a_branch_that_the_server_had_before_its_hook_keeps_no_root_of_its_own() {
    let scene = with_server();
    scene.ok(OWN_ROOT);
    scene.ok("git -C ../server fetch -q ../project own:own; echo More >> README.md; sneak");
    refuses(&scene, "own");
}

/// A server that holds a repository of format 2, whose signer `mate` has been removed since the
/// branch `stale` began.
fn with_older_server() -> Scene {
    let scene = signable("team");
    scene.ok("git branch stale $(git log -1 --format=%h -- $SIGNERS)~
        git clone -q --bare . ../server; (cd ../server; skill-patch init); git remote add origin ../server");
    scene
}

#[test]
fn a_server_takes_a_migration_and_then_the_branches_that_merge_it() {
    let scene = with_older_server();
    scene.ok("git switch -q stale; echo Work > work.txt; sneak");
    refuses(&scene, "stale");

    scene.ok("git switch -q main; migrate");
    takes(&scene, "main");
    takes(&scene, "old~1:refs/tags/earlier");
    refuses(&scene, "stale");
    scene.ok("git switch -q stale; merge main; git push -q origin stale");
}

#[test]
fn a_server_takes_no_migration_from_a_removed_signer_on_any_branch() {
    let scene = with_older_server();
    scene.ok(
        "git clone -q -b stale --single-branch . ../mate; cd ../mate; git remote remove origin
        echo Unsigned >> $DEMO; sp_migrate --key mate@ --commit
        cd ../project; git fetch -q ../mate stale:forged",
    );
    for target in ["stale", "main", "new"] {
        refuses(&scene, &format!("+forged:refs/heads/{target}"));
    }
    scene.ok("migrate");
    takes(&scene, "main");
}
