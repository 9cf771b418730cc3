//! Copilot CLI. Its own hooks get a payload without the event's name. Those that are registered
//! for Claude Code get Claude's names around Copilot's own arguments.

use base::error::Result;
use base::text::compact_json;
use format::clients::Client;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::dialect::{Dialect, Tone};
use super::payload::{Payload, Text, tool};
use super::{claude, patch, tools};
use crate::event::{Action, Edit, Event, Prompt};
use crate::unparsed::{Unparsed, parse};

pub const DIALECT: Dialect = Dialect {
    client: Client::Copilot,
    is_sender,
    telling_keys: &["sessionId", "toolName", "timestamp", "transcript_path"],
    read,
    reply,
};

/// Hooks and tools are read in lower case, which covers both styles.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Hook {
    PreToolUse,
    #[serde(alias = "posttoolusefailure")]
    PostToolUse,
    #[serde(alias = "userpromptsubmitted")]
    UserPromptSubmit {
        prompt: Text,
    },
    SessionStart,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Tool {
    #[serde(alias = "write")]
    Create {
        path: Text,
        file_text: Unparsed,
    },
    Edit {
        path: Text,
        old_str: Unparsed,
        new_str: Unparsed,
        replace_all: Unparsed,
    },
    ApplyPatch {
        input: Text,
    },
    Bash {
        command: Text,
    },
    Powershell {
        command: Text,
    },
    #[serde(alias = "read")]
    View {
        path: Text,
    },
    Skill {
        skill: Text,
    },
    #[serde(other)]
    Other,
}

fn is_sender(payload: &Payload) -> bool {
    payload.has("sessionId") || (payload.has("timestamp") && !payload.has("transcript_path"))
}

fn read(payload: &Payload, event: &mut Event) -> Result<Action> {
    let mut arguments = payload.part("tool_input");
    if payload.has("sessionId") {
        arguments = payload.part("toolArgs");
        event.session = payload.label("sessionId");
        event.tool = payload.label("toolName");
        event.name = name_of(payload).to_owned();
    }
    let tool = event.tool.to_lowercase();
    Ok(match payload.hook(&event.name.to_lowercase())? {
        // Arguments that come as a text are JSON, or else a patch.
        Hook::PreToolUse if arguments.get().starts_with('"') => {
            let text: String = parse(arguments)?;
            match serde_json::from_str::<&RawValue>(&text) {
                Ok(arguments) => before_tool(&tool, arguments)?,
                Err(_) => patch::read(&text),
            }
        }
        Hook::PreToolUse => before_tool(&tool, arguments)?,
        Hook::PostToolUse if matches!(&*tool, "bash" | "powershell") => tools::ran(arguments),
        Hook::UserPromptSubmit { prompt } => Action::Prompt(Prompt {
            skills: skill_contexts(&prompt.0),
            text: prompt.0,
            attachments: Vec::new(),
        }),
        Hook::SessionStart => Action::Start {
            is_new_process: true,
        },
        Hook::PostToolUse | Hook::Other => Action::Nothing,
    })
}

fn name_of(payload: &Payload) -> &'static str {
    match () {
        () if payload.has("toolResult") => "postToolUse",
        () if payload.has("toolName") => "preToolUse",
        () if payload.has("source") => "sessionStart",
        () => "userPromptSubmitted",
    }
}

fn before_tool(name: &str, arguments: &RawValue) -> Result<Action> {
    Ok(match tool(name, arguments)? {
        Tool::Create { path, file_text } => tools::change(path, Edit::Whole(file_text)),
        Tool::Edit {
            path,
            old_str,
            new_str,
            replace_all,
        } => tools::replace(path, old_str, new_str, replace_all),
        Tool::ApplyPatch { input } => patch::read(&input.0),
        Tool::Bash { command } => Action::Run(command.0),
        Tool::Powershell { command } => tools::powershell(command),
        Tool::View { path } => Action::Read(vec![path.0]),
        Tool::Skill { skill } => Action::Load(skill.0),
        Tool::Other => tools::other(name, arguments),
    })
}

/// A typed `/name` arrives expanded.
fn skill_contexts(prompt: &str) -> Vec<String> {
    let starts = prompt.split("<skill-context name=\"").skip(1);
    let names = starts.filter_map(|rest| rest.split('"').next());
    names.map(str::to_owned).collect()
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Reply<'a> {
    AdditionalContext(&'a str),
    #[serde(untagged)]
    Permission {
        permission_decision: &'static str,
        permission_decision_reason: &'a str,
    },
}

fn reply(event: &str, tone: Tone, text: &str) -> String {
    match (tone, event) {
        _ if event.starts_with(char::is_uppercase) => claude::reply(event, tone, text),
        (Tone::Deny, "preToolUse") => compact_json(&Reply::Permission {
            permission_decision: "deny",
            permission_decision_reason: text,
        }),
        (Tone::Deny, "userPromptSubmitted") => compact_json(&claude::Reply::block(text)),
        _ => compact_json(&Reply::AdditionalContext(text)),
    }
}
