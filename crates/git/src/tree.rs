//! A git tree as a snapshot.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use base::error::{Error, Result};
use base::limits::{self, TREE_BYTES, TREE_PATHS};
use format::{Mode, RepoPath, RepoPathBuf};
use gate::{Entries, Entry, ObjectId, Snapshot, Wanted};
use git2::{ObjectType, Oid};
use system::disk;

use crate::folder::{Folder, Item, Node, differing, malformed};
use crate::{Repo, TreeId, failure};

/// The files of a commit, or of the index.
#[derive(Clone, Copy)]
pub struct Tree<'a> {
    repo: &'a Repo,
    root: Option<Oid>,
}

impl<'a> Tree<'a> {
    pub(crate) fn new(repo: &'a Repo, root: Option<Oid>) -> Self {
        Self { repo, root }
    }

    /// Git's name for it, as a command takes it. A tree with no files may have none.
    pub fn id(&self) -> Option<TreeId> {
        self.root.map(TreeId)
    }

    /// The same tree, cut down to one of its folders. Paths in it start from that folder.
    pub fn subtree(&self, path: &RepoPath) -> Result<Self> {
        let root = match self.node_at(path)? {
            Some(Node::Folder(id)) => Some(id),
            _ => None,
        };
        Ok(Self::new(self.repo, root))
    }

    /// The regular files, directly in this folder, that `other` lacks or holds otherwise. A name
    /// that stands twice gives both files, and one that is not UTF-8 gives none.
    pub fn files_not_in(&self, other: &Tree) -> Result<Vec<(String, Entry)>> {
        let (old, new) = (self.folder(other.root)?, self.folder(self.root)?);
        let mut files = Vec::new();
        for item in new.items_not_in(&old) {
            if let (Some(name), Node::File(entry)) = (item.name(), item.node()?)
                && entry.mode.is_regular()
            {
                files.push((name.to_owned(), entry));
            }
        }
        Ok(files)
    }

    fn folder(&self, id: Option<Oid>) -> Result<Rc<Folder>> {
        let Some(id) = id else {
            return Ok(Rc::default());
        };
        self.repo.folders.borrow_mut().get(id, || {
            let (_, bytes) = self.repo.read_object(id)?;
            Ok(Folder::new(id, bytes))
        })
    }

    fn node_at(&self, path: &RepoPath) -> Result<Option<Node>> {
        let mut node = self.root.map(Node::Folder);
        if path.is_top() {
            return Ok(node);
        }
        for name in path.split('/') {
            let Some(Node::Folder(id)) = node else {
                return Ok(None);
            };
            node = self
                .folder(Some(id))?
                .item(name.as_bytes())
                .map(Item::node)
                .transpose()?;
        }
        Ok(node)
    }

    /// The paths whose files differ from `other`'s, skipping every folder that is the same in both.
    pub fn changed(&self, other: &Tree) -> Result<BTreeSet<RepoPathBuf>> {
        let mut changed = BTreeSet::new();
        let mut budget = Budget::default();
        let mut pending = vec![(RepoPathBuf::default(), self.root, other.root)];
        pending.retain(|(_, old, new)| old != new);
        while let Some((folder, old, new)) = pending.pop() {
            let old = self.folder(old)?;
            let new = self.folder(new)?;
            budget.read(old.size() + new.size())?;
            for (old, new) in differing(&old, &new).map_err(|()| malformed(&folder))? {
                let Some(item) = old.or(new) else { continue };
                let path = item.path_in(&folder)?;
                budget.visit(&path)?;
                let subfolder = |item: Option<Item>| {
                    item.filter(|item| item.mode().is_none())
                        .map(|item| Oid::from_bytes(item.id).map_err(failure))
                        .transpose()
                };
                let old_folder = subfolder(old)?;
                let new_folder = subfolder(new)?;
                if old_folder != new_folder {
                    pending.push((path.clone(), old_folder, new_folder));
                }
                if [old, new]
                    .into_iter()
                    .flatten()
                    .any(|item| item.mode().is_some())
                {
                    changed.insert(path);
                }
            }
        }
        Ok(changed)
    }
}

/// A few small trees that name one another many times can stand for billions of paths.
#[derive(Default)]
struct Budget {
    paths: usize,
    bytes: usize,
}

impl Budget {
    fn visit(&mut self, path: &RepoPath) -> Result<()> {
        self.paths += 1;
        self.read(path.len())
    }

    fn read(&mut self, bytes: usize) -> Result<()> {
        self.bytes += bytes;
        if self.paths <= TREE_PATHS && self.bytes <= TREE_BYTES {
            return Ok(());
        }
        let bytes = limits::describe(TREE_BYTES);
        let message = format!("a commit has over {TREE_PATHS} paths, or over {bytes} of names");
        Err(Error::refused(message).help("take that commit out of the history"))
    }
}

/// Names that are not UTF-8 can share a lossy form. One entry then pins them all, as a
/// submodule pins its files.
fn together(first: &Entry, second: &Entry) -> Result<Entry> {
    let describe = |entry: &Entry| format!("{} {}", entry.mode.octal(), hex::encode(&entry.id.0));
    let both = format!("{} {}", describe(first), describe(second));
    let id = Oid::hash_object(ObjectType::Blob, both.as_bytes()).map_err(failure)?;
    Ok(Entry {
        mode: Mode::Submodule,
        id: ObjectId(id.as_bytes().into()),
    })
}

impl Snapshot for Tree<'_> {
    fn entry(&self, path: &RepoPath) -> Result<Option<Entry>> {
        Ok(if let Some(Node::File(entry)) = self.node_at(path)? {
            Some(entry)
        } else {
            None
        })
    }

    fn list(&self, path: &RepoPath) -> Result<BTreeMap<RepoPathBuf, Entry>> {
        let mut files = Entries::new();
        let mut budget = Budget::default();
        let mut pending: Vec<_> = self
            .node_at(path)?
            .map(|node| (path.to_owned(), node))
            .into_iter()
            .collect();
        while let Some((path, node)) = pending.pop() {
            match node {
                Node::File(entry) => {
                    let entry = match files.get(&path) {
                        None => entry,
                        Some(first) if path.contains(char::REPLACEMENT_CHARACTER) => {
                            together(first, &entry)?
                        }
                        Some(_) => return Err(malformed(&path)),
                    };
                    files.insert(path, entry);
                }
                Node::Folder(id) => {
                    for item in self.folder(Some(id))?.items() {
                        let path = item.path_in(&path)?;
                        budget.visit(&path)?;
                        pending.push((path, item.node()?));
                    }
                }
            }
        }
        Ok(files)
    }

    fn find(&self, is_wanted: Wanted) -> Result<Entries> {
        let mut files = self.list(RepoPath::TOP)?;
        files.retain(|path, entry| is_wanted(path, entry.mode));
        Ok(files)
    }

    fn size(&self, _: &RepoPath, entry: &Entry) -> Result<u64> {
        let id = Oid::from_bytes(&entry.id.0).map_err(failure)?;
        match entry.mode {
            Mode::Submodule => Ok(id.to_string().len() as u64),
            _ => Ok(self.repo.size_of_object(id)? as u64),
        }
    }

    fn load(&self, path: &RepoPath, entry: &Entry, limit: usize) -> Result<Vec<u8>> {
        let id = Oid::from_bytes(&entry.id.0).map_err(failure)?;
        if entry.mode == Mode::Submodule {
            return Ok(id.to_string().into_bytes());
        }
        if self.repo.size_of_object(id)? > limit {
            return Err(disk::too_large(path, limit));
        }
        Ok(self.repo.read_object(id)?.1)
    }
}
