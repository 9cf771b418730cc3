//! What only the git program can tell of the files that fail. It is asked once for them all, so
//! that a hundred edits start no more programs than one does.

use std::cell::OnceCell;

use base::error::Result;
use format::{Paths, RepoPathBuf, Unit};
use gate::{Entries, Verdict};
use git::Repo;

use crate::judging::once;
use crate::survey::units_that_fail;

/// Each answer is fetched when it is first needed.
#[derive(Default)]
pub struct Asked {
    index: OnceCell<Entries>,
    ignored: OnceCell<Paths>,
    has_conflicts: OnceCell<bool>,
}

impl Asked {
    pub fn index(&self, repo: &Repo, verdict: &Verdict) -> Result<&Entries> {
        let roots = units_that_fail(verdict).flat_map(Unit::roots);
        once(&self.index, || {
            repo.staged_at(&Vec::from_iter(roots.filter(|root| root.is_plain())))
        })
    }

    pub fn ignored(&self, repo: &Repo, verdict: &Verdict) -> Result<&Paths> {
        let units = units_that_fail(verdict).filter_map(|unit| verdict.units.get(unit));
        let paths = units.flat_map(|found| found.entries.keys().map(RepoPathBuf::as_path));
        once(&self.ignored, || {
            repo.ignored(&Vec::from_iter(paths.filter(|path| path.is_plain())))
        })
    }

    pub fn has_conflicts(&self, repo: &Repo) -> Result<bool> {
        once(&self.has_conflicts, || repo.has_conflicts()).copied()
    }
}
