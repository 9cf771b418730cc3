//! What git's index holds. Libgit2 cannot read a split or a sparse index, so git is asked.

use base::error::{Error, Result};
use format::{Paths, RepoPath, RepoPathBuf};
use gate::{Entries, Entry, ObjectId};
use git2::ObjectFormat;

use crate::cached_tree::cached_tree;
use crate::{Repo, Tree, TreeId};

/// Past this many paths, the whole index is listed, since a command line holds only so much.
const MOST_PATHSPECS: usize = 200;

impl Repo {
    /// The files that the next commit would hold.
    pub fn staged(&self) -> Result<Tree<'_>> {
        let id: TreeId = self.ask(&["write-tree"], "")?.parse()?;
        Ok(Tree::new(self, Some(id.0)))
    }

    /// The same in a commit hook, where git has just worked the tree out.
    pub fn being_committed(&self) -> Result<Tree<'_>> {
        let named = std::env::var_os("GIT_INDEX_FILE");
        let index = named.map_or_else(|| self.site().git_dir.join("index"), Into::into);
        let id_length = match self.git.object_format() {
            ObjectFormat::Sha256 => 32,
            _ => 20,
        };
        match cached_tree(&index, id_length) {
            Some(tree) => Ok(Tree::new(self, Some(tree))),
            None => self.staged(),
        }
    }

    /// The index's files, which take in all that are at or below some paths. Those that are in
    /// conflict are left out.
    pub fn staged_at(&self, paths: &[&RepoPath]) -> Result<Entries> {
        let mut entries = Entries::new();
        if paths.is_empty() {
            return Ok(entries);
        }
        let named = if paths.len() <= MOST_PATHSPECS {
            paths
        } else {
            &[]
        };
        let listed = self
            .command(&["ls-files", "--stage", "-z"])
            .on(named)
            .ask("")?;
        for line in listed.split_terminator('\0') {
            if let Some((fields, path)) = line.split_once('\t')
                && let [mode, id, "0"] = fields.split(' ').collect::<Vec<_>>()[..]
            {
                let mode = mode.parse()?;
                let id = ObjectId(bytes_of(id)?.into());
                entries.insert(RepoPathBuf::new(path), Entry { mode, id });
            }
        }
        Ok(entries)
    }

    /// Every path in the index.
    pub fn tracked(&self) -> Result<Paths> {
        let names = self.ask(&["ls-files", "-z"], "")?;
        Ok(names.split_terminator('\0').map(RepoPathBuf::new).collect())
    }

    pub fn has_conflicts(&self) -> Result<bool> {
        Ok(!self.ask(&["ls-files", "--unmerged"], "")?.is_empty())
    }

    pub fn is_sparse(&self) -> bool {
        *self
            .is_sparse
            .get_or_init(|| self.flag("core.sparseCheckout") == Some(true))
    }

    /// Whether a sparse checkout leaves a file out of the work tree.
    pub fn is_left_out(&self, path: &RepoPath) -> Result<bool> {
        if !self.is_sparse() {
            return Ok(false);
        }
        let left_out = self.left_out.get_or_init(|| self.list_left_out());
        let left_out = left_out.as_ref().map_err(Error::clone)?;
        Ok(path.prefixes().any(|folder| left_out.contains(folder)))
    }

    fn list_left_out(&self) -> Result<Paths> {
        let listed = self.ask(&["ls-files", "--sparse", "-t", "-z"], "")?;
        let skipped = listed
            .split('\0')
            .filter_map(|line| line.strip_prefix("S "));
        Ok(skipped
            .map(|path| RepoPathBuf::new(path.trim_end_matches('/')))
            .collect())
    }
}

fn bytes_of(id: &str) -> Result<Vec<u8>> {
    hex::decode(id.trim()).map_err(|_| Error::input(format!("git gave \"{id}\" for an id")))
}
