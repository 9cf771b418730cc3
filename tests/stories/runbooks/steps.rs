//! Each status of a step and each tier of the cascade, with real commands.

use serde_json::json;

use crate::support::runbooks::{RUN, makes, step};
use crate::support::{World, source};

const LOG: &str = ".bober/incidents/i/runbook-execution.jsonl";

#[test]
fn the_manuals_example_runs_as_it_says() {
    let (world, page) = (
        World::empty(),
        std::fs::read_to_string(source().join("docs/runbooks.md")).unwrap(),
    );
    world.write(
        "rotate-log.md",
        page.split("```markdown\n")
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap(),
    );
    world
        .ok("rm -rf .git; skill-runbook check rotate-log.md")
        .says("2 steps, 2 risky")
        .never("warning");
    let before = world.files();
    world
        .ok("skill-runbook run rotate-log.md --dry-run")
        .says("needs an approval")
        .says("a person confirms");
    assert_eq!(world.files(), before);
    world
        .typing("skill-runbook run rotate-log.md", &["yes", "y", "yes"])
        .exits(0)
        .says("2 steps succeeded");
    assert_eq!(world.read("app.log.1"), "1\n2\n3\n");
    world.ok("mkdir .bober/playbooks; mv rotate-log.md .bober/playbooks; skill-runbook run rotate-log --dry-run");
    let found = world
        .ok("skill-runbook find 'The LOG is large' --json")
        .json();
    assert_eq!(
        (&found[0]["name"], &found[0]["advice"]),
        (&json!("rotate-log"), &json!("follow"))
    );
    world
        .run("skill-runbook find printer on fire")
        .exits(1)
        .says("No playbook");
}

#[test]
fn read_only_steps_run_unasked_and_are_logged_with_seven_fields() {
    let world = World::with_runbook(&[step(
        "safe",
        ["echo 3 — value is 3", "`ls`", "`test -d .`", ""],
    )]);
    world.ok(RUN);
    let mut line = world.lines(LOG).remove(0);
    chrono::DateTime::parse_from_rfc3339(line["timestamp"].take().as_str().unwrap()).unwrap();
    let wanted = json!({
        "timestamp": null, "runbookName": "book", "stepNumber": 1, "status": "success",
        "preconditionResult": "pass", "postconditionResult": "pass", "rollbackTriggered": false,
    });
    assert_eq!(line, wanted);
    assert!(
        world
            .logged("timeline", "summary")
            .contains(&"book step 1: success".to_owned())
    );
    world.ok(&format!("ls -l {LOG}")).says("-rw-------");
}

#[test]
fn a_malformed_runbook_is_refused_before_its_first_step() {
    let world = World::with_runbook(&[
        makes("a"),
        makes("b").replace("postcondition-check", "afterwards"),
    ]);
    world
        .refuses(RUN, 2)
        .says("book.md:15")
        .says("nothing was run");
    assert_eq!(
        world
            .run("skill-runbook check book.md --json")
            .exits(1)
            .json()["ok"],
        false
    );
    world
        .refuses("skill-runbook run missing.md", 2)
        .says("missing.md");
    world.runbook("book.md", &[makes("a")]);
    world.refuses("skill-runbook run book.md --incident ../../x", 2);
}

#[test]
fn each_failure_has_its_status_and_no_later_step_runs() {
    let (absent, touch, undo) = ("`test ! -e a`", "`touch a`", "`rm a`");
    for (lists, status, post, rolled_back, escalates, is_left) in [
        (
            ["echo 2 — value is 3", touch, "`true`", undo],
            "precondition_failed",
            "not_run",
            false,
            false,
            false,
        ),
        (
            [absent, "`touch a; false`", "`true`", ""],
            "execution_failed",
            "not_run",
            false,
            true,
            true,
        ),
        (
            [absent, "`touch a; false`", "`true`", undo],
            "execution_failed",
            "not_run",
            true,
            false,
            false,
        ),
        (
            [absent, touch, "`false`", undo],
            "recovered_via_rollback",
            "fail",
            true,
            false,
            false,
        ),
        (
            [absent, touch, "`false`", ""],
            "postcondition_failed_no_rollback",
            "fail",
            false,
            true,
            true,
        ),
        (
            [absent, touch, "`false`", "`rm nothing`"],
            "rollback_failed",
            "fail",
            true,
            true,
            true,
        ),
        // This rollback exits 0 and undoes nothing.
        (
            [absent, touch, "`false`", "`true`"],
            "rollback_failed",
            "fail",
            true,
            true,
            true,
        ),
    ] {
        let world = World::with_runbook(&[step("risky", lists), makes("b")]);
        let run = world
            .typing(RUN, &["yes", "yes", "yes"])
            .exits(1)
            .says(status);
        let lines = world.lines(LOG);
        let found = (
            lines.len(),
            &lines[0]["status"],
            &lines[0]["postconditionResult"],
            &lines[0]["rollbackTriggered"],
        );
        assert_eq!(
            found,
            (1, &json!(status), &json!(post), &json!(rolled_back)),
            "{run:#?}"
        );
        assert_eq!(
            world
                .logged("timeline", "eventKind")
                .contains(&"runbook_escalated".to_owned()),
            escalates
        );
        assert_eq!(
            (
                run.out.contains("take over?"),
                world.has("a"),
                world.has("b")
            ),
            (escalates, is_left, false)
        );
    }
}

