//! What git's index holds. Libgit2 reads a small one sooner than git could start. It is slow on a
//! large one, and cannot read one that is split or sparse, so for those git is asked.

use std::path::PathBuf;

use base::error::{Error, Result};
use format::{Paths, RepoPath, RepoPathBuf};
use gate::{Entries, Entry, ObjectId};
use git2::{Index, IndexEntry, ObjectFormat};

use crate::cached_tree::cached_tree;
use crate::{Repo, Tree, TreeId};

/// Past this many paths, the whole index is listed, since a command line holds only so much.
const MOST_PATHSPECS: usize = 200;

/// About 2,500 files.
const SMALL_INDEX_BYTES: u64 = 1 << 18;

impl Repo {
    fn index_file(&self) -> PathBuf {
        let named = std::env::var_os("GIT_INDEX_FILE");
        named.map_or_else(|| self.site().git_dir.join("index"), Into::into)
    }

    /// A folder with no git has an empty one.
    fn small_index(&self) -> Option<Index> {
        let (file, format) = (self.index_file(), self.git.object_format());
        if !self.site().has_git() {
            return Index::new_ext(format).ok();
        }
        let found = file.metadata().ok()?;
        let is_small = found.is_file() && found.len() <= SMALL_INDEX_BYTES;
        is_small.then(|| Index::open_ext(&file, format).ok())?
    }

    /// The files that the next commit would hold.
    pub fn staged(&self) -> Result<Tree<'_>> {
        let id: TreeId = self.ask(&["write-tree"], "")?.parse()?;
        Ok(Tree::new(self, Some(id.0)))
    }

    /// The same in a commit hook, where git has just worked the tree out.
    pub fn being_committed(&self) -> Result<Tree<'_>> {
        let id_length = match self.git.object_format() {
            ObjectFormat::Sha256 => 32,
            _ => 20,
        };
        match cached_tree(&self.index_file(), id_length) {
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
        if let Some(index) = self.small_index() {
            for file in index.iter().filter(|file| !is_in_conflict(file)) {
                let (path, mode) = (path_of(&file), format!("{:o}", file.mode).parse()?);
                if paths.iter().any(|top| top.is_top() || path.is_within(top)) {
                    let id = ObjectId(file.id.as_bytes().into());
                    entries.insert(path, Entry { mode, id });
                }
            }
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
        if let Some(index) = self.small_index() {
            return Ok(index.iter().map(|file| path_of(&file)).collect());
        }
        let names = self.ask(&["ls-files", "-z"], "")?;
        Ok(names.split_terminator('\0').map(RepoPathBuf::new).collect())
    }

    pub fn has_conflicts(&self) -> Result<bool> {
        match self.small_index() {
            Some(index) => Ok(index.has_conflicts()),
            None => Ok(!self.ask(&["ls-files", "--unmerged"], "")?.is_empty()),
        }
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

fn path_of(file: &IndexEntry) -> RepoPathBuf {
    RepoPathBuf::new(String::from_utf8_lossy(&file.path))
}

/// Two bits of its flags give its side in a merge.
fn is_in_conflict(file: &IndexEntry) -> bool {
    file.flags & 0x3000 != 0
}

fn bytes_of(id: &str) -> Result<Vec<u8>> {
    hex::decode(id.trim()).map_err(|_| Error::input(format!("git gave \"{id}\" for an id")))
}
