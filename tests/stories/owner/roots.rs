//! The root that `init` signs: when it is made anew, who signs it, and how a lost key is replaced.

use crate::support::{World, command_after};
use crate::threats::scene::Scene;

#[test]
fn init_can_commit_what_it_signs_and_nothing_else() {
    let world = World::fresh();
    world.ok("skill-patch init --commit; skill-patch verify --strict");
    assert_eq!(world.ok("git status --porcelain").out, "?? README.md\n");
}

#[test]
fn the_root_is_made_anew_only_until_it_is_committed() {
    let world = World::fresh();
    let first = world.ok("skill-patch init > /dev/null; record SP-000").out;
    let second = world
        .ok("echo More >> $DEMO; skill-patch init > /dev/null; record SP-000")
        .out;
    assert!(first != second && second.lines().count() == 1, "{second}");
    world.ok(
        "git add -A; git commit -qm Root; git clone -q . ../clone; cd ../clone; echo Edit >> $DEMO
        skill-patch init; not skill-patch status",
    );
    assert_eq!(world.ok("cd ../clone; record SP-000").out, second);
}

#[test]
fn a_branch_from_before_the_root_gets_no_second_one() {
    let world = World::fresh();
    world.ok("sneak Before; git branch old; skill-patch init --commit; git switch -q old; rm -f .git/skill-patch/pin");
    world.ok("skill-patch init; not record SP-000");
}

#[test]
fn a_copy_of_another_project_gets_its_own_root_and_takes_none_of_the_others_proposals() {
    let scene = Scene::new();
    scene.ok("ship demo One; git init -q ../copy; cp -R .claude ../copy
        cd ../copy; skill-patch init; sneak; skill-patch verify; not record SP-001");
    scene.ok("ship demo Two; cp $P/SP-002* ../copy/$P; cp $DEMO ../copy/$DEMO; cd ../copy; sneak");
    scene.run("cd ../copy; skill-patch verify").exits(1);
}

#[test]
fn hidden_text_stops_init_and_a_script_does_not() {
    let world = World::fresh();
    world.write(".claude/skills/demo/a.md", "zero\u{200b}width\n");
    let refusal = world
        .run("echo ls > .claude/skills/demo/run.sh; skill-patch init")
        .exits(2);
    world.ok("not record SP-000");
    let flags = command_after(&refusal.err, "run it again with: ");
    assert_eq!(flags, "--accept invisible_character");
    world
        .ok(&format!("skill-patch init --commit {flags}"))
        .says("scripts: run.sh");
}

#[test]
fn with_too_few_keys_at_hand_init_leaves_the_root_for_the_others() {
    for (threshold, signers) in [(2, "--signer owner@"), (1, "")] {
        let world = World::fresh();
        let mate = "export GNUPGHOME=$HOME/mate";
        world.ok(&format!("{mate}; mkdir -m 700 ../mate; key mate; gpg -a --export > ../mate.asc; gpgconf --kill all"));
        world.write(
            ".claude/skill-patch.toml",
            format!("threshold = {threshold}\n"),
        );
        let init = format!("skill-patch init {signers} --signer ../mate.asc --commit");
        world
            .ok(&init)
            .says("another signer runs: skill-patch sign SP-000");
        world.run("skill-patch verify").exits(1);
        world
            .ok(&format!(
                "{mate}; sp sign SP-000 --commit; gpgconf --kill all"
            ))
            .says("+BODY_demo");
        world.ok("skill-patch verify --strict");
    }
}

#[test]
fn after_a_lost_key_only_those_who_are_given_the_new_root_let_it_in() {
    let scene = Scene::new();
    scene.ok("ship demo Good; ship demo Bad; confirmed revoke demo --reason Bad --commit; git clone -q . ../clone
        (cd ../clone; skill-patch status); key heir");
    let made = scene.ok("skill-patch init --new-root --signer heir@ --commit");
    scene.ok("not grep $(fpr owner) $SIGNERS; not record SP-001");
    scene.is_committed();
    scene.passes();
    let root = command_after(&made.out, "must be given: ");
    scene
        .run("cd ../clone; git pull -q; skill-patch status")
        .exits(1);
    scene.ok(&format!(
        "cd ../clone; skill-patch init {root}; skill-patch status"
    ));
    scene
        .run("echo Bad >> $DEMO; skill-patch sign")
        .exits(1)
        .says("revoked this very text");
}

#[test]
fn init_stores_nothing_that_git_ignores_and_touches_no_file_of_a_skill() {
    for rule in [".env", ".claude"] {
        let world = World::fresh();
        world.write(".claude/skill-patch.toml", "ignore = [\"*.log\"]\n");
        world.ok(&format!(
            "echo {rule} > .gitignore; cd .claude/skills/demo; echo TOKEN > .env; touch a.log"
        ));
        world
            .ok("skill-patch init --commit")
            .says("will not be signed")
            .never("TOKEN");
        world.ok("not grep -r TOKEN $P; not git grep TOKEN HEAD; cd .claude/skills/demo; ls .env a.log SKILL.md");
    }
}
