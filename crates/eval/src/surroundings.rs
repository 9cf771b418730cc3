//! The repository that we run in, if any. A lone benchmark, diff or response needs none.

use std::collections::BTreeSet;

use base::error::Result;
use checkout::{Project, Site};
use format::{EvalSettings, RepoPath, RepoPathBuf};
use git::Repo;

/// `None` outside a repository.
pub fn site() -> Option<Site> {
    Project::site_here().ok()
}

/// The policy's `[eval]` table, or the defaults where no project is set up.
pub fn policy() -> Result<EvalSettings> {
    match site().map(Project::open).transpose()?.flatten() {
        Some(project) => Ok(project.policy()?.settings.eval),
        None => Ok(EvalSettings::default()),
    }
}

/// Those of the paths that git ignores. They are often secrets, so no model is sent them.
pub fn ignored(site: &Site, paths: &[&RepoPath]) -> Result<BTreeSet<RepoPathBuf>> {
    Repo::open(&site.root)?.ignored(paths)
}
