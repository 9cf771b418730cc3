//! Where our programs are, and how a hook finds them when its PATH lacks them.

use std::path::{Path, PathBuf};

use base::error::Result;
use git::{Site, run_git};
use system::real_path;

use super::hook_lists::PROGRAM;

/// The git setting that holds the folder.
const FOLDER_SETTING: &str = "skill-patch.bin";
/// The way there from git's own folder, for programs inside the work tree. It outlasts a move.
const RELATIVE_SETTING: &str = "skill-patch.relativeBin";

/// What a teammate who lacks the programs is told. The texts in `hooks/` say the same.
pub const HOW_TO_INSTALL: &str =
    "Get its source or a release archive, then run here: FOLDER/install.sh --init";

/// The folder through which this program was started.
///
/// A package manager keeps links in one folder, and replaces the folder behind them at each
/// upgrade. So the links are what a hook must remember.
pub fn folder() -> String {
    let program = std::env::current_exe().unwrap_or_default();
    let own = real_path(program.parent().unwrap_or(&program));
    let started_as = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let path = std::env::var_os("PATH").unwrap_or_default();
    let named = started_as.parent().filter(|it| *it != Path::new(""));
    let candidates = named.map(real_path).into_iter();
    let leads_to_ours = |it: &PathBuf| real_path(&it.join(PROGRAM)) == own.join(PROGRAM);
    let found = candidates
        .chain(std::env::split_paths(&path).filter(|it| it.is_absolute()))
        .find(leads_to_ours);
    found.unwrap_or(own).to_string_lossy().into_owned()
}

/// Shell words for the end of PATH, which give the folders that [`note_in_git`] noted.
pub fn noted_folders() -> String {
    let git_folder = "$(git rev-parse --path-format=absolute --git-common-dir 2>/dev/null)";
    format!(
        "\"$(git config {FOLDER_SETTING} || echo /nonexistent):{git_folder}/$(git config {RELATIVE_SETTING} || echo nonexistent)\""
    )
}

pub fn note_in_git(site: &Site) -> Result<()> {
    forget_in_git(&site.root);
    let folder = folder();
    run_git(&site.root, &["config", FOLDER_SETTING, &folder])?;
    let git_folder = real_path(&site.common_dir());
    let top = git_folder.parent().filter(|_| git_folder.ends_with(".git"));
    let real_folder = real_path(Path::new(&folder));
    if let Some(inside) = top.and_then(|top| real_folder.strip_prefix(top).ok()) {
        let relative = format!("../{}", inside.display());
        run_git(&site.root, &["config", RELATIVE_SETTING, &relative])?;
    }
    Ok(())
}

pub fn forget_in_git(root: &Path) {
    for setting in [FOLDER_SETTING, RELATIVE_SETTING] {
        // This fails only where the setting is already gone.
        let _ = run_git(root, &["config", "--unset", setting]);
    }
}
