//! Gemini CLI.

use base::error::Result;
use base::text::compact_json;
use format::clients::Client;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::claude::Reply;
use super::dialect::{Dialect, Tone};
use super::payload::{Payload, Text, tool};
use super::tools;
use crate::event::{Action, Edit, Event};
use crate::unparsed::Unparsed;

pub const DIALECT: Dialect = Dialect {
    client: Client::Gemini,
    is_sender,
    telling_keys: &["timestamp", "transcript_path"],
    read,
    reply,
};

#[derive(Deserialize)]
enum Hook {
    BeforeTool,
    AfterTool,
    BeforeAgent {
        prompt: Text,
    },
    SessionStart {
        source: Text,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Tool {
    WriteFile {
        file_path: Text,
        content: Unparsed,
    },
    Replace {
        file_path: Text,
        old_string: Unparsed,
        new_string: Unparsed,
        allow_multiple: Unparsed,
    },
    RunShellCommand {
        command: Text,
        dir_path: Text,
    },
    ReadFile {
        file_path: Text,
    },
    ReadManyFiles {
        include: Option<Vec<String>>,
    },
    ActivateSkill {
        name: Text,
    },
    #[serde(other)]
    Other,
}

fn is_sender(payload: &Payload) -> bool {
    match payload.name().as_str() {
        "SessionStart" => payload.has("timestamp") && payload.has("transcript_path"),
        name => name.starts_with("Before") || name.starts_with("After"),
    }
}

fn read(payload: &Payload, event: &mut Event) -> Result<Action> {
    let arguments = payload.part("tool_input");
    Ok(match payload.hook(&event.name)? {
        Hook::BeforeTool => before_tool(event, arguments)?,
        Hook::AfterTool if event.tool == "run_shell_command" => tools::ran(arguments),
        Hook::BeforeAgent { prompt } => tools::slash_prompt(prompt, Vec::new()),
        Hook::SessionStart { source } => Action::Start {
            is_new_process: source.0 == "startup",
        },
        Hook::AfterTool | Hook::Other => Action::Nothing,
    })
}

fn before_tool(event: &mut Event, arguments: &RawValue) -> Result<Action> {
    Ok(match tool(&event.tool, arguments)? {
        Tool::WriteFile { file_path, content } => tools::change(file_path, Edit::Whole(content)),
        Tool::Replace {
            file_path,
            old_string,
            new_string,
            allow_multiple,
        } => tools::replace(file_path, old_string, new_string, allow_multiple),
        Tool::RunShellCommand { command, dir_path } => tools::run_in(event, dir_path, command),
        Tool::ReadFile { file_path } => Action::Read(vec![file_path.0]),
        Tool::ReadManyFiles { include } => include.map_or(Action::Nothing, Action::Read),
        Tool::ActivateSkill { name } => Action::Load(name.0),
        Tool::Other => tools::other(&event.tool, arguments),
    })
}

fn reply(event: &str, tone: Tone, text: &str) -> String {
    compact_json(&match (tone, event) {
        (Tone::Deny, "BeforeTool" | "BeforeAgent") => Reply::block(text),
        (Tone::WarnUser, _) => Reply::SystemMessage(text),
        _ => Reply::warning(event, text),
    })
}
