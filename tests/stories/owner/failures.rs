//! When a step of `sign` fails, no edit is lost, and the same command finishes the job.
//! And no hook runs beside the unlocked key.

use crate::threats::scene::Scene;

const EDITS: &str = "echo A >> $DEMO; git add $DEMO; rm $OTHER; skill .claude/skills/new";
const STATE: &str = "git status --porcelain --untracked-files=all; git diff; git diff --cached";

/// Puts a program in front of gpg that first runs a command whenever gpg is to sign.
fn before_signing(scene: &Scene, command: &str) {
    let gpg = scene.ok("command -v gpg").out;
    let gpg = gpg.trim();
    let script =
        format!("#!/bin/sh\ncase \"$*\" in *-bsau*) {command};; esac\nexec {gpg} \"$@\"\n");
    scene.write("../bin/gpg", script);
    scene.ok("chmod +x ../bin/gpg");
}

#[test]
fn a_failure_to_sign_changes_nothing() {
    let scene = Scene::under("", "");
    before_signing(&scene, "exit 2");
    scene.ok(EDITS);
    let before = (scene.files(), scene.ok(STATE).out);
    scene.run("PATH=$HOME/bin:$PATH signs 1 --commit").exits(2);
    assert_eq!((scene.files(), scene.ok(STATE).out), before);
    scene.ok("signs 1 --commit; skill-patch verify");
}

#[test]
fn after_a_failure_to_commit_the_same_command_finishes_with_no_key() {
    for command in ["signs 1 --commit", "at_once 1"] {
        let scene = Scene::under("", "");
        scene.ok(EDITS);
        let failed = scene.run(&format!("export GIT_AUTHOR_DATE=never; {command}"));
        failed.exits(1).says("the same command finishes");
        scene.ok(&format!("export GNUPGHOME=/nonexistent; {command}"));
        scene.is_committed();
        scene.passes();
        assert_eq!(scene.signatures(), 1);
        assert_eq!(scene.events("skill_patch_applied").len(), 1);
    }
}

#[test]
fn an_edit_made_after_a_failure_is_neither_overwritten_nor_committed() {
    let scene = Scene::under("", "");
    scene.ok("echo A >> $DEMO; export GIT_AUTHOR_DATE=never; not signs 1 --commit");
    scene
        .ok("echo Later >> $DEMO; signs 1 --commit; grep -q Later $DEMO")
        .says("stays as it is");
    scene.passes();
}

#[test]
fn the_journal_of_another_command_is_left_alone() {
    let scene = Scene::under("", "");
    scene.ok("echo A >> $DEMO; export GIT_AUTHOR_DATE=never; not signs 1 --commit");
    scene.refuses("skill-patch sign", 1).says("nothing to sign");
    assert_eq!(scene.ok("git rev-list --count HEAD").out, "1\n");
}

#[test]
fn a_file_that_changes_while_the_key_is_unlocked_is_neither_signed_nor_lost() {
    for flags in ["", "--now --reason Why"] {
        let scene = Scene::under("", "");
        before_signing(
            &scene,
            "echo Slipped in >> $HOME/project/.claude/skills/demo/SKILL.md",
        );
        let run = scene.run(&format!(
            "echo A >> $DEMO; PATH=$HOME/bin:$PATH signs 1 {flags}"
        ));
        run.exits(1).says("changed during the review");
        scene.ok("grep -q Slipped $DEMO; not ls $P/SP-001*");
    }
}

#[test]
fn another_version_in_the_index_is_not_lost() {
    let scene = Scene::new();
    scene.ok("echo Staged >> $DEMO; git add $DEMO; sed -i s/Staged/Edited/ $DEMO");
    scene.refuses("signs 1", 1).says("would be lost");
}

#[test]
fn no_hook_of_the_branch_runs_once_the_key_is_unlocked() {
    let scene = Scene::under("", "");
    scene.ok("mkdir .githooks; git config core.hooksPath .githooks
        for hook in pre-commit prepare-commit-msg commit-msg post-commit post-index-change \
            post-checkout reference-transaction; do
            printf '#!/bin/sh\ntouch $HOME/ran\n' > .githooks/$hook; chmod +x .githooks/$hook
        done
        sneak; rm ../ran");
    scene.ok("echo A >> $DEMO; signs 1 --commit; echo B >> $OTHER; at_once 2");
    scene.ok("skill-patch revoke other --reason Bad --commit --confirm 'I have read SP-003'");
    scene.ok("draft demo C; sp sign SP-004 --commit; confirmed retire SP-004 --commit; policy 'soak_days = 1'");
    assert!(!scene.has("../ran"));
}
