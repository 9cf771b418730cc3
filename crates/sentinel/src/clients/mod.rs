//! Each client's payloads and answers, translated to and from the neutral [`Event`]. No rule is here.
//!
//! The payload tells which client it is from. An argument could not, since Copilot and Cursor run
//! the hooks that are registered for Claude Code too.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod opencode;
mod patch;

use std::path::PathBuf;

use base::error::Result;
use base::text::{excerpt, file_name};
use format::clients::Client;
use serde_json::Value;
use system::variable;

use super::event::{Action, Change, Edit, Prompt, Replacement};
use super::fields::Fields;
use super::{Answer, Event};

pub use claude::added_folders;

/// The keys that tell who sent a payload, and from where.
pub const TELLING_KEYS: [&str; 9] = [
    "hook_event_name",
    "cwd",
    "cursor_version",
    "sessionId",
    "toolName",
    "timestamp",
    "transcript_path",
    "turn_id",
    "model",
];
/// Claude Code cuts its strings at 10,000 characters.
const LONGEST: usize = 9_000;

fn sender(fields: &Fields, name: &str) -> Client {
    let has_transcript = fields.has("transcript_path");
    let is_rollout = || file_name(&fields.label("transcript_path")).starts_with("rollout-");
    let is_geminis_start = name == "SessionStart" && fields.has("timestamp") && has_transcript;
    if fields.has("cursor_version") || fields.has("workspace_roots") {
        Client::Cursor
    } else if name.contains('.') {
        Client::OpenCode
    } else if name.starts_with("Before") || name.starts_with("After") || is_geminis_start {
        Client::Gemini
    } else if fields.has("sessionId") || (fields.has("timestamp") && !has_transcript) {
        Client::Copilot
    } else if fields.has("model") && (fields.has("turn_id") || is_rollout()) {
        Client::Codex
    } else {
        Client::Claude
    }
}

/// The event, with as much as could be read of it, and whether that is all.
pub fn translate(mut fields: Fields) -> (Event, Result<()>) {
    let name = fields.label("hook_event_name");
    let started_in = variable("CLAUDE_PROJECT_DIR").map(PathBuf::from);
    let stated = Some(fields.label("cwd")).filter(|it| !it.is_empty());
    let folder = stated.map(PathBuf::from).or(started_in.clone());
    let mut event = Event {
        client: sender(&fields, &name),
        name,
        tool: fields.label("tool_name"),
        session: fields.label("session_id"),
        folder: std::path::absolute(folder.unwrap_or(".".into())).unwrap_or_default(),
        started_in,
        action: Action::Nothing,
    };
    let read = match event.client {
        Client::Claude => claude::read,
        Client::Codex => codex::read,
        Client::Gemini => gemini::read,
        Client::Copilot => copilot::read,
        Client::OpenCode => opencode::read,
        Client::Cursor => cursor::read,
    };
    let outcome = read(&mut fields, &mut event).map(|action| event.action = action);
    (event, outcome)
}

/// What to print. Nothing means that the call goes ahead.
pub fn answer(event: &Event, answer: &Answer) -> Option<Value> {
    let text = excerpt(answer.text()?, LONGEST);
    let write = match event.client {
        Client::Claude | Client::Codex => claude::answer,
        Client::Gemini => gemini::answer,
        Client::Copilot => copilot::answer,
        Client::OpenCode => opencode::answer,
        Client::Cursor => cursor::answer,
    };
    Some(write(&event.name, answer, &text))
}

fn one_change(path: String, edit: Edit) -> Action {
    Action::Write(vec![Change { path, edit }])
}

/// The arguments of a tool that writes a whole file.
fn whole(input: &mut Fields, [path, text]: [&'static str; 2]) -> Result<Action> {
    Ok(one_change(input.get(path)?, Edit::Whole(input.take(text))))
}

fn replacement(input: &mut Fields, [old, new, everywhere]: [&'static str; 3]) -> Replacement {
    Replacement {
        old: input.take(old),
        new: input.take(new),
        is_everywhere: input.take(everywhere),
    }
}

/// The arguments of a tool that replaces one text with another.
fn replacing(input: &mut Fields, path: &str, keys: [&'static str; 3]) -> Result<Action> {
    let edit = Edit::Replace(vec![replacement(input, keys)]);
    Ok(one_change(input.get(path)?, edit))
}

/// The arguments of a shell that can be given a folder to run in.
fn running(event: &mut Event, input: &Fields, folder: &str) -> Result<Action> {
    let folder = event.path(&input.get::<String>(folder)?);
    let earlier = std::mem::replace(&mut event.folder, folder);
    event.started_in.get_or_insert(earlier);
    Ok(Action::Run(input.get("command")?))
}

fn other_tool(name: &str, arguments: Fields) -> Action {
    let name = name.to_owned();
    Action::OtherTool { name, arguments }
}

fn prompt(text: String, skills: fn(&str) -> Vec<String>) -> Prompt {
    Prompt {
        skills: skills(&text),
        text,
        attachments: Vec::new(),
    }
}

/// The name in a prompt that starts with `/name`.
fn slash_command(prompt: &str) -> Vec<String> {
    let rest = prompt.trim_start().strip_prefix('/');
    Vec::from_iter(
        rest.and_then(|it| it.split_whitespace().next())
            .map(str::to_owned),
    )
}
