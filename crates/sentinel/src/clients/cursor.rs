//! Cursor, as its documentation describes it. No test runs the real client.

use base::error::Result;
use base::text::compact_json;
use format::clients::Client;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::dialect::{Dialect, Tone};
use super::payload::Payload;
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

/// The arguments of the tools that concern us. Accounts differ on their names.
#[derive(Default, Deserialize)]
struct Arguments {
    path: Option<Unparsed>,
    file_path: Unparsed,
    content: Option<Unparsed>,
    contents: Unparsed,
    old_string: Option<Unparsed>,
    new_string: Unparsed,
    replace_all: Unparsed,
    command: Unparsed,
    working_directory: Unparsed,
}

fn read(payload: &Payload, event: &mut Event) -> Result<Action> {
    event.session = payload.label("conversation_id");
    if let Some(root) = payload.get::<Vec<String>>("workspace_roots")?.first() {
        event.started_in = Some(root.into());
        if payload.label("cwd").is_empty() {
            event.folder = root.into();
        }
    }
    let arguments = payload.part("tool_input");
    Ok(match event.name.as_str() {
        "preToolUse" if arguments.get().starts_with('{') => before_tool(event, arguments)?,
        "postToolUse" if event.tool == "Shell" => tools::ran(arguments),
        "beforeShellExecution" => Action::Run(payload.get("command")?),
        "beforeReadFile" => Action::Read(vec![payload.get("file_path")?]),
        "beforeSubmitPrompt" => {
            let files = payload.get::<Vec<Payload>>("attachments")?.into_iter();
            let paths = files.flat_map(|file| [file.label("file_path"), file.label("filePath")]);
            tools::slash_prompt(payload.get("prompt")?, paths.collect())
        }
        "sessionStart" => Action::Start {
            is_new_process: true,
        },
        _ => Action::Nothing,
    })
}

fn before_tool(event: &mut Event, arguments: &RawValue) -> Result<Action> {
    let given: Arguments = parse(arguments)?;
    let path = given.path.unwrap_or(given.file_path);
    match (event.tool.as_str(), given.content, given.old_string) {
        ("Shell", ..) => tools::run_in(event, given.working_directory, given.command),
        ("Read", ..) => tools::read(path),
        ("Write", Some(content), _) => tools::change(path, Edit::Whole(content)),
        ("Write" | "Edit" | "StrReplace", _, Some(old)) => {
            tools::replace(path, [old, given.new_string, given.replace_all])
        }
        ("Write" | "Delete", ..) => tools::change(path, Edit::Unknown(given.contents)),
        (tool, ..) => Ok(tools::other(tool.trim_start_matches("MCP:"), arguments)),
    }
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
