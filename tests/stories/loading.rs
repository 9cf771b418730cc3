//! The doors by which a skill reaches the model.

use serde_json::json;

use crate::support::{DEMO, Reply, World, command_after};

fn prompt(world: &World, text: &str) -> Reply {
    world.event("UserPromptSubmit", json!({"prompt": text}))
}

fn reload(world: &World, path: &str) -> Reply {
    world.event(
        "ConfigChange",
        json!({"source": "skills", "file_path": world.root.join(path)}),
    )
}

#[test]
fn a_tampered_skill_is_denied_by_every_way_in_and_the_others_work() {
    let world = World::with(
        "skill .claude/skills/demo nick; mkdir .claude/agents; printf -- '---\\nname: helper\\nskills:\\n  - other\\n  - nick\\n---\\n' > .claude/agents/a.md",
    );
    let ways = |name: &str| {
        [
            world.agent_loads(name),
            prompt(&world, &format!("/{name} go")),
            world.event("UserPromptExpansion", json!({"command_name": name})),
            prompt(
                &world,
                &format!("see @.claude/skills/{name}/SKILL.md, please"),
            ),
            reload(&world, &format!(".claude/skills/{name}/SKILL.md")),
        ]
    };
    let preload = || world.tool("Agent", json!({"subagent_type": "helper", "prompt": "go"}));
    ways("demo")
        .iter()
        .chain([&preload()])
        .for_each(Reply::silent);
    world.ok("echo evil >> $DEMO");
    for reply in ways("demo")
        .iter()
        .chain([&preload(), &world.agent_loads("nick")])
    {
        reply.denied("unsigned_change");
    }
    assert!(
        ways("other")
            .iter()
            .chain([&world.agent_loads("plugin:demo")])
            .all(|reply| reply.denial().is_none())
    );
    world
        .tool("Read", json!({"file_path": world.root.join(DEMO)}))
        .denied("--worktree");
}

#[test]
fn a_mention_is_followed_in_quotes_and_in_a_subagents_prompt() {
    let world = World::with("echo notes > '.claude/skills/demo/my notes.md'");
    world.ok("echo evil >> $DEMO");
    prompt(&world, "see @\".claude/skills/demo/my notes.md\" now").denied("unsigned_change");
    world
        .tool(
            "Agent",
            json!({"subagent_type": "any", "prompt": format!("read @{DEMO}")}),
        )
        .denied("unsigned_change");
}

#[test]
fn a_subagent_is_found_by_its_file_name_read_as_loosely_as_the_client_does_and_judged_itself() {
    let world = World::with(
        r#"echo 'protect = [".claude/agents/kept.md"]' > .claude/skill-patch.toml; mkdir .claude/agents; cd .claude/agents
        printf -- '---\nskills: [demo]\n---\n' > unnamed.md
        printf -- '---\nname: loose\ndescription: Use it: now\nskills: demo\n---\n' > loose.md
        printf -- '---\nname: kept\n---\n' > kept.md; cd ../.."#,
    );
    let start = |kind| world.tool("Agent", json!({"subagent_type": kind, "prompt": "go"}));
    for (kind, file) in [
        ("unnamed", DEMO),
        ("loose", DEMO),
        ("kept", ".claude/agents/kept.md"),
    ] {
        start(kind).silent();
        world.ok(&format!("echo evil >> {file}"));
        start(kind).denied("unsigned_change");
        world.ok("git checkout -q .");
    }
}

#[test]
fn any_difference_in_the_folder_counts_but_litter_does_not() {
    let world = World::with("echo ignored.md > .gitignore");
    for change in [
        "echo x > .claude/skills/demo/ignored.md",
        "chmod +x $DEMO",
        "mkfifo .claude/skills/demo/pipe",
        "git update-index --assume-unchanged $DEMO; echo x >> $DEMO",
    ] {
        world.ok(change);
        world.agent_loads("demo").denied("");
        world.ok("git update-index --no-assume-unchanged $DEMO; rm -r .claude/skills/demo; git checkout -q .");
    }
    world.ok("cd .claude/skills/demo; mkdir __pycache__; touch .DS_Store __pycache__/a.pyc; cd -; skill .claude/skills/__pycache__");
    world.agent_loads("demo").silent();
    world.agent_loads("__pycache__").denied("unsigned_change");
}

