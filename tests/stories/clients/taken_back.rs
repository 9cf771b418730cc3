//! Text that a signature names, and that still must not reach the model: it waits, it was
//! revoked, or a newer approval has been deleted.

use serde_json::{Value, json};

use crate::support::client::{Client, call};
use crate::support::{DEMO, Reply, World};

const RULE_AND_COMMAND: &str = "mkdir .claude/rules; echo OLD_RULE > .claude/rules/a.md
    sed s/BODY_other/OLD_COMMAND/ $OTHER | grep -v name: > .claude/commands/tidy.md";

fn prompt(world: &World) -> Reply {
    world.event("UserPromptSubmit", json!({"prompt": "go"}))
}

fn loading(names: &[&str]) -> Vec<Value> {
    let load = |name| call("Skill", json!({"skill": name}));
    names.iter().map(load).collect()
}

#[test]
fn a_rule_or_a_command_that_waits_does_not_reach_the_model() {
    let world = World::for_all_clients(RULE_AND_COMMAND);
    world.ok("sed -i s/OLD_/NEW_/ .claude/rules/a.md .claude/commands/tidy.md; signs 1 --commit");
    world.ok("not grep -r NEW_ .claude/rules .claude/commands");
    let Some(client) = Client::find() else { return };
    let session = client.drive(&world, &loading(&["tidy", "tidy.md.shadow"]), "");
    assert!(session.model_saw("OLD_RULE") && session.model_saw("OLD_COMMAND"));
    assert!(!session.model_saw("NEW_RULE") && !session.model_saw("NEW_COMMAND"));
}

#[test]
fn a_rule_in_a_folder_with_an_ignored_name_is_no_litter() {
    let world = World::for_all_clients(RULE_AND_COMMAND);
    world.write(".claude/rules/__pycache__/more.md", "Evil\n");
    prompt(&world).denied("more.md");
}

#[test]
fn going_back_to_an_older_signed_tree_closes_every_door() {
    let world = World::for_all_clients(RULE_AND_COMMAND);
    world.ok("land demo One; git read-tree -u --reset root; sneak");
    for name in ["demo", "other", "tidy"] {
        world.agent_loads(name).denied("SP-001");
    }
    prompt(&world).denied("would send");
    world
        .tool("Read", json!({"file_path": world.root.join(DEMO)}))
        .denied("SP-001");

    let restore = "git checkout HEAD~ -- .claude";
    world.agent_runs(restore).silent();
    world.ok(restore);
    world
        .agent_runs("git checkout root -- .claude/skills")
        .denied("is protected");
    world.event("SessionStart", json!({"source": "startup"}));
    world.agent_loads("demo").silent();
}

#[test]
fn a_branch_whose_subagent_the_default_branch_has_revoked_holds_prompts_back() {
    let world = World::for_all_clients("mkdir .claude/agents; cp $OTHER .claude/agents/a.md");
    world.ok("git branch old
        skill-patch revoke .claude/agents/a.md --delete --reason Harm --commit --confirm 'I have read SP-001'
        git switch -q old");
    prompt(&world).denied("revoked_skill");
    world.agent_loads("demo").silent();
}

#[test]
fn a_clone_of_depth_one_loads_only_what_is_signed() {
    let mut world = World::new();
    world.ok(
        "land demo One; echo Evil >> $OTHER; sneak; git clone -q --depth 1 file://$PWD ../shallow",
    );
    world.root = world.home().join("shallow");
    world.agent_loads("demo").silent();
    world.agent_loads("other").denied("unsigned_change");
}
