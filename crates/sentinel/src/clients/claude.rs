//! Claude Code. Several other clients have taken over parts of its protocol.

use base::error::{Error, Kind, Result};
use base::text::compact_json;
use format::clients::Client;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::dialect::{Dialect, Tone};
use super::payload::{Payload, Text, tool};
use super::tools;
use crate::event::{Action, Edit, Event, Replacement};
use crate::unparsed::Unparsed;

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

#[derive(Deserialize)]
enum Hook {
    PreToolUse,
    PreSkillShellCommand,
    #[serde(alias = "PostToolUseFailure")]
    PostToolUse,
    UserPromptExpansion {
        command_name: Text,
    },
    UserPromptSubmit {
        prompt: Text,
    },
    SessionStart {
        source: Text,
    },
    ConfigChange {
        source: Text,
        file_path: Text,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
enum Tool {
    Write {
        file_path: Text,
        content: Unparsed,
    },
    Edit {
        file_path: Text,
        old_string: Unparsed,
        new_string: Unparsed,
        replace_all: Unparsed,
    },
    MultiEdit {
        file_path: Text,
        edits: Option<Vec<OneEdit>>,
    },
    NotebookEdit {
        notebook_path: Text,
        new_source: Unparsed,
    },
    #[serde(alias = "Monitor", alias = "Shell")]
    Bash {
        command: Text,
    },
    PowerShell {
        command: Text,
    },
    Read {
        file_path: Text,
    },
    Skill {
        skill: Text,
    },
    #[serde(alias = "Task")]
    Agent {
        subagent_type: Text,
        prompt: Text,
    },
    Workflow,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct OneEdit {
    old_string: Unparsed,
    new_string: Unparsed,
    replace_all: Unparsed,
}

pub fn read(payload: &Payload, event: &mut Event) -> Result<Action> {
    let arguments = payload.part("tool_input");
    let is_shell = matches!(&*event.tool, "Bash" | "PowerShell" | "Monitor" | "Shell");
    Ok(match payload.hook(&event.name)? {
        Hook::PreToolUse => before_tool(&event.tool, arguments)?,
        Hook::PreSkillShellCommand if is_shell => before_tool(&event.tool, arguments)?,
        Hook::PostToolUse if is_shell => tools::ran(arguments),
        Hook::PreSkillShellCommand | Hook::PostToolUse => Action::Nothing,
        Hook::UserPromptExpansion { command_name } => Action::Load(command_name.0),
        Hook::UserPromptSubmit { prompt } => tools::slash_prompt(prompt, Vec::new()),
        // After `/clear` or a compaction it is the same process, with the same cache.
        Hook::SessionStart { source } => Action::Start {
            is_new_process: matches!(&*source.0, "startup" | ""),
        },
        Hook::ConfigChange { source, file_path } => match &*source.0 {
            "skills" => Action::ReloadSkills(file_path.0),
            "policy_settings" => Action::Nothing,
            _ => Action::ReloadSettings(file_path.0),
        },
        Hook::Other if IRRELEVANT.split(' ').any(|name| name == event.name) => Action::Nothing,
        Hook::Other => {
            let message = format!("the event \"{}\" is unknown", event.name);
            return Err(Error::new(Kind::Ours, message));
        }
    })
}

fn before_tool(name: &str, arguments: &RawValue) -> Result<Action> {
    Ok(match tool(name, arguments)? {
        Tool::Write { file_path, content } => tools::change(file_path, Edit::Whole(content)),
        Tool::Edit {
            file_path,
            old_string,
            new_string,
            replace_all,
        } => tools::replace(file_path, old_string, new_string, replace_all),
        Tool::MultiEdit { file_path, edits } => {
            let edits = edits.into_iter().flatten().map(|edit| Replacement {
                old: edit.old_string,
                new: edit.new_string,
                all: edit.replace_all,
            });
            tools::change(file_path, Edit::Replace(edits.collect()))
        }
        Tool::NotebookEdit {
            notebook_path,
            new_source,
        } => tools::change(notebook_path, Edit::Unknown(new_source)),
        Tool::Bash { command } => Action::Run(command.0),
        Tool::PowerShell { command } => tools::powershell(command),
        Tool::Read { file_path } => Action::Read(vec![file_path.0]),
        Tool::Skill { skill } => Action::Load(skill.0),
        Tool::Agent {
            subagent_type,
            prompt,
        } => Action::Delegate {
            kind: Some(subagent_type.0),
            prompt: prompt.0,
        },
        // Its script can work out the kinds of its agents, and their prompts are not expanded.
        Tool::Workflow => Action::Delegate {
            kind: None,
            prompt: String::new(),
        },
        // An MCP tool is called `mcp__SERVER__NAME`.
        Tool::Other => match name
            .strip_prefix("mcp__")
            .and_then(|rest| rest.split_once("__"))
        {
            Some((_, name)) => tools::other(name, arguments),
            None => Action::Nothing,
        },
    })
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
