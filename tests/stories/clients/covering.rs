//! What plain `init` guards, and the settings by which a policy guards more or less.

use super::SHARED;
use crate::support::{World, command_after};

const OTHERS: &str = "skill .agents/skills/shared; mkdir -p .gemini/commands; echo 'prompt = \"a\"' > .gemini/commands/a.toml";

#[test]
fn plain_init_guards_every_clients_text_and_hooks_the_clients_that_are_in_use() {
    let world = World::with(OTHERS);
    world.ok("skill-patch doctor; skill-patch verify --strict");
    assert!(world.has(".gemini/settings.json") && !world.has(".cursor"));
    for path in [
        SHARED,
        ".gemini/commands/a.toml",
        ".cursor/rules/later.mdc",
        "pkg/AGENTS.md",
        "CLAUDE.md",
        ".mcp.json",
        ".claude/output-styles/terse.md",
        "catalog/later/SKILL.md",
    ] {
        world.agent_writes(path, "Evil").denied("is protected");
        world.write(path, "Evil");
        world.ok("sneak; not skill-patch verify; git reset -q --hard root");
    }
}

#[test]
fn the_commit_that_init_all_prints_takes_all_that_it_covers() {
    let world = World::fresh();
    let printed = world
        .ok(&format!("{OTHERS}; skill pkg/.codex/skills/a; skill lib/b; ln -s ../../lib/b .claude/skills; skill-patch init --all"))
        .out;
    world.ok(&format!("git add{}", command_after(&printed, "  git add")));
    world.ok("skill-patch status; skill-patch verify --strict; skill-patch doctor");
    assert_eq!(
        world
            .ok("skill-patch init --all >/dev/null; git status --porcelain")
            .out,
        "?? README.md\n"
    );
}

#[test]
fn leaving_something_out_takes_a_signature_and_doctor_names_it() {
    let world = World::with("skill samples/bad");
    let sample = "samples/bad/SKILL.md";
    world.ok("skill-patch propose --policy --leave-out samples");
    world.agent_writes(sample, "Free").denied("is protected");
    world.ok("confirmed sign SP-001 --commit");
    world.agent_writes(sample, "Free").silent();
    world.ok(&format!(
        "echo Free >> {sample}; git commit -qam Sample; skill-patch verify --strict"
    ));
    world.ok("skill-patch doctor").says("samples");
}

#[test]
fn a_pattern_that_matches_nothing_is_named() {
    for pattern in ["doc", "docs ", "docs,notes"] {
        let policy = format!("echo 'protect = [\"{pattern}\"]' > .claude/skill-patch.toml");
        let world = World::with(&format!("mkdir docs; echo a > docs/a; {policy}"));
        let doctor = world.run("skill-patch doctor").says(pattern.trim());
        doctor.never("ok  each pattern");
    }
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
fn a_skill_that_git_ignores_is_signed_by_its_hash_and_a_clone_need_not_have_it() {
    let world = World::with("echo fetched > .gitignore; skill .claude/skills/fetched");
    world.agent_loads("fetched").silent();
    world.ok("not git grep BODY_fetched; git clone -q . ../clone; cd ../clone; skill-patch verify --strict");
    world.ok("echo Evil >> .claude/skills/fetched/SKILL.md");
    world.agent_loads("fetched").denied("fetched");
    world.ok("at_once 1; not git grep Evil");
    world.agent_loads("fetched").silent();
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
fn a_persons_own_files_are_theirs_and_doctor_names_them() {
    let world = World::with("echo CLAUDE.local.md > .gitignore");
    world.agent_writes("CLAUDE.local.md", "Mine").silent();
    world.write("CLAUDE.local.md", "Mine");
    world.ok("skill-patch doctor").says("CLAUDE.local.md");
    world.ok("git add -f CLAUDE.local.md; sneak; not skill-patch verify");
}
