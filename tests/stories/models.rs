//! Each back end over its real transport.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::evidence::{BENCHMARK, with_benchmark};
use crate::support::client::{Client, call};
use crate::support::programs;
use crate::support::server::{Response, Server, completion};

const EVAL: &str = "skill-patch eval .claude/skills/demo/benchmarks/a.yaml --json --repetitions 1";

fn choice(choice: serde_json::Value) -> Response {
    ("200 OK", json!({"choices": [choice]}).to_string())
}

#[test]
fn no_bad_reply_passes_even_a_control_and_finished_results_are_kept() {
    let mut world = with_benchmark("");
    world.set("OPENAI_API_KEY", "the-secret-key");
    let replies: [fn() -> Response; 7] = [
        || choice(json!({"message": {"refusal": "No.", "content": "{\"issues\": []}"}})),
        || choice(json!({"finish_reason": "length", "message": {"content": "{\"issues\": []}"}})),
        || completion("Looks fine to me."),
        || ("429 Too Many Requests\r\nRetry-After: 9999", String::new()),
        || ("500 Internal Server Error", String::new()),
        || ("401 Unauthorized", "bad key the-secret-key".to_owned()),
        || {
            std::thread::sleep(Duration::from_secs(4));
            completion("{\"issues\": []}")
        },
    ];
    for reply in replies {
        let found = json!({"issues": [{"tag": "sql-injection", "severity": "HIGH"}]});
        let server = Server::start(move |_, _, task| {
            if task.contains("+ name") {
                completion(format!("```json\n{found}\n```"))
            } else {
                reply()
            }
        });
        world.set("OPENAI_BASE_URL", &server.url);
        let result = world
            .run(&format!("{EVAL} --adapter openai --timeout 2"))
            .never("the-secret-key")
            .json();
        assert_eq!(
            [
                &result["scenarios"][0]["passed"],
                &result["scenarios"][1]["passed"]
            ],
            [true, false],
            "{result}"
        );
        assert!(
            server.seen.lock().unwrap()[0]
                .0
                .contains("Bearer the-secret-key")
        );
    }
    assert!(
        !world
            .read(".git/skill-patch/skill-patch-audit.jsonl")
            .contains("the-secret-key")
    );
}

#[test]
fn a_retry_waits_as_long_as_the_server_asks_and_counts_against_the_cap() {
    let mut world = with_benchmark("");
    let start = || {
        let first = Mutex::new(None);
        // It stays busy until the time that it named has passed.
        Server::start(move |_, _, _| {
            match first
                .lock()
                .unwrap()
                .get_or_insert_with(Instant::now)
                .elapsed()
                .as_secs()
            {
                ..4 => ("429 Too Many Requests\r\nRetry-After: 4", String::new()),
                _ => completion("{\"issues\": []}"),
            }
        })
    };
    let (patient, capped) = (start(), start());
    world.set("SKILL_PATCH_LOCAL_URL", &patient.url);
    world.ok(&format!("{EVAL} --adapter local --concurrency 1"));
    world.set("SKILL_PATCH_LOCAL_URL", &capped.url);
    world
        .run(&format!(
            "{EVAL} --adapter local --concurrency 1 --max-calls 2"
        ))
        .exits(1)
        .says("cap of 2 calls");
    world.refuses(&format!("{EVAL} --adapter local --max-calls 1"), 2);
    assert_eq!((patient.calls(), capped.calls()), (3, 2));
}

#[test]
fn concurrency_is_bounded_and_a_scenario_that_sometimes_fails_is_flaky() {
    static RUNNING: AtomicUsize = AtomicUsize::new(0);
    static MOST: AtomicUsize = AtomicUsize::new(0);
    let mut world = with_benchmark("");
    let controls = AtomicUsize::new(0);
    let server = Server::start(move |_, _, task| {
        MOST.fetch_max(RUNNING.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(Duration::from_millis(100));
        RUNNING.fetch_sub(1, SeqCst);
        completion(
            if task.contains('?') && controls.fetch_add(1, SeqCst).is_multiple_of(3) {
                "oops"
            } else {
                "{\"issues\": []}"
            },
        )
    });
    world.set("SKILL_PATCH_LOCAL_URL", &server.url);
    let eval = "skill-patch eval --skill demo --adapter local --concurrency 2";
    world.run(eval).exits(1).says("fails, flaky");
    assert!(MOST.load(SeqCst) <= 2);
}

#[test]
fn a_command_reads_the_prompt_and_one_that_hangs_is_ended_with_its_children() {
    let mut world = with_benchmark("");
    world.set(
        "SKILL_PATCH_MODEL_COMMAND",
        r#"grep -q BODY_demo && echo '{"issues": []}'"#,
    );
    assert_eq!(
        world.ok(&format!("{EVAL} --adapter command")).json()["overall"]["passed"],
        1
    );
    world.set(
        "SKILL_PATCH_MODEL_COMMAND",
        "(sleep 2; touch ../survived) & sleep 60",
    );
    world
        .run(&format!("{EVAL} --adapter command --timeout 1"))
        .exits(1)
        .says("ran past its deadline");
    world.ok("sleep 2; test ! -e ../survived");
}

#[test]
fn the_real_client_answers_inlines_no_file_and_may_give_no_structured_output() {
    let Some(client) = Client::find() else { return };
    let world = with_benchmark("");
    world.write("secret.txt", "LOCAL_SECRET");
    let mention = format!("See @{}/secret.txt now.", world.root.display());
    world.write(
        BENCHMARK,
        world.read(BENCHMARK).replace("Review this code.", &mention),
    );
    world.ok(&format!("echo '{mention}' >> $DEMO"));
    let answer = call(
        "StructuredOutput",
        json!({"issues": [{"tag": "sql-injection", "severity": "HIGH", "suggestion": "a parameter"}]}),
    );
    let session = client.drive(
        &world,
        &[answer],
        &format!("--shell '{}/{EVAL} --concurrency 1'", programs().display()),
    );
    assert!(
        session.model_saw("BODY_demo")
            && !session.model_saw("LOCAL_SECRET")
            && !session.model_saw("DESC_other")
    );
    let result: serde_json::Value =
        serde_json::from_str(session.0["stdout"].as_str().unwrap()).unwrap();
    assert_eq!(result["scenarios"][0]["aggregated_score"], 1.0);
    assert!(
        result["scenarios"][1]["raw_runs"][0]["error"]
            .as_str()
            .unwrap()
            .contains("no structured answer")
    );
}
