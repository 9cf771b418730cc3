//! Claude Code.

use std::path::PathBuf;

use base::error::{Error, Kind, Result};
use format::clients::Client;
use serde_json::{Value, json};
use system::variable;

use super::super::opened;
use super::{
    Action, Answer, Edit, Event, Fields, one_change, other_tool, prompt, replacement, replacing,
    slash_command, whole,
};

/// Events that the client sends and that hold nothing to check.
const IRRELEVANT: &str = "PostToolBatch Notification SessionEnd Stop StopFailure Interrupt SubagentStart SubagentStop \
    PreCompact PostCompact PreModelSwitch PostModelSwitch PermissionRequest PermissionDenied Setup TeammateIdle \
    TaskCreated TaskCompleted Elicitation ElicitationResult WorktreeCreate WorktreeRemove InstructionsLoaded \
    CwdChanged FileChanged DirectoryAdded MessageDisplay";
const REPLACEMENT: [&str; 3] = ["old_string", "new_string", "replace_all"];

pub fn read(fields: &mut Fields, event: &mut Event) -> Result<Action> {
    let input: Fields = fields.take("tool_input").get()?;
    let tool = event.tool.as_str();
    Ok(match event.name.as_str() {
        "PreToolUse" => before_tool(tool, input)?,
        "PreSkillShellCommand" if is_shell(tool) => before_tool(tool, input)?,
        "PostToolUse" | "PostToolUseFailure" if is_shell(tool) => {
            Action::Ran(input.label("command"))
        }
        "PreSkillShellCommand" | "PostToolUse" | "PostToolUseFailure" => Action::Nothing,
        "UserPromptExpansion" => Action::Load(fields.get("command_name")?),
        "UserPromptSubmit" => {
            let mut prompt = prompt(fields.get("prompt")?, slash_command);
            // An open skill is announced once, by the expansion that follows.
            prompt.skills.retain(|name| !opened::has_name(name));
            Action::Prompt(prompt)
        }
        // After `/clear` or a compaction it is the same process, with the same cache.
        "SessionStart" => Action::Start {
            is_new_process: matches!(fields.label("source").as_str(), "startup" | ""),
        },
        "ConfigChange" => match fields.label("source").as_str() {
            "skills" => Action::ReloadSkills(fields.get("file_path")?),
            "policy_settings" => Action::Nothing,
            _ => Action::ReloadSettings(fields.get("file_path")?),
        },
        name if IRRELEVANT.split_whitespace().any(|known| known == name) => Action::Nothing,
        name => {
            let message = format!("the event \"{name}\" is unknown");
            return Err(Error::new(Kind::Ours, message));
        }
    })
}

fn before_tool(tool: &str, mut input: Fields) -> Result<Action> {
    Ok(match tool {
        "Write" => whole(&mut input, ["file_path", "content"])?,
        "Edit" => replacing(&mut input, "file_path", REPLACEMENT)?,
        "MultiEdit" => {
            let mut edits: Vec<Fields> = input.get("edits")?;
            let edits = edits.iter_mut().map(|it| replacement(it, REPLACEMENT));
            one_change(input.get("file_path")?, Edit::Replace(edits.collect()))
        }
        "NotebookEdit" => {
            let edit = Edit::Unknown(input.take("new_source"));
            one_change(input.get("notebook_path")?, edit)
        }
        "PowerShell" => Action::Run(input.get::<String>("command")?.replace('\\', "/")),
        _ if is_shell(tool) => Action::Run(input.get("command")?),
        "Read" => Action::Read(vec![input.get("file_path")?]),
        "Skill" => Action::Load(input.get("skill")?),
        "Agent" | "Task" => Action::Delegate {
            kind: Some(input.get("subagent_type")?),
            prompt: input.get("prompt")?,
        },
        // Its script can work out the kinds of its agents, and their prompts are not expanded.
        "Workflow" => Action::Delegate {
            kind: None,
            prompt: String::new(),
        },
        _ => match tool
            .strip_prefix("mcp__")
            .and_then(|it| it.split_once("__"))
        {
            Some((_, name)) => other_tool(name, input),
            None => Action::Nothing,
        },
    })
}

fn is_shell(tool: &str) -> bool {
    matches!(tool, "Bash" | "PowerShell" | "Monitor" | "Shell")
}

pub fn answer(event: &str, answer: &Answer, text: &str) -> Value {
    let specific = |key: &str| json!({"hookEventName": event, key: text});
    match (answer, event) {
        (Answer::Deny { .. }, "UserPromptSubmit" | "UserPromptExpansion" | "ConfigChange") => {
            json!({"decision": "block", "reason": text})
        }
        (Answer::WarnUser(_), _) | (Answer::Warn(_), "ConfigChange") => {
            json!({"systemMessage": text})
        }
        // Nothing can be stopped at these events.
        (Answer::Warn(_), _) | (_, "PostToolUse" | "PostToolUseFailure" | "SessionStart") => {
            json!({"systemMessage": text, "hookSpecificOutput": specific("additionalContext")})
        }
        _ => {
            let mut output = specific("permissionDecisionReason");
            output["permissionDecision"] = json!("deny");
            json!({"hookSpecificOutput": output})
        }
    }
}

/// The folders that `--add-dir` gave the client. No payload names them, so its command line is read.
pub fn added_folders(event: &Event) -> Vec<PathBuf> {
    let Some(process) = variable("CLAUDE_PID").filter(|_| event.client == Client::Claude) else {
        return Vec::new();
    };
    let line = std::fs::read(format!("/proc/{process}/cmdline")).unwrap_or_default();
    let start = event.started_in.as_ref().unwrap_or(&event.folder);
    let mut folders = Vec::new();
    let mut is_listing = false;
    for word in String::from_utf8_lossy(&line).split_terminator('\0') {
        let mut folder = Some(word).filter(|_| is_listing);
        if word.starts_with('-') {
            folder = word.strip_prefix("--add-dir=");
            is_listing = word == "--add-dir";
        }
        folders.extend(folder.map(|it| start.join(it)));
    }
    folders
}
