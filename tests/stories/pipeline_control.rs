//! Outages, costs, running a part of a plan, and what a person can say when the tries run out.

use serde_json::json;

use crate::support::pipelines::RUN;
use crate::support::{World, command_after};

#[test]
fn an_outage_of_any_role_stops_the_run_and_keeps_the_tries() {
    let outages = [
        ("curator", "echo 'API Error: 529 Overloaded' >&2; exit 1"),
        ("generator", "no-such-agent"),
        (
            "generator",
            "work early$$; echo 'You have hit your usage limit'; exit 1",
        ),
        (
            "evaluator",
            "echo 'Not logged in. Please run /login'; exit 1",
        ),
        ("documenter", "exit 75"),
    ];
    for (role, outage) in outages {
        let world = World::with_plan(&[&[], &[]]);
        world.configure("evaluator", "maxIterations", json!(1));
        let working = world.read(&format!("../{role}"));
        world.agent(role, outage);
        world.run(RUN).exits(1);
        let stopped = world
            .run(RUN)
            .exits(1)
            .says(&format!("the {role} could not work"));
        assert_eq!(world.happened("sprint-iteration-failed"), 0);
        assert_eq!(world.statuses()[1], "proposed", "{}", stopped.out);
        world.agent(role, &working);
        world
            .ok(command_after(&stopped.err, "once that is mended: "))
            .says("Used 2 iterations");
    }
}