#[test]
fn a_restart_that_fails_is_rolled_back_to_a_running_process() {
    let alive = "`ps -o stat= -p \"$(cat pid)\" | grep -q '^[RS]'`";
    let restart = step(
        "risky",
        [alive, "`./restart broken`", alive, "`./restart 300`"],
    );
    let world = World::with_runbook(&[restart]);
    // The service is `sleep`, which exits at once on a setting that it cannot read.
    world.write(
        "restart",
        "#!/bin/sh\nkill \"$(cat pid)\"\nsleep \"$1\" >/dev/null 2>&1 &\necho $! > pid\n[ \"$1\" = 300 ] || wait\n",
    );
    let first = world
        .ok("chmod +x restart; sleep 300 >/dev/null 2>&1 & echo $! > pid; cat pid")
        .out;
    world
        .answering(RUN, &["skill-runbook approve $id"])
        .exits(1)
        .says("recovered_via_rollback");
    assert_ne!(world.read("pid"), first);
    world
        .ok("ps -o args= -p $(cat pid); kill $(cat pid)")
        .says("sleep 300");
    assert_eq!(
        world.logged("changelog", "status"),
        ["pending", "executed", "rolled-back"]
    );
    assert_eq!(
        world.lines(".bober/incidents/i/changelog.jsonl")[0]["inverse"]["command"],
        "./restart 300"
    );
    assert_eq!(
        world.logged("rollback-execution", "status"),
        ["rolled-back"]
    );
}

#[test]
fn prose_is_never_run_and_never_assumed_true() {
    let world = World::with_runbook(&[step(
        "safe",
        ["The disk is full", "touch a", "All is well", ""],
    )]);
    world
        .run(&format!("yes | {RUN} --approval-timeout 0"))
        .exits(1)
        .says("nobody answered in time");
    world.typing(RUN, &["n"]).exits(1);
    world.typing(RUN, &["s"]).exits(1).says("1 skipped");
    world
        .typing(RUN, &["", "what", "y", "y", "y"])
        .exits(0)
        .says("Do this yourself");
    let failed = "precondition_failed";
    assert_eq!(
        world.logged("runbook-execution", "status"),
        [failed, failed, failed, "success"]
    );
    assert!(!world.has("a"));
}

#[test]
fn a_runbooks_text_and_its_commands_output_stay_text() {
    let world = World::with_runbook(&[step(
        "safe",
        ["`printf '\\033[2J'`", "Clear \u{1b}[2J it", "`true`", ""],
    )]);
    world
        .answering(RUN, &["skill-runbook pending; skill-runbook approve $id"])
        .exits(0)
        .says("<U+001B>")
        .never("\u{1b}");
}

#[test]
fn a_condition_that_could_not_look_does_not_hold() {
    let check = |condition: &str| {
        let world = World::with_runbook(&[step("safe", [condition, "`true`", "`true`", ""])]);
        world.run(&format!("{RUN} --approval-timeout 0"))
    };
    check("cat missing | wc -l — value is 0")
        .exits(1)
        .says("an earlier part of its pipe")
        .says("missing");
    check("grep x /dev/null | wc -l — value is 0").exits(0);
    check("`echo note >&2; echo a | grep x | wc -l` — value is 0").exits(0);
    check("seq 1000000 | head -1 — value is 1").exits(0);
}

#[test]
fn a_paragraph_is_shown_and_prose_under_a_command_is_asked() {
    let lists = step(
        "safe",
        ["`true`\n    - Backups are done", "`true`", "`true`", ""],
    );
    let world = World::with_runbook(&[format!(
        "WARNING: not on the primary.\n\n{lists}\nThen page the team.\n"
    )]);
    world.write("bober.config.json", r#"{"evaluator": {"strategies": 7}}"#);
    world
        .typing(RUN, &["n"])
        .exits(1)
        .says("not on the primary")
        .says("page the team")
        .says("Backups are done");
    world.typing(RUN, &["y"]).exits(0);
}

#[test]
fn a_command_that_asks_at_the_terminal_fails_without_waiting_for_its_deadline() {
    let world = World::with_runbook(&[step(
        "risky",
        ["`true`", "`read -r x </dev/tty`", "`true`", ""],
    )]);
    world
        .typing(RUN, &["yes", "y"])
        .exits(1)
        .says("asked at the terminal");
}

#[test]
fn a_sentence_that_would_be_run_is_warned_of() {
    let world = World::with_runbook(&[step(
        "safe",
        ["Count the replicas — value is 3", "`true`", "`true`", ""],
    )]);
    world
        .ok("skill-runbook check book.md")
        .says("looks like a sentence");
}
