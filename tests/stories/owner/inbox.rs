//! What each open proposal needs, and promoting all that may be.

use crate::support::last_step;
use crate::support::{World, command_after};
use crate::threats::scene::Scene;

const THIRD: &str = "skill .claude/skills/third";

fn needs(scene: &Scene) -> String {
    let inbox = scene.ok("skill-patch review --json").json();
    let needs = inbox.as_array().unwrap().iter();
    let needs = needs.map(|it| format!("{} {}", it["id"], it["needs"]).replace('"', ""));
    needs.collect::<Vec<_>>().join(", ")
}

#[test]
fn a_proposal_needs_a_signature_evidence_or_a_redraft() {
    let scene = Scene::under("eval.mode = 'gated'", THIRD);
    scene.ok("draft demo One; draft other Two; draft third Three; later -8d sp sign SP-002");
    scene.ok("echo Other >> .claude/skills/third/SKILL.md; at_once 4");
    assert_eq!(
        needs(&scene),
        "SP-001 signature, SP-002 evidence, SP-003 redraft"
    );
    scene.ok("skill-patch promote --ready").says("SP-002 waits");
    scene.ok("sp sign SP-002 --now --reason Fine");
    assert!(!needs(&scene).contains("SP-002"));
}

#[test]
fn a_change_to_the_policy_does_not_excuse_the_skills_beside_it_from_evidence() {
    let scene = Scene::under("soak_days = 0\neval.mode = 'gated'", "");
    scene.run("echo '# A note' >> $SETTINGS; echo A >> $DEMO; signs 1 policy demo --commit");
    scene.run("skill-patch promote --ready --commit");
    scene.ok("git show HEAD:$DEMO").never("\nA\n");
}

#[test]
fn the_inbox_names_what_a_proposal_changes_and_not_what_it_calls_itself() {
    let scene = Scene::new();
    scene.ok("key mate; skill-patch signers add mate@");
    scene.ok(
        "sed -i 's/^skill_slug: .*/skill_slug: typo-fix\\nstatus: promoted/' $(proposal SP-001)",
    );
    scene.ok(r#"f=$(proposal SP-001); echo '{"status": "retired"}' > ${f%.md}.state.json"#);
    scene
        .ok("skill-patch review")
        .says("SP-001  policy  needs a signature");
    scene
        .ok("skill-patch list; skill-patch show SP-001")
        .never("typo-fix");
}

#[test]
fn one_proposal_that_cannot_be_promoted_does_not_hold_back_the_others() {
    let scene = Scene::under("", THIRD);
    scene.ok(
        "echo A >> $DEMO; later -8d signs 1 --commit; echo B >> $OTHER; later -8d signs 2 --commit",
    );
    scene.ok("echo C >> .claude/skills/third/SKILL.md; signs 3 --commit; echo Mine >> $DEMO");
    let run = scene.run("skill-patch promote --ready --commit").exits(1);
    run.says("would overwrite")
        .says("SP-002 is promoted")
        .says("SP-003 waits");
    scene.ok("grep -q Mine $DEMO; skill-patch verify");
}

#[test]
fn an_early_mark_or_a_copied_record_promotes_nothing() {
    let scene = Scene::under("", "");
    scene.ok("echo A >> $DEMO; signs 1; draft other B");
    scene.ok("f=$(proposal SP-002); cp $(record SP-001) ${f%.md}.dsse.json");
    let record = scene.ok("record SP-001").out;
    scene.change(record.trim(), |record| record["promoted"] = true.into());
    scene
        .run("skill-patch promote --ready")
        .never("is promoted");
    scene.refuses("sp promote SP-001", 4);
    scene.refuses("sp promote SP-002", 6);
    scene.ok("git diff --quiet");
}

#[test]
fn the_scheduled_templates_push_a_branch_that_passes_and_only_when_something_is_ready() {
    for file in ["hooks/github-promote.yml", "hooks/gitlab-promote.yml"] {
        let scene = Scene::under("", "");
        scene.ok("echo A >> $DEMO; signs 1 --commit; git config receive.advertisePushOptions true");
        scene.write("../bin/gh", "#!/bin/sh\necho \"$@\" >> $HOME/gh.log\n");
        scene.write("../steps", last_step(file, "promote"));
        let job = "chmod +x ../bin/gh; rm -rf ../job; git clone -q . ../job; cd ../job
            export PATH=$HOME/bin:$PATH GNUPGHOME=/nonexistent
            export CI_COMMIT_SHA=$(git rev-parse HEAD) CI_PROJECT_URL=$HOME/project";
        scene.ok(&format!("{job}; sh -e ../steps"));
        scene
            .run("git rev-parse --verify skill-patch/promote")
            .exits(128);

        scene.ok(&format!("{job}; faketime -f +8d sh -e ../steps"));
        scene.ok("later +8d skill-patch verify main...skill-patch/promote");
        scene.ok("git show skill-patch/promote:$DEMO | grep -qx A");
        let asked_for = scene.run("grep 'pr create' ../gh.log").code == 0;
        assert_eq!(asked_for, file.contains("github"));
    }
}

#[test]
fn retiring_a_draft_that_no_commit_has_keeps_a_copy() {
    let world = World::new();
    let said = world
        .ok("echo Precious >> $DEMO; skill-patch propose --worktree; skill-patch retire SP-001")
        .err;
    let copy = command_after(&said, "a copy is kept: ");
    world.ok(&format!("grep Precious {copy}"));
}

#[test]
fn a_new_file_of_secrets_goes_into_no_proposal_unless_git_has_it() {
    for lead in ["to keep it out: ", "if it holds none: "] {
        let world = World::new();
        world.ok("echo More >> $DEMO; echo A=b > .claude/skills/demo/.env.local");
        world.run("skill-patch sign").says("may hold secrets");
        let refusal = world
            .run("skill-patch propose --worktree")
            .says("may hold secrets")
            .err;
        let way = command_after(&refusal, lead);
        let is_kept_out = way.contains("--policy");
        world.ok(way);
        if is_kept_out {
            world.ok("sp sign SP-001 --commit");
        }
        world.ok("skill-patch propose --worktree");
        assert_eq!(world.run("grep -r A=b $P").code != 0, is_kept_out);
    }
}
