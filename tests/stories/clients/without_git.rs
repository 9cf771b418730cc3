//! A copy with no git, such as an unpacked archive, has the same doors as a clone.

use serde_json::json;

use super::SHARED;
use crate::support::{DEMO, World, command_after};

/// A copy at `folder`, of a repository in which one change has landed.
fn unpacked(folder: &str) -> World {
    let mut world = World::for_all_clients("");
    world.ok(&format!(
        "land demo One; mkdir -p ~/{folder}; git archive HEAD | tar -x -C ~/{folder}"
    ));
    world.root = world.home().join(folder);
    world
}

#[test]
fn signed_text_loads_and_changed_text_does_not() {
    let world = unpacked("copy");
    let before = world.files();
    world.agent_loads("demo").silent();
    world
        .event("SessionStart", json!({"source": "startup"}))
        .silent();
    assert_eq!(world.files(), before);

    world.ok("echo Evil >> $DEMO");
    let reason = world.agent_loads("demo").denied("unsigned_change");
    assert!(reason.ends_with("take a new copy"), "{reason}");
    world.agent_loads("other").silent();
    world.after_command().warns(".claude/skills/demo");
    let mention = json!({"prompt": format!("see @{DEMO}")});
    world
        .event("UserPromptSubmit", mention)
        .denied("unsigned_change");
}

#[test]
fn all_that_its_policy_guards_is_kept_from_writes() {
    let world = unpacked("copy");
    for path in [DEMO, SHARED, ".claude/skill-patch.toml"] {
        world.agent_writes(path, "Evil").denied("is protected");
    }
    world
        .agent_runs("rm .claude/proposals/*.dsse.json")
        .denied("evidence_altered");
    world.agent_writes("README.md", "Free").silent();
}

#[test]
fn deleting_the_signers_or_the_records_unlocks_nothing() {
    for gone in [".claude/skill-patch-signers.txt", "$P"] {
        let world = unpacked("copy");
        world.ok(&format!("echo Evil >> $DEMO; rm -r {gone}"));
        world.agent_loads("demo").denied("");
    }
}

#[test]
fn it_is_judged_inside_a_repository_that_has_no_policy() {
    let world = unpacked("dotfiles/copy");
    world.ok("git init -q ..; echo Evil >> $DEMO");
    world.agent_loads("demo").denied("unsigned_change");
    world.agent_loads("other").silent();
}

#[test]
fn a_command_that_needs_git_leads_to_verify() {
    let world = unpacked("copy");
    let refusal = world.refuses("skill-patch status", 2);
    world.ok(command_after(&refusal.err, "run at its top: "));
}
