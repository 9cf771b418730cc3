//! Model services as they really answer.

use serde_json::json;

use super::{greetings, with_evals};
use crate::evidence::{obedient, with_benchmark};
use crate::support::World;
use crate::support::server::{Server, completion};

const JUDGE: &str = "skill-patch judge --response-file README.md --rubric-file ../rubric.json";

fn with_claude_printing(world: &World, output: &serde_json::Value) {
    world.write("../bin/claude.json", output.to_string());
    world.write(
        "../bin/claude",
        "#!/bin/sh\ncat > /dev/null; cat \"$0.json\"\n",
    );
    world.ok("chmod +x ../bin/claude");
}

#[test]
fn a_verbose_client_is_read_and_one_that_failed_gives_no_grade() {
    let world = with_benchmark("");
    let judge = format!("PATH=$HOME/bin:$PATH {JUDGE} --judge-adapter claude");
    let result = json!({"type": "result", "subtype": "success", "structured_output": {"score": 8}});
    with_claude_printing(
        &world,
        &json!([{"type": "system"}, result, {"type": "system"}]),
    );
    world.ok(&judge).says("8 of 10, by claude");
    let failed = json!({"type": "result", "subtype": "error_during_execution", "is_error": true});
    for output in [json!([{"type": "system"}]), json!([failed]), failed] {
        with_claude_printing(&world, &output);
        world
            .ok(&judge)
            .says("the judge is unreachable")
            .never("by claude");
        let eval = world
            .run("PATH=$HOME/bin:$PATH skill-patch eval --skill demo")
            .exits(1);
        eval.says("Failed: no answer")
            .never("0.00")
            .never("CRITICAL");
    }
}

#[test]
fn tasks_stop_once_they_have_cost_more_than_the_cap() {
    let task =
        json!({"prompt": "Greet", "assertions": [{"type": "contains_phrase", "phrase": "Hi"}]});
    let world = with_evals(&json!([task]), "");
    with_claude_printing(&world, &json!({"result": "Hi", "total_cost_usd": 0.6}));
    let eval = "PATH=$HOME/bin:$PATH skill-patch eval --skill demo --concurrency 1";
    world
        .run(eval)
        .exits(1)
        .says("Cost: 2 calls, $1.20")
        .says("the cap of $1.00 is reached");
    world.ok(&format!("{eval} --cost-cap-usd 2")).says("$1.80");
    world.ok(
        "cp -R .claude/skills/demo/evals .claude/skills/other; signs 1; sp promote SP-001 --commit",
    );
    world.ok("draft demo x; sp sign SP-002; draft other x; sp sign SP-003");
    world.ok("PATH=$HOME/bin:$PATH skill-patch eval --all --repetitions 1 --concurrency 1");
}

#[test]
fn a_run_in_which_the_client_did_not_find_the_skill_is_not_graded() {
    let world = with_evals(&greetings(1), "");
    let start = json!({"type": "system", "skills": ["another"]});
    with_claude_printing(
        &world,
        &json!([start, {"type": "result", "result": "Hello"}]),
    );
    let run = world
        .run("PATH=$HOME/bin:$PATH skill-patch eval --skill demo")
        .exits(1);
    run.says("did not find the skill demo");
}

#[test]
fn a_model_that_refuses_a_temperature_is_asked_without_one_from_then_on() {
    let mut world = with_benchmark("");
    let refusal = json!({"error": {"param": "temperature", "code": "unsupported_value"}});
    let server = Server::start(move |earlier, _, _| match earlier {
        0 => ("400 Bad Request", refusal.to_string()),
        _ => completion(json!({"score": 7})),
    });
    world.set("SKILL_PATCH_LOCAL_URL", &server.url);
    world
        .ok(&format!("{JUDGE} --judge-adapter local"))
        .says("7 of 10, by local");
    let seen = server.seen.lock().unwrap();
    let asked: Vec<_> = seen
        .iter()
        .map(|(_, body)| body.get("temperature").is_some())
        .collect();
    assert_eq!(asked, [true, false, false]);
}

#[test]
fn gemini_is_asked_for_a_model_that_it_serves_and_its_delay_is_heeded() {
    let mut world = with_benchmark("");
    let too_long = json!([{"error": {"details": [{"retryDelay": "3600.5s"}]}}]);
    let server = Server::start(move |_, _, _| ("429 Too Many Requests", too_long.to_string()));
    world.set("GEMINI_BASE_URL", &server.url);
    world.set("GEMINI_API_KEY", "key");
    world
        .ok(&format!("{JUDGE} --judge-adapter gemini"))
        .says("the judge is unreachable");
    assert_eq!(server.calls(), 1);
    assert_eq!(
        server.seen.lock().unwrap()[0].1["model"],
        "gemini-3.5-flash-lite"
    );
}

