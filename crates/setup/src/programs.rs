//! Where our programs are, and how a hook finds them when its PATH lacks them.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use base::error::Result;
use git::{Site, run_git};
use system::platform::{program_file, spelled};
use system::{disk, real_path};

use crate::files;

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
/// A package manager keeps links or small scripts in one folder, and replaces the folder behind
/// them at each upgrade. So those are what a hook must remember.
pub fn folder() -> Result<String> {
    let program = env::current_exe();
    let program = program.map_err(|error| disk::failed("find", "skill-patch".as_ref(), &error))?;
    let own = real_path(program.parent().unwrap_or(&program));
    let started_as = env::args_os().next().map(PathBuf::from);
    let named = started_as.as_deref().and_then(Path::parent);
    let named = named.filter(|folder| *folder != Path::new(""));
    let modules = own
        .ancestors()
        .filter(|folder| folder.ends_with("node_modules"));
    let found = (named.map(real_path).into_iter())
        .chain(on_path())
        .chain(modules.last().map(|modules| modules.join(".bin")))
        .find(|folder| leads_to(folder, &own));
    Ok(spelled(&found.unwrap_or(own)).into_owned())
}

fn on_path() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path)
        .filter(|folder| folder.is_absolute())
        .collect()
}

/// Whether the sentinel in a folder is a link to our own, or a script that starts this release.
fn leads_to(folder: &Path, own: &Path) -> bool {
    let sentinel = folder.join(SENTINEL);
    if files::text_of(&sentinel).starts_with("#!") {
        let answer = Command::new(sentinel).arg("--version").output();
        let wanted = format!("{SENTINEL} {}\n", env!("CARGO_PKG_VERSION"));
        return answer.is_ok_and(|answer| answer.stdout.starts_with(wanted.as_bytes()));
    }
    real_path(folder) != own && real_path(&sentinel) == own.join(SENTINEL)
}

/// The folder that a file in the home should name. One that dotfiles carry to other machines names
/// none, unless the hooks would then find no program here.
pub fn folder_for_home(file: &Path) -> Result<Option<String>> {
    let is_on_path = on_path()
        .iter()
        .any(|folder| folder.join(program_file(SENTINEL)).exists());
    (!is_on_path || !files::is_tracked(file))
        .then(folder)
        .transpose()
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
        let relative = format!("../{}", spelled(inside));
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
