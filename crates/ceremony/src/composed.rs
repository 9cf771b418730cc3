//! A statement that is worked out and not written yet, and the diff that its proposal will hold.

use std::collections::BTreeMap;

use base::error::Result;
use base::limits;
use format::diff::Diff;
use format::{Change, Content, Digest, File, Mode, Paths, RepoPath, Statement, Unit, lfs};
use ledger::Ids;
use owner::fitting::{DIFF_BYTES, by_hashes, fitting_diff};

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
    /// Git does not hold it. So it is never written or committed, and its diff has only hashes.
    pub is_installed: bool,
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
    #[error("git does not hold {0}")]
    Installed(Unit),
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
        if self.is_installed {
            return Some(Bar::Installed(unit.clone()));
        }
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
            if both.clone().any(File::is_too_long) {
                return Some(Bar::TooLong);
            }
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
            ..Change::default()
        };
        self.statement.changes.insert(unit.clone(), change);
    }

    /// Says of each unit whether git holds it. One that ends, or is only stated anew, stays as it was.
    pub fn mark_installed(&mut self, ground: &Ground) -> Result<()> {
        let installed = ground.project.installed_among(&self.texts())?;
        for (unit, change) in &mut self.statement.changes {
            let was = ground.is_installed(unit) && !change.replaces.is_empty();
            let step = self.steps.get_mut(unit);
            let is_installed = match &step {
                Some(step) if !step.text.is_empty() => installed.contains(unit),
                _ => was,
            };
            change.installed = is_installed && change.digest != Digest::ABSENT;
            step.into_iter()
                .for_each(|step| step.is_installed = is_installed);
        }
        Ok(())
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
        let (mut before, mut after) = (Content::default(), Content::default());
        for step in self.steps.values() {
            let start = step.waiting.as_ref().unwrap_or(step.approved_or_none());
            for (all, text) in [(&mut before, start), (&mut after, &step.text)] {
                all.files.extend(match step.is_installed {
                    true => by_hashes(text).files,
                    false => text.files.clone(),
                });
            }
        }
        let (diff, is_whole) = fitting_diff(&before, &after)?;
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
