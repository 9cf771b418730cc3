//! The audit log: one JSON line for each event, in the Python tool's schema.

use std::path::{Path, PathBuf};

use base::error::Result;
use base::{limits, text};
use chrono::SecondsFormat;
use git::Site;
use serde_json::{Value, json};
use system::{disk, now, variable};

/// Never the Python tool's own file, whose lines are chained by HMAC.
const FILE: &str = "skill-patch-audit.jsonl";

pub fn path(site: Option<&Site>) -> Option<PathBuf> {
    let in_folder = || variable("CEO_AUDIT_LOG_DIR").map(|folder| PathBuf::from(folder).join(FILE));
    variable("CEO_AUDIT_LOG_PATH")
        .map(PathBuf::from)
        .or_else(in_folder)
        .or_else(|| Some(site?.shared_state(FILE)))
}

/// Logs an event with its own `fields`, which is a JSON object.
pub fn record(site: Option<&Site>, action: &str, fields: Value) -> Result<()> {
    let mut event = json!({
        "action": action,
        "ts": now().to_rfc3339_opts(SecondsFormat::Secs, true),
        "project": site.map(|site| site.root.to_string_lossy()),
        "event_schema": "v2",
    });
    if let (Some(event), Value::Object(fields)) = (event.as_object_mut(), fields) {
        event.extend(fields);
    }
    let Some(path) = path(site) else {
        return Ok(());
    };
    // An event is worth keeping in a log that could not be rotated.
    let _ = rotate(&path);
    disk::append_line(&path, &event.to_string())
}

/// The log itself is generation 0, and `LOG.1` is the newest of the earlier ones.
fn generation(log: &Path, number: usize) -> PathBuf {
    let mut name = log.as_os_str().to_owned();
    if number > 0 {
        name.push(format!(".{number}"));
    }
    name.into()
}

/// Starts a new file once the log is full, and drops the oldest.
fn rotate(log: &Path) -> std::io::Result<()> {
    let is_full = || {
        let found = log.symlink_metadata();
        found.is_ok_and(|found| found.is_file() && found.len() >= limits::LOG_BYTES)
    };
    if !is_full() {
        return Ok(());
    }
    // Hooks run side by side. Whoever gets the lock second finds the new file in place.
    let full = std::fs::File::open(log)?;
    full.lock()?;
    if is_full() {
        for number in (0..limits::EARLIER_LOGS).rev() {
            let file = generation(log, number);
            if file.exists() {
                std::fs::rename(file, generation(log, number + 1))?;
            }
        }
    }
    Ok(())
}

/// Logs a refusal by a hook.
pub fn veto(
    site: Option<&Site>,
    hook: &str,
    reason_code: &str,
    reason: &str,
    tool: &str,
    session: &str,
) {
    let fields = json!({
        "hook": hook,
        "reason_code": reason_code,
        "reason_preview": text::excerpt(reason, 200),
        "blocked_tool": tool,
        "session_id": session,
    });
    // The refusal stands whether or not it can be logged.
    let _ = record(site, "veto_triggered", fields);
}

/// The events so far, oldest first. A line that is not JSON is passed over.
pub fn events(site: Option<&Site>) -> impl Iterator<Item = Value> + use<> {
    lines(site).filter_map(|line| serde_json::from_slice(&line).ok())
}

/// The events of one kind. Only the lines that name it are parsed.
pub fn events_of(site: Option<&Site>, action: &'static str) -> impl Iterator<Item = Value> + use<> {
    let name = memchr::memmem::Finder::new(action);
    let likely = lines(site).filter(move |line| name.find(line).is_some());
    let events = likely.filter_map(|line| serde_json::from_slice::<Value>(&line).ok());
    events.filter(move |event| event["action"] == action)
}

fn lines(site: Option<&Site>) -> impl Iterator<Item = Vec<u8>> + use<> {
    use std::io::BufRead;
    let log = path(site);
    let open = move |number| {
        let path = generation(log.as_ref()?, number);
        disk::without_waiting().read(true).open(path).ok()
    };
    let files = (0..=limits::EARLIER_LOGS).rev().filter_map(open);
    files.flat_map(|file| {
        std::io::BufReader::new(file)
            .split(b'\n')
            .map_while(|line| line.ok())
    })
}
