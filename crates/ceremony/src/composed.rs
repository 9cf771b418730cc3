//! A statement that is worked out and not written yet, and the diff that its proposal will hold.

use std::collections::BTreeMap;

use base::error::Result;
use base::limits;
use format::diff::Diff;
use format::{Change, Content, Digest, File, Mode, Paths, RepoPath, Statement, Unit, lfs};
use ledger::Ids;
use owner::fitting::{DIFF_BYTES, fitting_diff};

use crate::draft::{Note, Texts};
use crate::ground::Ground;

/// The text of a unit that does not exist.
pub static NO_FILES: Content = Content {
    files: BTreeMap::new(),
};

/// A statement, and what it does to each unit that its signer must read.
#[derive(Default)]
pub struct Composed {
    pub statement: Statement,
    /// The units that it only states anew have no step.
    pub steps: BTreeMap<Unit, Step>,
    pub notes: Vec<Note>,
}

/// What a statement does to one unit.
#[derive(Default)]
pub struct Step {
    pub text: Content,
    /// The text of its one good head, if it has that. One that never had a head has no files.
    pub approved: Option<Content>,
    /// The waiting text that it builds on.
    pub waiting: Option<Content>,
    /// It is taken as it stands, so its powers are shown and need no accepting.
    pub is_standing: bool,
}

/// Why a proposal's diff does not carry all of its change. Such a change cannot wait in shadow,
/// since the diff is all that is kept of a waiting text.
#[derive(Debug, thiserror::Error)]
pub enum Bar {
    #[error("a root changes no file")]
    Root,
    #[error("the diff is over {}", limits::describe(DIFF_BYTES))]
    TooLong,
    #[error("{0} is a clone")]
    Clone(String),
    #[error("{0} lies inside {1}")]
    Nested(Unit, String),
    #[error("{0} has no one approved text to go back to")]
    NoApprovedText(Unit),
    #[error("{0} is a submodule")]
    Submodule(String),
    #[error("a folder takes the place of {0}")]
    FolderForFile(String),
    #[error("{0} is kept in Git LFS")]
    Lfs(String),
    #[error("{0} has a file that is not text")]
    Binary(Unit),
}

impl Step {
    pub fn of(ground: &Ground, unit: &Unit, text: Content) -> Result<Self> {
        Ok(Self {
            text,
            approved: ground.approved(unit)?,
            ..Self::default()
        })
    }

    /// The approved text, or no files where there is none.
    pub fn approved_or_none(&self) -> &Content {
        self.approved.as_ref().unwrap_or(&NO_FILES)
    }

    pub fn changes_nothing(&self) -> bool {
        self.approved.as_ref() == Some(&self.text)
    }

    fn bar(&self, unit: &Unit) -> Option<Bar> {
        let Some(approved) = &self.approved else {
            return Some(Bar::NoApprovedText(unit.clone()));
        };
        for (path, old, new) in approved.changes(&self.text) {
            let mut both = [old, new].into_iter().flatten();
            let mut folders = path.parent().prefixes();
            if both.clone().any(|file| file.mode == Mode::Submodule) {
                return Some(Bar::Submodule(path.to_string()));
            }
            if let Some(file) = folders.find(|folder| approved.files.contains_key(*folder)) {
                return Some(Bar::FolderForFile(file.to_string()));
            }
            let Some(new) = new else { continue };
            if new.bytes.as_deref().is_some_and(lfs::is_pointer) {
                return Some(Bar::Lfs(path.to_string()));
            }
            let is_only_a_mode = old.is_some_and(|old| old.digest == new.digest);
            if !is_only_a_mode && both.any(is_binary) {
                return Some(Bar::Binary(unit.clone()));
            }
        }
        None
    }
}

fn is_binary(file: &File) -> bool {
    file.text().is_none_or(|text| text.contains('\0'))
}

impl Composed {
    /// Gives a unit a text that its signer must read, in place of all its heads.
    pub fn add(&mut self, ground: &Ground, unit: &Unit, step: Step) {
        // With no text before and none after, a diff could not show this.
        if step.approved.is_none() && step.text.is_empty() {
            self.notes.push(("removes", unit.to_string()));
        }
        if *unit != Unit::Policy {
            self.state(unit, step.text.digest_as(unit), ground.heads(unit));
        }
        self.steps.insert(unit.clone(), step);
    }

    pub fn state(&mut self, unit: &Unit, digest: Digest, replaces: Ids) {
        let change = Change {
            digest,
            replaces,
            installed: false,
        };
        self.statement.changes.insert(unit.clone(), change);
    }

    /// The new text of each unit that has a step.
    pub fn texts(&self) -> Texts {
        let steps = self.steps.iter();
        Texts::from_iter(steps.map(|(unit, step)| (unit.clone(), step.text.clone())))
    }

    /// The proposal's diff, and why it does not carry the whole change, if it does not.
    pub fn diff(&self, clones: &Paths) -> Result<(Diff, Option<Bar>)> {
        if self.statement.is_root() {
            return Ok((Diff::default(), Some(Bar::Root)));
        }
        let steps = self.steps.values();
        let starts = steps.filter_map(|step| step.waiting.as_ref().or(step.approved.as_ref()));
        let after = Content::union(self.steps.values().map(|step| &step.text));
        let (diff, is_whole) = fitting_diff(&Content::union(starts), &after)?;
        let bar = match clones.first() {
            _ if !is_whole => Some(Bar::TooLong),
            Some(clone) => Some(Bar::Clone(clone.to_string())),
            None => self.steps.keys().find_map(|unit| self.bar_at(unit)),
        };
        Ok((diff, bar))
    }

    fn bar_at(&self, unit: &Unit) -> Option<Bar> {
        let mut above = unit.path().parent().prefixes();
        match above.find(|folder| self.has_step_at(folder)) {
            Some(outer) => Some(Bar::Nested(unit.clone(), outer.to_string())),
            None => self.steps.get(unit)?.bar(unit),
        }
    }

    fn has_step_at(&self, path: &RepoPath) -> bool {
        self.steps.contains_key(&Unit::Path(path.to_owned()))
    }
}
