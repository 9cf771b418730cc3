//! A runbook acts on what is true now and in the right place, and calls no failure a success.

use crate::support::runbooks::{RUN, step};
use crate::support::{World, command_after};

const APPROVE: &str = "skill-runbook approve $id";
const STALE: &str = "echo two >> data; skill-runbook approve $id";

fn with_backup(steps: &[String]) -> World {
    let world = World::with_runbook(steps);
    world.ok("echo one > data; cp data backup");
    world
}

#[test]
fn a_precondition_that_turns_false_while_a_person_is_asked_stops_the_step() {
    let sums = "`cksum < data` — keep as sum\n  - `cksum < backup` — value == <sum>";
    let offered = format!("{STALE} --choose run");
    for (before, action, answers) in [
        ("`cmp data backup`", "`rm data`", vec![STALE]),
        (sums, "`rm data`", vec![STALE]),
        (
            "`cmp data backup`\n  - Nobody reads it",
            "`rm data`",
            vec![STALE, APPROVE],
        ),
        ("`cmp data backup`", "rm data", vec![APPROVE, &offered]),
    ] {
        let world = with_backup(&[step("risky", [before, action, "`true`", "`touch undone`"])]);
        world
            .answering(RUN, &answers)
            .exits(1)
            .says("Precondition again");
        assert!(world.has("data") && !world.has("undone"), "{before}");
        assert_eq!(
            world.logged("runbook-execution", "status"),
            ["precondition_failed"]
        );
        world
            .answering(
                &format!("cp data backup; {RUN} --resume"),
                &["skill-runbook reject $id"],
            )
            .exits(1)
            .never("may have run");
    }
}

#[test]
fn the_second_look_asks_nothing_again_and_keeps_the_value_that_was_approved() {
    let before = "`cat name` — keep as name\n  - `sh ./look`\n  - Nobody reads it";
    let world = World::with_runbook(&[step("risky", [before, "`touch <name>`", "`true`", ""])]);
    world.ok("echo first > name; echo 'echo look >> looks' > look");
    let last = format!("echo second > name; skill-runbook pending; {APPROVE}");
    let run = world.answering(RUN, &[APPROVE, APPROVE, &last]).exits(0);
    run.says("Approve only if this still holds");
    assert!(world.has("first") && !world.has("second"));
    assert_eq!(world.read("looks"), "look\nlook\n");
}

#[test]
fn an_action_stops_at_the_first_failure_also_in_a_pipe() {
    for action in [
        "`cat missing | gzip > backup && rm data`",
        "`false | gzip > backup; rm data`",
        "`cd missing; rm data`",
        "`echo $(false | cat) > backup`",
    ] {
        let world = with_backup(&[step("risky", ["`true`", action, "`test -s backup`", ""])]);
        world.answering(RUN, &[APPROVE, APPROVE]).exits(1);
        assert_eq!(
            world.logged("runbook-execution", "status"),
            ["execution_failed"]
        );
        assert!(world.has("data"), "{action}");
    }
}

#[test]
fn a_change_of_the_shell_alone_is_refused_before_anything_runs() {
    let safe = |action| step("safe", ["`true`", action, "`true`", ""]);
    for action in [
        "`cd cache`",
        "cd cache",
        "`export TARGET=cache`",
        "`cd <folder>`",
    ] {
        let world = World::with_runbook(&[safe(action), safe("`rm -f *.json`")]);
        world.refuses(RUN, 2).says("changes only its own shell");
    }
    let world = World::with_runbook(&[
        safe("`(cd cache)`"),
        safe("`cd cache && rm -f *.json`"),
        safe("export the report"),
    ]);
    world.ok("mkdir cache; touch cache/old.json package.json");
    let replaced = format!("{APPROVE} --command 'cd cache'");
    world
        .answering(RUN, &[&replaced])
        .exits(1)
        .says("would change only its own shell");
    world.answering(RUN, &[APPROVE, APPROVE]).exits(0);
    assert!(world.has("package.json") && !world.has("cache/old.json"));
}

#[test]
fn git_add_takes_no_value_that_a_run_kept() {
    let keeps = step(
        "safe",
        ["`true`", "`printenv LOGIN` — keep as login", "`true`", ""],
    );
    let uses = step("risky", ["`true`", "`test -n <login>`", "`true`", ""]);
    let mut world = World::with_runbook(&[keeps, uses]);
    world.set("LOGIN", "kept-value");
    world.write(".gitignore", "!.bober/**\n");
    let answer =
        format!("git add -A; git commit -qm Waiting; {APPROVE} --command 'test -n kept-value'");
    world.answering(RUN, &[&answer]).exits(0);
    world
        .ok("git add -A; git log -p; git diff --cached")
        .says("book.md")
        .never("kept-value");

    world.ok("git add -f .bober/incidents; git commit -qm Logs");
    let told = world.refuses(RUN, 2).err;
    world.ok(command_after(&told, "stop tracking them: "));
    world.answering(RUN, &[APPROVE]).exits(0);
}