#[test]
fn a_lost_call_is_no_regression_and_a_judge_without_a_grade_does_not_disagree() {
    let mut world = with_benchmark("");
    let server = Server::start(|_, skill, _| match skill.contains("New") {
        true => (
            "200 OK",
            json!({"error": {"message": "overloaded"}}).to_string(),
        ),
        false => completion(json!({"issues": []})),
    });
    world.set("SKILL_PATCH_LOCAL_URL", &server.url);
    let run = world
        .run("draft demo New; skill-patch eval SP-001 --adapter local")
        .exits(1);
    run.says("shadow no answer")
        .never("regressed")
        .never("-1.00");

    let _model = obedient(&mut world);
    world.set("SKILL_PATCH_MODEL_COMMAND", "echo I would rather not");
    let eval = "skill-patch eval --skill demo --judge-mode both --judge-adapter command";
    world
        .ok(eval)
        .says("review@v1: no grade")
        .never("disagrees");
    world
        .ok(&format!("{JUDGE} --judge-adapter command"))
        .says("no grade from command");
}

#[test]
fn a_model_does_not_judge_itself_under_another_adapters_name() {
    let mut world = with_benchmark("");
    let (elsewhere, server) = (obedient(&mut world), obedient(&mut world));
    world.set("OPENAI_API_KEY", "key");
    world.set("SKILL_PATCH_LOCAL_MODEL", "small");
    let eval = "skill-patch eval --skill demo --judge-mode llm";
    for command in [eval, JUDGE] {
        let judged_by = |url: &str, model: &str| {
            format!("OPENAI_BASE_URL={url} {command} --judge-adapter openai --judge-model {model}")
        };
        let same = server.url.replace("127.0.0.1", "localhost") + "/";
        world
            .refuses(&judged_by(&same, "small"), 3)
            .says("small at localhost");
        world.ok(&judged_by(&server.url, "large")).never("warning");
        world
            .ok(&judged_by(&elsewhere.url, "small"))
            .says("also called small");
    }
}

#[test]
fn a_server_is_trusted_through_ssl_cert_file_and_not_otherwise() {
    let world = with_benchmark("");
    world.write("../server.py", include_str!("tls_server.py"));
    world.ok("cd ..; new='-newkey rsa:2048 -nodes'
        openssl req -x509 $new -keyout ca.key -out ca.pem -subj /CN=Authority
        openssl req $new -keyout server.key -out server.csr -subj /CN=Server
        echo subjectAltName=IP:127.0.0.1 > names
        openssl x509 -req -in server.csr -CA ca.pem -CAkey ca.key -CAcreateserial -extfile names -out server.pem");
    let judge = format!("{JUDGE} --judge-adapter local");
    let run = world.ok(&format!(
        "(cd ..; exec python3 server.py > port 2> log) & trap \"kill $!\" EXIT; await '[ -s ../port ]'
        export SKILL_PATCH_LOCAL_URL=https://127.0.0.1:$(cat ../port)/v1
        {judge} >&2; SSL_CERT_FILE=../ca.pem {judge}"
    ));
    assert!(run.out.starts_with("9 of 10, by local"), "{run:#?}");
    assert!(
        run.err.contains("SSL_CERT_FILE") && run.err.contains("by fallback"),
        "{run:#?}"
    );
}

#[test]
fn an_answer_that_reasoning_has_cut_off_is_asked_for_again_with_more_room() {
    let mut world = with_benchmark("");
    let cut = json!({"choices": [{"finish_reason": "length", "message": {"content": ""}}]});
    let server = Server::start(move |earlier, _, _| match earlier {
        1 | 3 => completion(json!({"score": 8})),
        _ => ("200 OK", cut.to_string()),
    });
    world.set("SKILL_PATCH_LOCAL_URL", &server.url);
    world
        .ok(&format!("{JUDGE} --judge-adapter local"))
        .says("8 of 10");
    world
        .run(&format!("{JUDGE} --judge-adapter local --max-tokens 50"))
        .says("cut off");
    let seen = server.seen.lock().unwrap();
    let limits = Vec::from_iter(seen.iter().map(|(_, body)| body["max_tokens"].clone()));
    assert_eq!(limits, [2_000, 16_000, 2_000, 16_000, 50, 50]);
}

#[test]
fn a_task_is_not_scored_if_the_server_read_only_a_part_of_the_skill() {
    let task =
        json!({"prompt": "Greet", "assertions": [{"type": "contains_phrase", "phrase": "Hi"}]});
    let mut world = with_evals(&json!([task]), "seq -f 'Rule %g is short.' 2000 >> $DEMO");
    for (read, code) in [(4_096, 1), (12_000, 0)] {
        let reply =
            json!({"choices": [{"message": {"content": "Hi"}}], "usage": {"prompt_tokens": read}});
        let server = Server::start(move |_, _, _| ("200 OK", reply.to_string()));
        world.set("SKILL_PATCH_LOCAL_URL", &server.url);
        let run = world
            .run("skill-patch eval --skill demo --adapter local")
            .exits(code);
        assert_eq!(run.all().contains("read only 4096 tokens"), code == 1);
    }
}
