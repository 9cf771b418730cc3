//! Unified diffs over a unit's files. A diff applies exactly or not at all, and can be run backwards.

mod apply;
mod make;
mod parse;

pub use parse::Locate;

use std::collections::BTreeMap;

use crate::{Digest, Mode, RepoPath, RepoPathBuf, Unit};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diff {
    pub files: Vec<FilePatch>,
}

/// What a diff does to one file.
#[derive(Clone, Debug, PartialEq)]
pub struct FilePatch {
    pub path: RepoPathBuf,
    pub action: Action,
    pub hunks: Vec<Hunk>,
    /// In place of hunks, for a file that is not text.
    pub hashes: Option<Hashes>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Create(Mode),
    Delete(Mode),
    /// With the old and new modes, if they differ.
    Modify(Option<(Mode, Mode)>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hunk {
    /// Lines of the old file before this hunk.
    pub old_start: usize,
    /// Lines of the new file before this hunk.
    pub new_start: usize,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub sign: Sign,
    /// With its line ending, which only a file's last line can lack.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Context,
    Removed,
    Added,
}

impl Sign {
    pub fn symbol(self) -> char {
        match self {
            Self::Context => ' ',
            Self::Removed => '-',
            Self::Added => '+',
        }
    }
}

impl Hunk {
    /// The lines of one side: all but those with the other side's sign.
    fn without(&self, sign: Sign) -> impl Iterator<Item = &str> {
        self.lines
            .iter()
            .filter(move |line| line.sign != sign)
            .map(|line| line.text.as_str())
    }

    /// `@@ -3,7 +3,8 @@`.
    pub fn heading(&self) -> String {
        let range =
            |start: usize, length: usize| format!("{},{length}", start + usize::from(length > 0));
        let old = range(self.old_start, self.without(Sign::Added).count());
        format!(
            "@@ -{old} +{} @@",
            range(self.new_start, self.without(Sign::Removed).count())
        )
    }
}

/// The hashes of a file before and after. A side that has no file has [`Digest::ABSENT`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hashes {
    pub old: Digest,
    pub new: Digest,
}

impl FilePatch {
    /// Whether a reader sees in it all the text that it brings.
    pub fn shows_its_text(&self) -> bool {
        let brings_submodule = matches!(
            self.action,
            Action::Create(Mode::Submodule) | Action::Modify(Some((_, Mode::Submodule)))
        );
        !brings_submodule && (self.hashes.is_none() || matches!(self.action, Action::Delete(_)))
    }

    /// The lines that the hunks show of one side.
    pub fn side_without(&self, sign: Sign) -> String {
        self.hunks
            .iter()
            .flat_map(|hunk| hunk.without(sign))
            .collect()
    }
}

impl Diff {
    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.files.iter().map(|patch| patch.path.as_path())
    }

    /// Its patches, sorted by path, from which [`Self::within`] picks.
    pub fn by_path(&self) -> BTreeMap<&RepoPath, &FilePatch> {
        self.paths().zip(&self.files).collect()
    }

    /// The patches of one unit's files.
    pub fn within(patches: &BTreeMap<&RepoPath, &FilePatch>, unit: &Unit) -> Self {
        let top = unit.path();
        let near = patches
            .range(top..)
            .take_while(|(path, _)| path.starts_with(top.as_str()));
        let own = near.filter(|(path, _)| unit.contains(path));
        Self {
            files: own.map(|(_, patch)| (*patch).clone()).collect(),
        }
    }

    pub fn count(&self, sign: Sign) -> usize {
        let lines = self
            .files
            .iter()
            .flat_map(|file| &file.hunks)
            .flat_map(|hunk| &hunk.lines);
        lines.filter(|line| line.sign == sign).count()
    }
}

#[cfg(test)]
mod tests;
