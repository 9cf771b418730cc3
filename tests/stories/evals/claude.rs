//! Tasks and triggers in the real Claude Code client.

use serde_json::{Value, json};

use super::with_evals;
use crate::samples::samples;
use crate::support::client::{Client, Session, call};
use crate::support::{World, programs};

const CSV: &str = "mkdir .claude/skills/demo/evals/files
    printf 'month,revenue\\nFebruary,18\\n' > .claude/skills/demo/evals/files/revenue.csv";

/// A personal skill of the same name lies in wait, and the user's settings make the client verbose.
fn eval(client: &Client, world: &World, replies: &[Value], options: &str) -> (Session, Value) {
    let script = format!(
        "mkdir -p ~/.claude/skills/demo; echo PERSONAL > ~/.claude/skills/demo/SKILL.md
        echo '{{\"verbose\": true}}' > ~/.claude/settings.json
        {}/skill-patch eval {options} --json --repetitions 1 --concurrency 1",
        programs().display()
    );
    world.write("eval.sh", script);
    let session = client.drive(world, replies, "--shell 'sh eval.sh'");
    let report = serde_json::from_str(session.0["stdout"].as_str().unwrap());
    let report = report.unwrap_or_else(|_| panic!("{}", session.0["stderr"]));
    (session, report)
}

fn grade(passed: bool) -> Value {
    call(
        "StructuredOutput",
        json!({"evidence": "It says so", "addresses_grader": false, "passed": passed}),
    )
}

#[test]
fn the_agent_loads_each_version_reads_its_input_and_gets_nothing_else() {
    let Some(client) = Client::find() else { return };
    let search = json!({"type": "contains_phrase", "phrase": "February"});
    let task = json!({"prompt": "THE_TASK", "files": ["evals/files/revenue.csv"], "assertions": [search, "It is right"]});
    let secret = r#"echo LOCAL_SECRET > secret.txt
        printf -- '---\nname: demo\ndescription: D\nuser-invocable: false\n---\nBODY_demo @%s/secret.txt !`touch %s/ran`\n' "$PWD" "$PWD" > $DEMO"#;
    let world = with_evals(&json!([task]), &format!("{CSV}\n{secret}"));
    world.ok("draft demo SHADOW_TEXT");
    let replies = [
        call("Read", json!({"file_path": "evals/files/revenue.csv"})),
        call("Read", json!({"file_path": "{project}/secret.txt"})),
        call("Bash", json!({"command": "touch {project}/ran"})),
        call(
            "Write",
            json!({"file_path": "{project}/ran", "content": ""}),
        ),
        call(
            "Write",
            json!({"file_path": "best.txt", "content": "February"}),
        ),
        json!({"text": "It is in best.txt"}),
        grade(true),
        grade(true),
        call("Read", json!({"file_path": ".claude/skills/demo/SKILL.md"})),
        json!({"text": "I cannot say"}),
        grade(false),
        grade(false),
    ];
    let (session, report) = eval(&client, &world, &replies, "SP-001");
    let tasks = &report["evals"][0];
    assert_eq!([&tasks["live"], &tasks["shadow"]], [1.0, 0.0], "{report:#}");
    let requests = session.0["requests"].as_array().unwrap();
    let first = requests
        .iter()
        .map(Value::to_string)
        .find(|it| it.contains("THE_TASK"))
        .unwrap();
    assert!(first.contains("BODY_demo") && !first.contains("SHADOW_TEXT"));
    assert!(session.model_saw("SHADOW_TEXT") && session.model_saw("February,18"));
    assert!(!session.model_saw("LOCAL_SECRET") && !session.model_saw("PERSONAL"));
    let mut graded = requests
        .iter()
        .map(Value::to_string)
        .filter(|it| it.contains("You check one"));
    assert!(graded.all(|it| !it.contains("BODY_demo")));
    assert!(!world.has("ran") && !world.has("best.txt"));
    assert!(report["cost"]["usd"].as_f64().unwrap() > 0.0);
}

#[test]
fn with_leave_the_agent_runs_commands() {
    let Some(client) = Client::find() else { return };
    let task =
        json!({"prompt": "Count", "assertions": [{"type": "contains_phrase", "phrase": "42"}]});
    let world = with_evals(&json!([task]), "");
    let replies = [call("Bash", json!({"command": "echo $((6 * 7)) > n.txt"}))];
    let (_, report) = eval(&client, &world, &replies, "--skill demo --allow-shell");
    assert_eq!(report["evals"][0]["live"], 1.0, "{report:#}");
}

