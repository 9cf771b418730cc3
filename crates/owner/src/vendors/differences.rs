//! Holding some files against a list of those that a vendor published.

use std::collections::BTreeMap;

use format::{Content, File, RepoPath, RepoPathBuf};

/// The files that are not as listed, by their paths inside a folder.
#[derive(Default, PartialEq)]
pub struct Differences {
    pub changed: Vec<String>,
    pub missing: Vec<String>,
    /// Those that the list does not have.
    pub added: Vec<String>,
}

impl Differences {
    /// Both `listed` and `text` have whole paths, which lie in `folder`.
    pub(super) fn between<T>(
        folder: &RepoPath,
        listed: &BTreeMap<RepoPathBuf, T>,
        text: &Content,
        is_same: impl Fn(&T, &File) -> bool,
    ) -> Self {
        let mut differences = Self::default();
        for (path, file) in &text.files {
            match listed.get(path) {
                Some(entry) if is_same(entry, file) => {}
                Some(_) => differences.changed.push(inside(folder, path).to_owned()),
                None => differences.added.push(inside(folder, path).to_owned()),
            }
        }
        for path in listed.keys().filter(|path| !text.files.contains_key(*path)) {
            differences.missing.push(inside(folder, path).to_owned());
        }
        differences
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// A path from a folder on. A unit of one file goes by that file's name.
pub fn inside<'a>(folder: &RepoPath, path: &'a RepoPath) -> &'a str {
    let rest = path.as_str().strip_prefix(folder.as_str());
    let rest = rest.and_then(|rest| rest.strip_prefix('/'));
    rest.unwrap_or(path.file_name())
}
