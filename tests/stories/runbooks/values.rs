//! Parameters, kept results and offered commands: what runs is what a person saw, and a value stays data.

use crate::support::World;
use crate::support::runbooks::{RUN, step};

const APPROVE: &str = "skill-runbook pending; skill-runbook approve $id";
const HOSTILE: &str = r#"a b'; touch pwned; '" $(touch pwned) `touch pwned` \ * <value> {a,b}"#;

fn doing(action: &str) -> World {
    World::with_runbook(&[step("safe", ["`true`", action, "`true`", ""])])
}

#[test]
fn a_value_stays_data_in_every_kind_of_quotes() {
    let mut world =
        doing(r#"`printf '%s\n' <value> "<value>" '<value>' "$(printf %s x<VALUE>)" > out`"#);
    for value in [HOSTILE, "", "2", "a\nb", "~", "é"] {
        world.variables.push(("VALUE".into(), value.into()));
        world
            .answering(&format!("{RUN} --set \"value=$VALUE\""), &[APPROVE])
            .exits(0);
        assert_eq!(
            world.read("out"),
            format!("{value}\n{value}\n{value}\nx{value}\n")
        );
    }
    assert!(!world.has("pwned"));
}

#[test]
fn a_value_that_would_be_read_again_must_be_plain() {
    for action in [
        "`sh -c 'echo <value>'`",
        "`echo echo <value> | /bin/bash`",
        "`eval echo <value>`",
        "`n=<value>; echo $((n + 1))`",
        "`echo \"${none:-<value>}\"`",
    ] {
        let world = doing(action);
        world
            .run(&format!("{RUN} --set 'value=a[$(touch pwned)]'"))
            .exits(2)
            .says("could be read as code");
        assert!(
            !world.has("pwned") && !world.has(".bober/incidents"),
            "{action}"
        );
        world.write(
            "bober.config.json",
            r#"{"pipeline": {"allowAutopilotRiskyActions": true}}"#,
        );
        world.ok(&format!("{RUN} --set value=7"));
    }
    let world = doing("`echo $HOME<value>`");
    world
        .run(&format!("{RUN} --set value=7"))
        .exits(2)
        .says("braces");
    doing("`echo ${HOME}<value>`").ok(&format!("{RUN} --set value=7"));
}

#[test]
fn the_gate_judges_the_command_with_its_values() {
    let world = doing("`find . -name kept <option>`");
    world.write("kept", "");
    world.ok(&format!("{RUN} --set option=-print"));
    world
        .answering(
            &format!("{RUN} --set option=-delete"),
            &["skill-runbook pending; skill-runbook reject $id"],
        )
        .exits(1)
        .says("$ find . -name kept -delete");
    assert!(world.has("kept"));
}

#[test]
fn a_missing_value_is_asked_for_or_refused_before_the_first_step() {
    let world = doing("`echo <who>` — value is world");
    world
        .ok("skill-runbook check book.md")
        .says("--set who=VALUE");
    world.run(RUN).exits(2).says("add --set who=VALUE");
    world
        .run(&format!("{RUN} --set woh=1"))
        .exits(2)
        .says("its parameters are who");
    world
        .run(&format!("{RUN} --set who"))
        .exits(2)
        .says("--set who=VALUE");
    assert!(!world.has(".bober/incidents"));
    world.ok(&format!("{RUN} --set WHO=world"));
    world.typing(RUN, &["world"]).exits(0).says("$ echo world");
}

#[test]
fn angle_brackets_that_bash_has_a_use_for_keep_it() {
    let world = World::with_runbook(&[step(
        "risky",
        [
            "echo '<b>' — value is <b>",
            "`sort <in>out; sort <in> also`",
            "`cmp out also`\n  - See <provider>",
            "",
        ],
    )]);
    world.write("in", "b\na\n");
    world
        .answering(RUN, &[APPROVE, APPROVE])
        .exits(0)
        .says("See <provider>");
    assert_eq!(world.read("also"), "a\nb\n");
}

#[test]
fn a_result_that_arrives_after_the_approval_is_approved_in_its_command() {
    let world = World::with_runbook(&[step(
        "risky",
        [
            "`true`",
            "`touch made; echo made` — keep as file",
            "`false`",
            "`rm <file>`",
        ],
    )]);
    world
        .answering(RUN, &[APPROVE, APPROVE])
        .exits(1)
        .says("$ rm <file>")
        .says("$ rm made");
    assert_eq!(
        world.logged("runbook-execution", "status"),
        ["recovered_via_rollback"]
    );
    assert!(!world.has("made"));
}

#[test]
fn a_resumed_run_keeps_its_values_and_what_it_saw_before_it_acted() {
    let world = World::with_runbook(&[step(
        "risky",
        [
            "`cat count` — keep as before",
            "`echo <to> > count; test -e again || { touch again; kill -9 $PPID; }`",
            "`false`",
            "`echo <before> > count`",
        ],
    )]);
    world.write("count", "3\n");
    world
        .answering(&format!("{RUN} --set to=6"), &[APPROVE])
        .exits(137);
    assert_eq!(world.read("count"), "6\n");
    world
        .run(&format!("{RUN} --resume --set to=7"))
        .exits(2)
        .says("leave out --set to");
    world
        .answering(&format!("{RUN} --resume"), &[APPROVE, APPROVE])
        .exits(1)
        .says("$ echo 6 > count");
    assert_eq!(world.read("count"), "3\n");
}

#[test]
fn nothing_is_begun_with_a_result_of_a_step_that_was_skipped() {
    let world = World::with_runbook(&[
        step(
            "safe",
            ["It applies", "`echo a` — keep as file", "`true`", ""],
        ),
        step("risky", ["`true`", "`touch made`", "`true`", "`rm <file>`"]),
    ]);
    world
        .typing(RUN, &["s"])
        .exits(1)
        .says("the bullet that keeps it has not run");
    assert!(!world.has("made"));
}

#[test]
fn a_bare_command_runs_only_when_a_person_says_run() {
    let world = doing("touch made");
    world.write(
        "bober.config.json",
        r#"{"pipeline": {"allowAutopilotRiskyActions": true}}"#,
    );
    world
        .run(&format!("{RUN} --approval-timeout 0"))
        .exits(1)
        .says("--choose run");
    world
        .answering(RUN, &[APPROVE])
        .exits(0)
        .says("It is risky");
    assert!(!world.has("made"));
    world.typing(RUN, &["run"]).exits(0);
    assert!(world.has("made"));
    assert_eq!(world.logged("changelog", "status"), ["pending", "executed"]);

    for prose in [
        "touch base (description only)",
        "no-such-program --now",
        "Touch it",
    ] {
        doing(prose)
            .run(&format!("{RUN} --approval-timeout 0"))
            .never("--choose run");
    }
}

#[test]
fn an_offered_condition_is_compared_and_its_neighbours_are_still_asked() {
    let check = |conditions: &str, answers: &[&str]| {
        World::with_runbook(&[step("safe", [conditions, "`true`", "`true`", ""])])
            .typing(RUN, answers)
    };
    check("echo 3 | cat == 3", &["run"]).exits(0);
    check("echo 4 | cat == 3", &["run"])
        .exits(1)
        .says("printed \"4\"");
    check("echo 4 — value > 3\n  - All is well", &["run", "n"])
        .exits(1)
        .says("Is this true?");
}

#[test]
fn the_advice_of_check_makes_a_bullet_automatic() {
    let world = World::with_runbook(&[step(
        "safe",
        [
            "If it is ≤ 5 within 2 minutes: go on",
            "echo done",
            "`true`",
            "",
        ],
    )]);
    world
        .ok("skill-runbook check book.md")
        .says("Automatic: 1 of 3 bullets");
    let report = world.ok("skill-runbook check book.md --json").json();
    for bullet in report["manual"].as_array().unwrap() {
        let advised = bullet["help"]
            .as_str()
            .unwrap()
            .split_once("write: ")
            .unwrap()
            .1;
        let text = world.read("book.md");
        world.write(
            "book.md",
            text.replace(
                bullet["text"].as_str().unwrap(),
                &advised.replace("COMMAND", "echo 4"),
            ),
        );
    }
    world
        .ok("skill-runbook check book.md")
        .says("Automatic: 3 of 3 bullets");
    world.ok(RUN);
}

#[test]
fn a_subscript_that_bash_would_run_needs_an_approval() {
    for action in [
        "test -v 'a[$(touch ran)]'",
        "[ -v 'a[$(touch ran)]' ]",
        "[[ 'a[$(touch ran)]' -eq 0 ]]",
        r#"test -v "a[\$(touch ran)]""#,
        r#"[ -v "a[\$(touch ran)]" ]"#,
        "test -v <name>",
        "test <flag> <name>",
    ] {
        let world = World::with_runbook(&[step(
            "safe",
            ["`true`", &format!("`{action}`"), "`true`", ""],
        )]);
        let mut command = format!("{RUN} --approval-timeout 1");
        for (name, value) in [("flag", "-v"), ("name", "a[$(touch ran)]")] {
            if action.contains(name) {
                command += &format!(" --set '{name}={value}'");
            }
        }
        let run = world.run(&command);
        assert!(run.code != 0 && !world.has("ran"), "{action}");
        assert!(
            run.all().contains("risky") || run.all().contains("read as code"),
            "{action}"
        );
    }
}
