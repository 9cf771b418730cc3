//! Our git hooks under lefthook. Its local settings run copies of our scripts, which are kept in
//! the git directory, so a missing program means the same here as in any other clone.

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use git::Site;
use system::disk;

use super::blocks::{self, block, holds_ours, text_of, text_to_edit};
use super::git_hooks::{Hook, LOCAL};

/// The name of its local settings, without the ending.
pub const LOCAL_NAME: &str = "lefthook-local";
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
    [LOCAL_NAME, "lefthook"]
        .map(|it| settings_called(root, it))
        .concat()
}

/// The text of every file of its settings.
pub fn settings(root: &Path) -> String {
    all_settings(root).iter().map(|it| text_of(it)).collect()
}

fn scripts(site: &Site) -> PathBuf {
    site.common_dir().join("hooks/skill-patch")
}

/// Returns the file that names our hooks, if the repository uses lefthook and that could be done.
pub fn register(site: &Site, warnings: &mut Vec<Error>) -> Result<Option<PathBuf>> {
    if all_settings(&site.root).is_empty() {
        return Ok(None);
    }
    for hook in &LOCAL {
        disk::replace(
            &scripts(site).join(hook.name),
            hook.script.as_bytes(),
            0o777,
        )?;
    }
    let mut shared = settings_called(&site.root, "lefthook").into_iter();
    if let Some(file) = shared.find(|it| text_of(it).contains("hooks/skill-patch/")) {
        return Ok(Some(file));
    }
    let existing = settings_called(&site.root, LOCAL_NAME).into_iter().next();
    let file = existing.unwrap_or_else(|| site.root.join(format!("{LOCAL_NAME}.yml")));
    let text = text_to_edit(&file)?;
    let theirs = block(&text).map_or(text.clone(), |ours| text.replace(ours, ""));
    let is_yaml = file
        .extension()
        .is_some_and(|it| it == "yml" || it == "yaml");
    if is_yaml
        && !LOCAL
            .iter()
            .any(|hook| theirs.contains(&format!("{}:", hook.name)))
    {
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

/// Returns the file that named our hooks.
pub fn unregister(site: &Site) -> Result<Option<PathBuf>> {
    let _ = std::fs::remove_dir_all(scripts(site));
    let mut files = settings_called(&site.root, LOCAL_NAME).into_iter();
    let Some(file) = files.find(|file| holds_ours(file)) else {
        return Ok(None);
    };
    blocks::remove(&file, "").map(|_| Some(file))
}

/// What lefthook runs for a hook: our script, or else the commands of its settings.
pub fn script_of(site: &Site, hook: &Hook) -> String {
    let settings = settings(&site.root);
    if settings.contains(&format!("hooks/skill-patch/{}", hook.name)) {
        return text_of(&scripts(site).join(hook.name));
    }
    settings.lines().filter(|it| !it.starts_with('#')).collect()
}
