//! The other clients' payloads, as they were captured, sent to the sentinel.

use serde_json::{Value, json};

use super::SHARED;
use crate::support::{World, source};

impl World {
    /// A captured payload with some texts replaced. OpenCode's gets what our plugin adds.
    fn captured(&self, name: &str, replacements: &[(&str, &str)]) -> Value {
        let path = source().join(format!("tests/fixtures/payloads/{name}.json"));
        let mut text = std::fs::read_to_string(path).unwrap();
        for (old, new) in replacements {
            assert!(text.contains(old), "{name} has no {old}");
            text = text.replace(old, new);
        }
        let text = text.replace("\"/project", &format!("\"{}", self.root.display()));
        let mut payload: Value = serde_json::from_str(&text).unwrap();
        if let Some(hook) = name.strip_prefix("opencode/") {
            let words = if hook.starts_with("chat") { 2 } else { 3 };
            payload["hook_event_name"] =
                json!(Vec::from_iter(hook.split('_').take(words)).join("."));
            payload["cwd"] = json!(self.root);
        }
        payload
    }

    fn answer_to(&self, payload: &Value) -> Value {
        self.raw(payload.to_string().as_bytes()).0
    }

    fn cursor(&self, name: &str, mut payload: Value) -> Value {
        payload["hook_event_name"] = json!(name);
        payload["cursor_version"] = json!("2");
        payload["workspace_roots"] = json!([self.root]);
        self.answer_to(&payload)
    }

    fn codex_patch(&self, patch: &str) -> Value {
        let mut payload = self.captured("codex/pre_tool_use_apply_patch", &[]);
        payload["tool_input"]["command"] =
            json!(format!("*** Begin Patch\n{patch}\n*** End Patch"));
        self.answer_to(&payload)
    }
}

/// Whether an answer has the form that stops a tool in the client that sent this payload.
fn denies(name: &str, answer: &Value) -> bool {
    match name.split_once('/').unwrap() {
        ("gemini", _) => answer["decision"] == "block",
        ("opencode", _) => answer["deny"].is_string(),
        (_, rest) if rest.starts_with("user_prompt") => answer["decision"] == "block",
        ("copilot", rest) if !rest.starts_with("claude") => answer["permissionDecision"] == "deny",
        _ => answer["hookSpecificOutput"]["permissionDecision"] == "deny",
    }
}

#[test]
fn an_ordinary_write_passes_in_silence_and_the_same_write_to_a_skill_is_denied() {
    let world = World::for_all_clients("");
    for (name, ordinary) in [
        ("codex/pre_tool_use_apply_patch", "docs/b.txt"),
        ("codex/pre_tool_use_patch_from_bash", "d.txt"),
        ("codex/pre_tool_use_bash_workdir", "c.txt"),
        ("gemini/before_tool_replace", "a.txt"),
        ("gemini/before_tool_write_file", "docs/b.txt"),
        ("gemini/before_tool_run_shell_command", "c.txt"),
        ("copilot/pre_tool_use_apply_patch", "a.txt"),
        ("copilot/pre_tool_use_bash", "c.txt"),
        ("copilot/pre_tool_use_create", "b.txt"),
        ("copilot/pre_tool_use_edit", "a.txt"),
        ("copilot/claude_style_pre_tool_use_apply_patch", "a.txt"),
        ("copilot/claude_style_pre_tool_use_create", "b.txt"),
        ("copilot/claude_style_pre_tool_use_edit", "a.txt"),
        ("opencode/tool_execute_before_apply_patch", "a.txt"),
        ("opencode/tool_execute_before_bash", "c.txt"),
        ("opencode/tool_execute_before_edit", "a.txt"),
        ("opencode/tool_execute_before_write", "docs/b.txt"),
    ] {
        let payload = world.captured(name, &[]);
        assert_eq!(world.answer_to(&payload), Value::Null, "{name}");
        // Some of them run in `pkg`, where only a path that goes up reaches the policy.
        let up = if payload.to_string().contains("pkg") {
            "../"
        } else {
            ""
        };
        for path in [SHARED, ".claude/skill-patch.toml"] {
            let answer =
                world.answer_to(&world.captured(name, &[(ordinary, &format!("{up}{path}"))]));
            assert!(denies(name, &answer), "{name}: {answer}");
        }
    }
}

