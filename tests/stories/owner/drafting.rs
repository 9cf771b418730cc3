//! `draft` opens one skill inside one command, and an agent cannot open one for itself.

use serde_json::json;

use crate::support::client::{Client, call};
use crate::support::{DEMO, World};
use crate::threats::scene::Scene;

/// Goes on inside `skill-patch draft`, with the variables that it sets.
fn open(world: &mut World, skill: &str) {
    let folder = world.ok(&format!(
        "skill-patch draft {skill} -- printenv SKILL_PATCH_DRAFT"
    ));
    world.set("SKILL_PATCH_DRAFT", folder.out.trim());
}

#[test]
fn the_skill_is_written_and_loaded_inside_the_command_and_never_committed() {
    let mut scene = Scene::with("skill pkg/.claude/skills/demo; skill .claude/skills/demo2");
    open(&mut scene, ".claude/skills/demo");
    scene.agent_writes(DEMO, "New").silent();
    scene
        .agent_runs("mkdir -p $PWD/x; echo a > .claude/skills/demo/notes.md")
        .silent();
    for other in [
        ".claude/skills/other/SKILL.md",
        ".claude/skills/demo2/SKILL.md",
        ".claude/skills/demo/../other/SKILL.md",
        "pkg/.claude/skills/demo/SKILL.md",
        ".claude/skill-patch.toml",
        ".claude/skills/demo/a.pyc",
        ".claude/skills/demo/node_modules/a.js",
    ] {
        scene.agent_writes(other, "New").denied("");
    }
    let both = "echo a > .claude/skills/demo/a.md; echo b > .claude/skills/other/b.md";
    scene.agent_runs(both).denied("other");
    scene.ok("ln -s ../other $SKILL/door");
    scene
        .agent_writes(".claude/skills/demo/door/SKILL.md", "New")
        .denied("");

    scene.ok("rm $SKILL/door; echo A | tee -a $DEMO pkg/$DEMO >> $OTHER");
    scene.agent_loads("demo").warns("SKILL_PATCH_DRAFT");
    scene.does_not_load("other");
    scene.does_not_load("pkg:demo");
    scene
        .run("git commit -qm Edit $DEMO")
        .exits(1)
        .says("unsigned_change");
    scene.set("SKILL_PATCH_DRAFT", "");
    scene.does_not_load("demo");
}

#[test]
fn a_new_skill_can_be_drafted() {
    let mut scene = Scene::new();
    open(&mut scene, "fresh");
    scene
        .agent_writes(".claude/skills/fresh/SKILL.md", "New")
        .silent();
    scene.ok("skill .claude/skills/fresh");
    scene.agent_loads("fresh").warns("unapproved");
}

#[test]
fn an_agent_may_not_sign_revoke_or_open_a_draft() {
    let world = World::new();
    for command in [
        "skill-patch sign --now --reason x",
        "cd .claude && env A=1 /usr/local/bin/skill-patch sign --rationale --help",
        "skill-patch revoke demo --reason x",
        "skill-patch draft demo -- sh --help",
        "skill-patch review",
        "ssh-keygen -Y sign -n skill-patch -f ~/.ssh/id statement",
        "echo x | ssh-keygen -f id -qYsign -nskill-patch",
        "ssh-keygen -Y sign -n \"$(cat name)\" -f id statement",
    ] {
        world.agent_runs(command).denied("owner_only");
    }
    world
        .agent_runs("SKILL_PATCH_DRAFT=$PWD/.claude/skills claude")
        .denied("guard_tampering");
    for command in [
        "skill-patch review --json",
        "skill-patch promote --ready --commit",
        "skill-patch sign --help",
        "ssh-keygen -Y sign -n git -f id commit",
        "ssh-keygen -Y verify -n skill-patch -f allowed -I a -s signature",
    ] {
        world.agent_runs(command).silent();
    }
}

#[test]
fn the_real_client_edits_and_loads_a_drafted_skill() {
    let Some(client) = Client::find() else { return };
    let mut world = World::new();
    open(&mut world, "demo");
    let edit = call(
        "Bash",
        json!({"command": format!("echo WORK_$((1+1)) >> {DEMO}")}),
    );
    let folder = world.root.join(".claude/skills/demo");
    let options = format!("--env SKILL_PATCH_DRAFT={}", folder.display());
    client.drive(&world, &[edit], &options);
    let load = [call("Skill", json!({"skill": "demo"}))];
    assert!(client.drive(&world, &load, &options).model_saw("WORK_2"));
    world.set("SKILL_PATCH_DRAFT", "");
    assert!(!client.drive(&world, &load, "").model_saw("WORK_2"));
}
