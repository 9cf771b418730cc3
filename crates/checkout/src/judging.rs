//! Putting some files to the gate, with all that this clone knows beside them.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use base::error::Result;
use base::limits;
use format::{FOLDER, Policy, Record, StatementId, Time, Unit};
use gate::migration::Past;
use gate::{Case, Layout, Overlay, Records, Snapshot, Verdict};
use git::{Branch, CommitId, Repo, Tree};
use serde::{Deserialize, Serialize};

use crate::RememberingVerifier;
use crate::history::{History, Pin, default_records, older, pin};
use crate::stated::has_records;

/// What a verdict depends on, apart from files and the time.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Circumstances {
    /// HEAD, and the commits that are being merged into it.
    pub tips: Vec<CommitId>,
    pub default_branches: Vec<Branch>,
    pub pin: Option<Pin>,
}

/// The clone around a work tree or a commit. What is slow to read is read when it is first needed.
pub(crate) struct Surroundings {
    pub circumstances: Circumstances,
    history: OnceCell<History>,
    default_records: OnceCell<Option<Records>>,
}

/// Gathers the facts for each question that a clone puts to the gate.
#[derive(Clone, Copy)]
pub(crate) struct Clerk<'a> {
    pub repo: &'a Repo,
    pub verifier: &'a RememberingVerifier,
    pub now: Time,
    pub around: &'a Surroundings,
}

/// All that one case borrows.
pub(crate) struct Facts<'a> {
    clerk: Clerk<'a>,
    files: &'a dyn Snapshot,
    /// The same files, with the default branch's ledger where they have none of their own.
    completed: Option<Overlay<'a>>,
    history: Vec<Arc<Record>>,
    older: Option<Past>,
    default_branch: Option<&'a Records>,
}

impl Surroundings {
    pub fn of(repo: &Repo) -> Result<Self> {
        let mut tips = Vec::from_iter(repo.head()?);
        tips.extend(repo.merge_heads()?);
        let circumstances = Circumstances {
            tips,
            default_branches: repo.default_branches(),
            pin: pin::load(repo.site()),
        };
        Ok(Self {
            circumstances,
            history: OnceCell::new(),
            default_records: OnceCell::new(),
        })
    }

    pub fn tips(&self) -> &[CommitId] {
        &self.circumstances.tips
    }

    /// A default branch that is checked out has nothing to add to its own history.
    fn other_default_branches(&self) -> impl Iterator<Item = &Branch> {
        let all = self.circumstances.default_branches.iter();
        all.filter(|branch| !self.tips().contains(&branch.tip))
    }
}

impl<'a> Clerk<'a> {
    /// The records behind HEAD, and behind the commits that are being merged into it.
    pub fn history(self) -> Result<&'a History> {
        once(&self.around.history, || {
            History::remembered(self.repo, self.around.tips())
        })
    }

    /// Whether the history holds a statement. A record's name ends in the start of its id.
    pub fn is_committed(self, id: StatementId) -> Result<bool> {
        let ending = format!("-{:.8}.dsse.json", id.to_string());
        let mut versions = self.history()?.versions().iter();
        Ok(versions.any(|version| version.path.ends_with(&ending)))
    }

    /// The facts about some files that are to follow HEAD.
    pub fn after_history(self, files: &'a dyn Snapshot) -> Result<Facts<'a>> {
        let history = self.history()?;
        let mut facts = self.after_records(files, history.records_beside(self.repo, files)?)?;
        // A pinned root has been let in already, and the search is slow.
        if history.older_root().is_some() && self.around.circumstances.pin.is_none() {
            facts.older = older::past(self.repo, self.around.tips())?;
        }
        Ok(facts)
    }

    /// The facts about some files that must keep these records.
    pub fn after_records(
        self,
        files: &'a dyn Snapshot,
        history: Vec<Arc<Record>>,
    ) -> Result<Facts<'a>> {
        let mut completed = None;
        if history.is_empty()
            && let Some((_, lender)) = self.lender(files)?
        {
            completed = Some(with_ledger_of(files, &lender)?);
        }
        let default_branch = once(&self.around.default_records, || {
            let others = Vec::from_iter(self.around.other_default_branches().cloned());
            default_records(self.repo, &others)
        })?;
        Ok(Facts {
            clerk: self,
            files,
            completed,
            history,
            older: None,
            default_branch: default_branch.as_ref(),
        })
    }

    /// A branch from before the policy has no ledger, and is judged by the default branch's.
    pub fn lender(self, files: &dyn Snapshot) -> Result<Option<(&'a Branch, Tree<'a>)>> {
        if files.has(Policy::SIGNERS)? || has_records(files)? {
            return Ok(None);
        }
        for branch in self.around.other_default_branches() {
            let tree = self.repo.tree_of(Some(branch.tip))?;
            if has_records(&tree)? {
                return Ok(Some((branch, tree)));
            }
        }
        Ok(None)
    }
}

impl Facts<'_> {
    pub fn case(&self) -> Case<'_> {
        let files: &dyn Snapshot = match &self.completed {
            Some(completed) => completed,
            None => self.files,
        };
        let pin = self.clerk.around.circumstances.pin;
        Case {
            chosen: pin.and_then(Pin::chosen_id),
            remembered: pin.map(|pin| pin.id),
            history: &self.history,
            default_branch: self.default_branch,
            older: self.older.as_ref(),
            ..Case::new(files, self.clerk.verifier, self.clerk.now)
        }
    }

    pub fn verdict(&self) -> Result<Verdict> {
        let verdict = gate::judge(&self.case())?;
        self.clerk.verifier.save();
        Ok(verdict)
    }
}

fn with_ledger_of<'a>(files: &'a dyn Snapshot, lender: &Tree) -> Result<Overlay<'a>> {
    let mut entries = lender.list(FOLDER)?;
    entries.extend(Layout::default().entries(&Unit::Policy, lender)?);
    let mut completed = Overlay::new(files, BTreeMap::new());
    for (path, entry) in entries {
        if let Some(bytes) = lender.small_file(&path, &entry, limits::RECORD_BYTES)? {
            completed.put(&path, entry, &bytes);
        }
    }
    Ok(completed)
}

/// Fills a cell the first time that this succeeds.
pub(crate) fn once<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = make()?;
    Ok(cell.get_or_init(|| value))
}
