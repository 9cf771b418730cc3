//! OpenCode: the SQLite database `~/.local/share/opencode/opencode.db`.

use std::path::{Path, PathBuf};

use checkout::home;
use chrono::DateTime;
use format::clients::Client;
use rusqlite::{Connection, OpenFlags, Result};
use serde_json::Value;
use system::variable;

use super::{Search, Session, Step};

const SESSIONS: &str =
    "SELECT id, directory FROM session WHERE parent_id IS NULL ORDER BY time_created";
const PARTS: &str = "SELECT part.time_created, message.data, part.data \
    FROM part JOIN message ON message.id = part.message_id WHERE part.session_id = ?1 \
    ORDER BY message.time_created, message.id, part.id";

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
    let (mut sessions, mut parts) = (database.prepare(SESSIONS)?, database.prepare(PARTS)?);
    let mut odd = 0;
    for row in sessions.query_map([], |row| <(String, String)>::try_from(row))? {
        let (id, folder) = row?;
        if !search.is_ours(&folder) {
            continue;
        }
        let mut session = Session::of(Client::OpenCode, &id);
        for row in parts.query_map([&id], |row| <(i64, String, String)>::try_from(row))? {
            let (time, message, part) = row?;
            let [message, part] = [message, part].map(|text| serde_json::from_str::<Value>(&text));
            match (DateTime::from_timestamp_millis(time), message, part) {
                (Some(time), Ok(message), Ok(part)) => {
                    session
                        .steps
                        .extend(of_part(&message, &part).map(|step| (time, step)));
                }
                _ => odd += 1,
            }
        }
        (search.take)(session);
    }
    search.skip_records(file, odd);
    Ok(())
}

fn of_part(message: &Value, part: &Value) -> Option<Step> {
    let state = &part["state"];
    if message["role"] == "user" {
        // A file that the person mentioned is a synthetic text.
        let is_typed = part["type"] == "text" && part["synthetic"] != true;
        return part["text"]
            .as_str()
            .filter(|_| is_typed)
            .and_then(Step::said);
    }
    match part["tool"]
        .as_str()
        .filter(|_| state["status"] == "completed")?
    {
        "skill" => Some(Step::Loaded(state["input"]["name"].as_str()?.to_owned())),
        "bash" => Step::failed(state["metadata"]["exit"].as_i64()),
        _ => None,
    }
}
