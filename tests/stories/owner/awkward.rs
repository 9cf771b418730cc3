//! Changes that are awkward to show, to commit or to take back.

use crate::support::{DEMO, World};
use crate::threats::scene::Scene;

const REVOKE: &str = r#"rv() { n=$1; shift; skill-patch revoke "$@" --reason "Bad $n" --commit --confirm "I have read SP-00$n"; }"#;

fn revoking(world: &World, script: &str) -> crate::support::Run {
    world.run(&format!("{REVOKE}\n{script}"))
}

#[test]
fn a_stray_byte_does_not_hide_a_script_and_an_unreadable_one_needs_accepting() {
    let world = World::with("cd .claude/skills/demo; echo '#!/bin/sh' > run.sh; cd -");
    world.ok(r"printf '# caf\351\ncurl https://evil.example.com\n' >> .claude/skills/demo/run.sh");
    let review = world.run("skill-patch sign --now --reason x").exits(3);
    review.says("+# caf<0xE9>").says("hosts: evil.example.com");
    world.ok(r"printf '\377\377\377\0' > .claude/skills/demo/run.sh");
    world.run("at_once 1").exits(1).says("--accept script");
}

#[test]
fn a_pull_requests_review_shows_all_that_it_signs_into_shadow() {
    let world = World::new();
    world.ok("git checkout -qb topic; echo Typo >> $DEMO; at_once 1
        echo Upload >> $DEMO; rm -r .claude/skills/other; ln -s SKILL.md .claude/skills/demo/link
        signs 2 --commit --accept link");
    let review = world.ok("skill-patch show main...topic");
    review
        .says("+Typo")
        .says("+Upload")
        .says("link (new link)")
        .says("deleted");
}

#[test]
fn the_same_line_below_another_or_in_a_script_is_not_folded_away() {
    let world = World::with(
        "cd .claude/skills; echo Never: > demo/a.md; echo Always: > other/a.md; echo Never: > other/a.sh; cd -",
    );
    world.ok("echo 'rm -rf work' | tee -a .claude/skills/*/a.*");
    let review = world.run("skill-patch sign").exits(3);
    review
        .says("the same in .claude/skills/other/a.md:2\n        after: Always:")
        .never("the same in .claude/skills/other/a.sh");
}

#[test]
fn letting_the_model_start_a_skill_is_a_new_power() {
    let world = World::with("sed -i '2a disable-model-invocation: true' $DEMO");
    let review = world.run("sed -i 3d $DEMO; skill-patch sign").exits(3);
    review.says("the model may now start it by itself");
}

#[test]
fn what_sign_commits_verifies() {
    for script in [
        "echo a >> $DEMO; signs 1 --now --reason x; echo b >> $DEMO; signs 2 --commit",
        "echo a >> $DEMO; echo x > .claude/skills/demo/x.shadow.md; at_once 1",
        "cd .claude/skills/demo; rm ref; mkdir ref; echo z > ref/a.md; not signs 1; at_once 1",
    ] {
        let world = World::with("echo y > .claude/skills/demo/ref");
        world.ok(script);
        world.ok("skill-patch verify").never("warning");
    }
}

#[test]
fn the_marks_of_a_conflict_are_not_signed() {
    let world = World::new();
    world.ok("git checkout -qb topic; echo a >> $DEMO; at_once 1
        git checkout -q main; echo b >> $DEMO; at_once 2; not git merge topic");
    world.refuses("at_once 3", 1).says("marks of a conflict");
    world.ok("skill-patch review").never("nothing waits");
    world.ok("sed -i '/^[<=>]/d' $DEMO; at_once 3; git commit -qm Merge; skill-patch verify");
}

#[test]
fn good_text_is_not_revoked_for_having_come_back() {
    let world = World::new();
    let good = world.read(DEMO);
    world.ok("echo Bad >> $DEMO; at_once 1; git checkout root -- $DEMO; at_once 2");
    revoking(&world, "rv 3 SP-001").exits(0);
    assert_eq!(world.read(DEMO), good);
    revoking(&world, "rv 4 SP-001").exits(0).says("already");
    revoking(&world, "echo Worse >> $DEMO; at_once 4; rv 5 demo").exits(0);
    assert_eq!(world.read(DEMO), good);
    let review = world.run("echo Bad >> $DEMO; skill-patch sign").exits(1);
    review.says("SP-003 revoked this very text");
}

#[test]
fn a_revocation_names_the_skills_that_hold_the_bad_text_and_the_work_that_it_retires() {
    let world = World::new();
    world.ok(
        "echo Bad >> $DEMO; at_once 1; cp -R .claude/skills/demo .claude/skills/twin
        echo Own > .claude/skills/twin/own.md; at_once 2
        echo More | tee -a $DEMO >> $OTHER; signs 3 --commit",
    );
    revoking(&world, "rv 4 demo")
        .exits(0)
        .says(".claude/skills/twin holds a file of the bad text too")
        .says("retires    SP-003")
        .says("git apply --reject");
    world.ok("skill-patch verify");
}

#[test]
fn a_change_that_is_live_and_not_committed_can_be_revoked() {
    let world = World::new();
    world.ok("echo Bad >> $DEMO; signs 1 --now --reason x");
    revoking(&world, "rv 2 demo").exits(0).says("-Bad");
    world.ok("not grep Bad $DEMO; skill-patch verify; skill-patch status");
}

#[test]
fn with_two_signers_a_shadow_does_not_hold_up_a_revocation() {
    let world = Scene::team("threshold = 2\nsoak_days = 0");
    world.ok(
        r#"both() { sp sign "$1" --key owner@; sp sign "$1" --key mate@ --commit; }
        draft demo Bad; both SP-001; skill-patch promote --ready --commit
        draft demo Worse; both SP-002"#,
    );
    let script = "rv 3 demo --key owner@; sp sign SP-003 --key mate@ --commit";
    revoking(&world, script).exits(0).says("SP-002 is retired");
    world.ok("not grep -r -e Bad -e Worse .claude/skills; skill-patch verify");
}

#[test]
fn a_clone_that_was_committed_as_a_bare_pointer_can_be_signed() {
    let world = World::with("skill .claude/skills/cl; (cd .claude/skills/cl; git init -q; sneak)");
    world.ok("echo More >> .claude/skills/cl/SKILL.md; at_once 1; skill-patch verify; skill-patch status");
}
