//! What the Owner hears of the proposals in shadow.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{greeter, greetings, with_evals};
use crate::support::{World, command_after, source};

const GATED: &str =
    r#"printf 'soak_days = 7\n[eval]\nmode = "gated"\n' > .claude/skill-patch.toml"#;

#[test]
fn all_shadows_are_measured_and_one_without_evals_fails_nothing() {
    let mut world = with_evals(&greetings(2), "");
    let _server = greeter(&mut world);
    world
        .ok("skill-patch eval --all")
        .says("nothing is in shadow");
    world.ok("draft other x; sp sign SP-001; draft demo Fine; sp sign SP-002; draft demo Unsigned");
    assert_snapshot!(world.shows("skill-patch eval --all"), @"
    exit: 0
    --- stdout
    SP-001

    Not measured: .claude/skills/other has no evals/evals.json or benchmarks/*.yaml in its live version

    - have evals drafted: skill-patch eval --skill .claude/skills/other --suggest
    - or have it reviewed: skill-patch panel SP-001

    SP-002 for .claude/skills/demo

    Task of demo    Live  Shadow  Change
    1               1.00    1.00   +0.00  passes
    2               1.00    1.00   +0.00  passes

    Cost: 36 calls

    Passed: demo's 2 tasks: live 1.00, shadow 1.00, change +0.00 (95% interval -0.46 to +0.46): no difference shown
    --- stderr
    6/12 runs are done
    ");
    world.ok("skill-patch retire SP-002 --confirm 'I have read SP-004'; draft demo 'Be rude'; sp sign SP-005");
    let all = world.run("skill-patch eval --all --json").exits(1).json();
    let outcomes: Vec<_> = all
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["id"], it["passed"]]))
        .collect();
    assert_eq!(
        json!(outcomes),
        json!([["SP-001", null], ["SP-005", false]])
    );
}

#[test]
fn the_shadow_templates_report_each_difference_in_a_fresh_clone() {
    let mut world = with_evals(&greetings(2), "");
    let _server = greeter(&mut world);
    world.ok("echo 'Be rude' >> $DEMO; signs 1 --commit; git clone -q . ../job");
    for file in ["hooks/github-shadow.yml", "hooks/gitlab-shadow.yml"] {
        let text = std::fs::read_to_string(source().join(file)).unwrap();
        let template: Value = serde_saphyr::from_str(&text).unwrap();
        let last = |list: &Value| list.as_array().and_then(|it| it.last().cloned());
        let step = last(&template["jobs"]["shadow"]["steps"]).map(|it| it["run"].clone());
        let step = step
            .or(last(&template["skill-patch-shadow"]["script"]))
            .unwrap();
        let job = "cd ../job; rm -f shadows.md; export GNUPGHOME=/nonexistent SKILL_PATCH_ADAPTER=local GITHUB_STEP_SUMMARY=shadows.md";
        world
            .run(&format!("{job}; {}", step.as_str().unwrap()))
            .exits(1);
        let report = world.read("../job/shadows.md");
        assert!(
            report.contains("### SP-001") && report.contains("): worse"),
            "{report}"
        );
    }
}

#[test]
fn loads_of_the_shadow_are_counted_and_nothing_else_is() {
    let world = World::new();
    world.ok("draft demo One; later -16d sp sign SP-001");
    let load = |skill: &str| {
        let payload = json!({"session_id": "s", "cwd": "CWD", "hook_event_name": "PreToolUse", "tool_name": "Skill", "tool_input": {"skill": skill}});
        world.write(
            &format!("../load-{skill}"),
            format!("echo '{payload}' | sed \"s|CWD|$PWD|\" | skill-patch-sentinel"),
        );
    };
    load("demo");
    load("other");
    let shown = world
        .ok("skill-patch show SP-001")
        .says("never loaded in this clone")
        .out;
    let trial = command_after(&shown, "to use it: ").replace("claude", "sh");
    world.ok(&format!("sh ../load-demo; {trial} $HOME/load-other"));
    world.ok("skill-patch review").says("never loaded");
    world.ok(&format!("{trial} $HOME/load-demo; {trial} $HOME/load-demo"));
    for command in ["show SP-001", "review"] {
        world
            .ok(&format!("skill-patch {command}"))
            .says("loaded 2 times in this clone");
    }
    assert_eq!(
        world.ok("skill-patch show SP-001 --json").json()["shadow_use"]["loads"],
        2
    );
    world
        .ok("sp promote SP-001 --commit")
        .says("loaded 2 times");
    world.ok("draft demo Two; later -8d sp sign SP-002");
    world.ok("echo Edit >> $DEMO; SKILL_PATCH_DRAFT=$PWD/.claude/skills/demo sh ../load-demo; git checkout -q $DEMO");
    world
        .ok("skill-patch promote --ready")
        .says("SP-002: the shadow was never loaded");
}

#[test]
fn nothing_promises_a_promotion_that_the_evidence_would_hold() {
    let mut world = with_evals(&greetings(2), GATED);
    let _server = greeter(&mut world);
    world
        .ok("echo Fine >> $DEMO; signs 1")
        .says("if it passes eval")
        .says("skill-patch eval SP-001");
    world
        .refuses("sp promote SP-001", 4)
        .says("if it passes eval");
    for command in ["list", "status", "show SP-001"] {
        world
            .ok(&format!("skill-patch {command}"))
            .says("if it passes eval");
        let run = world.ok(&format!("later +8d skill-patch {command}"));
        run.says("once it passes eval").never("promoted now");
    }
    let row = &world.ok("skill-patch list --json").json()[0];
    assert!(row["promotable_at"].is_null() && row["needs_evidence"] == "eval");
    world
        .ok("skill-patch eval SP-001; later +8d skill-patch list")
        .says("can be promoted now");
    world
        .ok("draft other x; skill-patch show SP-002")
        .says("if it passes panel");
}

#[test]
fn evals_that_cannot_be_read_do_not_lock_a_gated_skill() {
    let mut world = with_evals(&json!({"evals": [{"prompt": "No checks"}]}), GATED);
    world.set("SKILL_PATCH_MODEL_COMMAND", r#"echo '{"passed": true}'"#);
    world.ok("draft demo x; later -8d sp sign SP-001; skill-patch panel SP-001 --adapter command; sp promote SP-001");
}

#[test]
fn a_person_grades_what_the_judge_graded_without_seeing_its_grade() {
    let mut world = crate::evidence::with_benchmark("");
    let grade = "skill-patch calibrate --grades ../g --grade";
    world.refuses(grade, 2).says("no judge has graded");
    let _model = crate::evidence::obedient(&mut world);
    world.set(
        "SKILL_PATCH_MODEL_COMMAND",
        r#"echo '{"score": 9, "reasoning": "JUDGES_REASON"}'"#,
    );
    world.ok("echo Look >> $DEMO; skill-patch eval --skill demo --judge-mode llm --judge-adapter command");
    world.write("../g", "# My grades");
    let first = world
        .feed(grade, b"11\n2\nquit\n")
        .exits(0)
        .says("1 grade added, 1 left");
    first
        .says("The rubric")
        .says("whole number")
        .never("JUDGES_REASON")
        .never("hunter2");
    world
        .feed(grade, b"9\n")
        .says("Answer 1 of 1")
        .says("1 grade added, 0 left");
    world
        .run("skill-patch calibrate --grades ../g")
        .exits(2)
        .says("2 pairs")
        .says("the grades differ on 1 answer")
        .says("(line 2): person 2, judge 9");
}
