//! The guard itself: changes to settings and hooks that would switch it off.

use std::path::Path;

use base::error::Error;
use base::limits::SMALL_FILE_BYTES;
use serde_json::Value;
use setup::blocks::block;
use setup::settings::{self, BIN_VARIABLE, Settings};
use setup::{hook_lists, others};
use system::disk;

use crate::answer::{Check, Stop};

pub const RULE: &str = "guard_tampering";
const UNFORESEEABLE: &str = "has a result that cannot be told; quote the old text exactly";
/// How the names start of the variables that steer skill-patch.
const OUR_VARIABLES: [&str; 4] = [
    "CEO_SKILL_",
    "CEO_AUDIT_LOG_",
    "CEO_SOTA_DISABLE",
    "SKILL_PATCH_",
];

fn is_our_variable(name: &str) -> bool {
    OUR_VARIABLES.iter().any(|start| name.starts_with(start))
}

/// The value that settings give a variable.
pub fn variable_in<'a>(settings: &'a Settings, name: &str) -> Option<&'a Value> {
    settings.get("env")?.get(name)
}

fn disables_hooks(settings: &Settings) -> bool {
    settings.get("disableAllHooks") == Some(&Value::Bool(true))
}

/// How a change of Claude Code's settings would weaken the guard, if it would.
pub fn weakening(old: &Settings, new: &Settings) -> Option<String> {
    if let Some(event) = hook_lists::lost(old, new) {
        return Some(format!(
            "removes or alters the skill-patch hook for {event}"
        ));
    }
    if disables_hooks(new) && !disables_hooks(old) {
        return Some("sets disableAllHooks".to_owned());
    }
    let env = new.get("env").and_then(Value::as_object);
    let set = env.into_iter().flatten().map(|(name, _)| name.as_str());
    // Only the one that finds our programs does harm by being taken away.
    let mut ours = set
        .filter(|name| is_our_variable(name))
        .chain([BIN_VARIABLE]);
    let changed = ours.find(|name| variable_in(old, name) != variable_in(new, name))?;
    Some(format!("sets {changed}"))
}

/// Only what [`weakening`] compares, since settings can hold secrets.
pub fn compared_part(mut settings: Settings) -> Settings {
    settings.retain(|key, _| matches!(key.as_str(), "hooks" | "disableAllHooks" | "env"));
    if let Some(Value::Object(env)) = settings.get_mut("env") {
        env.retain(|name, _| is_our_variable(name));
    }
    settings
}

/// The settings that a file puts in force. The client drops a file that it cannot read.
pub fn in_force(path: &Path) -> Settings {
    settings::load(path).unwrap_or_default()
}

/// Judges a write to Claude Code's settings, whose result may be unknown.
pub fn settings(path: &Path, result: Option<Vec<u8>>) -> Check {
    let why = match result {
        Some(bytes) if bytes.len() > SMALL_FILE_BYTES => {
            return Err(disk::too_large(path.display(), SMALL_FILE_BYTES).into());
        }
        Some(bytes) => match settings::parse(&bytes) {
            Ok(new) => weakening(&in_force(path), &new),
            Err(error) => Some(format!(
                "breaks the file, which turns its hooks off: {}",
                error.message
            )),
        },
        None => Some(UNFORESEEABLE.to_owned()),
    };
    why.map_or(Ok(()), |why| Err(weakens(path, &why)))
}

/// The same for any other client.
pub fn other_settings(path: &Path, result: Option<Vec<u8>>) -> Check {
    let why = match result {
        Some(bytes) if bytes.len() > SMALL_FILE_BYTES => {
            Some("makes it too large to check".to_owned())
        }
        Some(bytes) => others::weakening(path, &bytes),
        None => Some(UNFORESEEABLE.to_owned()),
    };
    why.map_or(Ok(()), |why| Err(weakens(path, &why)))
}

pub fn weakens(path: &Path, why: &str) -> Stop {
    let error = Error::refused(format!("this change to {} {why}", path.display()))
        .help("other settings may change; for this one, ask the Owner, who can check the guard: skill-patch doctor");
    Stop::by(RULE, error)
}

pub fn is_part(path: &Path, help: &str) -> Stop {
    let message = format!("{} is part of the guard that checks skills", path.display());
    Stop::by(RULE, Error::refused(message).help(help))
}

/// Whether a write to git's settings or to a hook leaves our hooks running.
pub fn keeps_hooks(path: &Path, result: Option<Vec<u8>>) -> bool {
    let (Some(new), Ok(old)) = (result, disk::read_if_there(path, SMALL_FILE_BYTES)) else {
        return false;
    };
    let old = String::from_utf8_lossy(old.as_deref().unwrap_or(b""));
    let new = String::from_utf8_lossy(&new);
    // In a hook, only what follows our block is the user's to change: an earlier line could exit.
    if let Some(ours) = block(&old)
        && let Some(start) = old.find(ours)
    {
        return new.starts_with(&old[..start + ours.len()]);
    }
    steering_lines(&old).eq(steering_lines(&new))
}

/// The lines of git's settings that say where the hooks, our programs or the one that signs are, or
/// take in another file.
fn steering_lines(config: &str) -> impl Iterator<Item = String> {
    config.lines().map(str::to_lowercase).filter(|line| {
        let key = line.split('=').next().map(str::trim);
        let words = ["hookspath", "[include", "skill-patch]"];
        matches!(key, Some("bin" | "relativebin" | "program"))
            || words.iter().any(|word| line.contains(word))
    })
}
