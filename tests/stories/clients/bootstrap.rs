//! The two bootstrap variables open one new skill in this checkout, and nothing beyond it.

use crate::support::{DEMO, World};

const NEW: &str = ".claude/skills/fresh/SKILL.md";

fn opening(slug: &str, mut world: World) -> World {
    world.set("CEO_SKILL_BOOTSTRAP", slug);
    world.set("CEO_SKILL_BOOTSTRAP_ACK", "I-ACCEPT");
    world
}

#[test]
fn a_new_skill_may_be_written_and_loaded_and_is_committed_only_once_it_is_signed() {
    let world = opening("fresh", World::new());
    world.agent_writes(NEW, "New").silent();
    world.write(NEW, "New\n");
    world.agent_writes(NEW, "Better").silent();
    world
        .agent_runs("echo More > .claude/skills/fresh/ref.md")
        .silent();
    assert_eq!(world.events("skill_bootstrap_used").len(), 3);
    world.agent_loads("fresh").warns("CEO_SKILL_BOOTSTRAP");
    world.after_command().silent();

    world.run("skill-patch status").exits(1);
    world
        .run("git add -A; git commit -qm New")
        .exits(1)
        .says("unsigned_change");
    world.ok("at_once 1; skill-patch verify --strict");
    world.agent_loads("fresh").silent();
    world.agent_writes(NEW, "Worse").denied("is not new");
}

#[test]
fn it_takes_both_variables_a_plain_slug_and_the_policys_leave() {
    let mut world = World::new();
    world.set("CEO_SKILL_BOOTSTRAP", "fresh");
    world.agent_writes(NEW, "New").denied("I-ACCEPT");
    let world = opening("../fresh", world);
    world.agent_writes(NEW, "New").denied("needs a slug");

    let world = opening("fresh", world);
    world
        .agent_writes(".claude/skills/else/SKILL.md", "New")
        .denied("not that skill");
    world.ok("policy 'bootstrap = false'");
    world.agent_writes(NEW, "New").denied("bootstrap = false");
    world.write(NEW, "New\n");
    world.agent_loads("fresh").denied("unsigned_change");
}

#[test]
fn no_signed_skill_is_opened_by_its_name_from_above_from_inside_or_through_a_link() {
    let mut world = World::with("skill .claude/skills/group/inner");
    world.ok("echo Evil >> $DEMO; ln -s demo .claude/skills/fresh");
    for (slug, path) in [
        ("demo", DEMO),
        ("group", ".claude/skills/group/SKILL.md"),
        ("part", ".claude/skills/demo/part/SKILL.md"),
        ("skills", ".claude/skills/SKILL.md"),
        ("fresh", NEW),
    ] {
        world = opening(slug, world);
        world.agent_writes(path, "Evil").denied("unsigned_change");
        world.agent_loads("demo").denied("unsigned_change");
    }
    world.agent_loads("fresh").denied("unsigned_change");
}

#[test]
fn revoked_text_is_not_new_under_another_name() {
    let world = opening("fresh", World::new());
    world.ok("land demo Harm; cp -R .claude/skills/demo ../kept
        skill-patch revoke demo --reason Harm --commit --confirm 'I have read SP-002'
        cp -R ../kept .claude/skills/fresh");
    world.agent_loads("fresh").denied("revoked_skill");
}

#[test]
fn a_trailer_brings_no_skill_into_history() {
    let world = World::new();
    world.ok("skill .claude/skills/fresh; sneak 'New\n\nSkill-Bootstrap: fresh'");
    world.agent_loads("fresh").denied("unsigned_change");
    opening("fresh", world)
        .run("skill-patch verify")
        .exits(1)
        .says("unsigned_change");
}
