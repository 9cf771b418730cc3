//! OpenCode: the SQLite database `~/.local/share/opencode/opencode.db`.
//!
//! Versions 1 and 2 keep their own tables in it. The second copies the first's conversations with
//! their messages' times, so a copy is known as one, like any conversation that was resumed.

use std::path::{Path, PathBuf};

use checkout::home;
use chrono::DateTime;
use format::Time;
use format::clients::Client;
use rusqlite::{Connection, OpenFlags, Result};
use serde_json::Value;
use system::variable;

use super::{Search, Session, Step, items};

/// Where one version keeps its conversations.
struct Tables {
    sessions: &'static str,
    /// The query for the records of one conversation, each as its time, its kind and its JSON.
    records: &'static str,
}

const VERSIONS: [Tables; 2] = [
    Tables {
        sessions: "session",
        records: "SELECT message.time_created, message.data ->> 'role', part.data \
            FROM part JOIN message ON message.id = part.message_id WHERE part.session_id = ?1 \
            ORDER BY message.time_created, message.id, part.id",
    },
    Tables {
        sessions: "session_v2",
        records: "SELECT time_created, type, data FROM session_message \
            WHERE session_id = ?1 ORDER BY seq",
    },
];

pub fn read(search: &mut Search) {
    let data = variable("XDG_DATA_HOME").map(PathBuf::from);
    let file = data.or_else(|| home::path(".local/share"));
    if let Some(file) = file.map(|data| data.join("opencode/opencode.db"))
        && file.is_file()
        && let Err(error) = read_file(&file, search)
    {
        search.skip(&file, format!("skipped, since it cannot be read: {error}"));
    }
}

fn read_file(file: &Path, search: &mut Search) -> Result<()> {
    let database = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let (mut is_known, mut odd) = (false, 0);
    for tables in &VERSIONS {
        if database.table_exists(None, tables.sessions)? {
            is_known = true;
            odd += tables.read(&database, search)?;
        }
    }
    match is_known {
        true => search.skip_records(file, odd),
        false => search.skip_file(file),
    }
    Ok(())
}

impl Tables {
    /// Returns how many records were not understood.
    fn read(&self, database: &Connection, search: &mut Search) -> Result<usize> {
        let mut sessions = database.prepare(&format!(
            "SELECT id, directory FROM {} WHERE parent_id IS NULL ORDER BY time_created",
            self.sessions
        ))?;
        let mut records = database.prepare(self.records)?;
        let mut odd = 0;
        for row in sessions.query_map([], |row| <(String, String)>::try_from(row))? {
            let (id, folder) = row?;
            if !search.is_ours(&folder) {
                continue;
            }
            let mut session = Session::of(Client::OpenCode, &id);
            for row in records.query_map([&id], |row| Ok(row.try_into().ok()))? {
                match row?.and_then(steps_in) {
                    Some(steps) => session.steps.extend(steps),
                    None => odd += 1,
                }
            }
            (search.take)(session);
        }
        Ok(odd)
    }
}

fn steps_in((time, kind, json): (i64, String, String)) -> Option<Vec<(Time, Step)>> {
    let time = DateTime::from_timestamp_millis(time)?;
    let record: Value = serde_json::from_str(&json).ok()?;
    let steps = match kind.as_str() {
        "user" => of_user(&record),
        // A record of version 1 is one call, and one of version 2 lists its calls.
        "assistant" => {
            let calls = items(&record["content"]).iter().chain([&record]);
            calls.filter_map(of_call).collect()
        }
        "skill" => vec![loaded(&record)?],
        "idle" if record["outcome"] == "interrupted" => vec![Step::Interrupted],
        _ => Vec::new(),
    };
    Some(steps.into_iter().map(|step| (time, step)).collect())
}

/// A file that the person mentioned is a synthetic text. A skill that they mentioned is loaded.
fn of_user(record: &Value) -> Vec<Step> {
    let typed = record["text"]
        .as_str()
        .filter(|_| record["synthetic"] != true);
    let mentioned = items(&record["skills"]).iter().filter_map(loaded);
    typed
        .and_then(Step::said)
        .into_iter()
        .chain(mentioned)
        .collect()
}

fn of_call(call: &Value) -> Option<Step> {
    let state = Some(&call["state"]).filter(|state| state["status"] == "completed")?;
    match call["tool"].as_str().or(call["name"].as_str())? {
        "skill" => loaded(&state["input"]),
        "bash" | "shell" => Step::failed(state["metadata"]["exit"].as_i64()),
        _ => None,
    }
}

fn loaded(skill: &Value) -> Option<Step> {
    let name = skill["name"].as_str().or(skill["id"].as_str())?;
    Some(Step::Loaded(name.to_owned()))
}
