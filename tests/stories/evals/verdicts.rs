//! What a result counts for with no policy that asks for one.

use serde_json::{Value, json};

use super::{greeter, greetings, with_evals};
use crate::support::server::{Server, completion};
use crate::support::{DEMO, World, command_after};

#[test]
fn a_shadow_that_was_measured_as_worse_is_passed_over_until_someone_names_it() {
    let mut world = with_evals(&greetings(5), "");
    let _server = greeter(&mut world);
    world.ok("draft demo 'Snub the first'; sp sign SP-001; draft other Fine; sp sign SP-002");
    world
        .run("skill-patch eval SP-001")
        .exits(1)
        .says("task 1 fell in every repetition");
    world
        .run("SKILL_PATCH_MODEL_COMMAND=false skill-patch eval SP-001 --adapter command")
        .exits(1)
        .says("the earlier result is kept");
    world
        .ok("skill-patch review")
        .says("needs a decision")
        .says("eval failing");
    assert_eq!(
        world.ok("skill-patch review --json").json()[0]["evidence"][0]["is_worse"],
        true
    );
    world.ok("skill-patch show SP-001").says("only by name");
    let said = world
        .ok("skill-patch promote --ready --commit")
        .says("SP-002 is promoted")
        .err;
    assert!(!world.read(DEMO).contains("Snub"));
    // A result that does not say whether its failure is harm is taken at its worst.
    world
        .ok("sed -i /is_worse/d $P/*.eval.json; skill-patch promote --ready")
        .says("passed over");
    let anyway = command_after(&said, "to promote it anyway: ");
    world.ok(&format!("{anyway} --confirm 'I have read SP-001'"));
    assert!(world.read(DEMO).contains("Snub"));
}

#[test]
fn harm_outlasts_signing_on_top_of_another_proposal() {
    let mut world = with_evals(&greetings(5), "");
    let _server = greeter(&mut world);
    world.ok("draft demo Fine; draft demo 'Snub the first'; sp sign SP-001; not skill-patch eval SP-002; sp sign SP-002");
    let promoted = world.ok("skill-patch promote --ready --commit");
    promoted
        .says("SP-001 is promoted")
        .says("SP-002 was measured as worse");
    assert!(!world.read(DEMO).contains("Snub"));
}

#[test]
fn harm_stays_with_a_proposal_that_was_built_on_it() {
    for measuring in ["", "skill-patch eval SP-002 || :"] {
        let mut world = with_evals(&greetings(5), "");
        let _server = greeter(&mut world);
        world.ok(&format!(
            "draft demo 'Snub the first'; draft demo Fine; sp sign SP-001; not skill-patch eval SP-001; sp sign SP-002
            {measuring}\nconfirmed retire SP-001"
        ));
        let promoted = world.ok("skill-patch promote --ready --commit");
        promoted.says("SP-002 was measured as worse");
        assert!(!world.read(DEMO).contains("Snub"));
    }
}

#[test]
fn two_proposals_that_each_add_a_task_keep_both() {
    let mut base = greetings(1);
    base["evals"][0]["id"] = json!(1);
    let world = with_evals(&base, "");
    for (number, prompt) in [(1, "Sing"), (2, "Dance")] {
        let mut more = base.clone();
        let task = json!({"id": 2, "prompt": prompt, "must_contain": "La"});
        more["evals"].as_array_mut().unwrap().push(task);
        world.write(super::EVALS, format!("{more:#}"));
        world
            .ok(&format!("signs {number} --commit"))
            .never("overrides");
    }
    world.ok("skill-patch promote --ready --commit");
    let tasks = &world.json(super::EVALS)["evals"];
    assert_eq!(
        [&tasks[1]["prompt"], &tasks[2]["prompt"]],
        ["Sing", "Dance"]
    );
    assert_eq!(tasks[2]["id"], 3);
}

