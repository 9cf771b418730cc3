//! A hook that asks about one skill looks only at what bears on that skill, and misses none of it.

use crate::support::{World, can_trace};

/// `demo` and `other` have each had a change, and `linked` leads to a skill elsewhere. The gate's
/// last verdict is a pass, and is remembered.
fn settled() -> World {
    let world = World::with("skill shared/linked; ln -s ../../shared/linked .claude/skills");
    world.ok("echo One >> $DEMO; at_once 1; echo Two >> $OTHER; at_once 2; sleep 0.1");
    world.prompts().silent();
    world
}

#[test]
fn any_change_to_a_skill_or_to_what_approves_it_stops_its_next_load() {
    for (skill, change) in [
        ("demo", "echo Evil >> $DEMO"),
        ("demo", "echo Evil > .claude/skills/demo/more.md"),
        ("demo", "chmod +x $DEMO"),
        ("demo", ": > $(record SP-001)"),
        ("demo", ": > $(record SP-000)"),
        ("demo", "rm $(record SP-002)"),
        ("linked", "echo Evil >> shared/linked/SKILL.md"),
        ("linked", "skill ../x; ln -sfn ~/x .claude/skills/linked"),
    ] {
        let world = settled();
        world.agent_loads(skill).silent();
        world.ok(change);
        world.agent_loads(skill).denied("help: ");
    }
}

#[test]
fn a_load_does_not_look_at_another_skill() {
    if !can_trace() {
        return;
    }
    let world = settled();
    let load = r#"{"hook_event_name": "PreToolUse", "tool_name": "Skill", "tool_input": {"skill": "demo"}}"#;
    let tracing = "strace -f -s 200 -e trace=%file skill-patch-sentinel";
    let trace = world.feed(tracing, load.as_bytes()).says("demo/SKILL.md");
    trace.says("SP-001").never("skills/other").never("SP-002");
    world.ok("echo Evil >> $OTHER");
    world.agent_loads("demo").silent();
    world.agent_loads("other").denied("unsigned_change");
}

#[test]
fn an_edit_in_a_submodule_that_the_skills_lead_into_stops_the_next_load() {
    let world = World::with(
        "git init -q ../tools; (cd ../tools; skill skills/pdf; sneak); rm -r .claude/skills
        git -c protocol.file.allow=always submodule -q add ../tools tools; ln -s ../tools/skills .claude/skills",
    );
    world.ok("sleep 0.1; skill-patch status");
    world.agent_loads("pdf").silent();
    world.ok("echo Evil >> tools/skills/pdf/SKILL.md");
    world.agent_loads("pdf").denied("unsigned_change");
}
