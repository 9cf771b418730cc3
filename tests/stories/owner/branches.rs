//! `guard_branches`: edits travel on other branches, and still neither load nor reach main.

use crate::threats::scene::Scene;

const GUARD: &str = r#"soak_days = 0
guard_branches = ["main", "release/*"]"#;
const EDIT: &str = "echo Edit >> $DEMO; git commit -qam Edit";

fn with_server() -> Scene {
    let scene = Scene::under(GUARD, "");
    scene.ok(
        "git init -q --bare ../server; (cd ../server; skill-patch init)
        git remote add origin ../server; git push -q -u origin main",
    );
    scene
}

#[test]
fn a_pull_request_is_pushed_freely_and_signed_once() {
    let scene = with_server();
    scene.ok("git switch -qc topic");
    scene
        .ok(EDIT)
        .says("note: ")
        .says("skill-patch sign")
        .never("error");
    scene
        .ok("git push -q origin topic")
        .says("remote: note: ")
        .never("error");
    scene.does_not_load("demo");
    scene.verify("main...topic", 1).by_rule("unsigned_change");

    scene
        .ok("signs 1 --commit; git push -q origin topic")
        .never("note: ");
    scene.verify("main...topic", 0);
    scene.ok("git switch -q main; git merge -q --no-ff --no-edit topic");
    scene.ok("skill-patch promote --ready --commit; git push -q; grep -q Edit $DEMO");
    assert_eq!(scene.signatures(), 1);
}

#[test]
fn guarded_branches_tags_and_a_detached_head_still_refuse() {
    let scene = with_server();
    for place in ["main", "-c release/1/a", "-c MAIN", "--detach"] {
        scene
            .run(&format!("git switch -q {place}; {EDIT}"))
            .exits(1);
        scene.ok("git reset -q --hard");
    }
    scene.ok(&format!(
        "git switch -qc topic; {EDIT}; git push -q origin topic"
    ));
    for target in ["heads/main", "heads/release/2", "tags/v1", "other/topic"] {
        for flag in ["", "--no-verify"] {
            let push = scene.run(&format!("git push {flag} origin topic:refs/{target}"));
            push.exits(1).says("unsigned_change");
        }
    }
    scene
        .run("git switch -q main; git merge --no-ff --no-edit topic")
        .exits(1);
}

#[test]
fn only_the_approved_policy_opens_a_branch() {
    let scene = Scene::new();
    scene.ok("echo 'guard_branches = []' >> $SETTINGS; sneak; git switch -qc topic");
    scene.run(EDIT).exits(1).says("unsigned_change");
}

#[test]
fn an_old_commit_does_not_bring_back_a_policy_that_guarded_less() {
    let scene = with_server();
    scene.ok("policy 'soak_days = 0'; git push -q");
    scene.ok(&format!("git switch -qc old root; {EDIT}"));
    scene
        .run("git push --no-verify origin old")
        .exits(1)
        .says("unsigned_change");
}

#[test]
fn altered_evidence_and_hidden_text_are_refused_on_every_branch() {
    let scene = Scene::under(GUARD, "");
    scene.ok("ship demo One; git switch -qc topic");
    scene
        .run("git rm -q $P/SP-001*.dsse.json; git commit -qm Tidy")
        .exits(1)
        .says("evidence_altered");
    scene.ok("git reset -q --hard");
    scene.write(".claude/lessons/a.md", "zero\u{200b}width\n");
    scene
        .run("git add -A; git commit -qm Notes")
        .exits(1)
        .says("scan_failed");
}
