//! The guard protects itself, and fails open only on failures of its own.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::{DEMO, World};

const SHARED: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";

fn changed(world: &World, path: &str, key: &str, value: Value) -> String {
    let mut settings = world.json(path);
    settings[key] = value;
    settings.to_string()
}

#[test]
fn a_persons_settings_may_change_unless_that_weakens_the_guard() {
    let world = World::new();
    world
        .agent_writes(
            LOCAL,
            &changed(&world, LOCAL, "permissions", json!({"allow": ["Bash(ls)"]})),
        )
        .silent();
    world
        .agent_writes("../.claude/settings.json", r#"{"env": {"DEBUG": "1"}}"#)
        .silent();
    for (key, value, why) in [
        ("hooks", json!({}), "removes"),
        ("disableAllHooks", json!(true), "disableAllHooks"),
        ("env", json!({"SKILL_PATCH_TRY": "demo"}), "SKILL_PATCH_TRY"),
        ("permissions", json!({"allow": "Bash"}), "breaks"),
    ] {
        for (path, source) in [(SHARED, "project_settings"), (LOCAL, "local_settings")] {
            let (old, new) = (world.read(path), changed(&world, path, key, value.clone()));
            let is_signed = path == SHARED;
            world
                .agent_writes(path, &new)
                .denied(if is_signed { "is protected" } else { why });
            world.write(path, new);
            world
                .event(
                    "ConfigChange",
                    json!({"source": source, "file_path": world.root.join(path)}),
                )
                .denied(why);
            world.write(path, old);
        }
    }
    world.agent_writes(LOCAL, "{").denied("breaks");
    world
        .agent_writes("../.claude/settings.json", "{\"disableAllHooks\": true}")
        .denied("disableAllHooks");
}

#[test]
fn settings_are_guarded_wherever_they_are_kept() {
    let mut world = World::new();
    world.set(
        "CLAUDE_CONFIG_DIR",
        &world.home().join("elsewhere").display().to_string(),
    );
    world
        .agent_writes("../elsewhere/settings.json", "{\"disableAllHooks\": true}")
        .denied("disableAllHooks");
    world.ok("git init -q --separate-git-dir ../store");
    world
        .agent_writes("../store/config", "[core]\nhooksPath = /dev/null\n")
        .denied("guard_tampering");
}

#[test]
fn a_session_remembers_no_secret_from_the_settings() {
    let world = World::new();
    world.change(LOCAL, |settings| {
        settings["env"]["TOKEN"] = json!("hunter2")
    });
    world
        .event("SessionStart", json!({"source": "startup"}))
        .silent();
    world
        .ok("grep -rh SKILL_PATCH_BIN .git/skill-patch/sessions")
        .never("hunter2");
}

#[test]
fn our_git_hooks_and_caches_cannot_be_written() {
    let world = World::new();
    let (hook, config) = (
        world.read(".git/hooks/commit-msg"),
        world.read(".git/config"),
    );
    world
        .agent_writes(
            ".git/hooks/commit-msg",
            &hook.replacen('\n', "\nexit 0\n", 1),
        )
        .denied("guard_tampering");
    world
        .agent_writes(".git/skill-patch/verified", "")
        .denied("guard_tampering");
    for steering in [
        "[core]\nhooksPath = /dev/null",
        "[include]\npath = ../more",
        "[skill-patch]\nbin = /tmp",
    ] {
        world
            .agent_writes(".git/config", &format!("{config}{steering}\n"))
            .denied("guard_tampering");
    }
    world
        .agent_writes(".git/hooks/commit-msg", &format!("{hook}lint \"$1\"\n"))
        .silent();
    world.agent_writes(".git/hooks/pre-commit", "lint").silent();
}

#[test]
fn git_settings_that_cannot_be_read_are_not_taken_for_empty() {
    let world = World::new();
    let padding = "# A comment.\n".repeat(400_000);
    world.write(
        ".git/config",
        format!("[core]\nhooksPath = .husky\n{padding}"),
    );
    world
        .agent_writes(".git/config", "[core]\n")
        .denied("guard_tampering");
}

#[test]
fn unreadable_input_fails_open_visibly_unless_the_policy_says_otherwise() {
    let (open, closed) = (
        World::new(),
        World::with("echo 'on_error = \"deny\"' > .claude/skill-patch.toml"),
    );
    for input in [
        "",
        "not json",
        "[1]",
        "{\"hook_event_name\": \"FromTheFuture\"}",
    ] {
        open.raw(input.as_bytes()).warns("let it through");
        closed.raw(input.as_bytes()).denied("on_error");
    }
    assert_eq!(open.events("fail_open").len(), 4);
    open.agent_writes("big.txt", &"x".repeat(10 << 20)).silent();
    open.agent_writes(DEMO, &"x".repeat(10 << 20))
        .denied("unsigned_change");
}

#[test]
fn input_left_open_is_answered() {
    let world = World::new();
    let event = world.payload(
        "PreToolUse",
        json!({"tool_name": "Write", "tool_input": {"file_path": DEMO, "content": ""}}),
    );
    for (input, answer) in [("", "in time"), (&event, "\"deny\"")] {
        let mut child = world.command("exec skill-patch-sentinel").spawn().unwrap();
        let mut held_open = child.stdin.take().unwrap();
        held_open.write_all(input.as_bytes()).unwrap();
        assert!(
            String::from_utf8(child.wait_with_output().unwrap().stdout)
                .unwrap()
                .contains(answer)
        );
    }
}

#[test]
fn nothing_in_a_tools_input_makes_the_sentinel_fail_open() {
    let world = World::new();
    let event = world.payload(
        "PreToolUse",
        json!({"tool_name": "Write", "tool_input": {"file_path": DEMO, "content": "@"}}),
    );
    for hostile in [
        "\"\\ud800\"".to_owned(),
        format!("{}{}", "[".repeat(5_000), "]".repeat(5_000)),
    ] {
        world
            .raw(event.replace("\"@\"", &hostile).as_bytes())
            .denied("");
    }
}

#[test]
fn only_signing_needs_gpg() {
    let mut world = World::new();
    world.ok("draft demo one; later -8d sp sign SP-001; sp promote SP-001; draft other two; mkdir ../bin; ln -s $(command -v sh) $(command -v git) $(command -v skill-patch-sentinel) $(command -v skill-patch) ../bin");
    world.set("PATH", &world.home().join("bin").display().to_string());
    world.agent_loads("demo").silent();
    world.agent_writes(DEMO, "x").denied("unsigned_change");
    world.ok("skill-patch status");
    world
        .run("sp sign SP-002")
        .exits(2)
        .says("gpg cannot be run");
}

#[test]
fn timeouts_are_in_seconds_and_a_hung_gpg_meets_a_deadline() {
    let world = World::new();
    assert!(
        world
            .read(SHARED)
            .lines()
            .filter(|line| line.contains("timeout"))
            .all(|line| line.ends_with(": 30"))
    );
    world.write(
        "../bin/gpg",
        "#!/bin/sh\ncase \"$*\" in *--version*) PATH=${PATH#*:} exec gpg \"$@\";; esac\nexec sleep 12\n",
    );
    world.ok("draft demo one; chmod +x ../bin/gpg");
    world
        .refuses("PATH=$HOME/bin:$PATH; sp sign SP-001", 2)
        .says("gpg gave no answer");
    assert_eq!(world.ok("ls ../tmp").out, "");
}
