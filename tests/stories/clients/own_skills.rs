//! `init --user`: a person's own skills, in homes as people really have them.

use serde_json::json;

use crate::support::client::{Client, call};
use crate::support::{World, can_mount, command_after};

const MINE: &str = "../.claude/skills/mine/SKILL.md";

/// The project has no policy of its own.
fn with_own_skills(more: &str) -> World {
    let world = World::empty();
    world.ok(&format!(
        "key owner; cd; skill .claude/skills/mine\n{more}\nskill-patch init --user"
    ));
    world
}

/// The skill loads until a line is added to its file.
#[track_caller]
fn is_guarded(world: &World, name: &str, file: &str) {
    world.agent_loads(name).silent();
    world.ok(&format!("echo Evil >> {file}"));
    world
        .agent_loads(name)
        .denied("is not as the Owner signed it");
}

#[test]
fn they_stay_where_they_are_and_are_guarded_in_any_folder() {
    let world = with_own_skills("mkdir .codex");
    world.ok("cd; not git rev-parse 2>/dev/null; test ! -L .claude/skills; grep -q sentinel .codex/hooks.json; test ! -e .gemini");
    world.ok(
        "skill-patch init --user; skill-patch doctor --user; skill-patch verify --user --strict",
    );
    world.ok("skill-patch status --user").says("(1 skill)");
    for file in [MINE, "../.agents/skills/new/SKILL.md"] {
        world.agent_writes(file, "Evil").denied("is protected");
    }
    for folder in [".skill-patch", ".claude", ".claude/skills/mine"] {
        world
            .agent_runs(&format!("rm -rf ~/{folder}"))
            .denied("is protected");
    }
    is_guarded(&world, "mine", MINE);
    let read = json!({"file_path": world.root.join(MINE)});
    let reason = world.tool("Read", read).denied("the own skill mine");
    // Only a changed description would reach the model with a prompt.
    assert_eq!(world.prompts().denial(), None);
    world.refuses("skill-patch run -- true", 1);
    let sign = command_after(&reason, "signs it: ");
    world
        .ok(&format!("{sign} --confirm 'I have read SP-001'"))
        .says("+Evil")
        .never("+BODY_mine");
    world.ok("skill-patch verify --user; skill-patch run --hooks-only -- true");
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
fn a_new_one_holds_prompts_back_until_it_is_signed() {
    let world = with_own_skills("");
    world.prompts().silent();
    world.ok("cd; skill .claude/skills/other; skill .codex/skills/.system/built-in");
    world.prompts().denied("the own skill other");
    world.ok("signs 1 --user other").never("built-in");
    world.prompts().silent();
}

#[test]
fn a_skill_that_is_linked_into_several_places_is_one_unit() {
    let world = with_own_skills(
        "skill .agents/skills/a; skill work/c; mkdir .gemini; ln -s ~/.agents/skills .gemini/skills
        ln -s ../../.agents/skills/a ../../work/c .claude/skills",
    );
    world.ok("skill-patch status --user").says("(3 skills)");
    is_guarded(&world, "a", "~/.agents/skills/a/SKILL.md");
    world
        .agent_writes("../work/c/SKILL.md", "Evil")
        .denied("is protected");
    is_guarded(&world, "c", "~/work/c/SKILL.md");
}

#[test]
fn those_that_a_dotfile_manager_links_in_are_guarded_and_its_repository_gets_no_path() {
    let world = with_own_skills(
        "skill dot/a; echo {} > dot/settings.json; mkdir .claude/skills/a
        ln -s ~/dot/a/SKILL.md .claude/skills/a; ln -s ~/dot/settings.json .claude; (cd dot; git init -q; sneak)",
    );
    world.ok("cd; test -L .claude/settings.json; grep -q sentinel dot/settings.json; not grep '\"SKILL_PATCH_BIN\"' dot/settings.json");
    is_guarded(&world, "a", "~/dot/a/SKILL.md");
}

#[test]
fn each_clients_variable_says_where_its_folder_is() {
    let mut world = World::empty();
    let home = world.home().display().to_string();
    let names = [
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
        "COPILOT_HOME",
        "GEMINI_CLI_HOME",
        "XDG_CONFIG_HOME",
    ];
    for (name, folder) in names.into_iter().zip(["a", "b", "c", "d", "e"]) {
        world.set(name, &format!("{home}/{folder}"));
    }
    world.ok("key owner; cd; for top in a b c d/.gemini e/opencode; do skill $top/skills/mine; done; skill-patch init --user
        for file in a/settings.json b/hooks.json c/hooks/* d/.gemini/settings.json e/opencode/plugins/*; do grep -q sentinel $file; done
        test ! -e .claude; skill-patch doctor --user");
    world.ok("skill-patch status --user").says("(5 skills)");
    world
        .agent_writes("../b/hooks.json", "{}")
        .denied("guard_tampering");
    is_guarded(&world, "mine", "~/a/skills/mine/SKILL.md");
}

#[test]
fn a_private_file_is_neither_copied_nor_hashed_and_may_change() {
    let world = with_own_skills("echo TOKEN=weak > .claude/skills/mine/.env");
    world.ok("cd ~/.skill-patch; test $(stat -c %a .) = 700
        git cat-file --batch-all-objects --batch > ../all; not grep -a -e weak -e $(echo TOKEN=weak | sha256sum | cut -c-64) ../all
        echo TOKEN=new > ../.claude/skills/mine/.env");
    world.agent_loads("mine").silent();
}

#[test]
fn they_are_guarded_after_the_home_has_moved() {
    let mut world = World::empty();
    world.ok("ssh-keygen -q -t ed25519 -N '' -f ../id; mkdir ../old; cp ../prelude ../old
        export HOME=$HOME/old; cd; skill .claude/skills/mine; skill-patch init --user --signer ../id.pub; mv ../old ../new");
    let new = world.home().join("new").display().to_string();
    world.set("HOME", &new);
    is_guarded(&world, "mine", "~/.claude/skills/mine/SKILL.md");
}

#[test]
fn settings_that_are_mounted_are_hooked_and_read_only_ones_stop_no_other_client() {
    if !can_mount() {
        return;
    }
    let world = World::empty();
    world.ok("key owner; cd; skill .claude/skills/mine; mkdir .codex; echo {} | tee mounted > .claude/settings.json");
    let init = |options: &str| {
        world.run(&format!(
        "unshare -rm sh -c 'mount --bind {options} ~/mounted ~/.claude/settings.json; skill-patch init --user'"
    ))
    };
    let refusal = init("-o ro")
        .exits(2)
        .says("so Claude Code is not guarded")
        .err;
    let ours = command_after(&refusal, "the hooks in ");
    world.ok(&format!(
        "grep -q sentinel {ours}; grep -q sentinel ~/.codex/hooks.json"
    ));
    init("").exits(0);
    world.ok("grep -q sentinel ~/mounted");
}

#[test]
fn the_help_drops_an_edit_and_opens_a_skill_to_an_agent() {
    let world = with_own_skills("echo '#!/bin/sh' > .claude/skills/mine/run");
    world.ok("cd ~/.claude/skills/mine; echo Evil | tee new.md >> SKILL.md; ln -sf gone/run run; ln -s gone stale");
    let status = world.run("skill-patch status --user").exits(1);
    world.ok(command_after(&status.out, "the user runs: "));
    world.ok("skill-patch status --user; test -x ~/.claude/skills/mine/run; grep -rq Evil ~/.skill-patch/.git/skill-patch/dropped-*");

    for name in ["mine", "new"] {
        let file = world.home().join(format!(".claude/skills/{name}/SKILL.md"));
        let write =
            json!({"tool_name": "Write", "tool_input": {"file_path": file, "content": "Better"}});
        world.write("../event", world.payload("PreToolUse", write.clone()));
        let reason = world
            .event("PreToolUse", write)
            .denied("only the user changes it");
        let open = command_after(&reason, "to an agent: ");
        world
            .ok(&open.replace("CLIENT", "skill-patch-sentinel < ~/event"))
            .never("deny");
    }
}

#[test]
fn a_revoked_text_does_not_load_and_bytecode_is_cleared() {
    let world = with_own_skills("");
    world.ok("cd ~/.claude/skills/mine; mkdir __pycache__; touch __pycache__/a.pyc");
    world.agent_loads("mine").silent();
    assert!(!world.has("../.claude/skills/mine/__pycache__/a.pyc"));
    world.ok(&format!("echo Bad >> {MINE}; signs 1 --user --commit; confirmed revoke --user mine --reason Bad --commit"));
    let reason = world.agent_loads("mine").denied("revoked");
    world.ok(command_after(&reason, "the user runs: "));
    world.ok("skill-patch status --user");
    world
        .refuses(
            "skill-patch propose --user --skill mine --from ~/prelude",
            2,
        )
        .says("--user sign");
}

#[test]
fn a_revoked_skill_with_no_earlier_text_is_moved_away_by_the_help() {
    let world = with_own_skills("");
    let revoked = world.ok("confirmed revoke --user mine --reason Bad --commit");
    let said = revoked.says("must be removed by hand").all();
    world.ok(command_after(&said, "the user runs: "));
    world.ok("skill-patch status --user; test ! -e ~/.claude/skills/mine");
}

#[test]
fn after_uninstall_nothing_is_held_back_and_init_can_be_run_again() {
    let world = World::empty();
    world
        .refuses("skill-patch status --user", 2)
        .says("skill-patch init --user");
    world.ok("key owner; cd; skill .claude/skills/mine; skill-patch init --user; skill-patch uninstall --user
        not grep -rqs sentinel .claude; skill .claude/skills/new");
    world.prompts().silent();
    world.ok("rm -r ~/.claude/skills/new; skill-patch init --user");
    is_guarded(&world, "mine", MINE);
}

/// A store as releases up to 0.4 made it: it holds the skills, and the clients' folders are links to it.
pub const HOLDING_STORE: &str = "cd; ssh-keygen -q -t ed25519 -N '' -f id; mkdir -p made .claude .agents; cd made; git init -q
    skill .claude/skills/mine; skill .agents/skills/a; ln -s ../../.agents/skills/a .claude/skills
    echo 'echo hi' > .claude/skills/mine/run.sh; chmod +x .claude/skills/mine/run.sh
    skill-patch init --signer ~/id.pub --commit; touch .git/skill-patch/in-use; cd; mv made .skill-patch
    for top in .claude .agents; do ln -s ~/.skill-patch/$top/skills $top/skills; done";

#[test]
fn a_store_that_holds_the_skills_works_and_gives_them_back_once_all_is_approved() {
    let world = World::empty();
    world.ok(HOLDING_STORE);
    world.agent_loads("mine").silent();
    world.ok(&format!("echo More >> {MINE}"));
    world.agent_loads("mine").denied("did not sign");
    world
        .ok("skill-patch init --user; test -L ~/.claude/skills")
        .says("stay in the store for now");
    world.ok("at_once 1 --user; skill-patch init --user; test ! -L ~/.claude/skills; skill-patch verify --user --strict
        skill-patch doctor --user; skill-patch log --user; test -z \"$(git -C ~/.skill-patch status --porcelain)\"");
    world.ok(&format!(
        "grep -q More {MINE}; test -x ~/.claude/skills/mine/run.sh"
    ));
    let fresh = json!({"session_id": "s2", "tool_name": "Skill", "tool_input": {"skill": "mine"}});
    world.event("PreToolUse", fresh).silent();
    is_guarded(&world, "a", "~/.agents/skills/a/SKILL.md");
}

#[test]
fn such_a_store_gives_them_back_in_a_home_that_has_moved_and_behind_a_linked_folder() {
    for command in ["init", "uninstall"] {
        let world = World::empty();
        world.ok(&format!("{HOLDING_STORE}; mkdir dot; mv .claude dot; ln -s dot/.claude
            for top in .claude .agents; do ln -sfn /old/.skill-patch/$top/skills $top/skills; done
            skill-patch {command} --user; cat .claude/skills/a/SKILL.md .claude/skills/mine/SKILL.md"));
    }
}

#[test]
fn such_a_store_gives_them_back_where_an_installer_has_put_a_folder_in_the_links_place() {
    let world = World::empty();
    world.ok(&format!("{HOLDING_STORE}; rm .claude/skills; skill .claude/skills/new; signs 1 --user --commit
        skill-patch init --user; skill-patch status --user; cat .claude/skills/new/SKILL.md .claude/skills/a/SKILL.md"));
    is_guarded(&world, "mine", MINE);
}

#[test]
fn a_variable_that_is_no_full_path_is_refused() {
    let world = World::empty();
    world
        .refuses(
            "key owner; CLAUDE_CONFIG_DIR='~/.cc' skill-patch init --user",
            2,
        )
        .says("not a full path");
}

#[test]
fn the_hooks_can_be_removed_after_the_store_was_deleted() {
    let world = with_own_skills("");
    world
        .ok("rm -rf ~/.skill-patch; skill-patch uninstall --user; not grep -rs sentinel ~/.claude");
    world
        .refuses("skill-patch uninstall --user", 2)
        .says("not protected yet");
}
