//! Putting some files to the gate, with all that this clone knows beside them.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use base::error::Result;
use base::limits;
use format::{FOLDER, Policy, ProposalName, Record, Settings, Time, Unit};
use gate::{Case, Layout, Overlay, Records, Snapshot, Verdict};
use git::{Branch, CommitId, Repo, Tree};

use crate::RememberingVerifier;
use crate::history::{self, History, older, pin};
use crate::survey::Circumstances;

/// The clone around a work tree or a commit: its history, its pin and its default branch.
pub(crate) struct Surroundings {
    pub circumstances: Circumstances,
    pub default_branches: Vec<Branch>,
    history: OnceCell<History>,
    default_records: OnceCell<Option<Records>>,
}

/// One question to the gate.
#[derive(Clone, Copy)]
pub(crate) struct Judge<'a> {
    pub repo: &'a Repo,
    pub verifier: &'a RememberingVerifier,
    pub now: Time,
    pub around: &'a Surroundings,
}

impl Surroundings {
    pub fn of(repo: &Repo) -> Result<Self> {
        let default_branches = repo.default_branches();
        let circumstances = Circumstances {
            tips: repo
                .head()?
                .into_iter()
                .chain(repo.merge_heads()?)
                .collect(),
            default_tips: default_branches.iter().map(|branch| branch.tip).collect(),
            pin: pin::load(repo.site()),
        };
        Ok(Self {
            circumstances,
            default_branches,
            history: OnceCell::new(),
            default_records: OnceCell::new(),
        })
    }

    pub fn tips(&self) -> &[CommitId] {
        &self.circumstances.tips
    }

    pub fn history(&self, repo: &Repo) -> Result<&History> {
        once(&self.history, || History::remembered(repo, self.tips()))
    }

    /// A branch that is checked out has nothing to add to its own history.
    fn default_records(&self, repo: &Repo) -> Result<Option<&Records>> {
        let records = once(&self.default_records, || {
            let mut others = self.default_branches.clone();
            others.retain(|branch| !self.tips().contains(&branch.tip));
            history::default_records(repo, &others)
        });
        Ok(records?.as_ref())
    }
}

impl<'a> Judge<'a> {
    /// The verdict on some files that are to follow HEAD.
    pub fn after_history(self, files: &dyn Snapshot) -> Result<Verdict> {
        self.with_history(files, |case| self.verdict(case))
    }

    pub fn verdict(self, case: &Case) -> Result<Verdict> {
        let verdict = gate::judge(case)?;
        self.verifier.save();
        Ok(verdict)
    }

    /// Hands on the case of some files that are to follow HEAD.
    pub fn with_history<T>(
        self,
        files: &dyn Snapshot,
        ask: impl FnOnce(&Case) -> Result<T>,
    ) -> Result<T> {
        let history = self.around.history(self.repo)?;
        let records = history.records_beside(self.repo, files)?;
        // A pinned root has been let in already, and the search is slow.
        let is_asked = history.older_root().is_some() && self.around.circumstances.pin.is_none();
        let past = if is_asked {
            older::past(self.repo, self.around.tips())?
        } else {
            None
        };
        self.with_records(files, &records, |case| {
            ask(&Case {
                older: past.as_ref(),
                ..*case
            })
        })
    }

    /// Hands on the case of some files that must keep these records.
    pub fn with_records<T>(
        self,
        files: &dyn Snapshot,
        history: &[Arc<Record>],
        ask: impl FnOnce(&Case) -> Result<T>,
    ) -> Result<T> {
        let lender = if history.is_empty() {
            self.lender(files)?
        } else {
            None
        };
        let completed = lender
            .map(|(_, tree)| with_ledger_of(files, &tree))
            .transpose()?;
        let files = completed
            .as_ref()
            .map_or(files, |files| files as &dyn Snapshot);
        let mut case = Case {
            history,
            default_branch: self.around.default_records(self.repo)?,
            ..Case::new(files, self.verifier, self.now)
        };
        if let Some(pin) = self.around.circumstances.pin {
            pin.tell(&mut case);
        }
        ask(&case)
    }

    /// A branch from before the policy has no ledger, and is judged by the default branch's.
    pub fn lender(self, files: &dyn Snapshot) -> Result<Option<(&'a Branch, Tree<'a>)>> {
        if files.has(Policy::SIGNERS)? || has_records(files)? {
            return Ok(None);
        }
        for branch in &self.around.default_branches {
            let tree = self.repo.tree_of(Some(branch.tip))?;
            if !self.around.tips().contains(&branch.tip) && has_records(&tree)? {
                return Ok(Some((branch, tree)));
            }
        }
        Ok(None)
    }
}

pub(crate) fn has_records(files: &dyn Snapshot) -> Result<bool> {
    Ok(files
        .list(FOLDER)?
        .keys()
        .any(|path| ProposalName::is_record(path)))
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

/// What some files say that their settings are. Nobody need have signed that.
pub(crate) fn stated_settings(files: &dyn Snapshot) -> Result<Option<Settings>> {
    let Some(entry) = files.entry(Policy::SETTINGS)? else {
        return Ok(None);
    };
    let bytes = files.small_file(Policy::SETTINGS, &entry, limits::SMALL_FILE_BYTES)?;
    Ok(bytes.and_then(|bytes| Settings::parse(&bytes).ok()))
}

/// Fills a cell the first time that this succeeds.
pub(crate) fn once<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = make()?;
    Ok(cell.get_or_init(|| value))
}
