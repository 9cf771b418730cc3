//! The guard itself: changes to settings and hooks that would switch it off.

use std::path::Path;

use base::error::{Error, Result};
use base::limits::SMALL_FILE_BYTES;
use serde_json::Value;
use setup::blocks::block;
use setup::settings::{self, Settings};
use setup::{hook_lists, others};
use system::disk;

use super::Answer;

pub const RULE: &str = "guard_tampering";
const UNFORESEEABLE: &str = "has a result that cannot be told; quote the old text exactly";

/// Whether a variable steers skill-patch.
pub fn is_our_variable(name: &str) -> bool {
    [
        "CEO_SKILL_",
        "CEO_AUDIT_LOG_",
        "CEO_SOTA_DISABLE",
        "SKILL_PATCH_",
    ]
    .iter()
    .any(|start| name.starts_with(start))
}

/// How a change of settings would weaken the guard, if it would.
pub fn weakening(old: &Settings, new: &Settings) -> Option<String> {
    if let Some(event) = hook_lists::lost(old, new) {
        return Some(format!(
            "removes or alters the skill-patch hook for {event}"
        ));
    }
    let disables =
        |settings: &Settings| settings.get("disableAllHooks") == Some(&Value::Bool(true));
    if disables(new) && !disables(old) {
        return Some("sets disableAllHooks".to_owned());
    }
    let variable = |settings: &Settings, name: &str| {
        settings.get("env").and_then(|env| env.get(name)).cloned()
    };
    let names = new
        .get("env")
        .and_then(Value::as_object)
        .into_iter()
        .flat_map(|env| env.keys());
    let mut names = names
        .map(String::as_str)
        .chain([settings::BIN_VARIABLE])
        .filter(|name| is_our_variable(name));
    names
        .find(|name| variable(old, name) != variable(new, name))
        .map(|name| format!("sets {name}"))
}

/// Judges a write to a settings file.
pub fn settings(path: &Path, result: Option<Vec<u8>>) -> Result<Answer> {
    if result
        .as_ref()
        .is_some_and(|it| it.len() > SMALL_FILE_BYTES)
    {
        return Err(disk::too_large(path.display(), SMALL_FILE_BYTES));
    }
    let old = settings::load(path).unwrap_or_default();
    let why = match result.as_deref().map(settings::parse) {
        Some(Ok(new)) => weakening(&old, &new),
        Some(Err(error)) => Some(format!(
            "breaks the file, which turns its hooks off: {}",
            error.message
        )),
        None => Some(UNFORESEEABLE.to_owned()),
    };
    Ok(why.map_or(Answer::Silent, |why| refuse(path, &why)))
}

/// The same for a client other than Claude Code.
pub fn other_settings(path: &Path, result: Option<Vec<u8>>) -> Answer {
    let why = match result {
        Some(bytes) if bytes.len() > SMALL_FILE_BYTES => {
            Some("makes it too large to check".to_owned())
        }
        Some(bytes) => others::weakening(path, &bytes),
        None => Some(UNFORESEEABLE.to_owned()),
    };
    why.map_or(Answer::Silent, |why| refuse(path, &why))
}

pub fn refuse(path: &Path, why: &str) -> Answer {
    let error = Error::refused(format!("this change to {} {why}", path.display()))
        .help("other settings may change; for this one, ask the Owner, who can check the guard: skill-patch doctor");
    Answer::refuse(RULE, error)
}

/// Whether a write to git's settings or to a hook leaves our hooks running.
pub fn keeps_hooks(path: &Path, result: Option<Vec<u8>>) -> bool {
    let Some(new) = result else { return false };
    let old = disk::read(path, SMALL_FILE_BYTES).unwrap_or_default();
    let old = String::from_utf8_lossy(&old);
    let new = String::from_utf8_lossy(&new);
    // In a hook, only what follows our block is the user's to change: an earlier line could exit.
    if let Some((above, ours)) = block(&old).and_then(|ours| Some((old.split_once(ours)?.0, ours)))
    {
        return new
            .strip_prefix(above)
            .is_some_and(|rest| rest.starts_with(ours));
    }
    let steering = |text: &str| -> Vec<String> {
        let steers = |line: &String| {
            let key = line.split('=').next().unwrap_or_default().trim();
            let words = ["hookspath", "[include", "skill-patch]"];
            ["bin", "relativebin"].contains(&key) || words.iter().any(|it| line.contains(it))
        };
        text.lines().map(str::to_lowercase).filter(steers).collect()
    };
    steering(&old) == steering(&new)
}
