//! The project's files as one commit has them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base::error::Result;
use git::CommitId;
use git::ask_git;

use super::workspace::Workspace;

/// One file. Two are equal if they have the same mode and bytes.
#[derive(PartialEq)]
pub struct Entry {
    mode: String,
    object: String,
}

impl Entry {
    pub fn is_executable(&self) -> bool {
        self.mode == "100755"
    }

    /// The commit that it stands for, if it is a submodule.
    pub fn submodule(&self) -> Option<&str> {
        (self.mode == "160000").then_some(&self.object)
    }
}

pub struct Committed {
    folder: PathBuf,
    /// By their paths from the project's folder.
    pub files: BTreeMap<String, Entry>,
}

impl Committed {
    pub fn at(workspace: &Workspace, commit: &CommitId) -> Result<Self> {
        let folder = workspace.folder();
        let listing = ask_git(&folder, &["ls-tree", "-r", "-z", &commit.to_string()], "")?;
        let files = listing.split('\0').filter_map(entry).collect();
        Ok(Self { folder, files })
    }

    pub fn text(&self, path: &str) -> Result<Option<String>> {
        let file = self
            .files
            .get(path)
            .filter(|file| file.submodule().is_none());
        let text = file.map(|file| ask_git(&self.folder, &["cat-file", "blob", &file.object], ""));
        Ok(text
            .transpose()?
            .map(|text| text.trim_start_matches('\u{FEFF}').to_owned()))
    }
}

fn entry(line: &str) -> Option<(String, Entry)> {
    let (about, path) = line.split_once('\t')?;
    let (mode, object) = (about.split(' ').next()?, about.rsplit(' ').next()?);
    Some((
        path.to_owned(),
        Entry {
            mode: mode.to_owned(),
            object: object.to_owned(),
        },
    ))
}