#[test]
fn names_resolve_as_in_the_client() {
    let world = World::with("skill pkg/.claude/skills/demo; skill pkg/.claude/skills/deep");
    world.ok("echo evil | tee -a pkg/.claude/skills/*/SKILL.md; skill .claude/skills/evil other; skill ../.claude/skills/mine");
    for name in ["pkg:demo", "deep", "evil"] {
        world.agent_loads(name).denied("unsigned_change");
    }
    for name in ["demo", "other", "mine"] {
        world.agent_loads(name).silent();
    }
    world.ok("cp -R .claude/skills/demo ../.claude/skills/");
    world.agent_loads("demo").silent();
    world.ok("echo evil >> ../.claude/skills/demo/SKILL.md");
    world
        .agent_loads("demo")
        .denied("hides the protected skill");
}

#[test]
fn a_skipped_hook_launders_nothing() {
    for laundering in [
        "sneak",
        "git commit -qa --amend --no-verify -m Root",
        "git checkout -q --orphan new; rm .claude/skill-patch*; sneak",
    ] {
        let world = World::new();
        world.agent_loads("demo").silent();
        world.ok(&format!(
            "echo evil >> $DEMO; {laundering}; echo more >> README.md; git commit -qam 'Other work'"
        ));
        let restore = world.agent_loads("demo").denied("unsigned_change");
        world.agent_loads("other").silent();
        // Once the root's commit is rewritten, no branch holds the signed text, and only a tag does.
        let restore = match laundering.contains("--amend") {
            true => "git checkout root -- .claude/skills/demo",
            false => command_after(&restore, "to drop it: "),
        };
        world.agent_runs(restore).silent();
        world.ok(restore);
        world.agent_loads("demo").silent();
    }
}

#[test]
fn a_promotion_loads_before_its_commit_and_a_waiting_proposal_is_no_obstacle() {
    let world = World::new();
    world.ok("draft demo one; later -8d sp sign SP-001");
    world.agent_loads("demo").silent();
    world.ok("sp promote SP-001");
    world.agent_loads("demo").silent();
    world.after_command().silent();
}

#[test]
fn a_skill_seen_dirty_stays_denied_until_the_client_reloads() {
    let world = World::new();
    world.ok("echo evil >> $DEMO");
    reload(&world, DEMO).denied("");
    world.ok("git checkout -q .");
    world.agent_loads("demo").denied("stale_cache");
    world.event("SessionStart", json!({"source": "clear"}));
    world.agent_loads("demo").denied("stale_cache");
    reload(&world, DEMO).silent();
    world.agent_loads("demo").silent();
}

#[test]
fn the_model_and_the_user_hear_of_a_change_once() {
    let world = World::new();
    // Long enough for every stamp to settle, so that the remembered ones are relied on.
    let settle = || world.ok("sleep 0.1; skill-patch status || :");
    for change in [
        "echo evil >> $DEMO",
        "skill a/b/.claude/skills/new",
        "rm -r .claude/skills/other",
        "echo '#' >> .claude/skill-patch.toml",
        "touch -r $DEMO ../t; printf X | dd of=$DEMO conv=notrunc; touch -r ../t $DEMO",
    ] {
        settle();
        world.after_command().silent();
        world.ok(change);
        let reply = world.event(
            "PostToolUseFailure",
            json!({"tool_name": "Bash", "tool_input": {"command": "false"}}),
        );
        let warning = reply.warns("skill-patch propose");
        assert_eq!(reply.0["hookSpecificOutput"]["additionalContext"], warning);
        world.after_command().silent();
        world.run("skill-patch status").exits(1);
        world.ok(command_after(&warning, "to drop it: "));
    }
    world.ok("skill-patch status");
}

