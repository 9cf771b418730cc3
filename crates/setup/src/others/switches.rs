//! Reading these clients' settings, and finding what in them would keep our hooks from running.

use std::path::Path;

use base::error::{Error, Result};
use base::text;

use crate::files::text_of;
use crate::hook_lists;
use crate::json_file::{self, Settings, at};

/// The settings that decide whether hooks run, each with the value that stops them.
const SWITCHES: [(&str, bool); 6] = [
    ("disableAllHooks", true),
    ("hooksConfig.enabled", false),
    ("hooks.enabled", false),
    ("tools.enableHooks", false),
    ("features.hooks", false),
    ("features.codex_hooks", false),
];
/// Those that say which hooks or folders are trusted, or how the file is to be read.
const OTHER_STEERING: [&str; 6] = [
    "version",
    "hooksConfig.disabled",
    "hooks.disabled",
    "hooks.state",
    "projects",
    "trustedFolders",
];

fn parse(path: &Path, bytes: &[u8]) -> Result<Settings> {
    if path.extension().is_some_and(|ending| ending == "toml") {
        return toml::from_str(text::decode(bytes)?).map_err(|error| Error::input(error.message()));
    }
    // The others drop a file of hooks that has a comment.
    let allows_comments = path.ends_with("settings.json") || path.ends_with("config.json");
    let found = match allows_comments {
        true => json_file::parse_with_comments(bytes)?,
        false => json_file::parse(bytes)?,
    };
    if found.get("hooks").is_some_and(|hooks| !hooks.is_object()) {
        return Err(Error::input("`hooks` must be an object"));
    }
    Ok(found)
}

pub fn load(path: &Path) -> Result<Settings> {
    let help = "correct that file, then run this again";
    parse(path, &json_file::read(path)?).map_err(|error| error.in_file(path.display()).help(help))
}

/// Refuses a file under which the client runs no hook.
pub fn require_on(path: &Path) -> Result<()> {
    // A plugin is sound to its client although we cannot read it.
    let found = load(path).unwrap_or_default();
    for (key, off) in SWITCHES {
        if at(&found, key).is_some_and(|value| *value == off) {
            let message = format!("{} switches hooks off, with {key}", path.display());
            return Err(Error::input(message).help("remove that setting"));
        }
    }
    Ok(())
}

/// How new bytes in one of these files would weaken the guard, if they would.
pub fn weakening(path: &Path, bytes: &[u8]) -> Option<String> {
    if path.extension().is_some_and(|ending| ending == "js") {
        return (text_of(path).as_bytes() != bytes).then(|| "alters our plugin".to_owned());
    }
    // A broken file may be mended, but then every switch in the new one counts as a change.
    let old = load(path).unwrap_or_default();
    let new = match parse(path, bytes) {
        Ok(new) => new,
        Err(error) => return Some(format!("leaves it unreadable: {}", error.message)),
    };
    if let Some(event) = hook_lists::lost(&old, &new) {
        return Some(format!(
            "removes or alters the skill-patch hook for {event}"
        ));
    }
    let mut keys = SWITCHES.iter().map(|(key, _)| key).chain(&OTHER_STEERING);
    let changed = keys.find(|key| at(&old, key) != at(&new, key))?;
    Some(format!("changes {changed}"))
}
