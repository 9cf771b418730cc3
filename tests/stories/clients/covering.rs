//! `skill_folders`, and the policy that `init --all` writes or drafts.

use super::SHARED;
use crate::support::{World, command_after};

const OTHERS: &str = "skill .agents/skills/shared; mkdir -p .gemini/commands; echo 'prompt = \"a\"' > .gemini/commands/a.toml";

#[test]
fn plain_init_and_doctor_list_what_they_leave_out_and_register_no_other_client() {
    let world = World::fresh();
    let listed = ".agents/skills, .gemini/commands, which the policy leaves out";
    world
        .ok(&format!("{OTHERS}; skill-patch init"))
        .says(listed);
    world
        .ok("git add -A; git commit -qm Root; skill-patch doctor")
        .says(listed);
    assert!(!world.has(".codex"));
    world.agent_writes(SHARED, "Free").silent();
}

#[test]
fn at_a_terminal_init_shows_what_it_found_and_asks() {
    for (typed, is_covered) in [("\n", true), ("n\n", false)] {
        let world = World::fresh();
        world.ok(OTHERS);
        let screen = world
            .at_terminal(
                "skill-patch init --confirm 'I have read SP-000'",
                &[("[Y/n] ", typed)],
            )
            .exits(0);
        screen.says("  .gemini/commands");
        assert_eq!(
            world.agent_writes(SHARED, "Evil").denial().is_some(),
            is_covered
        );
    }
}

#[test]
fn the_commit_that_init_all_prints_takes_all_that_it_covers() {
    let world = World::fresh();
    let printed = world
        .ok(&format!("{OTHERS}; skill pkg/.codex/skills/a; skill lib/b; ln -s ../../lib/b .claude/skills; skill-patch init --all"))
        .says("\"AGENTS.md\"")
        .out;
    world.ok(&format!("git add{}", command_after(&printed, "  git add")));
    world
        .ok("skill-patch status; skill-patch verify --strict; skill-patch doctor")
        .never("leaves out");
    assert_eq!(
        world
            .ok("skill-patch init --all >/dev/null; git status --porcelain")
            .out,
        "?? README.md\n"
    );
}

#[test]
fn under_a_committed_policy_it_drafts_one_proposal_that_signs_all_that_it_takes_in() {
    let world = World::with(OTHERS);
    let refusal = world
        .run("skill-patch verify --strict")
        .exits(1)
        .says("[uncovered_folder]")
        .out;
    world
        .ok(command_after(&refusal, "covers it: "))
        .says("skill-patch sign SP-001");
    world
        .ok("skill-patch init --all")
        .says("SP-001 covers every client");
    world
        .ok("skill-patch show SP-001")
        .says("+BODY_shared")
        .says("a.toml");
    world.ok("sp sign SP-001 --commit; git add -A; git commit -qm Hooks; skill-patch verify --strict; skill-patch doctor");
    world
        .agent_writes(SHARED, "Evil")
        .denied("--skill .agents/skills/shared");
    world.ok(&format!("echo Evil >> {SHARED}; sneak"));
    world
        .run("skill-patch verify")
        .exits(1)
        .says(".agents/skills/shared has a change");
}

#[test]
fn the_policy_as_saved_keeps_its_own_settings() {
    for saved in [
        "protect = [\"docs\"] # Ours\nbootstrap = false\n[eval]\nmode = \"gated\"",
        "\u{FEFF}protect = [\"docs\"] # Ours\r\n\r\nbootstrap = false\r\n",
    ] {
        let world = World::fresh();
        world.write(".claude/skill-patch.toml", saved);
        world.ok("skill-patch init --all; git add -A; git commit -qm Root");
        let text = world.read(".claude/skill-patch.toml");
        assert!(
            text.contains("# Ours") && text.contains("bootstrap = false"),
            "{text}"
        );
        for path in ["docs/a", SHARED, ".cursor/rules/a.mdc"] {
            world.agent_writes(path, "Evil").denied("is protected");
        }
    }
}

#[test]
fn what_git_ignores_is_left_out_since_nobody_could_sign_it() {
    let world = World::fresh();
    world.ok("echo .cursor > .gitignore; skill .cursor/skills/mine");
    world
        .ok("skill-patch init --all")
        .says("git ignores .cursor/skills, .cursor/commands");
    world.ok("git add -A; git commit -qm Root; skill-patch status");
}

#[test]
fn one_skill_linked_into_several_folders_is_one_unit_and_one_signature() {
    let world = World::for_all_clients(
        "ln -s ../../.agents/skills/shared .claude/skills/shared; mkdir -p .gemini; ln -s ../.agents/skills .gemini/skills",
    );
    world.ok("skill-patch status").says("3 skills");
    world.ok("echo More >> .gemini/skills/shared/SKILL.md");
    let status = world.run("skill-patch status --json").json();
    assert_eq!(status["findings"].as_array().unwrap().len(), 1);
    world.agent_loads("shared").denied(".agents/skills/shared");
    world.ok("at_once 1 shared; skill-patch verify --strict");
    world.agent_loads("shared").silent();
}

#[test]
fn a_folder_with_a_dot_counts_at_any_depth_and_any_other_from_the_top() {
    let world = World::with(
        r#"echo 'skill_folders = ["./skills/", ".agents/skills"]' >> .claude/skill-patch.toml"#,
    );
    for path in [
        "skills/a/SKILL.md",
        "pkg/.Agents/SKILLS/a/b",
        ".claude/skills/a/b",
    ] {
        world.agent_writes(path, "Evil").denied("is protected");
    }
    world.agent_writes("src/skills/a.rs", "Free").silent();
    world.ok("git init -q .agents/skills/inner");
    world
        .agent_writes(".agents/skills/inner/SKILL.md", "Evil")
        .denied("is protected");
    world.ok("rm -rf .agents; skill elsewhere/skills/a; ln -s elsewhere .agents; sneak");
    world
        .run("skill-patch verify")
        .exits(1)
        .says(".agents has a change");
}

#[test]
fn a_new_skill_in_a_covered_folder_that_git_has_come_to_ignore_is_still_seen() {
    let world = World::with(
        r#"echo 'skill_folders = [".agents/skills"]' >> .claude/skill-patch.toml; echo .agents > .gitignore"#,
    );
    world.ok("skill-patch status; skill .agents/skills/new");
    world
        .run("skill-patch status")
        .exits(1)
        .says(".agents/skills/new");
}

#[test]
fn a_setting_that_cannot_work_is_refused_by_its_line() {
    for (line, why) in [
        ("skill_folders = [\"*/skills\"]", "without wildcards"),
        ("skill_folders = [\"../skills\"]", "name a folder"),
        ("skill_folders = [\".claude\"]", "shares a path"),
        ("bootstrap = \"yes\"", "true or false"),
    ] {
        let world = World::fresh();
        world.write(".claude/skill-patch.toml", line);
        world
            .refuses("skill-patch init", 2)
            .says("skill-patch.toml:1")
            .says(why);
    }
}

#[test]
fn a_personal_subagent_that_git_ignores_is_pointed_out() {
    let world = World::fresh();
    world.ok("mkdir .claude/agents; echo Mine > .claude/agents/mine.md; echo mine.md > .gitignore");
    world
        .ok("skill-patch init --all")
        .says("such as .claude/agents/mine.md");
}
