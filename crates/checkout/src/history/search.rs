//! Searching the history for every version of every record.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use base::error::Result;
use format::{FOLDER, Paths, Policy, Record, RepoPath, RepoPathBuf, SOURCES};
use gate::{Entry, Snapshot};
use git::{CommitId, Repo, Tree};
use serde::{Deserialize, Serialize};

use crate::cache;
use crate::stated::has_records;

const CACHE: &str = "history";

/// A file that a commit holds, and that none of its parents holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Version {
    pub path: RepoPathBuf,
    pub entry: Entry,
    pub commit: CommitId,
}

/// The records behind some commits.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct History {
    tips: Vec<CommitId>,
    /// Where the clone was cut off. Once it is deepened, the same tips have another history.
    cut_at: BTreeSet<CommitId>,
    /// Newest first.
    versions: Vec<Version>,
    /// The commits that brought a list of signers with no record beside it, newest first.
    older_policies: Vec<CommitId>,
}

impl History {
    /// Reads the commits that are behind `tips` and not behind `known`.
    pub fn search(repo: &Repo, tips: &[CommitId], known: &[CommitId]) -> Result<Self> {
        let mut history = Self {
            tips: tips.to_vec(),
            cut_at: repo.cut_at()?,
            ..Self::default()
        };
        if !tips.is_empty() {
            for commit in repo.commits(tips, known, &[FOLDER, Policy::SIGNERS])? {
                history.read(repo, commit)?;
            }
        }
        Ok(history)
    }

    /// The whole history of `tips`, reading only the commits that the last call here did not.
    pub fn remembered(repo: &Repo, tips: &[CommitId]) -> Result<Self> {
        let path = repo.site().state(CACHE);
        let cut_at = repo.cut_at()?;
        let last = cache::load::<Self>(&path).filter(|last| last.cut_at == cut_at);
        let moved = match last {
            Some(last) if last.tips == tips => return Ok(last),
            // Git may have pruned the commits that were remembered.
            Some(last) => last.moved_to(repo, tips).ok(),
            None if cut_at.is_empty() => Self::default().grown_to(repo, tips).unwrap_or_default(),
            None => None,
        };
        let history = moved.map_or_else(|| Self::search(repo, tips, &[]), Ok)?;
        cache::save(&path, &history);
        Ok(history)
    }

    fn moved_to(mut self, repo: &Repo, tips: &[CommitId]) -> Result<Self> {
        if let Some(history) = self.grown_to(repo, tips)? {
            return Ok(history);
        }
        let left: HashSet<_> = repo.commits(&self.tips, tips, &[])?.into_iter().collect();
        self.versions
            .retain(|version| !left.contains(&version.commit));
        self.older_policies.retain(|commit| !left.contains(commit));
        Ok(Self::search(repo, tips, &self.tips)?.followed_by(self))
    }

    /// The usual step from one call to the next is a few commits in a row, and needs no git program.
    fn grown_to(&self, repo: &Repo, tips: &[CommitId]) -> Result<Option<Self>> {
        const FEW: usize = 16;
        let (mut new, mut next) = (Vec::new(), tips.to_vec());
        while next != self.tips {
            match next[..] {
                [commit] if new.len() < FEW && !self.cut_at.contains(&commit) => {
                    new.push(commit);
                    next = repo.parents(commit)?;
                }
                _ => return Ok(None),
            }
        }
        let mut newer = Self {
            tips: tips.to_vec(),
            cut_at: self.cut_at.clone(),
            ..Self::default()
        };
        for commit in new {
            newer.read(repo, commit)?;
        }
        Ok(Some(newer.followed_by(self.clone())))
    }

    fn followed_by(mut self, older: Self) -> Self {
        self.versions.extend(older.versions);
        self.older_policies.extend(older.older_policies);
        self
    }

    fn read(&mut self, repo: &Repo, commit: CommitId) -> Result<()> {
        let files = repo.tree_of(Some(commit))?;
        let parents = match self.cut_at.contains(&commit) {
            true => Vec::new(),
            false => repo.parents(commit)?,
        };
        let first = repo.tree_of(parents.first().copied())?;
        for (path, entry) in new_in_ledger(&files, &first)? {
            let others = parents.get(1..).unwrap_or(&[]);
            if Record::belongs_at(&path) && !entries_at(repo, others, &path)?.contains(&entry) {
                self.versions.push(Version {
                    path,
                    entry,
                    commit,
                });
            }
        }
        if files.has(Policy::SIGNERS)?
            && entries_at(repo, &parents, Policy::SIGNERS)?.is_empty()
            && !has_records(&files)?
        {
            self.older_policies.push(commit);
        }
        Ok(())
    }

    /// Every version of every record, newest first.
    pub fn versions(&self) -> &[Version] {
        &self.versions
    }

    /// The newest commit that brought a version of a record.
    pub fn commit_of(&self, path: &RepoPath) -> Option<CommitId> {
        let mut versions = self.versions.iter();
        versions
            .find(|version| version.path == path)
            .map(|version| version.commit)
    }

    /// The first commit with a policy, if that was one of format 1 or 2.
    pub fn older_root(&self) -> Option<CommitId> {
        self.older_policies.last().copied()
    }

    /// The records for a case about `files`, newest first. A version that they hold adds nothing.
    /// Junk under a record's name never counted, and is left out.
    pub fn records_beside(&self, repo: &Repo, files: &dyn Snapshot) -> Result<Vec<Arc<Record>>> {
        let held = files.list(FOLDER)?;
        let objects = repo.tree_of(None)?;
        let mut seen = HashSet::new();
        let mut found = Vec::new();
        for Version { path, entry, .. } in &self.versions {
            if held.get(path) != Some(entry) && seen.insert((path, &entry.id)) {
                found.extend(objects.record(path, entry)?);
            }
        }
        Ok(found)
    }
}

/// The regular files that `old` lacks or holds otherwise, in the ledger's folder and each source's.
fn new_in_ledger(new: &Tree, old: &Tree) -> Result<Vec<(RepoPathBuf, Entry)>> {
    let mut folders = Paths::from([FOLDER.to_owned()]);
    let brought = old.subtree(SOURCES)?.changed(&new.subtree(SOURCES)?)?;
    folders.extend(brought.iter().map(|path| SOURCES.join(path.parent())));
    let mut found = Vec::new();
    for folder in folders.iter().filter(|folder| folder.is_plain()) {
        let files = new.subtree(folder)?.files_not_in(&old.subtree(folder)?)?;
        let files = files.into_iter();
        found.extend(files.map(|(name, entry)| (folder.join(&name), entry)));
    }
    Ok(found)
}

/// The files that some commits have at a path.
fn entries_at(repo: &Repo, commits: &[CommitId], path: &RepoPath) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for commit in commits {
        entries.extend(repo.tree_of(Some(*commit))?.entry(path)?);
    }
    Ok(entries)
}
