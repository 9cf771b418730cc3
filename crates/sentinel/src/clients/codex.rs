//! Codex. It speaks as Claude Code does, but it writes only by patches, and has no tool for skills.

use base::error::Result;
use base::text::file_name;
use format::clients::Client;

use super::dialect::Dialect;
use super::payload::Payload;
use super::{claude, patch, tools};
use crate::event::{Action, Event, Prompt};

pub const DIALECT: Dialect = Dialect {
    client: Client::Codex,
    is_sender,
    telling_keys: &["model", "turn_id", "transcript_path"],
    read,
    reply: claude::reply,
};

fn is_sender(payload: &Payload) -> bool {
    payload.has("model")
        && (payload.has("turn_id")
            || file_name(&payload.label("transcript_path")).starts_with("rollout-"))
}

fn read(payload: &Payload, event: &mut Event) -> Result<Action> {
    if event.name == "PreToolUse" && event.tool == "apply_patch" {
        return Ok(patch::read(&tools::command(payload.part("tool_input"))?));
    }
    Ok(match claude::read(payload, event)? {
        Action::Prompt(Prompt { text, .. }) => Action::Prompt(Prompt {
            skills: dollar_names(&text),
            attachments: linked_files(&text),
            holds_copies: false,
            text,
        }),
        action => action,
    })
}

/// Each `$name` brings a skill in. A dot may be part of the name, or end it.
fn dollar_names(prompt: &str) -> Vec<String> {
    let mut names = Vec::new();
    let starts = prompt.split('$').skip(1);
    for word in starts.filter_map(|rest| rest.split(ends_name).next()) {
        names.push(word.trim_end_matches([':', '.']).to_owned());
        names.extend(word.split('.').next().map(str::to_owned));
    }
    names
}

fn ends_name(c: char) -> bool {
    !c.is_alphanumeric() && !matches!(c, '-' | '_' | ':' | '.')
}

/// So does `[$name](path)`, whatever its name.
fn linked_files(prompt: &str) -> Vec<String> {
    let links = prompt.split("[$").skip(1);
    let paths = links.filter_map(|link| link.split_once("](")?.1.split(')').next());
    paths
        .map(|path| path.trim_start_matches("skill://").to_owned())
        .collect()
}
