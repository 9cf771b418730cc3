//! Our hooks in Claude Code's settings files.

use std::path::Path;

use base::error::{Error, Result};
use base::{limits, text};
use format::{OnError, RepoPath};
use serde_json::{Map, Value, json};
use system::disk;

use super::hook_lists::{self, PROGRAM};
use super::programs::HOW_TO_INSTALL;

/// Committed, so that it reaches teammates.
pub const SHARED: &RepoPath = RepoPath::new(".claude/settings.json");
/// Not committed. A client started in a subfolder loads this one only. It runs a hook that is in both just once.
pub const LOCAL: &RepoPath = RepoPath::new(".claude/settings.local.json");
/// In the local file: the folder of our programs, for a client whose PATH lacks it.
pub const BIN_VARIABLE: &str = "SKILL_PATCH_BIN";

const HOOKS: &str = include_str!("../hooks/hooks.json");
const MISSING: &str = "skill-patch is not installed, and the policy sets on_error to deny.";
const PYTHON_HOOK: &str = "check_skill_patch_sentinel";

/// One of a client's settings files.
pub type Settings = Map<String, Value>;

pub fn parse_object(bytes: &[u8]) -> Result<Settings> {
    let source = text::decode(bytes)?;
    if source.trim().is_empty() {
        return Ok(Settings::new());
    }
    serde_json::from_str(source)
        .map_err(|error| Error::input(format!("not a JSON object: {error}")))
}

/// Parses settings, and refuses the type errors for which the client would drop the whole file, hooks included.
pub fn parse(bytes: &[u8]) -> Result<Settings> {
    let root = Value::Object(parse_object(bytes)?);
    let is_strings = |value: &Value| {
        value
            .as_array()
            .is_some_and(|items| items.iter().all(Value::is_string))
    };
    let holds_lists = |value: &Value| {
        value
            .as_object()
            .is_some_and(|events| events.values().all(Value::is_array))
    };
    type Fits<'a> = &'a dyn Fn(&Value) -> bool;
    let shapes: [(&str, &str, Fits); 5] = [
        (
            "env permissions statusLine enabledPlugins skillOverrides sandbox attribution",
            "an object",
            &Value::is_object,
        ),
        ("hooks", "an object of lists", &holds_lists),
        (
            "permissions/allow permissions/deny permissions/ask permissions/additionalDirectories enabledMcpjsonServers disabledMcpjsonServers",
            "a list of strings",
            &is_strings,
        ),
        (
            "model outputStyle apiKeyHelper language permissions/defaultMode",
            "a string",
            &Value::is_string,
        ),
        (
            "disableAllHooks includeCoAuthoredBy enableAllProjectMcpServers alwaysThinkingEnabled",
            "true or false",
            &Value::is_boolean,
        ),
    ];
    for (keys, shape, fits) in shapes {
        if let Some(key) = keys.split(' ').find(|key| {
            root.pointer(&format!("/{key}"))
                .is_some_and(|value| !fits(value))
        }) {
            return Err(Error::input(format!(
                "`{}` must be {shape}",
                key.replace('/', ".")
            )));
        }
    }
    Ok(if let Value::Object(settings) = root {
        settings
    } else {
        Settings::new()
    })
}

pub fn load(path: &Path) -> Result<Settings> {
    let bytes = disk::read_if_there(path, limits::SMALL_FILE_BYTES)?.unwrap_or_default();
    parse(&bytes).map_err(|error| {
        error
            .in_file(path.display())
            .help("correct that file, then run this again")
    })
}

/// Changes a settings file, and leaves it untouched if nothing differs. Returns whether it wrote.
pub fn update(path: &Path, change: impl FnOnce(&mut Settings)) -> Result<bool> {
    let old = load(path)?;
    let mut new = old.clone();
    change(&mut new);
    if new == old {
        return Ok(false);
    }
    disk::replace(
        path,
        format!("{:#}\n", Value::Object(new)).as_bytes(),
        0o666,
    )
    .map(|()| true)
}

/// Settings that hold our hooks and nothing else.
pub fn wanted(on_error: OnError) -> Settings {
    let mut settings: Settings = serde_json::from_str(HOOKS).unwrap_or_default();
    if on_error == OnError::Deny {
        let events = settings
            .get_mut("hooks")
            .and_then(Value::as_object_mut)
            .into_iter()
            .flatten();
        for (_, groups) in events.filter(|(event, _)| *event != "SessionStart") {
            for hook in groups
                .as_array_mut()
                .into_iter()
                .flatten()
                .map(|group| &mut group["hooks"][0])
            {
                let blocking = format!("echo '{MISSING} {HOW_TO_INSTALL}' >&2; exit 2");
                hook["command"] = json!(
                    hook["command"]
                        .as_str()
                        .unwrap_or_default()
                        .replace("exit 0", &blocking)
                );
                hook["onFailure"] = json!("block");
            }
        }
    }
    settings
}

pub fn is_registered(settings: &Settings, on_error: OnError) -> bool {
    hook_lists::holds_exactly(settings, &wanted(on_error))
}

/// Adds our hooks after the user's own, in place of older ones and of the Python tool's.
pub fn register(settings: &mut Settings, on_error: OnError) {
    hook_lists::remove(settings, PYTHON_HOOK);
    hook_lists::replace(settings, &wanted(on_error));
}

pub fn unregister(settings: &mut Settings) {
    hook_lists::remove(settings, PROGRAM);
    set_member(settings, "env", BIN_VARIABLE, None);
}

/// Sets or removes one member of a top-level object, and the object itself once that leaves it empty.
pub fn set_member(settings: &mut Settings, object: &str, key: &str, value: Option<&str>) {
    if let Some(value) = value {
        settings.entry(object).or_insert_with(|| json!({}))[key] = json!(value);
    } else if let Some(members) = settings.get_mut(object).and_then(Value::as_object_mut)
        && members.shift_remove(key).is_some()
        && members.is_empty()
    {
        settings.shift_remove(object);
    }
}
