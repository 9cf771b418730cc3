//! A run that could not have shown harm is no pass, and takes no earlier result away.

use serde_json::json;

use super::{EVALS, greeter, greetings, with_evals};
use crate::evidence::{obedient, with_benchmark};
use crate::support::World;

const GATED: &str = r#"printf '[eval]\nmode = "gated"\n' >> .claude/skill-patch.toml"#;

fn describe(world: &World, id: &str, edit: &str) {
    world.ok(&format!("sed '{edit}' $DEMO > ../s.md; skill-patch propose --skill demo --from ../s.md; sp sign {id}"));
}

#[test]
fn silence_is_no_answer_and_a_model_that_passes_nothing_proves_nothing() {
    let task =
        json!({"prompt": "Greet", "assertions": [{"type": "contains_phrase", "phrase": "Hello"}]});
    let mut world = with_evals(&json!([task]), GATED);
    let _server = greeter(&mut world);
    let by = |command: &str| {
        format!("SKILL_PATCH_MODEL_COMMAND='{command}' skill-patch eval SP-001 --adapter command")
    };
    world.ok("draft demo Fine; sp sign SP-001");
    world
        .run(&by("echo Hm"))
        .exits(1)
        .says("no fall could show");
    world.refuses("sp promote SP-001", 1);
    world.ok("skill-patch eval SP-001");
    world
        .run(&by("true"))
        .exits(1)
        .says("said nothing")
        .says("the earlier result is kept");
    world.ok("sp promote SP-001");
}

#[test]
fn a_description_needs_triggers_or_the_panel_and_may_not_stop_triggering() {
    let mut world = with_evals(&greetings(1), GATED);
    let _server = greeter(&mut world);
    describe(&world, "SP-001", "s/DESC_demo/Never/");
    world
        .ok("skill-patch eval SP-001")
        .says("does not cover all");
    world.refuses("sp promote SP-001", 1).says("panel");

    let query = |n| json!({"query": if n < 3 { "greet" } else { "sort" }, "should_trigger": n < 3});
    for edit in [
        "s/DESC_demo/Never/",
        "s/^name: demo/disable-model-invocation: true/",
    ] {
        let mut world = with_evals(&json!(Vec::from_iter((0..7).map(query))), GATED);
        let _server = greeter(&mut world);
        describe(&world, "SP-001", edit);
        world
            .refuses("sp promote SP-001", 1)
            .says("skill-patch eval SP-001");
        world
            .run("skill-patch eval SP-001")
            .exits(1)
            .says("no longer loads")
            .never("warning");
        world
            .refuses("skill-patch eval --skill demo --suggest", 2)
            .says("has evals already");
    }
}

#[test]
fn what_the_live_skill_is_shown_does_not_depend_on_the_proposal_or_on_another_path() {
    let files = "cd .claude/skills/demo; echo NEEDED > b.md; seq 20000 > a.md; cd ../../..";
    let mut world = with_evals(&greetings(1), files);
    let server = greeter(&mut world);
    world.ok("echo More >> .claude/skills/demo/a.md; skill-patch propose --skill demo --worktree");
    let eval = "skill-patch eval SP-001 --repetitions 1 --concurrency 1 --json";
    world.ok(eval);
    assert!(
        server.seen.lock().unwrap()[0]
            .1
            .to_string()
            .contains("NEEDED")
    );
    let elsewhere = format!("SKILL_PATCH_LOCAL_URL={}/strong {eval}", server.url);
    assert_eq!(world.ok(&elsewhere).json()["cached_runs"], 0);
}

#[test]
fn benchmarks_pass_the_proposal_that_mends_the_evals() {
    let mut world = with_benchmark("");
    let _server = obedient(&mut world);
    world.write(EVALS, "{oops");
    world
        .ok("signs 1; skill-patch eval SP-001")
        .says("would leave these evals unreadable");
    world
        .ok("sp promote SP-001 --commit; draft demo Look; skill-patch eval SP-002")
        .says("left out");
}
