//! Cursor, as its documentation describes it. No test runs the real client.

use base::error::Result;
use base::text::compact_json;
use format::clients::Client;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::dialect::{Dialect, Tone};
use super::payload::{Payload, Text};
use super::tools;
use crate::event::{Action, Edit, Event};
use crate::unparsed::{Unparsed, parse};

pub const DIALECT: Dialect = Dialect {
    client: Client::Cursor,
    is_sender: |payload| payload.has("cursor_version") || payload.has("workspace_roots"),
    telling_keys: &["cursor_version"],
    read,
    reply,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Hook {
    PreToolUse,
    PostToolUse,
    BeforeShellExecution {
        command: Text,
    },
    BeforeReadFile {
        file_path: Text,
    },
    BeforeSubmitPrompt {
        prompt: Text,
        attachments: Option<Vec<Attachment>>,
    },
    SessionStart,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Attachment {
    file_path: Text,
    #[serde(rename = "filePath")]
    other_spelling: Text,
}

/// Accounts differ on which arguments a tool has, so this holds all that any has.
#[derive(Default, Deserialize)]
struct Arguments {
    path: Option<Text>,
    file_path: Text,
    content: Option<Unparsed>,
    contents: Unparsed,
    old_string: Option<Unparsed>,
    new_string: Unparsed,
    replace_all: Unparsed,
    command: Text,
    working_directory: Text,
}

fn read(payload: &Payload, event: &mut Event) -> Result<Action> {
    event.session = payload.label("conversation_id");
    if let Some(root) = parse::<Vec<String>>(payload.part("workspace_roots"))?.first() {
        event.started_in = Some(root.into());
        if payload.label("cwd").is_empty() {
            event.folder = root.into();
        }
    }
    let arguments = payload.part("tool_input");
    Ok(match payload.hook(&event.name)? {
        Hook::PreToolUse if arguments.get().starts_with('{') => before_tool(event, arguments)?,
        Hook::PostToolUse if event.tool == "Shell" => tools::ran(arguments),
        Hook::BeforeShellExecution { command } => Action::Run(command.0),
        Hook::BeforeReadFile { file_path } => Action::Read(vec![file_path.0]),
        Hook::BeforeSubmitPrompt {
            prompt,
            attachments,
        } => {
            let files = attachments.into_iter().flatten();
            let paths = files.flat_map(|file| [file.file_path.0, file.other_spelling.0]);
            tools::slash_prompt(prompt, paths.collect())
        }
        Hook::SessionStart => Action::Start {
            is_new_process: true,
        },
        Hook::PreToolUse | Hook::PostToolUse | Hook::Other => Action::Nothing,
    })
}

fn before_tool(event: &mut Event, arguments: &RawValue) -> Result<Action> {
    let tool = event.tool.as_str();
    let other = tool.trim_start_matches("MCP:");
    if !matches!(
        tool,
        "Shell" | "Read" | "Write" | "Edit" | "StrReplace" | "Delete"
    ) {
        return Ok(tools::other(other, arguments));
    }
    let given: Arguments = parse(arguments)?;
    let path = given.path.unwrap_or(given.file_path);
    Ok(match (tool, given.content, given.old_string) {
        ("Shell", ..) => tools::run_in(event, given.working_directory, given.command),
        ("Read", ..) => Action::Read(vec![path.0]),
        ("Write", Some(content), _) => tools::change(path, Edit::Whole(content)),
        ("Write" | "Edit" | "StrReplace", _, Some(old)) => {
            tools::replace(path, old, given.new_string, given.replace_all)
        }
        ("Write" | "Delete", ..) => tools::change(path, Edit::Unknown(given.contents)),
        _ => tools::other(other, arguments),
    })
}

#[derive(Serialize)]
#[serde(untagged)]
enum Reply<'a> {
    Prompt {
        r#continue: bool,
        user_message: &'a str,
    },
    Tool {
        permission: &'static str,
        user_message: &'a str,
        agent_message: &'a str,
    },
    Context {
        additional_context: &'a str,
    },
}

fn reply(event: &str, tone: Tone, text: &str) -> String {
    compact_json(&match (tone, event) {
        (_, "beforeSubmitPrompt") => Reply::Prompt {
            r#continue: !matches!(tone, Tone::Deny),
            user_message: text,
        },
        (Tone::Deny, "preToolUse" | "beforeShellExecution" | "beforeReadFile") => Reply::Tool {
            permission: "deny",
            user_message: text,
            agent_message: text,
        },
        _ => Reply::Context {
            additional_context: text,
        },
    })
}
