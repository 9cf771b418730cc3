//! The table of clients, and finding the one that sent a payload.
//!
//! Only the payload can tell that. An argument could not, since Copilot and Cursor run the hooks
//! that are registered for Claude Code too.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base::error::Result;
use base::text::{compact_json, excerpt};
use system::variable;

use super::dialect::{Dialect, Tone};
use super::payload::Payload;
use super::{claude, codex, copilot, cursor, gemini, opencode};
use crate::event::{Action, Event};

/// The first that takes a payload for its own is its sender. What none takes is Claude Code's.
const OTHERS: &[Dialect] = &[
    cursor::DIALECT,
    opencode::DIALECT,
    gemini::DIALECT,
    copilot::DIALECT,
    codex::DIALECT,
];
/// Claude Code cuts its strings at 10,000 characters.
const LONGEST_REPLY: usize = 9_000;

fn dialect(is_wanted: impl Fn(&Dialect) -> bool) -> &'static Dialect {
    OTHERS
        .iter()
        .find(|other| is_wanted(other))
        .unwrap_or(&claude::DIALECT)
}

/// `None` if this is not a JSON object. Otherwise as much of the event as could be read, and whether that is all.
pub fn parse(bytes: &[u8]) -> Option<(Event, Result<()>)> {
    let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
    let payload: Payload = serde_json::from_slice(bytes).ok()?;
    let sender = dialect(|dialect| (dialect.is_sender)(&payload));
    let started_in = variable("CLAUDE_PROJECT_DIR").map(PathBuf::from);
    let folder = match payload.label("cwd") {
        stated if stated.is_empty() => started_in.clone().unwrap_or(".".into()),
        stated => stated.into(),
    };
    let mut event = Event {
        client: sender.client,
        name: payload.name(),
        tool: payload.label("tool_name"),
        session: payload.label("session_id"),
        // This fails only in a folder that has been deleted, where no relative path leads anywhere.
        folder: std::path::absolute(folder).unwrap_or_default(),
        started_in,
        action: Action::Nothing,
    };
    let outcome = (sender.read)(&payload, &mut event).map(|action| event.action = action);
    Some((event, outcome))
}

/// As much as can be told of an event that cannot be parsed, from what comes before the agent's part.
pub fn guess(bytes: &[u8]) -> Event {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(1 << 16)]);
    let ends = ["\"tool_input\"", "\"toolArgs\""].map(|key| start.find(key));
    let start = &start[..ends.into_iter().flatten().fold(start.len(), usize::min)];
    let mut told = BTreeMap::from([("hook_event_name", "PreToolUse")]);
    for dialect in OTHERS.iter().chain([&claude::DIALECT]) {
        let keys = dialect.telling_keys.iter();
        told.extend(keys.filter_map(|key| Some((*key, text_after(key, start)?))));
    }
    parse(compact_json(&told).as_bytes()).map_or_else(Event::default, |(event, _)| event)
}

fn text_after<'a>(key: &str, json: &'a str) -> Option<&'a str> {
    let (_, rest) = json.split_once(&format!("\"{key}\""))?;
    rest.split('"').nth(1)
}

/// What to print for the client that sent an event.
pub fn reply(event: &Event, tone: Tone, text: &str) -> String {
    let sender = dialect(|dialect| dialect.client == event.client);
    (sender.reply)(&event.name, tone, &excerpt(text, LONGEST_REPLY))
}

#[cfg(test)]
mod tests {
    use format::clients::Client;

    #[test]
    fn every_client_has_a_row() {
        for client in Client::ALL {
            let found = super::dialect(|dialect| dialect.client == client);
            assert_eq!(found.client, client);
        }
    }
}
