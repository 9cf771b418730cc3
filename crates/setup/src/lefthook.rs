//! Our git hooks under lefthook. Its local settings run copies of our scripts, which are kept in
//! the git directory, so a missing program means the same here as in any other clone.

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use git::Site;
use system::disk;

use crate::blocks::{self, holds_ours, text_to_edit};
use crate::files::{self, text_of};
use crate::git_hooks::{Hook, LOCAL};

/// The name of its local settings, without the ending.
pub const LOCAL_NAME: &str = "lefthook-local";
/// Where the copies are in the git directory, as `COMMANDS` spells it.
const SCRIPTS: &str = "hooks/skill-patch/";
const COMMANDS: &str = include_str!("../hooks/lefthook.yml");

/// The files that lefthook would take for the settings of this name.
fn settings_called(root: &Path, name: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for start in ["", ".", ".config/"] {
        for ending in ["yml", "yaml", "toml", "json", "jsonc"] {
            files.push(root.join(format!("{start}{name}.{ending}")));
        }
    }
    files.retain(|file| file.exists());
    files
}

fn all_settings(root: &Path) -> Vec<PathBuf> {
    [
        settings_called(root, LOCAL_NAME),
        settings_called(root, "lefthook"),
    ]
    .concat()
}

/// The text of every file of its settings.
pub(crate) fn settings(root: &Path) -> String {
    all_settings(root)
        .iter()
        .map(|file| text_of(file))
        .collect()
}

fn copy_of(site: &Site, hook: &Hook) -> PathBuf {
    site.common_dir().join(SCRIPTS).join(hook.name)
}

/// Returns the file that names our hooks, if the repository uses lefthook and that could be done.
pub(crate) fn register(site: &Site, warnings: &mut Vec<Error>) -> Result<Option<PathBuf>> {
    if all_settings(&site.root).is_empty() {
        return Ok(None);
    }
    for hook in &LOCAL {
        files::write_script(&copy_of(site, hook), hook.script)?;
    }
    let mut shared = settings_called(&site.root, "lefthook").into_iter();
    if let Some(file) = shared.find(|file| text_of(file).contains(SCRIPTS)) {
        return Ok(Some(file));
    }
    let existing = settings_called(&site.root, LOCAL_NAME).into_iter().next();
    let file = existing.unwrap_or_else(|| site.root.join(format!("{LOCAL_NAME}.yml")));
    let text = text_to_edit(&file)?;
    let theirs = blocks::without_ours(&text).unwrap_or(text);
    if can_take_commands(&file, &theirs) {
        blocks::set(&file, COMMANDS)?;
        return Ok(Some(file));
    }
    if !theirs.contains("skill-patch") {
        let message = format!(
            "{} cannot take our hooks, so lefthook may drop them",
            file.display()
        );
        let warning = COMMANDS.lines().fold(Error::input(message), Error::note);
        warnings.push(warning.help("merge those lines into it"));
    }
    Ok(None)
}

/// Our lines are YAML, which allows no second key for a hook that the user has named.
fn can_take_commands(file: &Path, theirs: &str) -> bool {
    file.extension()
        .is_some_and(|ending| ending == "yml" || ending == "yaml")
        && !LOCAL
            .iter()
            .any(|hook| theirs.contains(&format!("{}:", hook.name)))
}

/// Returns the file that named our hooks.
pub(crate) fn unregister(site: &Site) -> Result<Option<PathBuf>> {
    let scripts = site.common_dir().join(SCRIPTS);
    if scripts.exists() {
        let removed = std::fs::remove_dir_all(&scripts);
        removed.map_err(|error| disk::failed("remove", &scripts, &error))?;
    }
    let mut local = settings_called(&site.root, LOCAL_NAME).into_iter();
    let Some(file) = local.find(|file| holds_ours(file)) else {
        return Ok(None);
    };
    blocks::remove(&file, "").map(|_| Some(file))
}

/// What lefthook runs for a hook: our script, or else the commands of its settings.
pub(crate) fn script_of(site: &Site, hook: &Hook) -> String {
    let settings = settings(&site.root);
    if settings.contains(&format!("{SCRIPTS}{}", hook.name)) {
        return text_of(&copy_of(site, hook));
    }
    settings
        .lines()
        .filter(|line| !line.starts_with('#'))
        .collect()
}
