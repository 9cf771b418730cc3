//! The commands that we print work for whoever reads them.

use serde_json::json;

use crate::support::{World, command_after, programs};

/// The programs lie in a folder that is named after their version, and scripts start them, as with pnpm.
fn install(world: &World, version: &str) {
    let programs = programs().display();
    world.ok(&format!(
        r#"rm -rf node_modules; inside=.pnpm/tool@{version}/node_modules/tool; mkdir -p node_modules/$inside node_modules/.bin
        for name in skill-patch skill-patch-sentinel skill-patch-git-hook; do
            cp '{programs}'/$name node_modules/$inside
            printf '#!/bin/sh\nexec "$(dirname "$0")/../%s" "$@"\n' $inside/$name > node_modules/.bin/$name
        done; chmod +x node_modules/.bin/*"#
    ));
}

fn with_programs_off_path() -> World {
    let mut world = World::fresh();
    let path = world.ok("printf %s \"$PATH\"").out;
    let others = path
        .split(':')
        .filter(|folder| !std::path::Path::new(folder).join("skill-patch").exists());
    world.set("PATH", &Vec::from_iter(others).join(":"));
    install(&world, "1");
    world.ok("echo node_modules > .gitignore; node_modules/.bin/skill-patch init --commit");
    world
}

#[test]
fn the_hooks_outlast_an_upgrade_that_moves_the_programs() {
    let world = with_programs_off_path();
    install(&world, "2");
    world.is_gated();
}

#[test]
fn a_command_names_the_programs_folder_where_path_lacks_it() {
    let world = with_programs_off_path();
    world.ok("echo More >> $DEMO");
    let settings = world.json(".claude/settings.json");
    let hook = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
        .as_str()
        .unwrap();
    let load = world.payload(
        "PreToolUse",
        json!({"tool_name": "Skill", "tool_input": {"skill": "demo"}}),
    );
    let denial = world.feed(hook, load.as_bytes()).json();
    let reason = denial["hookSpecificOutput"]["permissionDecisionReason"]
        .as_str()
        .unwrap();
    let drafted = world.ok(command_after(reason, "make it a proposal: "));
    let offer = world
        .run(command_after(&drafted.err, "the Owner runs: "))
        .exits(3);
    world.ok(command_after(&offer.err, "once you have read it: "));
}

#[test]
fn the_commit_that_init_asks_for_works_from_a_subfolder() {
    let world = World::fresh();
    let said = world
        .ok("skill web/.claude/skills/ship; cd web; skill-patch init")
        .out;
    world.ok(&format!(
        "cd web; {}; skill-patch verify --strict",
        command_after(&said, "commit it:\n")
    ));
}

#[test]
fn a_command_for_ones_own_skills_says_so() {
    let world = World::empty();
    world.ok("key owner; skill-patch init --user; skill ~/.claude/skills/mine");
    let offer = world.run("skill-patch sign --user").exits(3);
    world.ok(command_after(&offer.err, "once you have read it: "));
    world.loads("mine");
}

#[test]
fn doctor_finds_the_git_hooks_on_a_branch_that_is_not_guarded() {
    let world = World::with("echo 'guard_branches = [\"main\"]' >> .claude/skill-patch.toml");
    world.ok("git switch -qc topic; skill-patch doctor; rm .git/hooks/commit-msg; not skill-patch doctor");
}

#[test]
fn the_help_of_git_hooks_and_verify_works_from_a_subfolder_and_with_a_separate_git_folder() {
    for layout in ["true", "git init -q --separate-git-dir ../apart"] {
        let world = with_programs_off_path();
        world.ok(&format!("{layout}; mkdir src; echo More >> $DEMO"));
        for lead in ["to drop it: ", "make it a proposal: "] {
            let refusal = world
                .run("cd src; echo More >> ../$DEMO; git commit -am Edit")
                .exits(1)
                .err;
            world.ok(&format!(
                "cd src; {}; git diff --quiet HEAD",
                command_after(&refusal, lead)
            ));
        }
        world.ok("echo More >> $DEMO; git commit -qam Edit --no-verify");
        let refusal = world
            .run("cd src; ../node_modules/.bin/skill-patch verify")
            .exits(1)
            .all();
        world.ok(&format!(
            "cd src; {}; not grep More ../$DEMO",
            command_after(&refusal, "and commit: ")
        ));
    }
}
