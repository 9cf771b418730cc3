//! What guarded files name, such as a plugin's folder or an `@` import. That is guarded as well.

use format::named::Named;
use format::{Paths, Patterns, RepoPath};
use serde::{Deserialize, Serialize};

/// All that is named. The paths are folded, since some file systems ignore letter case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reach {
    files: Paths,
    folders: Paths,
    patterns: Patterns,
    /// Files that count only if git tracks them.
    built: Paths,
    /// The folders above those files and folders. A link there would turn the name elsewhere.
    way: Paths,
}

impl Reach {
    pub(crate) fn add(&mut self, named: &Named) {
        let (set, path) = match named {
            Named::File(path) => (&mut self.files, path.folded()),
            Named::Folder(path) => (&mut self.folders, path.folded()),
            Named::Pattern(pattern) => return self.patterns.add(pattern),
            Named::Built(path) => return self.built.extend([path.folded()]),
        };
        let above = path.parent().prefixes().map(RepoPath::to_owned);
        self.way.extend(above.filter(|folder| !folder.is_top()));
        set.insert(path);
    }

    pub(crate) fn holds(&self, path: &RepoPath) -> bool {
        self.names_file(path) || self.folder_above(path).is_some()
    }

    pub(crate) fn names_file(&self, path: &RepoPath) -> bool {
        self.files.contains(&path.folded()) || self.patterns.matches(path)
    }

    pub(crate) fn is_built(&self, path: &RepoPath) -> bool {
        self.built.contains(&path.folded())
    }

    pub(crate) fn leads_through(&self, path: &RepoPath) -> bool {
        self.way.contains(&path.folded()) || self.patterns.leads_through(path)
    }

    /// The outermost named folder that a path is, or lies in.
    pub fn folder_above<'a>(&self, path: &'a RepoPath) -> Option<&'a RepoPath> {
        let mut above = path.prefixes().take_while(|_| !self.folders.is_empty());
        above.find(|folder| self.folders.contains(&folder.folded()))
    }
}
