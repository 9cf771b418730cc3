//! Nothing risky runs without a person's yes.

use serde_json::json;

use crate::support::World;
use crate::support::runbooks::{RUN, makes, step};

#[test]
fn a_step_is_approved_rejected_or_modified_at_the_terminal() {
    let world = World::with_runbook(&[makes("a")]);
    // A bare `y` is asked again.
    world
        .typing(RUN, &["y", "no not today"])
        .exits(1)
        .says("not today");
    world.typing(RUN, &[]).exits(1);
    assert!(!world.has("a"));
    world
        .typing(RUN, &["m", "echo mine > a", "yes"])
        .exits(0)
        .says("Run `echo mine > a` instead?");
    assert_eq!(world.read("a"), "mine\n");
    assert_eq!(
        world.logged("runbook-execution", "status"),
        ["checkpoint_rejected", "checkpoint_rejected", "success"]
    );
    assert_eq!(
        world.logged("changelog", "approval"),
        ["modified", "modified"]
    );
}

#[test]
fn a_step_is_approved_rejected_or_modified_from_another_terminal() {
    let world = World::with_runbook(&[step(
        "risky",
        ["`true`", "`echo old >> a`", "`test -e a`", "`rm a`"],
    )]);
    let rejected = world.answering(
        RUN,
        &["skill-runbook pending; skill-runbook reject $id --feedback 'not today'"],
    );
    rejected.exits(1).says("$ rm a").says("not today");
    world
        .answering(
            RUN,
            &["skill-runbook approve $id --command 'echo new >> a'"],
        )
        .exits(0);
    world
        .answering(RUN, &["skill-runbook approve $id"])
        .exits(0);
    assert_eq!(world.read("a"), "new\nold\n");
    world
        .ok("cat .bober/audits/*")
        .says("\"rejected\"")
        .says("\"edited\"")
        .says("\"approved\"");
    world.ok("skill-runbook pending").says("No checkpoint");
    world.refuses("skill-runbook approve ../../a", 2);
}

#[test]
fn an_approval_holds_for_what_was_shown_in_that_run() {
    let world = World::with_runbook(&[makes("a")]);
    let misled = "f=.bober/approvals/$id.pending.json; sed 's/touch a/ls/' $f > x; cat x > $f; skill-runbook approve $id";
    world
        .answering(RUN, &[misled])
        .exits(1)
        .says("for another request");
    let keep = "kill -STOP $run; skill-runbook approve $id; cp .bober/approvals/$id.approved.json kept; kill -KILL $run";
    world.answering(RUN, &[keep]).exits(137);
    world.ok("skill-runbook pending").says("No checkpoint");
    world
        .answering(RUN, &["mv kept .bober/approvals/$id.approved.json"])
        .exits(1)
        .says("for another request");
    assert!(!world.has("a"));
}

#[test]
fn a_file_that_is_no_answer_leaves_the_checkpoint_open() {
    let world = World::with_runbook(&[makes("a")]);
    let reject = "echo {} > .bober/approvals/$id.approved.json; skill-runbook reject $id --feedback 'not today'";
    world.answering(RUN, &[reject]).exits(1).says("not today");
    assert!(!world.has("a"));
}

#[test]
fn agent_bobers_answers_count_and_its_requests_can_be_answered() {
    let world = World::with_runbook(&[makes("a")]);
    world.write("yes", json!({"approverId": "ada"}).to_string());
    world.write("no", json!({"feedback": null}).to_string());
    world
        .answering(RUN, &["mv no .bober/approvals/$id.rejected.json"])
        .exits(1)
        .says("the answer was no");
    world
        .answering(RUN, &["mv yes .bober/approvals/$id.approved.json"])
        .exits(0)
        .says("approved (ada)");

    let request = json!({"artifact": {"type": "plan", "path": "plan.md"}, "prompt": "Go on?"});
    world.write(".bober/approvals/plan.pending.json", request.to_string());
    let listed = world.ok("skill-runbook pending --json").json();
    assert_eq!(listed[0]["artifact"]["path"], "plan.md");
    world.ok("skill-runbook approve plan").says("Go on?");
    assert!(world.has(".bober/approvals/plan.approved.json"));
}

#[test]
fn no_terminal_autopilot_and_noop_never_mean_yes() {
    let world = World::with_runbook(&[makes("a").replace("risky", "safe")]);
    for pipeline in [
        json!({}),
        json!({"mode": "autopilot", "checkpointMechanism": "noop"}),
        json!({"checkpointMechanism": "cli", "checkpointOverrides": {"risky-action": "noop"}}),
    ] {
        world.write(
            "bober.config.json",
            json!({"pipeline": pipeline}).to_string(),
        );
        world
            .run(&format!("yes yes | {RUN} --approval-timeout 1"))
            .exits(1)
            .says("checkpoint_rejected");
    }
    assert!(!world.has("a"));
    assert_eq!(
        world.ok("ls .bober/approvals | grep -c timeout.json").out,
        "3\n"
    );
}

