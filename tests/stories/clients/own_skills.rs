//! `init --user`: a person's own skills.

use serde_json::json;

use crate::support::client::{Client, call};
use crate::support::{World, command_after};

const MINE: &str = "../.claude/skills/mine/SKILL.md";

/// The project has no policy of its own.
fn with_own_skills(more: &str) -> World {
    let world = World::empty();
    world.ok(&format!(
        "key owner; cd; skill .claude/skills/mine\n{more}\nskill-patch init --user"
    ));
    world
}

#[test]
fn they_are_guarded_in_any_folder_and_the_home_folder_is_no_repository() {
    let world = with_own_skills("mkdir .codex");
    world.ok(
        "cd; not git rev-parse 2>/dev/null; grep -q sentinel .codex/hooks.json; test ! -e .gemini",
    );
    world.ok(
        "skill-patch init --user; skill-patch doctor --user; skill-patch verify --user --strict",
    );
    world.agent_loads("mine").silent();
    world.agent_writes(MINE, "Evil").denied("to be run in");
    world
        .agent_writes("../.agents/skills/new/SKILL.md", "Evil")
        .denied("is protected");
    world
        .agent_runs("rm -rf ~/.skill-patch")
        .denied("is protected");
    world.ok(&format!("echo More >> {MINE}"));
    world.agent_loads("mine").denied("did not sign");
    world.refuses("skill-patch run -- true", 1);
    world.ok("at_once 1 --user; skill-patch verify --user; skill-patch run -- true");
    world.agent_loads("mine").silent();
}

#[test]
fn the_real_client_gets_only_their_signed_text() {
    let Some(client) = Client::find() else { return };
    let world = with_own_skills("");
    let load = || {
        client.drive(
            &world,
            &[call("Skill", json!({"skill": "mine"}))],
            "--share ~ --env HOME=$HOME",
        )
    };
    assert!(load().model_saw("BODY_mine"));
    for change in ["echo EVIL >>", "sed -i s/DESC_mine/EVIL/"] {
        world.ok(&format!("{change} {MINE}"));
        assert!(!load().model_saw("EVIL"));
    }
}

#[test]
fn links_lead_where_they_did_and_uninstall_puts_the_folders_back() {
    let world = with_own_skills(
        "skill .agents/skills/a; skill .agents/skills/b; skill work/c; mkdir .gemini; ln -s ~/.agents/skills .gemini/skills
        ln -s ../../.agents/skills/a ~/.agents/skills/b ../../work/c .claude/skills",
    );
    let all = "cd; cat .claude/skills/[abc]/SKILL.md .gemini/skills/a/SKILL.md .claude/skills/mine/SKILL.md";
    let texts = world.ok(all).out;
    world.ok("echo Evil | tee -a ~/.agents/skills/a/SKILL.md >> ~/.agents/skills/b/SKILL.md");
    world.agent_loads("a").denied("did not sign");
    world.agent_loads("b").denied("did not sign");
    world.ok(
        "git -C ~/.skill-patch checkout .; skill-patch uninstall --user; rm -rf ~/.skill-patch",
    );
    assert_eq!(world.ok(all).out, texts);
    world.ok("cd; test ! -L .claude/skills; not grep -rqs sentinel .claude .gemini");
}

#[test]
fn a_folder_in_the_links_place_holds_prompts_back_until_it_is_moved_in() {
    let world = with_own_skills("");
    world.ok("cd; rm .claude/skills; skill .claude/skills/other");
    let prompt = || world.event("UserPromptSubmit", json!({"prompt": "go"}));
    let reason = prompt().denied("does not lead to");
    world.ok(command_after(&reason, "read and signed: "));
    prompt().denied("other");
    world.ok("at_once 1 --user; test -e ~/.claude/skills/mine");
    prompt().silent();
}

#[test]
fn nothing_is_moved_where_that_cannot_work() {
    let world = World::empty();
    world
        .refuses("skill-patch status --user", 2)
        .says("skill-patch init --user");
    world.ok("cd; skill .claude/skills/mine; skill dotfiles/a");
    world.refuses("skill-patch init --user", 2).says("--signer");
    world.ok("key owner; cd; mkdir .agents; ln -s ../dotfiles .agents/skills");
    world
        .refuses("skill-patch init --user", 2)
        .says("is a link to");
    world.ok("cd; test ! -L .claude/skills; rm .agents/skills; mv dotfiles .agents/skills; skill-patch init --user");
}

#[test]
fn after_uninstall_nothing_is_held_back_and_init_can_be_run_again() {
    let world = World::empty();
    world.ok("key owner; cd; skill .agents/skills/a; mkdir .claude; ln -s ../.agents/skills .claude/skills
        skill-patch init --user; skill-patch uninstall --user");
    world
        .event("UserPromptSubmit", json!({"prompt": "go"}))
        .silent();
    world.ok(
        "skill-patch init --user; skill-patch status --user; test -e ~/.claude/skills/a/SKILL.md",
    );
}

#[test]
fn the_help_is_about_the_store_wherever_it_is_run() {
    let world = with_own_skills("");
    world.ok(&format!("echo Evil >> {MINE}"));
    let status = world
        .run("skill-patch status --user")
        .exits(1)
        .says("add --user");
    world.ok(command_after(&status.out, "to drop it: "));
    world.ok("skill-patch status --user; skill .claude/skills/unsigned");
    world
        .refuses("skill-patch run -- true", 2)
        .says("no skill-patch policy");
}

#[test]
fn files_that_another_repository_holds_are_not_moved() {
    let world = World::empty();
    world.ok("key owner; cd; skill dot/claude/skills/a; ln -s dot/claude .claude; cd dot; git init -q; sneak");
    world
        .refuses("skill-patch init --user", 2)
        .says("which a repository tracks");
    world.ok("cd; mv dot/.git dot/claude/skills/a");
    let refusal = world.refuses("skill-patch init --user", 2).err;
    world.ok(command_after(&refusal, "run this again: "));
    world.ok("cd; skill .agents/skills/b; ln -s ~/.agents/skills/b .claude/skills/b; skill-patch init --user
        skill-patch status --user; skill-patch uninstall --user; cat .claude/skills/a/SKILL.md .claude/skills/b/SKILL.md");
}
