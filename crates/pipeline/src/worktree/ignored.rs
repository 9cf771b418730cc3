//! Files that an agent wrote and git ignores. They are in no commit, and would go with the worktree.
//! To **claim** one is to tell git of it, so that it counts as uncommitted work.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::Path;

use base::error::Result;
use base::limits::SMALL_FILE_BYTES;
use format::RepoPathBuf;
use walkdir::WalkDir;

use super::committed::Committed;
use super::workspace::Workspace;

/// Folders that hold nobody's work, wherever they lie. Nor do hidden ones.
const CACHES: [&str; 5] = ["node_modules", "venv", "target", "htmlcov", "__pycache__"];
/// Folders at the top that usually hold output.
const OUTPUT: [&str; 7] = ["build", "coverage", "dist", "logs", "out", "tmp", "vendor"];
/// So many files of one ignored folder are looked at.
const MOST_FILES: usize = 1_000;
const CLAIM: [&str; 3] = ["add", "--force", "--intent-to-add"];

impl Workspace {
    /// Claims those that look like source files: they have the extension of a committed file.
    pub fn claim_ignored_sources(&self) -> Result<Vec<RepoPathBuf>> {
        let committed = Committed::at(self, self.head()?)?;
        let kinds = BTreeSet::from_iter(committed.files.keys().filter_map(|path| kind_of(path)));
        let mut sources = self.ignored_work()?;
        sources.retain(|path| kind_of(path).is_some_and(|kind| kinds.contains(kind)));
        sources.retain(|path| !is_output(path));
        self.git_on(&CLAIM, &sources)?;
        Ok(sources)
    }

    /// Claims all of them, so that they are set aside with whatever else is uncommitted.
    pub fn claim_ignored_work(&self) -> Result<()> {
        self.git_on(&CLAIM, &self.ignored_work()?)
    }

    /// The small ignored files that neither the installation nor the checks have made.
    fn ignored_work(&self) -> Result<Vec<RepoPathBuf>> {
        let mut work = Vec::new();
        for ignored in self.ignored()? {
            if !self.is_work(&ignored) || self.is_litter(&ignored) || is_cache(&ignored) {
                continue;
            }
            let entries = WalkDir::new(self.root.join(&ignored)).follow_root_links(false);
            // What cannot be read could not be committed either.
            for entry in entries.into_iter().flatten().take(MOST_FILES) {
                if let Ok(file) = entry.metadata()
                    && file.is_file()
                    && file.len() <= SMALL_FILE_BYTES as u64
                    && let Ok(path) = entry.path().strip_prefix(&self.root)
                    && let Some(path) = path.to_str().filter(|path| !is_cache(path))
                {
                    work.push(RepoPathBuf::new(path));
                }
            }
        }
        Ok(work)
    }
}

fn kind_of(path: &str) -> Option<&OsStr> {
    Path::new(path).extension()
}

fn is_output(path: &str) -> bool {
    let top = path.split_once('/').map_or(path, |(top, _)| top);
    OUTPUT.contains(&top) || path.contains("/dist/")
}

fn is_cache(path: &str) -> bool {
    let mut names = path.split('/');
    names.any(|name| name.starts_with('.') || name.ends_with(".egg-info") || CACHES.contains(&name))
}