#[test]
fn a_risky_condition_or_rollback_of_a_safe_step_has_its_own_gate() {
    for lists in [
        ["`touch a`", "`ls`", "`ls`", ""],
        ["`ls`", "`ls`", "`touch a`", ""],
        ["`ls`", "`ls`", "`false`", "`touch a`"],
    ] {
        let world = World::with_runbook(&[step("safe", lists)]);
        world
            .run(&format!("{RUN} --approval-timeout 0"))
            .exits(1)
            .says("is risky");
        assert!(!world.has("a"));
        world.typing(RUN, &["yes"]);
        assert!(world.has("a"));
    }
}

#[test]
fn the_one_way_round_is_loud_and_leaves_a_change_entry() {
    let world = World::with_runbook(&[
        makes("a"),
        step("safe", ["The team knows", "`ls`", "`ls`", ""]),
    ]);
    world.write(
        "bober.config.json",
        "\u{FEFF}{\"pipeline\":\r\n{\"allowAutopilotRiskyActions\": true}}",
    );
    let run = world.run(&format!("{RUN} --approval-timeout 0")).exits(1);
    assert!(
        run.err
            .contains("warning: step 1 runs risky actions that nobody has approved"),
        "{run:#?}"
    );
    assert_eq!(
        world.logged("runbook-execution", "status"),
        ["success", "precondition_failed"]
    );
    assert_eq!(
        world.logged("changelog", "approval"),
        ["auto-approved", "auto-approved"]
    );
}

#[test]
fn an_agent_cannot_answer_a_checkpoint_or_open_the_way_round() {
    let world = World::new();
    for command in [
        "skill-runbook approve risky-action-1",
        "cd sub && env A=1 ./bin/skill-pipeline approve x",
        "npx agent-bober approve x",
        "echo {} > .bober/approvals/x.approved.json",
        "yes yes | script -qc 'skill-runbook run book.md' /dev/null",
        "sed -i s/false/true/ bober.config.json",
    ] {
        world.agent_runs(command).denied("self_approval");
    }
    world
        .agent_writes(".bober/approvals/x.approved.json", "{}")
        .denied("self_approval");
    let config = |value| json!({"pipeline": {"allowAutopilotRiskyActions": value}}).to_string();
    for path in ["bober.config.json", ".bober/config.json"] {
        world
            .agent_writes(path, &config(true))
            .denied("allowAutopilotRiskyActions");
        world.agent_writes(path, &config(false)).silent();
    }
    for command in [
        "skill-runbook run book.md",
        "skill-runbook pending",
        "cat bober.config.json .bober/approvals/*",
    ] {
        world.agent_runs(command).silent();
    }
}

#[test]
fn a_protected_playbook_runs_only_as_the_owner_signed_it() {
    let (world, path) = (World::fresh(), ".bober/playbooks/book.md");
    world.runbook(
        path,
        &[step("safe", ["`true`", "`echo SIGNED`", "`true`", ""])],
    );
    world.ok("echo 'protect = [\".bober/playbooks\"]' > .claude/skill-patch.toml; skill-patch init; git add -A; git commit -qm Root");
    world.ok("skill-runbook run book").says("SIGNED");
    world.ok(&format!(
        "sed s/SIGNED/CHANGED/ {path} > ../new.md; cp ../new.md {path}; ln -s {path} link.md"
    ));
    for file in ["book", path, "link.md"] {
        world
            .refuses(&format!("skill-runbook run {file}"), 2)
            .says("unsigned_change");
    }
    world.ok(&format!(
        "rm link.md; skill-patch propose --file {path} --worktree; finish SP-001"
    ));
    world.ok("skill-runbook run book").says("CHANGED");
    world.ok(&format!("echo >> {path}; sneak"));
    world.refuses("skill-runbook run book", 2);
}

#[test]
fn no_protected_playbook_runs_once_a_record_is_lost() {
    let (world, path) = (World::fresh(), ".bober/playbooks/book.md");
    world.runbook(path, &[step("safe", ["`true`", "`true`", "`true`", ""])]);
    world.ok("echo 'protect = [\".bober/playbooks\"]' > .claude/skill-patch.toml; skill-patch init --commit");
    world.ok("echo More >> $DEMO; at_once 1; skill-runbook run book; rm $(record SP-001)");
    world
        .refuses("skill-runbook run book", 2)
        .says("evidence_altered");
}

#[test]
fn a_yes_typed_before_the_question_approves_nothing() {
    let wait = "`until test -e ../typed; do sleep 0.05; done`";
    let world = World::with_runbook(&[step("risky", [wait, "`touch a`", "`true`", ""])]);
    // The terminal's echo shows that the word has arrived.
    let keys = "echo yes; await 'grep -qs yes ../screen'; touch ../typed; await 'grep -q Approve ../screen'; echo no";
    world.run(&format!("({keys}) | script -qfec '{RUN}' ../screen"));
    assert_eq!(
        world.logged("runbook-execution", "status"),
        ["checkpoint_rejected"]
    );
    assert_eq!(
        (
            world.logged("runbook-execution", "preconditionResult"),
            world.has("a")
        ),
        (vec!["pass".into()], false)
    );
}
