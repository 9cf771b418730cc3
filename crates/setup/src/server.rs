//! Our hook in a bare repository that receives pushes.

use std::path::{Path, PathBuf};

use base::error::Result;
use git::{Repo, Site};
use system::real_path;

use crate::git_hooks::{self, PRE_RECEIVE, Start};
use crate::programs;

/// The repository here, if it is a bare one. The folder that holds a bare repository and its
/// worktrees is no server, and is refused.
pub fn here() -> Result<Option<Repo>> {
    // Whatever keeps a repository from opening is reported when it is opened as a clone.
    match Repo::from_environment().ok().filter(Repo::is_bare) {
        Some(repo) if is_above_worktrees(&repo) => Err(Repo::needs_work_tree()),
        bare => Ok(bare),
    }
}

fn is_above_worktrees(repo: &Repo) -> bool {
    let here = real_path(Path::new("."));
    let git_dir = real_path(&repo.site().git_dir);
    Site::of(&here).is_some_and(|site| real_path(&site.git_dir) == git_dir)
        && !here.starts_with(git_dir)
}

pub fn register(site: &Site) -> Result<()> {
    PRE_RECEIVE.install(&hook_file(site)?, Start::AsProgram)?;
    programs::note_in_git(site)
}

/// Returns the file, if it held our hook.
pub fn unregister(site: &Site) -> Result<Option<PathBuf>> {
    let file = hook_file(site)?;
    let was_there = PRE_RECEIVE.uninstall(&file)?;
    programs::forget_in_git(&site.root);
    Ok(was_there.then_some(file))
}

fn hook_file(site: &Site) -> Result<PathBuf> {
    Ok(git_hooks::folder(&site.root)?.join(PRE_RECEIVE.name))
}
