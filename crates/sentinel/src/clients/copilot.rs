//! Copilot CLI. Its own hooks get a payload without the event's name. Those that are registered
//! for Claude Code get Claude's names around Copilot's own arguments.

use base::error::Result;
use base::text::compact_json;
use format::clients::Client;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::dialect::{Dialect, Tone};
use super::payload::Payload;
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

/// The arguments of the tools that concern us. Each tool has some of them.
#[derive(Default, Deserialize)]
struct Arguments {
    path: Unparsed,
    file_text: Unparsed,
    old_str: Unparsed,
    new_str: Unparsed,
    replace_all: Unparsed,
    input: Unparsed,
    command: Unparsed,
    skill: Unparsed,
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
    // Lower case covers both styles.
    let tool = event.tool.to_lowercase();
    Ok(match event.name.to_lowercase().as_str() {
        // Arguments that come as a text are JSON, or else a patch.
        "pretooluse" if arguments.get().starts_with('"') => {
            let text: String = parse(arguments)?;
            match serde_json::from_str::<&RawValue>(&text) {
                Ok(arguments) => before_tool(&tool, arguments)?,
                Err(_) => patch::read(&text),
            }
        }
        "pretooluse" => before_tool(&tool, arguments)?,
        "posttooluse" | "posttoolusefailure" if matches!(&*tool, "bash" | "powershell") => {
            tools::ran(arguments)
        }
        "userpromptsubmit" | "userpromptsubmitted" => {
            Action::Prompt(prompt(payload.get("prompt")?))
        }
        "sessionstart" => Action::Start {
            is_new_process: true,
        },
        _ => Action::Nothing,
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

fn before_tool(tool: &str, arguments: &RawValue) -> Result<Action> {
    let given: Arguments = parse(arguments)?;
    match tool {
        "create" | "write" => tools::change(given.path, Edit::Whole(given.file_text)),
        "edit" => tools::replace(
            given.path,
            [given.old_str, given.new_str, given.replace_all],
        ),
        "apply_patch" => Ok(patch::read(&given.input.parse::<String>()?)),
        "bash" => given.command.parse().map(Action::Run),
        "powershell" => tools::powershell(given.command),
        "view" | "read" => tools::read(given.path),
        "grep" | "rg" => given.path.parse().map(Action::Search),
        "skill" => given.skill.parse().map(Action::Load),
        _ => Ok(tools::other(tool, arguments)),
    }
}

/// A typed `/name` arrives expanded.
fn prompt(text: String) -> Prompt {
    let starts = text.split("<skill-context name=\"").skip(1);
    let names = starts.filter_map(|rest| rest.split('"').next());
    Prompt {
        skills: names.map(str::to_owned).collect(),
        text,
        ..Prompt::default()
    }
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
