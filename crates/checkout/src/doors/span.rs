//! Which commits `verify` or a push asks about.

use base::error::{Error, Result};
use gate::Snapshot;
use git::{CommitId, Repo};

/// The commits that are judged.
#[derive(Clone, Copy)]
pub enum Span {
    /// A commit, with all the history behind it.
    Whole(CommitId),
    /// The tip's own files, as a change to the base.
    Range { base: CommitId, tip: CommitId },
    /// What merging the tip into the base would give.
    Merge { base: CommitId, tip: CommitId },
    /// A tip that is new to a receiver, as a change to nothing.
    Arrival(CommitId),
}

impl Span {
    /// What `TIP`, `BASE..TIP` or `BASE...TIP` names.
    pub fn named(repo: &Repo, range: &str) -> Result<Self> {
        if let Some(ends) = range.split_once("...") {
            let (base, tip) = (end_named(repo, ends.0)?, end_named(repo, ends.1)?);
            if repo.is_shallow() && repo.merge_base(base, tip).is_none() {
                let message = format!("{range} has no commit in common in this shallow clone");
                return Err(Error::input(message).help("fetch the rest: git fetch --unshallow"));
            }
            return Ok(Self::Merge { base, tip });
        }
        let Some(ends) = range.split_once("..") else {
            return end_named(repo, range).map(Self::Whole);
        };
        let (base, tip) = (end_named(repo, ends.0)?, end_named(repo, ends.1)?);
        Ok(Self::Range { base, tip })
    }

    pub fn tip(self) -> CommitId {
        match self {
            Self::Whole(tip)
            | Self::Arrival(tip)
            | Self::Range { tip, .. }
            | Self::Merge { tip, .. } => tip,
        }
    }

    pub fn base(self) -> Option<CommitId> {
        match self {
            Self::Range { base, .. } | Self::Merge { base, .. } => Some(base),
            Self::Whole(_) | Self::Arrival(_) => None,
        }
    }

    /// The tip, and then the base.
    pub fn ends(self) -> Vec<CommitId> {
        [self.tip()].into_iter().chain(self.base()).collect()
    }

    pub fn files(self, repo: &Repo) -> Result<Box<dyn Snapshot + '_>> {
        match self {
            Self::Merge { base, tip } => repo.merged(base, tip),
            _ => Ok(Box::new(repo.tree_of(Some(self.tip()))?)),
        }
    }
}

/// An end of a range that is left out is HEAD.
fn end_named(repo: &Repo, name: &str) -> Result<CommitId> {
    repo.commit_named(if name.is_empty() { "HEAD" } else { name })
}
