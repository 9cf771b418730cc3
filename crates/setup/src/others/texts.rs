//! What is registered with each client.

use base::text::quote;
use format::OnError;
use format::clients::Client;
use serde_json::{Value, json};

use crate::hook_lists::PROGRAM;
use crate::programs::{HOW_TO_INSTALL, noted_folders};
use crate::settings::Settings;

const PLUGIN: &str = include_str!("../../hooks/opencode.js");
const MISSING: &str = "skill-patch is missing or too old, so skills are not checked.";

#[derive(Clone, Copy, PartialEq)]
enum Moment {
    Start,
    Prompt,
    Tool,
}

/// Each event, with the tools that it is for.
fn events(client: Client) -> Vec<(&'static str, Moment, Option<&'static str>)> {
    let (names, before, after) = match client {
        Client::Gemini => (
            ["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool"],
            Some(
                "write_file|replace|read_file|read_many_files|run_shell_command|activate_skill|mcp_.*",
            ),
            "run_shell_command",
        ),
        Client::Copilot => (
            [
                "sessionStart",
                "userPromptSubmitted",
                "preToolUse",
                "postToolUse",
            ],
            None,
            "bash|powershell",
        ),
        Client::Cursor => (
            [
                "sessionStart",
                "beforeSubmitPrompt",
                "preToolUse",
                "postToolUse",
            ],
            None,
            "Shell",
        ),
        _ => (
            [
                "SessionStart",
                "UserPromptSubmit",
                "PreToolUse",
                "PostToolUse",
            ],
            Some("Bash|apply_patch|mcp__.*"),
            "Bash",
        ),
    };
    let [start, prompt, before_tool, after_tool] = names;
    vec![
        (start, Moment::Start, None),
        (prompt, Moment::Prompt, None),
        (before_tool, Moment::Tool, before),
        (after_tool, Moment::Tool, Some(after)),
    ]
}

/// Settings that hold our hooks and nothing else.
pub fn hooks(client: Client, on_error: OnError, programs: Option<String>) -> Settings {
    let mut events_and_hooks = Settings::new();
    for (event, moment, matcher) in events(client) {
        let command = command(client, moment, on_error, programs.as_deref());
        let nested = |timeout: u32| json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]});
        let mut item = match client {
            Client::Copilot => json!({"type": "command", "bash": command, "timeoutSec": 30}),
            Client::Cursor => json!({"command": command, "timeout": 30}),
            Client::Gemini => nested(30_000),
            _ => nested(30),
        };
        if client == Client::Codex && on_error == OnError::Deny && moment != Moment::Start {
            item["hooks"][0]["onFailure"] = json!("block");
        }
        if let Some(matcher) = matcher {
            item["matcher"] = json!(matcher);
        }
        events_and_hooks.insert(event.to_owned(), json!([item]));
    }
    let mut settings = Settings::new();
    if matches!(client, Client::Copilot | Client::Cursor) {
        settings.insert("version".to_owned(), json!(1));
    }
    settings.insert("hooks".to_owned(), Value::Object(events_and_hooks));
    settings
}

/// An older sentinel lets these clients' calls through. So where it costs no tool call anything,
/// the sentinel must first name the client in its help.
fn command(client: Client, moment: Moment, on_error: OnError, programs: Option<&str>) -> String {
    let is_there = format!("command -v {PROGRAM} >/dev/null");
    let is_fit = format!("{PROGRAM} --help 2>/dev/null | grep -q '{}'", client.name());
    let folder = programs.map_or_else(noted_folders, quote);
    let missing = format!("{MISSING} {HOW_TO_INSTALL}");
    let printing = |answer: Value| format!("echo '{answer}'");
    let (test, otherwise) = match (moment, on_error, client) {
        (Moment::Start, _, Client::Copilot) => {
            (&is_fit, printing(json!({"additionalContext": missing})))
        }
        (Moment::Start, _, Client::Cursor) => {
            (&is_fit, printing(json!({"additional_context": missing})))
        }
        (Moment::Start, ..) => (&is_fit, printing(json!({"systemMessage": missing}))),
        (_, OnError::Allow, _) => (&is_there, "exit 0".to_owned()),
        (Moment::Prompt, _, Client::Cursor) => (
            &is_fit,
            printing(json!({"continue": false, "user_message": missing})),
        ),
        (Moment::Prompt, ..) => (
            &is_fit,
            printing(json!({"decision": "block", "reason": missing})),
        ),
        (Moment::Tool, ..) => (&is_there, format!("echo '{missing}' >&2; exit 2")),
    };
    format!("{is_there} || PATH=\"$PATH\":{folder}; {test} && exec {PROGRAM}; {otherwise}")
}

pub fn plugin(on_error: OnError, programs: Option<String>) -> String {
    let folder = format!("PROGRAM_FOLDER = {}", json!(programs.unwrap_or_default()));
    let plugin = PLUGIN.replace("PROGRAM_FOLDER = \"\"", &folder);
    match on_error {
        OnError::Allow => plugin,
        OnError::Deny => plugin.replace("ON_ERROR = \"allow\"", "ON_ERROR = \"deny\""),
    }
}
