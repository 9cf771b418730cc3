//! Conditions that wait, and the example runbooks against stand-ins for a cluster and its metrics.

use crate::support::runbooks::{RUN, step};
use crate::support::{Run, World, source};

const APPROVE: &str = "skill-runbook pending; skill-runbook approve $id";

/// Each example's minutes become seconds. Prometheus reports `after` once the cluster has been changed.
fn example(name: &str, [normal, during, after]: [&str; 3]) -> (World, Run) {
    let world = World::with_a_cluster();
    let text =
        std::fs::read_to_string(source().join(format!("examples/runbooks/{name}.md"))).unwrap();
    world.write("book.md", text.replace("minutes", "seconds"));
    world.write("bin/curl", include_str!("curl.sh"));
    world.write("metrics", format!("{normal} {during} {after}\n"));
    world
        .ok("chmod +x bin/curl; skill-runbook check book.md")
        .never("warning")
        .never("a person");
    let run = world.answering(
        &format!("PATH=$PWD/bin:$PATH {RUN} --set service=api"),
        &[APPROVE],
    );
    (world, run)
}

#[test]
fn an_error_spike_ends_with_the_previous_release() {
    let (world, run) = example("error-spike", ["0.002", "0.042", "0.003"]);
    run.exits(0)
        .says("$ kubectl rollout undo deployment api --to-revision=7")
        .says("the bound is 0.003");
    assert_eq!(world.read("changes"), "rollout undo deployment api\n");
}

#[test]
fn an_error_spike_that_stays_gets_its_release_back() {
    let (world, run) = example("error-spike", ["0.002", "0.042", "0.0031"]);
    run.exits(1).says("recovered_via_rollback");
    assert!(world.read("changes").ends_with("--to-revision=7\n"));
}

#[test]
fn a_latency_regression_ends_with_more_replicas() {
    let (world, run) = example("latency-regression", ["0.2", "0.9", "0.24"]);
    run.exits(0).says("not yet");
    assert_eq!(world.read("replicas"), "6\n");
}

#[test]
fn a_latency_regression_that_stays_gets_its_replicas_back() {
    let (world, run) = example("latency-regression", ["0.2", "0.9", "0.5"]);
    run.exits(1).says("recovered_via_rollback");
    assert_eq!(world.read("replicas"), "3\n");
}

#[test]
fn a_delay_counts_from_the_action() {
    let world = World::with_runbook(&[
        step("risky", ["`true`", "`date +%s > acted`", "`true`", ""]),
        step(
            "safe",
            [
                "At least 3 seconds elapsed since action",
                "`true`",
                "`expr $(date +%s) - $(cat acted)` >= 3",
                "",
            ],
        ),
        step(
            "safe",
            ["At least 3 seconds elapsed", "`true`", "`true`", ""],
        ),
    ]);
    world.write(
        "bober.config.json",
        r#"{"pipeline": {"allowAutopilotRiskyActions": true}}"#,
    );
    let run = world.ok(RUN);
    assert!(
        !run.out.split("Step 3").nth(1).unwrap().contains("waiting"),
        "{}",
        run.out
    );
}

#[test]
fn a_condition_that_lapses_does_not_hold() {
    let lapses = "`echo >> looks; test $(wc -l < looks) != 2` — for 60 seconds, every 0.1 s";
    let world = World::with_runbook(&[step("safe", [lapses, "`true`", "`true`", ""])]);
    world
        .answering(RUN, &[APPROVE])
        .exits(1)
        .says("must stay so")
        .says("precondition_failed");
}

#[test]
fn ctrl_c_ends_a_wait_and_rolls_nothing_back() {
    for waits in [
        "`false` — succeeds within 1 hour",
        "`true` — for 1 hour",
        "Wait 1 hour",
    ] {
        let world = World::with_runbook(&[step("safe", ["`true`", "`true`", waits, "`true`"])]);
        world
            .run(&format!("{RUN} > said & run=$!; await 'grep -qE \"not yet|true now|waiting\" said'; kill $run; wait $run"))
            .exits(130);
        assert!(!world.read("said").contains("Rollback"), "{waits}");
    }
}
