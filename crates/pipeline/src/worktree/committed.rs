//! The project's files as one commit has them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use base::error::Result;
use git::{CommitId, Git};

use super::workspace::Workspace;

/// One file. Two are equal if they have the same mode and bytes.
#[derive(PartialEq)]
pub struct Entry {
    mode: String,
    object: String,
}

impl Entry {
    /// Reads a line of `git ls-tree`: `MODE KIND OBJECT`, a tab, and the path.
    fn parse(line: &str) -> Option<(String, Self)> {
        let (about, path) = line.split_once('\t')?;
        let mode = about.split(' ').next()?.to_owned();
        let object = about.rsplit(' ').next()?.to_owned();
        Some((path.to_owned(), Self { mode, object }))
    }

    pub fn is_executable(&self) -> bool {
        self.mode == "100755"
    }

    /// The commit that it stands for, if it is a submodule.
    pub fn submodule(&self) -> Option<&str> {
        (self.mode == "160000").then_some(&self.object)
    }
}

/// The files of one commit that lie in the project's folder.
pub struct Committed {
    folder: PathBuf,
    /// By their paths from that folder.
    pub files: BTreeMap<String, Entry>,
}

impl Committed {
    pub fn at(workspace: &Workspace, commit: CommitId) -> Result<Self> {
        let folder = workspace.folder();
        let listing = Git::new(&folder, &["ls-tree", "-r", "-z", &commit.to_string()]).ask("")?;
        let files = listing.split('\0').filter_map(Entry::parse).collect();
        Ok(Self { folder, files })
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    /// A file's text, which is empty if there is no such file.
    pub fn text(&self, path: &str) -> Result<String> {
        let file = self.files.get(path);
        let Some(file) = file.filter(|file| file.submodule().is_none()) else {
            return Ok(String::new());
        };
        let text = Git::new(&self.folder, &["cat-file", "blob", &file.object]).ask("")?;
        Ok(text.trim_start_matches('\u{FEFF}').to_owned())
    }

    /// The paths that another commit has added, changed or removed.
    pub fn differing<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        let all = BTreeSet::from_iter(self.files.keys().chain(other.files.keys()));
        let paths = all.into_iter().map(String::as_str);
        paths.filter(|path| self.files.get(*path) != other.files.get(*path))
    }
}
