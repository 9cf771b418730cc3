//! Real pushes to a real bare repository.

use crate::support::World;

fn with_server() -> World {
    let world = World::new();
    world.ok("git init -q --bare ../server; git remote add origin ../server; (cd ../server; skill-patch init); git push -q -u origin main");
    world
}

#[test]
fn an_unsigned_change_is_stopped_on_both_sides() {
    let world = with_server();
    world.ok("land demo one; git push -q; git tag good; echo evil >> $DEMO; sneak");
    world
        .run("git push")
        .exits(1)
        .says("unsigned_change")
        .never("remote:");
    for target in ["main", "main:refs/heads/new", "main:refs/tags/v1"] {
        world
            .run(&format!("git push --no-verify origin {target}"))
            .exits(1)
            .says("remote: error")
            .says("unsigned_change");
    }
    world.ok("test $(git -C ../server rev-parse main) = $(git rev-parse good); git checkout good -- $DEMO; git commit -qm Heal; git push -q");
}

#[test]
fn new_deleted_and_rebased_refs_pass_and_a_rewind_does_not() {
    let world = with_server();
    world.ok(
        "git switch -qc side; land demo one; git push -q origin side; git switch -q main; land other two; git push -q",
    );
    world.ok("git rebase -q main side; git push -qf origin side; git push -q origin :side; git tag blob HEAD:README.md; git push -q origin blob");
    world
        .run("git push -f --no-verify origin root:main")
        .exits(1)
        .says("evidence_altered");
    world.ok("git switch -q --orphan pages; echo hi > index.html; git add index.html; git commit -qm Pages; git push -q origin pages");
}

#[test]
fn a_new_history_cannot_bring_its_own_root() {
    let world = with_server();
    world.ok("key stranger; git init -q ../own; cd ../own; skill .claude/skills/demo; skill-patch init --signer stranger@; sneak");
    world
        .run("cd ../own; git push --no-verify ../server main:own")
        .exits(1)
        .says("untrusted_root")
        .says("--root");
    world.ok("git init -q --bare ../pinned; cd ../pinned; skill-patch init; git config skill-patch.trust $(fpr stranger)");
    world
        .run("git push --no-verify ../pinned main")
        .exits(1)
        .says("untrusted_root");
}

#[test]
fn a_branch_can_be_rebased_onto_a_main_whose_signers_changed() {
    let world = with_server();
    world.ok("git switch -qc side; git commit -q --allow-empty -m Work; git push -q origin side; git switch -q main");
    world.ok("key second; skill-patch signers add second@example.com; sp sign SP-001 --key owner@ --commit; draft demo one; finish SP-002 --key second@");
    world.ok("git push -q; git rebase -q main side; git push -qf origin side");
}

#[test]
fn a_server_lets_no_force_push_drop_a_promotion_from_main() {
    let world = with_server();
    world.ok("git switch -qc side; git commit -q --allow-empty -m Work; git push -q origin side");
    world.ok("git switch -q main; land demo one; git push -q");
    world
        .run("git push -f --no-verify origin side:main")
        .exits(1)
        .says("remote: error")
        .says("evidence_altered");
}

#[test]
fn a_branch_cannot_drop_its_promotion_by_a_force_push_on_the_same_base() {
    let world = with_server();
    world.ok(
        "git switch -qc side; land demo one; git push -q origin side; git reset -q --hard main",
    );
    world.ok("git commit -q --allow-empty -m Other");
    world
        .run("git push -f --no-verify origin side")
        .exits(1)
        .says("remote: error")
        .says("evidence_altered");
}
