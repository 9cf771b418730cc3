//! Where our programs are, and how a hook finds them when its PATH lacks them.

use std::env;
use std::path::{Path, PathBuf};

use base::error::Result;
use git::{Site, run_git};
use system::{disk, real_path};

pub const SENTINEL: &str = "skill-patch-sentinel";
pub const GIT_HOOK: &str = "skill-patch-git-hook";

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
pub fn folder() -> Result<String> {
    let program = env::current_exe();
    let program = program.map_err(|error| disk::failed("find", "skill-patch".as_ref(), &error))?;
    let own = real_path(program.parent().unwrap_or(&program));
    let started_as = env::args_os().next().map(PathBuf::from);
    let named = started_as.as_deref().and_then(Path::parent);
    let named = named.filter(|folder| *folder != Path::new(""));
    let path = env::var_os("PATH");
    let on_path = path.iter().flat_map(env::split_paths);
    let found = (named.map(real_path).into_iter())
        .chain(on_path.filter(|folder| folder.is_absolute()))
        .find(|folder| real_path(&folder.join(SENTINEL)) == own.join(SENTINEL));
    Ok(found.unwrap_or(own).to_string_lossy().into_owned())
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
    let folder = folder()?;
    run_git(&site.root, &["config", FOLDER_SETTING, &folder])?;
    let git_folder = real_path(&site.common_dir());
    if git_folder.ends_with(".git")
        && let Some(top) = git_folder.parent()
        && let Ok(inside) = real_path(folder.as_ref()).strip_prefix(top)
    {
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