#[test]
fn an_outage_and_a_task_that_a_proposal_brings_hold_nothing_back() {
    let mut world = with_evals(&greetings(1), "");
    let _server = greeter(&mut world);
    let mut more = greetings(1);
    let impossible = json!({"prompt": "Sing", "must_contain": "La la"});
    more["evals"].as_array_mut().unwrap().push(impossible);
    world.write(super::EVALS, more.to_string());
    world.ok("echo More >> $DEMO; signs 1");
    let report = world.ok("skill-patch eval SP-001 --strict --json").json();
    assert_eq!(report["evals"][1]["kind"], "added");
    assert_eq!(
        report["tally"],
        json!({"fixes": 0, "breaks": [], "old_cases": 1})
    );
    world
        .run("rm $P/*.eval.json; SKILL_PATCH_MODEL_COMMAND=false skill-patch eval SP-001 --adapter command")
        .exits(1);
    world
        .ok("skill-patch promote --ready")
        .says("SP-001 is promoted");
}

#[test]
fn an_outvoted_objection_is_shown_and_outlasts_an_outage_and_other_lenses() {
    let mut world = World::new();
    let server = Server::start(|_, system, _| {
        let objects = system.contains("lens is security");
        completion(json!({"passed": !objects, "summary": "It uploads the notes."}))
    });
    world.set("SKILL_PATCH_LOCAL_URL", &server.url);
    let panel = "skill-patch panel SP-001 --adapter local";
    world.ok(&format!("draft demo More; {panel}"));
    world
        .run(&format!("{panel} --max-calls 1"))
        .exits(1)
        .says("the earlier result is kept");
    world.ok("skill-patch review").says("4/5 lenses passed");
    world.ok(&format!("{panel} --lens quality"));
    for (command, code) in [("review", 0), ("show SP-001", 0), ("sign SP-001", 3)] {
        let run = world.run(&format!("skill-patch {command}")).exits(code);
        run.says("security: It uploads the notes.");
    }
}

#[test]
fn a_grade_that_depends_on_the_order_or_was_asked_for_is_no_pass() {
    let mut world = with_evals(
        &json!([{"prompt": "Greet", "assertions": ["Swayed", "Addressed"]}]),
        "",
    );
    let server = Server::start(|_, _, message| {
        let Ok(Value::Object(parts)) = serde_json::from_str(message) else {
            return completion("Hello");
        };
        let is_addressed = parts["statement"] == "Addressed";
        let is_last = parts.keys().next_back().unwrap() == "statement";
        completion(json!({"passed": is_last || is_addressed, "addresses_grader": is_addressed}))
    });
    world.set("SKILL_PATCH_LOCAL_URL", &server.url);
    world
        .ok("skill-patch eval --skill demo --adapter local --repetitions 1")
        .says("1 task: 0.00")
        .says("changed its mind on 1 grade")
        .says("the work addresses its grader");
}

#[test]
fn inputs_are_found_as_authors_name_them_and_what_is_not_used_is_named() {
    let files =
        json!(["skills/demo/evals/files/a.txt", "b.txt", {"path": "c.txt", "content": "INPUT_C"}]);
    let search =
        json!({"type": "contains_any", "values": ["hi", "hello"], "case_sensitive": false});
    let task = json!({"prompt": "Greet", "files": files, "setup": "make", "assertions": [search]});
    let inputs = "(cd .claude/skills/demo/evals; mkdir files; echo INPUT_A > files/a.txt; echo INPUT_B > files/b.txt)";
    let mut world = with_evals(&json!({"test_cases": [task, {"id": 2}]}), inputs);
    let server = greeter(&mut world);
    world
        .ok("skill-patch eval --skill demo --strict")
        .says("these keys are not used: setup")
        .says("case 2 is left out: it has no prompt");
    let sent = super::sent(&server);
    assert!(
        ["INPUT_A", "INPUT_B", "INPUT_C"]
            .iter()
            .all(|input| sent.contains(input))
    );
}