/// A client whose answers each cost 40 cents, and which prints them as a verbose one does.
fn with_client(world: &World) -> String {
    let agent = json!({"command": "sh \"$HOME/agent\""});
    let off = json!({"enabled": false});
    let settings = json!({"generator": agent, "curator": off, "documenter": off});
    world.write("bober.config.json", settings.to_string());
    let result = json!({"type": "result", "result": r#"{"passed": true}"#, "total_cost_usd": 0.4});
    world.write("../result", json!([{"type": "system"}, result]).to_string());
    world.write(
        "../bin/claude",
        "#!/bin/sh\ncat > /dev/null; echo \"$@\" >> $HOME/flags; cat $HOME/result",
    );
    format!("chmod +x ../bin/claude; PATH=$HOME/bin:$PATH; {RUN}")
}

#[test]
fn a_run_says_what_it_costs_and_stops_at_the_limit() {
    let world = World::with_plan(&[&[], &[], &[]]);
    let run = with_client(&world);
    let stopped = world.run(&format!("{run} --max-cost-usd 0.5")).exits(1);
    let stopped = stopped
        .says("cost $0.40; $0.80 so far")
        .says("named no cost");
    assert_eq!(world.calls("generator"), ["1.1", "2.1"]);
    assert!(world.read("../flags").contains("--max-budget-usd=0.100000"));
    let again = command_after(&stopped.err, "as much again: ");
    world.ok(&run.replace(RUN, again)).says("cost $0.40.");
    world.run(&format!("{RUN} --max-cost-usd nan")).exits(2);
}

#[test]
fn the_clients_own_errors_are_outages_but_running_out_of_turns_is_not() {
    let world = World::with_plan(&[&[]]);
    let run = with_client(&world);
    let limited =
        json!({"subtype": "success", "is_error": true, "result": "You've hit your limit"});
    world.write("../result", limited.to_string());
    world
        .run(&run)
        .exits(1)
        .says("could not work: claude: You've hit your limit");
    assert_eq!(world.happened("sprint-iteration-failed"), 0);
    world.write(
        "../result",
        json!({"subtype": "error_max_turns", "is_error": true}).to_string(),
    );
    world.run(&run).exits(1).says("out of tries");
}

#[test]
fn status_says_who_is_at_work() {
    let world = World::with_plan(&[&[]]);
    world.agent("curator", r#"echo '{"total_cost_usd": 0.25}'"#);
    world.agent(
        "generator",
        r#"(cd "$HOME/project"; skill-pipeline status > ../seen); work good; echo '{}'"#,
    );
    world.ok(RUN);
    world
        .ok("cat ../seen")
        .says("The generator is at work on sprint-plan-1, for ")
        .says("$0.25 so far");
    assert!(world.ok("skill-pipeline status --json").json()["atWork"].is_null());
}

#[test]
fn a_plan_can_be_made_alone_and_then_built_a_sprint_at_a_time() {
    let world = World::empty().staffed();
    world.agent(
        "planner",
        r#"echo '{"specId": "plan", "title": "The plan"}' > .bober/specs/plan.json
        for n in 1 2 3; do echo "{\"dependsOn\": [$([ $n != 3 ] || echo 1)]}" > .bober/contracts/sprint-plan-$n.json; done"#,
    );
    let planned = world
        .ok(&format!("{RUN} Export --plan-only"))
        .says("PLAN READY");
    assert_eq!(
        (
            world.ok("git branch").out.as_str(),
            world.calls("curator").len()
        ),
        ("* main\n", 0)
    );
    world
        .run(&format!("{RUN} --sprint 4"))
        .exits(2)
        .says("has no sprint 4");
    let early = world
        .run(&format!("{RUN} --sprint 3"))
        .exits(2)
        .says("on which it depends");
    world
        .ok(command_after(&early.err, "run that first: "))
        .says("SPRINT COMPLETE");
    world
        .ok(&format!("{RUN} --sprint 1"))
        .says("has passed already");
    world.ok(&format!("{RUN} --sprint 3"));
    assert_eq!(world.statuses(), ["completed", "proposed", "completed"]);
    assert_eq!(world.happened("plan-completed"), 0);
    world
        .ok(command_after(&planned.out, "To build it: "))
        .says("PIPELINE COMPLETE");
    assert_eq!(world.calls("generator"), ["1.1", "3.1", "2.1"]);
}

#[test]
fn a_sprint_that_is_half_done_is_finished_before_any_other() {
    let world = World::with_plan(&[&[], &[]]);
    world.agent("evaluator", "exit 75");
    world.run(&format!("{RUN} --sprint 2")).exits(1);
    world
        .run(&format!("{RUN} --sprint 1"))
        .exits(2)
        .says("half done");
    world.agent("evaluator", "pass");
    world.ok(RUN);
    assert_eq!(world.calls("evaluator"), ["2.1", "2.1", "1.1"]);
}

/// The first sprint fails until its generator is told to use commas. The second depends on it.
fn stuck() -> World {
    let world = World::with_plan(&[&[], &[1], &[]]);
    world.configure("evaluator", "maxIterations", json!(1));
    world.agent("evaluator", r#"if [ $N != 1 ] || grep -q 'Use commas' "$HOME"/prompt-generator*; then pass; else fail No; fi"#);
    world
}

#[test]
fn a_sprint_that_is_out_of_tries_can_be_retried_with_instructions() {
    let world = stuck();
    world.configure("pipeline", "maxIterations", json!(3));
    world
        .typing(RUN, &["y", "retry Use commas"])
        .exits(0)
        .says("try 3 of 3");
    let world = stuck();
    let answer = "skill-pipeline pending | grep -q 'choose replan'; not skill-pipeline approve $id --choose other
        skill-pipeline approve $id --choose retry --note 'Use commas'";
    world.answering(RUN, &[answer]).exits(0);
}

#[test]
fn it_can_be_skipped_with_its_dependants_or_stop_the_run() {
    let world = stuck();
    world.typing(RUN, &["skip"]).exits(1);
    assert_eq!(world.statuses(), ["needs-rework", "proposed", "completed"]);
    let world = stuck();
    world.write(
        ".bober/contracts/sprint-plan-2.json",
        r#"{"specId": "plan"}"#,
    );
    world
        .typing(RUN, &["no"])
        .exits(1)
        .says("the answer was no");
    assert_eq!(world.calls("generator"), ["1.1"]);
}

#[test]
fn it_can_have_the_plan_revised() {
    let world = stuck();
    world.agent(
        "planner",
        r#"grep -q 'Drop it' "$HOME"/prompt-planner*; cd .bober/contracts
        echo '{"status": "cancelled"}' > sprint-plan-1.json; echo '{}' | tee sprint-plan-2.json"#,
    );
    world
        .typing(RUN, &["replan Drop it"])
        .exits(1)
        .says("the plan was revised");
    world.ok(RUN);
    assert_eq!(world.statuses(), ["cancelled", "completed", "completed"]);
}

#[test]
fn a_required_criterion_that_is_skipped_or_left_out_fails_the_try() {
    let world = World::with_plan(&[&[]]);
    world.change(".bober/contracts/sprint-plan-1.json", |contract| {
        contract["successCriteria"] =
            json!([{"id": "a"}, {"id": "b"}, {"id": "c", "required": false}]);
    });
    world.agent("generator", "[ $I != 1 ] || work good; echo '{}'");
    world.agent(
        "evaluator",
        r#"case $I in 1) b=', {"id": "b", "result": "skipped"}';; 2) b=;; 3) b=', {"id": "B", "result": "pass"}';; esac
        echo "{\"passed\": true, \"criteriaResults\": [{\"id\": \"a\", \"result\": \"pass\"}$b]}""#,
    );
    world
        .ok(RUN)
        .says("The evaluator skipped what is required: b.");
    assert_eq!(
        [1, 2, 3].map(|it| world.result(1, it)["passed"] == true),
        [false, false, true]
    );
}
