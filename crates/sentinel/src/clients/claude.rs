//! Claude Code. Several other clients have taken over parts of its protocol.

use base::error::{Error, Kind, Result};
use base::text::compact_json;
use base::text::is_among;
use format::clients::Client;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::dialect::{Dialect, Tone};
use super::payload::Payload;
use super::tools;
use crate::event::{Action, Edit, Event, Replacement};
use crate::unparsed::{Unparsed, parse};

pub const DIALECT: Dialect = Dialect {
    client: Client::Claude,
    is_sender: |_| true,
    telling_keys: &["hook_event_name", "cwd"],
    read,
    reply,
};

/// Events that the client sends and that hold nothing to check.
const IRRELEVANT: &str = "PostToolBatch Notification SessionEnd Stop StopFailure Interrupt SubagentStart SubagentStop \
    PreCompact PostCompact PreModelSwitch PostModelSwitch PermissionRequest PermissionDenied Setup TeammateIdle \
    TaskCreated TaskCompleted Elicitation ElicitationResult WorktreeCreate WorktreeRemove InstructionsLoaded \
    CwdChanged FileChanged DirectoryAdded MessageDisplay";

/// The arguments of the tools that concern us. Each tool has some of them.
#[derive(Default, Deserialize)]
struct Arguments {
    file_path: Unparsed,
    path: Unparsed,
    content: Unparsed,
    old_string: Unparsed,
    new_string: Unparsed,
    replace_all: Unparsed,
    edits: Unparsed,
    notebook_path: Unparsed,
    new_source: Unparsed,
    command: Unparsed,
    skill: Unparsed,
    subagent_type: Unparsed,
    prompt: Unparsed,
}

pub fn read(payload: &Payload, event: &mut Event) -> Result<Action> {
    let arguments = payload.part("tool_input");
    let tool = event.tool.as_str();
    Ok(match event.name.as_str() {
        "PreToolUse" => before_tool(tool, arguments)?,
        "PreSkillShellCommand" if is_shell(tool) => before_tool(tool, arguments)?,
        "PostToolUse" | "PostToolUseFailure" if is_shell(tool) => tools::ran(arguments),
        "PreSkillShellCommand" | "PostToolUse" | "PostToolUseFailure" => Action::Nothing,
        "UserPromptExpansion" => Action::Load(payload.get("command_name")?),
        "UserPromptSubmit" => tools::slash_prompt(payload.get("prompt")?, Vec::new()),
        // After `/clear` or a compaction it is the same process, with the same cache.
        "SessionStart" => Action::Start {
            is_new_process: matches!(payload.label("source").as_str(), "startup" | ""),
        },
        "ConfigChange" => match payload.label("source").as_str() {
            "skills" => Action::ReloadSkills(payload.get("file_path")?),
            "policy_settings" => Action::Nothing,
            _ => Action::ReloadSettings(payload.get("file_path")?),
        },
        name if is_among(name, IRRELEVANT) => Action::Nothing,
        name => {
            let message = format!("the event \"{name}\" is unknown");
            return Err(Error::new(Kind::Ours, message));
        }
    })
}

fn is_shell(tool: &str) -> bool {
    matches!(tool, "Bash" | "PowerShell" | "Monitor" | "Shell")
}

fn before_tool(tool: &str, arguments: &RawValue) -> Result<Action> {
    // An MCP tool is called `mcp__SERVER__NAME`.
    if let Some((_, name)) = tool
        .strip_prefix("mcp__")
        .and_then(|rest| rest.split_once("__"))
    {
        return Ok(tools::other(name, arguments));
    }
    let given: Arguments = parse(arguments)?;
    match tool {
        "Write" => tools::change(given.file_path, Edit::Whole(given.content)),
        "Edit" => tools::replace(
            given.file_path,
            [given.old_string, given.new_string, given.replace_all],
        ),
        "MultiEdit" => {
            let edits: Vec<Arguments> = given.edits.parse()?;
            let edits = edits.into_iter().map(|edit| Replacement {
                old: edit.old_string,
                new: edit.new_string,
                all: edit.replace_all,
            });
            tools::change(given.file_path, Edit::Replace(edits.collect()))
        }
        "NotebookEdit" => tools::change(given.notebook_path, Edit::Unknown(given.new_source)),
        "PowerShell" => tools::powershell(given.command),
        _ if is_shell(tool) => given.command.parse().map(Action::Run),
        "Read" => tools::read(given.file_path),
        "Grep" => given.path.parse().map(Action::Search),
        "Skill" => given.skill.parse().map(Action::Load),
        "Agent" | "Task" => Ok(Action::Delegate {
            kind: Some(given.subagent_type.parse()?),
            prompt: given.prompt.parse()?,
        }),
        // Its script can work out the kinds of its agents, and their prompts are not expanded.
        "Workflow" => Ok(Action::Delegate {
            kind: None,
            prompt: String::new(),
        }),
        _ => Ok(Action::Nothing),
    }
}

/// What Claude Code understands.
#[derive(Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Reply<'a> {
    /// Shown to the user alone.
    SystemMessage(&'a str),
    /// Stops a tool.
    HookSpecificOutput {
        hook_event_name: &'a str,
        permission_decision_reason: &'a str,
        permission_decision: &'static str,
    },
    #[serde(untagged)]
    Block {
        decision: &'static str,
        reason: &'a str,
    },
    #[serde(untagged)]
    Warning {
        system_message: &'a str,
        hook_specific_output: Context<'a>,
    },
}

/// A text for the model.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Context<'a> {
    hook_event_name: &'a str,
    additional_context: &'a str,
}

impl<'a> Reply<'a> {
    pub fn block(reason: &'a str) -> Self {
        let decision = "block";
        Self::Block { decision, reason }
    }

    pub fn warning(event: &'a str, text: &'a str) -> Self {
        Self::Warning {
            system_message: text,
            hook_specific_output: Context {
                hook_event_name: event,
                additional_context: text,
            },
        }
    }
}

pub fn reply(event: &str, tone: Tone, text: &str) -> String {
    compact_json(&match (tone, event) {
        (Tone::Deny, "UserPromptSubmit" | "UserPromptExpansion" | "ConfigChange") => {
            Reply::block(text)
        }
        (Tone::WarnUser, _) | (Tone::Warn, "ConfigChange") => Reply::SystemMessage(text),
        // Nothing can be stopped at these events.
        (Tone::Warn, _) | (_, "PostToolUse" | "PostToolUseFailure" | "SessionStart") => {
            Reply::warning(event, text)
        }
        (Tone::Deny, _) => Reply::HookSpecificOutput {
            hook_event_name: event,
            permission_decision_reason: text,
            permission_decision: "deny",
        },
    })
}
