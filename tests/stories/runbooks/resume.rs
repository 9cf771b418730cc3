//! Deadlines, Ctrl-C and crashes: children end, and no step is repeated unasked.

use crate::support::World;
use crate::support::runbooks::{RUN, step};

/// The second step counts its runs, and has a child that hangs until it is ended.
fn hanging() -> World {
    let first = step("risky", ["`true`", "`echo 1 >> ran`", "`true`", ""]);
    let hang = "`echo 2 >> ran; [ -e child ] || { sleep 300 & echo $! > child; wait; }`";
    let world = World::with_runbook(&[
        first,
        step("risky", ["`true`", hang, "`grep -q 2 ran`", ""]),
    ]);
    world.write(
        "bober.config.json",
        r#"{"pipeline": {"allowAutopilotRiskyActions": true}}"#,
    );
    world
}

fn cut_short(world: &World, signal: &str, code: i32) {
    world
        .run(&format!(
            "{RUN} & run=$!; await '[ -s child ]'; kill -{signal} $run; wait $run"
        ))
        .exits(code);
    world.ok("await 'is_gone $(cat child)'");
}

#[test]
fn a_deadline_ends_a_command_with_its_children() {
    let world = hanging();
    world
        .run(&format!("{RUN} --timeout 2 --approval-timeout 0"))
        .exits(1)
        .says("past its deadline of 2 s");
    world.ok("await 'is_gone $(cat child)'");
    assert_eq!(
        world.logged("runbook-execution", "status"),
        ["success", "execution_failed"]
    );
}

#[test]
fn ctrl_c_ends_the_children_and_is_logged() {
    let world = hanging();
    cut_short(&world, "INT", 130);
    assert_eq!(
        world.logged("timeline", "eventKind").last().unwrap(),
        "runbook_interrupted"
    );
    assert_eq!(
        world.logged("changelog", "status"),
        ["pending", "executed", "pending", "failed"]
    );
    world.typing(&format!("{RUN} --resume"), &["yes"]).exits(0);
    assert_eq!(world.read("ran"), "1\n2\n2\n");
}

#[test]
fn after_a_crash_a_step_that_may_have_run_is_not_repeated_unasked() {
    let world = hanging();
    cut_short(&world, "KILL", 137);
    world
        .refuses("skill-runbook run book.md", 2)
        .says("step 2 may have run");
    world
        .run("skill-runbook run book.md --resume --approval-timeout 0")
        .exits(1)
        .says("was not repeated");
    world.ok("cp book.md kept; sed 's/echo 1/echo 9/' kept > book.md");
    world
        .refuses(&format!("{RUN} --resume"), 2)
        .says("step 1 has changed");
    world.ok("mv kept book.md");
    world
        .answering(
            &format!("{RUN} --resume"),
            &["skill-runbook approve $id --skip"],
        )
        .exits(0);
    world.ok(&format!("{RUN} --resume"));
    assert_eq!(world.read("ran"), "1\n2\n");
    assert_eq!(
        world.logged("changelog", "status"),
        ["pending", "executed", "pending", "executed"]
    );
    assert_eq!(
        world.logged("runbook-execution", "status"),
        ["success", "success"]
    );
}

#[test]
fn a_second_run_in_one_incident_is_refused() {
    let script = format!(
        "{RUN} & run=$!; await '[ -s child ]'; {RUN} --resume || code=$?; kill $run; wait; exit $code"
    );
    hanging()
        .run(&script)
        .exits(2)
        .says("is running in i already");
}

#[test]
fn a_wait_after_an_action_that_was_cut_short_counts_from_the_resume() {
    let world = hanging();
    let hang = "`sleep 2; sleep 300 & echo $! > child; wait`";
    let first = step("risky", ["`true`", "`touch ran`", "`true`", ""]);
    let second = step(
        "risky",
        [
            "`true`",
            hang,
            "At least 2 seconds elapsed since action",
            "",
        ],
    );
    world.runbook("book.md", &[first, second]);
    cut_short(&world, "KILL", 137);
    let skip = "skill-runbook approve $id --skip";
    let resumed = world.answering(&format!("{RUN} --resume"), &[skip]);
    resumed.exits(0).says("waiting");
}