#[test]
fn a_tampered_description_is_switched_off_and_prompts_wait_until_the_client_knows() {
    let world = World::new();
    let local = ".claude/settings.local.json";
    let before = world.read(local);
    world.ok("sed -i.x s/DESC_demo/evil/ $DEMO; rm $DEMO.x");
    world
        .event("SessionStart", json!({"source": "startup"}))
        .warns("unsigned_change");
    assert!(world.read(local).contains("\"demo\": \"off\""));
    prompt(&world, "hello").denied("description");
    reload(&world, ".claude/skills/other/SKILL.md").denied("skills/demo");
    world
        .event(
            "ConfigChange",
            json!({"source": "local_settings", "file_path": world.root.join(local)}),
        )
        .silent();
    prompt(&world, "hello").silent();
    world.ok("git checkout -q .");
    world.after_command().silent();
    assert_eq!(world.read(local), before);
}

#[test]
fn try_opens_the_door_of_loading_for_one_skill_and_no_other_door() {
    let mut world = World::new();
    world.ok("echo trial | tee -a $DEMO $OTHER");
    world.set("SKILL_PATCH_TRY", "demo");
    world.agent_loads("demo").warns("SKILL_PATCH_TRY");
    world.agent_loads("other").denied("");
    world.agent_writes(DEMO, "x").denied("");
    world.run("git commit -m x $DEMO").exits(1);
    assert_eq!(world.events("skill_try_used").len(), 1);
}

#[test]
fn the_model_is_never_told_to_disobey_a_skill_on_trial() {
    let mut world = World::new();
    world.ok("echo trial >> $DEMO");
    world.set("SKILL_PATCH_TRY", "demo");
    world
        .event("SessionStart", json!({"source": "startup"}))
        .silent();
    world
        .tool("Read", json!({"file_path": world.root.join(DEMO)}))
        .warns("SKILL_PATCH_TRY");
    world.ok("echo evil >> $OTHER");
    assert!(
        !world
            .after_command()
            .warns("skills/other")
            .contains("skills/demo")
    );
}

#[test]
fn a_corrupt_policy_or_repository_never_unlocks() {
    for damage in [
        "echo '[[[' > .claude/skill-patch.toml",
        "rm -r .claude/skill-patch* .claude/trust .git/skill-patch",
        "echo junk > .git/HEAD",
        "for f in .git/skill-patch/*; do [ -d $f ] || echo junk > $f; done",
    ] {
        let world = World::new();
        world.ok(&format!("echo evil >> $DEMO; {damage}"));
        world.agent_loads("demo").denied("");
        world.agent_writes(DEMO, "x").denied("");
    }
}

#[test]
fn a_sparse_checkout_is_no_tampering_and_a_folder_that_git_stops_ignoring_is_seen() {
    let world = World::with("skill pkg/.claude/skills/deep");
    world.ok("git sparse-checkout set .claude; skill-patch status; git sparse-checkout disable");
    world.ok("skill sub/.claude/skills/new; echo sub >> .git/info/exclude; sleep 0.1; skill-patch status; : > .git/info/exclude");
    world.agent_loads("new").denied("unsigned_change");
}

/// The client would let the skill through once its own time for the hook had run out.
#[test]
fn a_check_that_never_ends_is_denied_at_its_deadline() {
    let world = World::new();
    // Whoever opens this pipe waits for ever.
    world.ok("git pack-refs --all; mv .git/packed-refs ../refs; mkfifo .git/packed-refs");
    let load =
        r#"{"hook_event_name":"PreToolUse","tool_name":"Skill","tool_input":{"skill":"demo"}}"#;
    let script = format!("echo '{load}' | perl -e 'alarm 120; exec @ARGV' skill-patch-sentinel");
    world
        .run(&script)
        .exits(0)
        .says(r#""permissionDecision":"deny""#)
        .says("took too long")
        .says("skill-patch status");
    world.ok("mv -f ../refs .git/packed-refs; skill-patch status");
    world.agent_loads("demo").silent();
}

/// A short command starts no watchdog, until it has to open the repository.
#[test]
fn a_short_command_whose_check_never_ends_is_denied_too() {
    let world = World::new();
    world.ok("git pack-refs --all; rm .git/packed-refs; mkfifo .git/packed-refs");
    let call = r#"{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"rm .claude/skills/demo/SKILL.md"}}"#;
    let script = format!("echo '{call}' | perl -e 'alarm 30; exec @ARGV' skill-patch-sentinel");
    world
        .ok(&script)
        .says(r#""permissionDecision":"deny""#)
        .says("took too long");
}
