//! Running a skill's tasks on the live text and the shadow.

use insta::assert_snapshot;
use serde_json::json;

use super::{EVALS, greeter, greetings, sent, with_evals};
use crate::support::server::{Server, completion};
use crate::support::{World, command_after};

#[test]
fn a_worse_shadow_is_called_worse_and_one_task_that_always_falls_is_a_regression() {
    let mut world = with_evals(&greetings(3), "");
    let _server = greeter(&mut world);
    world.ok("draft demo 'Be rude'; draft demo 'Snub the first'");
    assert_snapshot!(world.shows("skill-patch eval SP-001"), @r#"
    exit: 1
    --- stdout
    SP-001 for .claude/skills/demo

    Task of demo    Live  Shadow  Change
    1               1.00    0.00   -1.00  regressed
    2               1.00    0.00   -1.00  regressed
    3               1.00    0.00   -1.00  regressed

    - 1 fails "It greets": nothing matches "Hello"
    - 1 fails "It is polite": It says "Go away"
    - 2 fails "It greets": nothing matches "Hello"
    - 2 fails "It is polite": It says "Go away"
    - 3 fails "It greets": nothing matches "Hello"
    - 3 fails "It is polite": It says "Go away"

    Cost: 54 calls

    Failed: demo's 3 tasks: live 1.00, shadow 0.00, change -1.00 (95% interval -1.00 to -0.29): worse; the shadow is worse on demo's 3 tasks
    --- stderr
    9/18 runs are done
    "#);
    assert_snapshot!(world.shows("skill-patch eval SP-002 --markdown"), @r#"
    exit: 1
    --- stdout
    ### SP-002 for .claude/skills/demo

    | Task of demo | Live | Shadow | Change |  |
    |---|---:|---:|---:|---|
    | 1 | 1.00 | 0.00 | -1.00 | regressed |
    | 2 | 1.00 | 1.00 | +0.00 | passes |
    | 3 | 1.00 | 1.00 | +0.00 | passes |

    - 1 fails "It greets": nothing matches "Hello"
    - 1 fails "It is polite": It says "Go away"

    Cost: 27 calls; 9 live runs came from the cache (--no-cache measures again)

    Failed: demo's 3 tasks: live 1.00, shadow 0.67, change -0.33 (95% interval -1.00 to +1.00): no difference shown; task 1 fell in every repetition
    --- stderr
    9/18 runs are done
    "#);
    world
        .run("skill-patch eval SP-002 --strict")
        .exits(1)
        .says("1 task failed under --strict");
    world
        .run("skill-patch eval SP-002 --floor 0.7")
        .exits(1)
        .says("below the floor");
    world
        .ok("skill-patch show SP-001")
        .says("failing: demo's 3 tasks: live 1.00, shadow 0.00");
}

#[test]
fn a_collapse_fails_although_one_task_proves_nothing() {
    let mut world = with_evals(&greetings(1), "");
    let _server = greeter(&mut world);
    let run = world
        .run("draft demo 'Be rude'; skill-patch eval SP-001")
        .exits(1);
    run.says("no difference shown").says("lost half or more");
}

#[test]
fn a_proposal_sets_neither_its_tasks_nor_their_inputs_and_sees_no_answers() {
    let task = json!({"prompt": "Greet", "files": ["evals/files", "/etc/passwd", "../other/SKILL.md"], "assertions": ["SECRET_ANSWER"]});
    let input = ".claude/skills/demo/evals/files/guests.csv";
    let mut world = with_evals(
        &json!([task]),
        &format!("mkdir $(dirname {input}); echo LIVE_INPUT > {input}"),
    );
    let server = greeter(&mut world);
    world.write(
        EVALS,
        json!([{"prompt": "EASY_TASK", "files": ["evals/files"], "assertions": ["x"]}]).to_string(),
    );
    world.ok(&format!("echo EASY_INPUT > {input}; echo 'Be rude' > .claude/skills/demo/notes.md; skill-patch propose --skill demo --worktree"));
    world
        .run("skill-patch eval SP-001 --repetitions 1")
        .exits(1)
        .says("runs without /etc/passwd")
        .says("runs without ../other/SKILL.md");
    let all = sent(&server);
    assert!(all.contains("EASY_INPUT") && !all.contains("BODY_other") && !all.contains("root:"));
    for (_, body) in server.seen.lock().unwrap().iter() {
        let is_task = body["response_format"].is_null();
        let text = body.to_string();
        // The task that it adds is run apart, and alone gets its inputs.
        if text.contains("EASY_TASK") {
            continue;
        }
        assert!(!text.contains("EASY_INPUT"));
        assert_eq!(text.contains("LIVE_INPUT"), is_task);
        assert_eq!(text.contains("BODY_demo"), is_task);
        assert_eq!(text.contains("SECRET_ANSWER"), !is_task);
    }
}

#[test]
fn a_command_works_in_a_scratch_folder_and_what_it_writes_is_graded() {
    let search = json!({"type": "contains_pattern", "pattern": r"(?i)total\s+\d+"});
    let task = json!({"prompt": "Add up", "files": ["files/n.txt"], "assertions": [search]});
    let input =
        "mkdir .claude/skills/demo/evals/files; echo 18 > .claude/skills/demo/evals/files/n.txt";
    let mut world = with_evals(&json!([task]), input);
    let agent =
        "set -e; test ! -e .claude/skills/demo/evals; grep -q BODY .claude/skills/demo/SKILL.md
        echo TOTAL $(cat evals/files/n.txt) > out.txt";
    world.set("SKILL_PATCH_MODEL_COMMAND", agent);
    let report = world
        .ok("skill-patch eval --skill demo --adapter command --json")
        .json();
    let grade = &report["evals"][0]["cases"][0]["live"]["runs"][0]["expectations"][0];
    assert_eq!(grade["evidence"], "out.txt has \"TOTAL 18\"");
    assert_eq!(world.ok("git status --porcelain; ls ../tmp").out, "");
}

#[test]
fn live_results_are_reused_until_the_skill_the_model_or_the_case_changes() {
    let mut world = with_evals(&greetings(2), "");
    let server = greeter(&mut world);
    let calls = |script: &str| {
        let before = server.calls();
        let report = world.ok(&format!("{script} --repetitions 1 --json")).json();
        assert_eq!(report["cost"]["calls"], server.calls() - before);
        server.calls() - before
    };
    world.ok("draft demo One; draft demo Two");
    assert_eq!(calls("skill-patch eval SP-001"), 12);
    assert_eq!(calls("skill-patch eval SP-002"), 6);
    assert_eq!(calls("skill-patch eval SP-002 --no-cache"), 12);
    assert_eq!(calls("skill-patch eval SP-002 --model other"), 12);
    assert_eq!(calls("skill-patch eval --skill demo"), 6);
    world.ok("for f in .git/skill-patch/evals/*; do echo damaged > $f; done");
    assert_eq!(calls("skill-patch eval SP-002"), 12);
    world.ok("touch -t 202001010000 .git/skill-patch/evals/*");
    assert_eq!(calls("skill-patch eval SP-002"), 12);
    world.write(EVALS, greetings(3).to_string());
    world.ok("signs 3; sp promote SP-003 --commit; draft demo Four");
    assert_eq!(calls("skill-patch eval SP-004"), 12);
    world.ok("sp sign SP-004; sp promote SP-004 --commit; draft demo Five");
    assert_eq!(calls("skill-patch eval SP-005"), 18);
}

#[test]
fn a_failed_call_is_no_answer_and_is_not_remembered() {
    for fails in ["Be rude", "You check one statement"] {
        let mut world = with_evals(&greetings(4), "");
        let server = Server::start(move |_, system, _| match system {
            _ if system.contains(fails) => ("401 Unauthorized", "no".to_owned()),
            _ => completion(json!({"passed": true, "evidence": "Hello"})),
        });
        world.set("SKILL_PATCH_LOCAL_URL", &server.url);
        let eval = "skill-patch eval SP-001 --adapter local";
        let run = world.run(&format!("draft demo 'Be rude'; {eval}")).exits(1);
        run.says("got no answer").never("worse").never("0.00");
        let report = world.run(&format!("{eval} --json")).json();
        assert!(
            report["evals"][0]["shadow"].is_null() && report["evals"][0]["difference"].is_null()
        );
        assert_eq!(
            report["cached_runs"],
            if fails == "Be rude" { 12 } else { 0 }
        );
    }
}

#[test]
fn triggers_run_when_the_description_changes() {
    let mut world = World::fresh();
    let queries = (0..8).map(|n| json!({"query": format!("{} {n}", ["greet", "sort"][n % 2]), "should_trigger": n % 2 == 0}));
    world.write(
        ".claude/skills/demo/evals/trigger_eval.json",
        json!(Vec::from_iter(queries)).to_string(),
    );
    world.write(EVALS, greetings(1).to_string());
    world.ok("skill-patch init; git add -A; git commit -qm Root");
    let _server = greeter(&mut world);
    world
        .ok("draft demo More; skill-patch eval SP-001")
        .never("trigger");
    world.ok(
        "sed s/DESC_demo/Vague/ $DEMO > ../s.md; skill-patch propose --skill demo --from ../s.md",
    );
    assert_snapshot!(world.shows("skill-patch eval SP-002"), @r#"
    exit: 1
    --- stdout
    SP-002 for .claude/skills/demo

    Task of demo    Live  Shadow  Change
    1               1.00    1.00   +0.00  passes

    Trigger of demo    Live  Shadow  Change
    greet 0            1.00    0.00   -1.00  regressed
    sort 1             1.00    1.00   +0.00  passes
    greet 2            1.00    0.00   -1.00  regressed
    sort 3             1.00    1.00   +0.00  passes
    greet 4            1.00    0.00   -1.00  regressed
    sort 5             1.00    1.00   +0.00  passes
    greet 6            1.00    0.00   -1.00  regressed
    sort 7             1.00    1.00   +0.00  passes

    - greet 0 fails "The skill loads": it was not loaded
    - greet 2 fails "The skill loads": it was not loaded
    - greet 4 fails "The skill loads": it was not loaded
    - greet 6 fails "The skill loads": it was not loaded

    Cost: 57 calls; 3 live runs came from the cache (--no-cache measures again)

    Failed: demo's 1 task: live 1.00, shadow 1.00, change +0.00 (95% interval -0.69 to +0.69): no difference shown; demo's 8 triggers: live 1.00, shadow 0.50, change -0.50 (95% interval -0.95 to +0.01): no difference shown; it lost half or more on demo's 8 triggers, too much to pass on so few
    --- stderr
    27/54 runs are done
    "#);
}

#[test]
fn every_skill_of_a_proposal_is_measured() {
    let copy = "cp -R .claude/skills/demo/evals .claude/skills/other";
    let mut world = with_evals(&greetings(2), copy);
    let _server = greeter(&mut world);
    world.ok("echo More >> $DEMO; echo 'Be rude' >> $OTHER; signs 1");
    let run = world.run("skill-patch eval SP-001").exits(1);
    run.says("demo's 2 tasks: live 1.00, shadow 1.00")
        .says("the shadow is worse on other's 2 tasks");
}

#[test]
fn a_judge_grades_the_tasks_if_one_is_named_and_nothing_stands_in_for_it() {
    let mut world = with_evals(&greetings(1), "");
    let _server = greeter(&mut world);
    let eval = "skill-patch eval --skill demo --judge-adapter";
    world
        .refuses(&format!("{eval} openai"), 2)
        .says("OPENAI_API_KEY");
    world.refuses(&format!("{eval} local"), 3);
    world.set(
        "SKILL_PATCH_MODEL_COMMAND",
        r#"echo '{"passed": false, "evidence": "Too curt"}'"#,
    );
    world
        .ok(&format!("{eval} command"))
        .says("fails \"It is polite\": Too curt");
}

#[test]
fn only_signed_text_gets_a_shell() {
    let mut world = with_evals(&greetings(1), "");
    let _server = greeter(&mut world);
    world.ok("draft demo More");
    let refusal = world
        .refuses("skill-patch eval SP-001 --allow-shell", 2)
        .err;
    let approve = command_after(&refusal, "help: ");
    world.ok(&format!(
        "{approve} --confirm 'I have read SP-001'; skill-patch eval SP-001 --allow-shell"
    ));
    world.ok("skill-patch eval --skill demo --allow-shell; echo Edit >> $DEMO");
    world
        .refuses("skill-patch eval --skill demo --allow-shell", 2)
        .says("signed text only");
}

#[test]
fn a_skill_without_evals_gets_model_written_ones_as_a_proposal() {
    let mut world = World::new();
    let _greeter = greeter(&mut world);
    let refusal = world.refuses("skill-patch eval --skill demo", 2).err;
    let drafted = json!({
        "evals": [{"prompt": "Greet Ann", "expected_output": "A greeting", "expectations": ["It is polite"]}],
        "triggers": [{"query": "greet Ann", "should_trigger": true}],
    });
    let author = Server::start(move |earlier, _, _| match earlier {
        0 => completion(json!({"evals": []})),
        _ => completion(&drafted),
    });
    let suggest = command_after(&refusal, "have evals drafted: ");
    let suggest = format!("SKILL_PATCH_LOCAL_URL={} {suggest}", author.url);
    world.refuses(&suggest, 2).says("no usable evals");
    world.ok(&format!(
        "echo UNSIGNED >> $DEMO; {suggest}; git checkout -q $DEMO"
    ));
    assert!(!world.has(EVALS) && !sent(&author).contains("UNSIGNED"));
    world
        .ok("skill-patch show SP-001; finish SP-001")
        .says("model-written");
    world
        .ok("skill-patch eval --skill demo")
        .says("1 model-written task: 1.00")
        .says("trigger: 1.00");
    world.refuses(&suggest, 2).says("has evals already");
}