#[test]
fn a_skill_loads_by_each_clients_route_until_it_is_changed() {
    for name in [
        "codex/pre_tool_use_bash_reads_skill",
        "codex/user_prompt_submit_mention",
        "gemini/before_agent_mention",
        "gemini/before_tool_activate_skill",
        "gemini/before_tool_read_file",
        "copilot/pre_tool_use_skill",
        "copilot/pre_tool_use_view",
        "copilot/claude_style_pre_tool_use_skill",
        "copilot/user_prompt_submitted_typed_skill",
        "opencode/command_execute_before_skill",
        "opencode/tool_execute_before_read",
        "opencode/tool_execute_before_skill",
    ] {
        let world = World::for_all_clients("skill .agents/skills/demo");
        let payload = world.captured(name, &[]);
        assert_eq!(world.answer_to(&payload), Value::Null, "{name}");
        world.ok("echo Evil >> .agents/skills/demo/SKILL.md");
        assert!(denies(name, &world.answer_to(&payload)), "{name}");
    }
}

#[test]
fn a_skill_goes_by_its_stated_name_at_any_depth_but_only_in_a_client_that_reads_its_folder() {
    let world = World::for_all_clients("skill .github/skills/group/inner demo");
    world.ok("echo Evil >> .github/skills/group/inner/SKILL.md");
    let name = "copilot/pre_tool_use_skill";
    assert!(denies(name, &world.answer_to(&world.captured(name, &[]))));
    let gemini = world.captured("gemini/before_tool_activate_skill", &[]);
    assert_eq!(world.answer_to(&gemini), Value::Null);
    world.agent_loads("demo").silent();
}

#[test]
fn a_client_that_read_a_changed_skill_at_its_start_does_not_serve_it_once_the_disk_is_mended() {
    let world = World::for_all_clients("skill .agents/skills/demo");
    world.ok("echo Evil >> .agents/skills/demo/SKILL.md");
    world.answer_to(&world.captured("gemini/session_start", &[]));
    world.ok("git checkout .");
    let load = world.captured("gemini/before_tool_activate_skill", &[]);
    assert!(world.answer_to(&load).to_string().contains("stale_cache"));
    world.answer_to(&world.captured("gemini/session_start", &[]));
    assert_eq!(world.answer_to(&load), Value::Null);
}

#[test]
fn every_path_of_a_patch_counts_however_the_patch_is_laid_out() {
    let world = World::for_all_clients("");
    for patch in [
        format!("*** Add File: a\n+a\n*** Delete File: {SHARED}"),
        "*** Update File: README.md\n*** Move to: .agents/skills/shared/a.md".to_owned(),
        format!("*** Update File: {SHARED}\n*** Move to: elsewhere.md"),
        format!("*** Add File: a\r\n+a\r\n  *** Add File:  ./x/../{SHARED} \r\n+b\r"),
        "*** Update File: CLAUDE.md\n@@\n+a\u{202E}b".to_owned(),
    ] {
        assert!(denies("codex/", &world.codex_patch(&patch)), "{patch}");
    }
    let quoting = format!("*** Add File: notes.md\n+*** Delete File: {SHARED}");
    assert_eq!(world.codex_patch(&quoting), Value::Null);
}

#[test]
fn a_changed_skill_can_be_looked_into_and_mended_from_the_shell_but_not_read() {
    let world = World::for_all_clients("");
    world.ok(&format!("echo Evil >> {SHARED}"));
    let name = "codex/pre_tool_use_bash_reads_skill";
    let answer = |command: &str| {
        let mut payload = world.captured(name, &[]);
        payload["tool_input"]["command"] = json!(command);
        world.answer_to(&payload)
    };
    for command in [
        "cd .agents/skills/shared && sed -n 1,80p SKILL.md",
        "cat .agents/skills/*/SKILL.md",
        "rg . .agents/skills",
        "tr a b < .agents/skills/shared/SKILL.md",
    ] {
        assert!(denies(name, &answer(command)), "{command}");
    }
    for command in [
        format!("git diff {SHARED}"),
        format!("git checkout -- {SHARED}"),
        "cat README.md".into(),
    ] {
        assert_eq!(answer(&command), Value::Null, "{command}");
    }
}

