//! Gemini CLI.

use base::error::Result;
use base::text::compact_json;
use format::clients::Client;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::claude::Reply;
use super::dialect::{Dialect, Tone};
use super::payload::Payload;
use super::tools;
use crate::event::{Action, Edit, Event};
use crate::unparsed::{Unparsed, parse};

pub const DIALECT: Dialect = Dialect {
    client: Client::Gemini,
    is_sender,
    telling_keys: &["timestamp", "transcript_path"],
    read,
    reply,
};

/// The arguments of the tools that concern us. Each tool has some of them.
#[derive(Default, Deserialize)]
struct Arguments {
    file_path: Unparsed,
    content: Unparsed,
    old_string: Unparsed,
    new_string: Unparsed,
    allow_multiple: Unparsed,
    command: Unparsed,
    dir_path: Unparsed,
    include: Unparsed,
    name: Unparsed,
}

fn is_sender(payload: &Payload) -> bool {
    match payload.name().as_str() {
        "SessionStart" => payload.has("timestamp") && payload.has("transcript_path"),
        name => name.starts_with("Before") || name.starts_with("After"),
    }
}

fn read(payload: &Payload, event: &mut Event) -> Result<Action> {
    let arguments = payload.part("tool_input");
    Ok(match event.name.as_str() {
        "BeforeTool" => before_tool(event, arguments)?,
        "AfterTool" if event.tool == "run_shell_command" => tools::ran(arguments),
        "BeforeAgent" => tools::slash_prompt(payload.get("prompt")?, Vec::new()),
        "SessionStart" => Action::Start {
            is_new_process: payload.label("source") == "startup",
        },
        _ => Action::Nothing,
    })
}

fn before_tool(event: &mut Event, arguments: &RawValue) -> Result<Action> {
    let given: Arguments = parse(arguments)?;
    match event.tool.as_str() {
        "write_file" => tools::change(given.file_path, Edit::Whole(given.content)),
        "replace" => tools::replace(
            given.file_path,
            [given.old_string, given.new_string, given.allow_multiple],
        ),
        "run_shell_command" => tools::run_in(event, given.dir_path, given.command),
        "read_file" => tools::read(given.file_path),
        "read_many_files" => given.include.parse().map(Action::Read),
        "grep_search" => given.dir_path.parse().map(Action::Search),
        "activate_skill" => given.name.parse().map(Action::Load),
        tool => Ok(tools::other(tool, arguments)),
    }
}

fn reply(event: &str, tone: Tone, text: &str) -> String {
    compact_json(&match (tone, event) {
        (Tone::Deny, "BeforeTool" | "BeforeAgent") => Reply::block(text),
        (Tone::WarnUser, _) => Reply::SystemMessage(text),
        _ => Reply::warning(event, text),
    })
}
