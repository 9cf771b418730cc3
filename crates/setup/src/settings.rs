//! Our hooks in Claude Code's settings files.

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use checkout::home::{self, claude_folder};
use format::{OnError, RepoPath};
use git::Site;
use serde_json::Value;

pub use crate::json_file::Settings;
use crate::programs::HOW_TO_INSTALL;
use crate::{files, json_edit};
use crate::{hook_lists, json_file};

/// Committed, so that it reaches teammates.
pub const SHARED: &RepoPath = RepoPath::new(".claude/settings.json");
/// Not committed. A client that is started in a subfolder loads only this one. A hook that is in
/// both files runs once.
pub const LOCAL: &RepoPath = RepoPath::new(".claude/settings.local.json");
/// In a file that is not committed: the folder of our programs, for a client whose PATH lacks it.
pub const BIN_VARIABLE: &str = "SKILL_PATCH_BIN";

/// This project is also a plugin, whose hooks are in the same file.
const HOOKS: &str = include_str!("../hooks/hooks.json");
const MISSING: &str = "skill-patch is not installed, and the policy sets on_error to deny.";
const PYTHON_HOOK: &str = "check_skill_patch_sentinel";

/// A type of value, and the keys that must have it.
struct Shape {
    name: &'static str,
    fits: fn(&Value) -> bool,
    keys: &'static str,
}

/// For a value of another type, the client drops the whole file, and our hooks with it.
const SHAPES: [Shape; 5] = [
    Shape {
        name: "an object",
        fits: Value::is_object,
        keys: "env permissions statusLine enabledPlugins skillOverrides sandbox attribution",
    },
    Shape {
        name: "an object of lists",
        fits: |value| matches!(value, Value::Object(lists) if lists.values().all(Value::is_array)),
        keys: "hooks",
    },
    Shape {
        name: "a list of strings",
        fits: |value| matches!(value, Value::Array(items) if items.iter().all(Value::is_string)),
        keys: "permissions.allow permissions.deny permissions.ask \
               permissions.additionalDirectories enabledMcpjsonServers disabledMcpjsonServers",
    },
    Shape {
        name: "a string",
        fits: Value::is_string,
        keys: "model outputStyle apiKeyHelper language permissions.defaultMode",
    },
    Shape {
        name: "true or false",
        fits: Value::is_boolean,
        keys: "disableAllHooks includeCoAuthoredBy enableAllProjectMcpServers alwaysThinkingEnabled",
    },
];

/// The user's own settings, which hold for every project.
pub(crate) fn user_file() -> Option<PathBuf> {
    Some(claude_folder()?.join("settings.json"))
}

/// The files that should hold a site's hooks. Those of a person's own store are in the home folder.
pub(crate) fn files_of(site: &Site) -> Vec<PathBuf> {
    match home::is_store(site) {
        true => Vec::from_iter(user_file()),
        false => Vec::from([SHARED, LOCAL].map(|file| site.root.join(file))),
    }
}

/// Parses settings, and refuses those that the client would drop.
pub fn parse(bytes: &[u8]) -> Result<Settings> {
    let settings = json_file::parse(bytes)?;
    for Shape { name, fits, keys } in SHAPES {
        for key in keys.split(' ') {
            if !json_file::at(&settings, key).is_none_or(fits) {
                return Err(Error::input(format!("`{key}` must be {name}")));
            }
        }
    }
    Ok(settings)
}

pub fn load(path: &Path) -> Result<Settings> {
    let help = "correct that file, then run this again";
    parse(&json_file::read(path)?).map_err(|error| error.in_file(path.display()).help(help))
}

/// Changes a settings file, and leaves it untouched if nothing differs. Returns whether it wrote.
pub fn update(path: &Path, change: impl FnOnce(&mut Settings)) -> Result<bool> {
    let old = load(path)?;
    let mut new = old.clone();
    change(&mut new);
    if new == old {
        return Ok(false);
    }
    files::write(path, &json_edit::text_with(path, &new)?).map(|()| true)
}

/// Settings that hold our hooks and nothing else.
pub fn wanted(on_error: OnError) -> Settings {
    // The text is our own, and every story of `init` would fail if it did not parse.
    let mut settings: Settings = serde_json::from_str(HOOKS).unwrap_or_default();
    if on_error == OnError::Deny
        && let Some(Value::Object(events)) = settings.get_mut("hooks")
    {
        let groups = events.values_mut().filter_map(Value::as_array_mut);
        for group in groups.flatten() {
            fail_closed(&mut group["hooks"][0]);
        }
    }
    settings
}

/// Makes a hook block where it would let a call through. The one for a session's start only
/// warns, and stays as it is.
fn fail_closed(hook: &mut Value) {
    let command = hook["command"].as_str();
    if let Some(start) = command.and_then(|command| command.strip_suffix("exit 0")) {
        hook["command"] = format!("{start}echo '{MISSING} {HOW_TO_INSTALL}' >&2; exit 2").into();
        hook["onFailure"] = "block".into();
    }
}

pub(crate) fn is_registered(settings: &Settings, on_error: OnError) -> bool {
    hook_lists::holds_exactly(settings, &wanted(on_error))
}

/// Adds our hooks after the user's own, in place of older ones and of the Python tool's.
pub fn register(settings: &mut Settings, on_error: OnError) {
    hook_lists::remove(settings, |command| command.contains(PYTHON_HOOK));
    hook_lists::replace(settings, &wanted(on_error));
}

pub(crate) fn unregister(settings: &mut Settings) {
    hook_lists::remove(settings, hook_lists::is_ours);
    set_member(settings, "env", BIN_VARIABLE, None);
}

/// Sets or removes one member of a top-level object. An object that this empties is removed too.
pub fn set_member(settings: &mut Settings, object: &str, key: &str, value: Option<&str>) {
    if let Some(value) = value {
        settings.entry(object).or_insert(Value::Null)[key] = value.into();
    } else if let Some(Value::Object(members)) = settings.get_mut(object)
        && members.shift_remove(key).is_some()
        && members.is_empty()
    {
        settings.shift_remove(object);
    }
}