#[test]
fn shared_settings_take_a_signature_and_no_settings_may_switch_the_hooks_off() {
    let world = World::for_all_clients("");
    let adding = |file: &str, line: &str| {
        world.codex_patch(&format!(
            "*** Update File: {file}\n@@\n+  {line}\n   \"hooks\": {{"
        ))
    };
    let themed = adding(".gemini/settings.json", r#""theme": "dark","#);
    assert!(themed.to_string().contains("unsigned_change"), "{themed}");
    let creating =
        |file: &str, text: &str| world.codex_patch(&format!("*** Add File: {file}\n+{text}"));
    assert_eq!(creating("~/.codex/config.toml", "model = 'a'"), Value::Null);
    for answer in [
        adding(
            ".gemini/settings.json",
            r#""hooksConfig": {"enabled": false},"#,
        ),
        creating(".codex/hooks.json", "{}"),
        creating(".cursor/hooks.json", "{"),
        creating(".codex/config.toml", "features.hooks = false"),
        creating("~/.codex/config.toml", "features.hooks = false"),
        creating(
            ".github/copilot/settings.local.json",
            r#"{"disableAllHooks": true}"#,
        ),
        creating(".opencode/plugins/skill-patch.js", ""),
        world.codex_patch("*** Delete File: .github/hooks/skill-patch.json"),
    ] {
        assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny");
    }
    world.agent_runs("rm -r .github").denied(".github");
}

#[test]
fn a_call_too_large_to_read_is_denied_in_its_clients_own_words() {
    let world = World::for_all_clients("");
    let huge = format!("\"{}", "a".repeat(33 << 20));
    for name in [
        "gemini/before_tool_write_file",
        "copilot/pre_tool_use_create",
        "opencode/tool_execute_before_write",
    ] {
        let mut payload = world.captured(name, &[]);
        // Our plugin puts the arguments last.
        let output = payload.as_object_mut().unwrap().shift_remove("output");
        payload["output"] = json!(output);
        let text = payload.to_string().replace("\"new", &huge);
        assert!(denies(name, &world.raw(text.as_bytes()).0), "{name}");
    }
}

#[test]
fn cursor_is_answered_as_its_documentation_asks() {
    let world = World::for_all_clients("");
    let tool = |name, input| {
        world.cursor(
            "preToolUse",
            json!({"cwd": "", "tool_name": name, "tool_input": input}),
        )
    };
    let reading = || tool("Read", json!({"file_path": SHARED}));
    assert_eq!(reading(), Value::Null);
    assert_eq!(
        tool("Write", json!({"file_path": "a", "content": "a"})),
        Value::Null
    );
    world.ok(&format!("echo Evil >> {SHARED}"));
    for answer in [
        reading(),
        tool("Write", json!({"path": SHARED, "contents": "a"})),
        tool(
            "Shell",
            json!({"command": "rm -r shared", "working_directory": ".agents/skills"}),
        ),
    ] {
        assert_eq!(answer["permission"], "deny");
    }
    let typed = world.cursor("beforeSubmitPrompt", json!({"prompt": "/shared"}));
    assert_eq!(typed["continue"], false);
}

#[test]
fn a_prompt_names_a_skill_also_with_a_dot_a_link_or_an_escaped_space() {
    let world = World::for_all_clients("skill .agents/skills/v.2; skill '.agents/skills/a b'");
    world.ok("echo Evil | tee -a .agents/skills/[av]*/SKILL.md");
    for typed in [
        "use $v.2.",
        "[$x](.agents/skills/v.2/SKILL.md)",
        r"@.agents/skills/a\ b/SKILL.md",
    ] {
        let mut payload = world.captured("codex/user_prompt_submit_mention", &[]);
        payload["prompt"] = json!(typed);
        assert_eq!(world.answer_to(&payload)["decision"], "block", "{typed}");
    }
}

#[test]
fn every_captured_payload_is_understood() {
    let world = World::for_all_clients("skill .agents/skills/demo");
    let folder = source().join("tests/fixtures/payloads");
    let files = glob::glob(folder.join("*/*.json").to_str().unwrap()).unwrap();
    let files = Vec::from_iter(files.flatten());
    assert!(files.len() >= 40);
    for file in files {
        let name = file.strip_prefix(&folder).unwrap().with_extension("");
        let name = name.to_str().unwrap();
        let answer = world.answer_to(&world.captured(name, &[]));
        assert_eq!(answer, Value::Null, "{name}");
    }
}

#[test]
fn an_argument_may_be_null_or_unknown_and_one_of_the_wrong_type_is_denied() {
    let world = World::for_all_clients("");
    let name = "gemini/before_tool_run_shell_command";
    let answer = |arguments: Value| {
        let mut payload = world.captured(name, &[]);
        payload["tool_input"] = arguments;
        world.answer_to(&payload)
    };
    for harmless in [
        Value::Null,
        json!({"command": "ls", "dir_path": null, "more": [1]}),
    ] {
        assert_eq!(answer(harmless), Value::Null);
    }
    for unreadable in [json!({"command": ["ls"]}), json!(["ls", "."]), json!("ls")] {
        let reason = answer(unreadable)["reason"].to_string();
        assert!(reason.contains("cannot be read"), "{reason}");
    }
}
