//! The audit log: one JSON line for each event, in the Python tool's schema.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use base::error::{Error, Kind, Result};
use base::{limits, text};
use chrono::SecondsFormat;
use git::Site;
use serde::Serialize;
use serde_json::Value;
use system::{disk, now, variable};

/// Never the Python tool's own file, whose lines are chained by HMAC.
const FILE: &str = "skill-patch-audit.jsonl";

/// One line of the log.
#[derive(Serialize)]
struct Event<'a, F> {
    action: &'a str,
    ts: String,
    project: Option<String>,
    event_schema: &'static str,
    #[serde(flatten)]
    fields: F,
}

#[derive(Serialize)]
struct Veto<'a> {
    hook: &'a str,
    reason_code: &'a str,
    reason_preview: String,
    blocked_tool: &'a str,
    session_id: &'a str,
}

/// Where the log is. Outside a repository there is none, unless a variable names one.
pub fn path(site: Option<&Site>) -> Option<PathBuf> {
    let named = variable("CEO_AUDIT_LOG_PATH").map(PathBuf::from);
    named
        .or_else(|| Some(Path::new(&variable("CEO_AUDIT_LOG_DIR")?).join(FILE)))
        .or_else(|| Some(site?.shared_state(FILE)))
}

/// Logs an event with its own `fields`, which are a struct or a map.
pub fn record(site: Option<&Site>, action: &str, fields: impl Serialize) -> Result<()> {
    let Some(path) = path(site) else {
        return Ok(());
    };
    let event = Event {
        action,
        ts: now().to_rfc3339_opts(SecondsFormat::Secs, true),
        project: site.map(|site| site.root.display().to_string()),
        event_schema: "v2",
        fields,
    };
    let line = serde_json::to_string(&event);
    let line = line.map_err(|error| Error::new(Kind::Ours, format!("{action}: {error}")))?;
    // An event is worth keeping in a log that could not be rotated.
    let _ = rotate(&path);
    disk::append_line(&path, &line)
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
    if !is_full(log) {
        return Ok(());
    }
    // Hooks run side by side. Whoever gets the lock second finds the new file in place.
    let full = std::fs::File::open(log)?;
    full.lock()?;
    if is_full(log) {
        for number in (0..limits::EARLIER_LOGS).rev() {
            let file = generation(log, number);
            if file.exists() {
                std::fs::rename(file, generation(log, number + 1))?;
            }
        }
    }
    Ok(())
}

fn is_full(log: &Path) -> bool {
    let found = log.symlink_metadata();
    found.is_ok_and(|found| found.is_file() && found.len() >= limits::LOG_BYTES)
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
    let fields = Veto {
        hook,
        reason_code,
        reason_preview: text::excerpt(reason, 200),
        blocked_tool: tool,
        session_id: session,
    };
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

/// Most logs have no earlier generations, so one that does not open is passed over.
fn lines(site: Option<&Site>) -> impl Iterator<Item = Vec<u8>> + use<> {
    let log = path(site);
    let files = (0..=limits::EARLIER_LOGS).rev().filter_map(move |number| {
        let path = generation(log.as_ref()?, number);
        disk::without_waiting().read(true).open(path).ok()
    });
    files.flat_map(|file| {
        BufReader::new(file)
            .split(b'\n')
            .map_while(|line| line.ok())
    })
}
