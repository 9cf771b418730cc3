//! Files that an agent wrote and git ignores. They are in no commit, and would go with the worktree.

use std::collections::BTreeSet;
use std::path::Path;

use super::committed::Committed;
use super::furnish::ignored_in;
use super::workspace::Workspace;
use base::error::Result;
use base::limits::SMALL_FILE_BYTES;
use format::RepoPathBuf;

/// Folders that hold nobody's work, wherever they lie. Nor do hidden ones.
const CACHES: &str = "node_modules venv target htmlcov __pycache__";
/// Folders at the top that usually hold output.
const OUTPUT: &str = "build coverage dist logs out tmp vendor";
/// So many files of one ignored folder are looked at.
const MOST_FILES: usize = 1_000;

impl Workspace {
    /// Those that look like source files. From here on they count as uncommitted work.
    pub fn claim_ignored_sources(&self) -> Result<Vec<RepoPathBuf>> {
        let committed = Committed::at(self, &self.head()?)?;
        let kinds = BTreeSet::from_iter(
            committed
                .files
                .keys()
                .filter_map(|path| Path::new(path).extension()),
        );
        let mut sources = self.ignored_work()?;
        sources.retain(|path| {
            let is_output = path.contains("/dist/")
                || is_among(OUTPUT, path.split('/').next().unwrap_or_default());
            !is_output
                && Path::new(path.as_str())
                    .extension()
                    .is_some_and(|kind| kinds.contains(kind))
        });
        self.claim(&sources).map(|()| sources)
    }

    /// The same for all of them, so that they are set aside with whatever else is uncommitted.
    pub fn claim_ignored_work(&self) -> Result<()> {
        self.claim(&self.ignored_work()?)
    }

    fn claim(&self, paths: &[RepoPathBuf]) -> Result<()> {
        self.git_on(&["add", "--force", "--intent-to-add"], paths)
    }

    /// The small ignored files that neither the installation nor the checks have made.
    fn ignored_work(&self) -> Result<Vec<RepoPathBuf>> {
        let mut work = Vec::new();
        for ignored in ignored_in(&self.root)? {
            if !self.is_work(&ignored) || self.is_litter(&ignored) || is_cache(&ignored) {
                continue;
            }
            let entries = walkdir::WalkDir::new(self.root.join(&ignored)).follow_root_links(false);
            for entry in entries.into_iter().flatten().take(MOST_FILES) {
                let is_small = entry
                    .metadata()
                    .is_ok_and(|file| file.is_file() && file.len() <= SMALL_FILE_BYTES as u64);
                let path = entry
                    .path()
                    .strip_prefix(&self.root)
                    .ok()
                    .and_then(Path::to_str);
                work.extend(
                    path.filter(|path| is_small && !is_cache(path))
                        .map(RepoPathBuf::new),
                );
            }
        }
        Ok(work)
    }
}

fn is_among(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

fn is_cache(path: &str) -> bool {
    path.split('/')
        .any(|name| name.starts_with('.') || name.ends_with(".egg-info") || is_among(CACHES, name))
}
