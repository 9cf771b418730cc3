//! What was not measured, or not to the end, is never taken for passing evidence.

use serde_json::json;

use crate::evidence::{BENCHMARK, judge_giving, obedient, with_benchmark};
use crate::support::server::{Server, completion};

#[test]
fn what_eval_does_not_see_needs_the_panel_with_the_policys_lenses() {
    let mut world = with_benchmark("[eval]\nmode = \"gated\"");
    let _server = obedient(&mut world);
    world.ok(
        "echo Look >> $DEMO; echo Rules > .claude/skills/demo/rules.md; skill-patch propose --skill demo --worktree",
    );
    world
        .ok("sp sign SP-001; skill-patch eval SP-001")
        .says("have the rest reviewed");
    world.set("SKILL_PATCH_MODEL_COMMAND", r#"echo '{"passed": true}'"#);
    world
        .ok("skill-patch panel SP-001 --adapter command --lens spelling")
        .says("not stored");
    world
        .refuses("sp promote SP-001", 1)
        .says("the panel evidence for SP-001 is missing");
    world.ok("skill-patch panel SP-001 --adapter command; sp promote SP-001");
}

#[test]
fn only_a_judge_lifts_a_judges_hold() {
    let mut world = with_benchmark("[eval]\nmode = \"gated\"");
    let (_server, _harsh) = (obedient(&mut world), judge_giving(&mut world, [5, 5]));
    world.ok("draft demo Look; sp sign SP-001");
    world
        .ok("skill-patch eval SP-001 --judge-mode both --judge-adapter fallback")
        .never("holds the promotion");
    world
        .ok("skill-patch eval SP-001 --judge-mode both")
        .says("holds the promotion");
    let _fair = judge_giving(&mut world, [10, 10]);
    world.run("SKILL_PATCH_MODEL_COMMAND=false skill-patch eval SP-001 --adapter command --judge-mode both").exits(1);
    for without_a_judge in [
        "skill-patch eval SP-001",
        "skill-patch eval SP-001 --judge-mode llm",
        "skill-patch eval SP-001 --judge-mode both --judge-adapter fallback",
        "GEMINI_API_KEY= skill-patch eval SP-001 --judge-mode both",
        "CEO_SOTA_DISABLE=1 skill-patch eval SP-001 --judge-mode both",
    ] {
        world.ok(without_a_judge).says("holds the promotion");
        world
            .refuses("sp promote SP-001", 1)
            .says("the judge disagrees");
    }
    world.ok("skill-patch eval SP-001 --judge-mode both; sp promote SP-001");
}

#[test]
fn a_scenarios_name_is_no_hold() {
    let mut world = with_benchmark("[eval]\nmode = \"gated\"");
    let _server = obedient(&mut world);
    world.ok(&format!(
        "sed -i.old 's/CTRL-1/CTRL-the judge disagrees/' {BENCHMARK}; rm {BENCHMARK}.old"
    ));
    world.ok(
        "skill-patch propose --skill demo --worktree; sp sign SP-001 --now --reason Name --commit",
    );
    world
        .run("draft demo Panic; skill-patch eval SP-002")
        .exits(1)
        .says("the judge disagrees");
    world
        .run("skill-patch eval SP-002")
        .never("holds the promotion");
}

#[test]
fn a_live_answer_that_is_cut_off_after_an_example_hides_no_regression() {
    let mut world = with_benchmark("");
    let server =
        Server::start(
            |_, skill, task| match task.contains("+ name") && !skill.contains("New") {
                true => completion(r#"Like {"issues": []}, so: {"issues": [{"tag": "sql"#),
                false => completion(json!({"issues": []})),
            },
        );
    world.set("SKILL_PATCH_LOCAL_URL", &server.url);
    world
        .run("draft demo New; skill-patch eval SP-001 --adapter local")
        .exits(1)
        .says("no usable live answer");
}

#[test]
fn ctrl_c_does_not_wait_for_a_server_and_keeps_the_earlier_result() {
    let mut world = with_benchmark("");
    let _server = obedient(&mut world);
    world.ok("draft demo Look; skill-patch eval SP-001");
    let asked = world.root.join("../asked");
    let silent = Server::start(move |_, _, _| {
        std::fs::write(&asked, "").unwrap();
        loop {
            std::thread::park();
        }
    });
    world.set("SKILL_PATCH_LOCAL_URL", &silent.url);
    let run = world.run(
        "skill-patch eval SP-001 & run=$!; await '[ -e ../asked ]'; kill -INT $run; wait $run",
    );
    assert_ne!(run.says("interrupted").never("timeout").code, 0);
    world
        .ok("skill-patch show SP-001")
        .says("passing: live 1/2");
}

#[test]
fn a_benchmark_or_a_floor_that_could_mean_nothing_is_refused() {
    let world = with_benchmark("");
    for (from, to, said) in [
        (
            "expected: {must_flag",
            "expect: {must_flag",
            "SQL-1 has nothing",
        ),
        ("0.5", ".nan", "line 2"),
    ] {
        world.write("../b.yaml", world.read(BENCHMARK).replace(from, to));
        world
            .refuses(
                "skill-patch eval ../b.yaml --skill demo --adapter command",
                2,
            )
            .says(said);
    }
    world
        .run("skill-patch eval --skill demo --floor 70")
        .exits(2)
        .says("from 0 to 1");
    world
        .feed(
            "skill-patch panel --reconcile -",
            br#"[{"passed": true, "feedback": null}]"#,
        )
        .exits(0);
}

#[test]
fn a_result_in_a_later_format_is_no_evidence() {
    let mut world = with_benchmark("[eval]\nmode = \"gated\"");
    let _server = obedient(&mut world);
    let file = world
        .ok("{ draft demo Look; sp sign SP-001; skill-patch eval SP-001; } >&2; ls $P/*.eval.json")
        .out;
    world.change(file.trim(), |stored| stored["format_version"] = json!(2));
    world.refuses("sp promote SP-001", 1).says("is stale");
}

#[test]
fn a_policy_that_cannot_be_read_is_not_taken_for_the_default_one() {
    let mut world = with_benchmark("[eval]\nmode = \"enforced\"");
    let server = obedient(&mut world);
    world.ok("echo More >> README.md; git diff > ../a.diff");
    // With the records gone, no approved policy can stand in for the broken one.
    world.ok("rm -rf .git $P; git init -q; echo 'lenses = [' >> .claude/skill-patch.toml");
    for command in [&format!("eval {BENCHMARK}"), "panel --diff ../a.diff"] {
        world
            .refuses(&format!("skill-patch {command}"), 2)
            .says("skill-patch.toml");
    }
    assert_eq!(server.calls(), 0);
}
