//! Managed settings, which an administrator deploys to each machine, and no user or agent can change.

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use format::OnError;
use system::disk;

use crate::{files, hook_lists, json_file, others, programs, settings};

/// Where the clients look for them on Linux.
pub const FOLDER: &str = "/etc";
const CLAUDE_FILE: &str = "claude-code/managed-settings.json";
const CLAUDE_FOLDERS: [&str; 2] = [
    "/etc/claude-code",
    "/Library/Application Support/ClaudeCode",
];

/// Writes every client's file into a folder, laid out as [`FOLDER`] is. `programs` is the folder
/// that holds the sentinel on those machines.
pub fn write(folder: &Path, programs: Option<&str>) -> Result<Vec<PathBuf>> {
    let programs = programs.map_or_else(programs::folder, |given| Ok(given.to_owned()))?;
    if !programs.starts_with('/') {
        let error = Error::input(format!("{programs} is not a full path"));
        return Err(error.help("give one such as: --programs /usr/local/bin"));
    }
    let mut claude = settings::wanted(OnError::Allow);
    hook_lists::run_from(&mut claude, &programs);
    let mut all = vec![(CLAUDE_FILE.to_owned(), json_file::text_of(claude))];
    all.extend(others::managed::files(&programs)?);
    let all = Vec::from_iter(
        all.into_iter()
            .map(|(name, text)| (folder.join(name), text)),
    );
    for (file, text) in &all {
        if files::is_there(file) && files::text_of(file) != *text {
            let error = Error::input(format!("{} holds other settings", file.display()));
            return Err(
                error.help("name a new folder, and merge its files into those that you deploy")
            );
        }
    }
    for (file, text) in &all {
        files::write(file, text)?;
    }
    Ok(all.into_iter().map(|(file, _)| file).collect())
}

/// Refuses managed settings under which Claude Code runs no hook of ours.
pub(crate) fn require_hooks_allowed() -> Result<()> {
    let mut files = Vec::new();
    for folder in CLAUDE_FOLDERS.map(Path::new) {
        let more = folder.join("managed-settings.d");
        files.push(folder.join("managed-settings.json"));
        files.extend(disk::names_in(&more).iter().map(|name| more.join(name)));
    }
    let all = Vec::from_iter(
        files
            .iter()
            .map(|file| (file, checkout::plugins::read(file))),
    );
    let mut objects = all.iter().filter_map(|(_, settings)| settings.as_object());
    let has_ours = objects.any(|settings| !hook_lists::ours(settings).is_empty());
    for (file, settings) in &all {
        let strict = &settings["strictPluginOnlyCustomization"];
        let names_hooks = strict
            .as_array()
            .is_some_and(|kinds| kinds.iter().any(|kind| kind == "hooks"));
        let key = match () {
            () if settings["disableAllHooks"] == true => "disableAllHooks",
            () if has_ours => continue,
            () if settings["allowManagedHooksOnly"] == true => "allowManagedHooksOnly",
            () if *strict == true || names_hooks => "strictPluginOnlyCustomization",
            () => continue,
        };
        let message = format!(
            "the managed settings in {} switch our hooks off, with {key}",
            file.display()
        );
        let help = "ask your administrator to deploy ours too, from: skill-patch managed FOLDER";
        return Err(Error::input(message).help(help));
    }
    Ok(())
}