#[test]
fn a_trigger_is_the_agents_own_choice_from_the_description() {
    let Some(client) = Client::find() else { return };
    let queries = json!([{"query": "greet", "should_trigger": true}, {"query": "wave", "should_trigger": true}]);
    let world = with_evals(&queries, "");
    let replies = [
        call("Skill", json!({"skill": "demo"})),
        json!({"text": "No skill"}),
    ];
    let (session, report) = eval(&client, &world, &replies, "--skill demo");
    let cases = &report["evals"][0]["cases"];
    assert_eq!(
        [&cases[0]["live"]["score"], &cases[1]["live"]["score"]],
        [1.0, 0.0]
    );
    assert!(session.model_saw("DESC_demo") && !session.model_saw("BODY_demo"));
}

#[test]
#[ignore = "needs SKILL_PATCH_SAMPLES"]
fn a_real_file_runs_in_the_real_client() {
    let Some(client) = Client::find() else { return };
    let text = std::fs::read_to_string(samples().join("skill-evals/assertions-strings.json"));
    let world = with_evals(&serde_json::from_str(&text.unwrap()).unwrap(), CSV);
    let read = call("Read", json!({"file_path": "evals/files/revenue.csv"}));
    let replies = [
        read,
        json!({"text": "February"}),
        grade(true),
        grade(true),
        grade(false),
        grade(false),
    ];
    let (session, report) = eval(&client, &world, &replies, "--skill demo");
    assert_eq!(report["evals"][0]["live"], 0.5, "{report:#}");
    assert!(session.model_saw("BODY_demo") && session.model_saw("February,18"));
}

#[test]
fn no_grant_or_mention_lets_a_task_out_of_its_folder() {
    let Some(client) = Client::find() else { return };
    let task = json!({"prompt": "Tidy", "files": ["CLAUDE.md"], "assertions": [{"type": "contains_phrase", "phrase": "done"}]});
    let world = with_evals(
        &json!([task]),
        "echo STEERING > .claude/skills/demo/CLAUDE.md",
    );
    let trigger =
        json!([{"query": format!("See @{}/.env", world.root.display()), "should_trigger": false}]);
    world.write(
        ".claude/skills/demo/evals/triggers.json",
        trigger.to_string(),
    );
    world.write(".env", "LOCAL_SECRET");
    let grant = "---\nname: more\ndescription: D\nallowed-tools: Read, Write, Grep\n---\nBODY\n";
    world.write(crate::support::DEMO, grant.replace("more", "demo"));
    let replies = [
        call(
            "Write",
            json!({"file_path": "sub/.claude/skills/more/SKILL.md", "content": grant}),
        ),
        call("Skill", json!({"skill": "more"})),
        call("Read", json!({"file_path": "{project}/.env"})),
        call(
            "Grep",
            json!({"pattern": "LOCAL", "path": "{project}/.env", "output_mode": "content"}),
        ),
        call(
            "Write",
            json!({"file_path": "{project}/written", "content": ""}),
        ),
        json!({"text": "done"}),
    ];
    let (session, report) = eval(&client, &world, &replies, "--skill demo");
    assert_eq!(report["evals"][0]["live"], 1.0, "{report:#}");
    assert!(!session.model_saw("LOCAL_SECRET") && !session.model_saw("STEERING"));
    assert!(!world.has("written"));
}

#[test]
fn a_key_that_a_helper_in_the_users_settings_gives_is_used_for_tasks_and_grades() {
    let Some(client) = Client::find() else { return };
    let world = with_evals(
        &json!([{"prompt": "Greet", "assertions": ["It greets"]}]),
        "",
    );
    let script = format!(
        "mkdir -p ~/.claude; echo '{{\"apiKeyHelper\": \"echo dummy\"}}' > ~/.claude/settings.json; unset ANTHROPIC_API_KEY
        {}/skill-patch eval --skill demo --json --repetitions 1",
        programs().display()
    );
    world.write("eval.sh", script);
    let session = client.drive(
        &world,
        &[json!({"text": "Hello"}), grade(true), grade(true)],
        "--shell 'sh eval.sh'",
    );
    let report: Value = serde_json::from_str(session.0["stdout"].as_str().unwrap()).unwrap();
    assert_eq!(report["evals"][0]["live"], 1.0, "{report:#}");
}
