//! A git tree as a snapshot.

use std::rc::Rc;
use std::sync::Arc;

use base::error::{Error, Result};
use base::limits::{self, TREE_BYTES, TREE_PATHS};
use format::{Mode, Paths, Record, RepoPath, RepoPathBuf};
use gate::{Entries, Entry, ObjectId, Snapshot, Wanted};
use git2::{ObjectType, Oid};
use system::disk;

use crate::errors::{failure, malformed_tree};
use crate::folder::{Folder, Item, Node, differing};
use crate::{Repo, TreeId};

pub(crate) type Files = Vec<(RepoPathBuf, Entry)>;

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
        let root = self.node_at(path)?.as_ref().and_then(Node::folder);
        Ok(Self::new(self.repo, root))
    }

    /// The regular files, directly in this folder, that `other` lacks or holds otherwise. A name
    /// that stands twice gives both files, and one that is not UTF-8 gives none.
    pub fn files_not_in(&self, other: &Tree) -> Result<Vec<(String, Entry)>> {
        let (old, new) = (self.folder(other.root)?, self.folder(self.root)?);
        let items = new.items_not_in(&old).into_iter();
        let files = items.filter_map(|item| Some((item.name()?.to_owned(), item.file()?)));
        Ok(files.filter(|(_, entry)| entry.mode.is_regular()).collect())
    }

    /// The paths whose files differ from `other`'s, skipping every folder that is the same in both.
    pub fn changed(&self, other: &Tree) -> Result<Paths> {
        let mut changed = Paths::new();
        let mut budget = Budget::default();
        let mut pending = vec![(RepoPathBuf::default(), self.root, other.root)];
        while let Some((folder, old, new)) = pending.pop() {
            if old == new {
                continue;
            }
            let (old, new) = (self.folder(old)?, self.folder(new)?);
            budget.read(old.size() + new.size())?;
            for [old, new] in differing(&old, &new).ok_or_else(|| malformed_tree(&folder))? {
                let Some(item) = old.or(new) else { continue };
                let path = item.path_in(&folder)?;
                budget.visit(&path)?;
                pending.push((path.clone(), subfolder(old)?, subfolder(new)?));
                if old
                    .and_then(Item::file)
                    .or(new.and_then(Item::file))
                    .is_some()
                {
                    changed.insert(path);
                }
            }
        }
        Ok(changed)
    }

    /// All its files, unless it has more files and folders than this. The rest are then not read.
    pub fn at_most(&self, most: usize) -> Result<Option<Entries>> {
        let mut seen = 0_usize;
        let mut pending = Vec::from_iter(self.root);
        while let Some(id) = pending.pop() {
            for item in self.folder(Some(id))?.items() {
                seen += 1;
                if seen > most {
                    return Ok(None);
                }
                pending.extend(item.node()?.folder());
            }
        }
        self.list(RepoPath::TOP).map(Some)
    }

    fn folder(&self, id: Option<Oid>) -> Result<Rc<Folder>> {
        let Some(id) = id else {
            return Ok(Rc::default());
        };
        let mut recent = self.repo.folders.borrow_mut();
        recent.get(id, || Ok(Folder::new(id, self.repo.read_object(id)?.1)))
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
            let folder = self.folder(Some(id))?;
            node = folder.item(name.as_bytes()).map(Item::node).transpose()?;
        }
        Ok(node)
    }

    /// The files at or below a path, in order. Git keeps them nearly in that order, so sorting
    /// them once costs far less than finding the place of each in a map.
    fn files_at(&self, path: &RepoPath) -> Result<Files> {
        let mut files = Vec::new();
        let mut budget = Budget::default();
        let mut pending = Vec::from_iter(self.node_at(path)?.map(|node| (path.to_owned(), node)));
        while let Some((path, node)) = pending.pop() {
            match node {
                Node::File(entry) => files.push((path, entry)),
                Node::Folder(id) => {
                    for item in self.folder(Some(id))?.items() {
                        let path = item.path_in(&path)?;
                        budget.visit(&path)?;
                        pending.push((path, item.node()?));
                    }
                }
            }
        }
        files.sort_by(|(one, _), (other, _)| one.cmp(other));
        one_for_each_path(files)
    }
}

fn subfolder(item: Option<Item>) -> Result<Option<Oid>> {
    let node = item.map(Item::node).transpose()?;
    Ok(node.as_ref().and_then(Node::folder))
}

/// Names that are not UTF-8 can share a lossy form. One entry then pins them all, as a submodule
/// pins its files. No other path may stand twice.
fn one_for_each_path(sorted: Files) -> Result<Files> {
    let mut files = Files::with_capacity(sorted.len());
    for (path, entry) in sorted {
        match files.last_mut().filter(|(last, _)| *last == path) {
            None => files.push((path, entry)),
            Some((_, first)) if path.contains(char::REPLACEMENT_CHARACTER) => {
                *first = together(first, &entry)?;
            }
            Some(_) => return Err(malformed_tree(&path)),
        }
    }
    Ok(files)
}

fn together(first: &Entry, second: &Entry) -> Result<Entry> {
    let both = [first, second]
        .map(|entry| format!("{} {}", entry.mode.octal(), hex::encode(&entry.id.0)))
        .join(" ");
    let id = Oid::hash_object(ObjectType::Blob, both.as_bytes()).map_err(failure)?;
    Ok(Entry {
        mode: Mode::Submodule,
        id: ObjectId(id.as_bytes().into()),
    })
}

fn oid_of(entry: &Entry) -> Result<Oid> {
    Oid::from_bytes(&entry.id.0).map_err(failure)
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

impl Snapshot for Tree<'_> {
    fn entry(&self, path: &RepoPath) -> Result<Option<Entry>> {
        Ok(match self.node_at(path)? {
            Some(Node::File(entry)) => Some(entry),
            _ => None,
        })
    }

    fn list(&self, path: &RepoPath) -> Result<Entries> {
        self.files_at(path).map(Entries::from_iter)
    }

    fn find(&self, is_wanted: Wanted) -> Result<Entries> {
        let last = self.repo.last_searched.take();
        let files = match last.filter(|(root, _)| *root == self.root) {
            Some((_, files)) => files,
            None => self.files_at(RepoPath::TOP)?,
        };
        let wanted = files
            .iter()
            .filter(|(path, entry)| is_wanted(path, entry.mode));
        let wanted = Entries::from_iter(wanted.cloned());
        self.repo.last_searched.set(Some((self.root, files)));
        Ok(wanted)
    }

    fn size(&self, _: &RepoPath, entry: &Entry) -> Result<u64> {
        let id = oid_of(entry)?;
        match entry.mode {
            Mode::Submodule => Ok(id.to_string().len() as u64),
            _ => Ok(self.repo.size_of_object(id)? as u64),
        }
    }

    fn load(&self, path: &RepoPath, entry: &Entry, limit: usize) -> Result<Vec<u8>> {
        let id = oid_of(entry)?;
        if entry.mode == Mode::Submodule {
            return Ok(id.to_string().into_bytes());
        }
        let bytes = self.repo.read_within(id, limit)?;
        bytes.ok_or_else(|| disk::too_large(path, limit))
    }

    /// The trait's own way would ask git for the size twice.
    fn small_file(&self, _: &RepoPath, entry: &Entry, limit: usize) -> Result<Option<Vec<u8>>> {
        if !entry.mode.is_regular() {
            return Ok(None);
        }
        self.repo.read_within(oid_of(entry)?, limit)
    }

    /// A tip, its base and the default branch mostly hold the same records, so each is parsed once.
    fn record(
        &self,
        path: &RepoPath,
        entry: &Entry,
    ) -> Result<std::result::Result<Arc<Record>, String>> {
        let key = (path.to_owned(), entry.id.clone());
        if entry.mode.is_regular()
            && let Some(known) = self.repo.records.borrow().get(&key)
        {
            return Ok(Ok(Arc::clone(known)));
        }
        let record = gate::read_record(self, path, entry)?.map(Arc::new);
        if let Ok(record) = &record {
            self.repo
                .records
                .borrow_mut()
                .insert(key, Arc::clone(record));
        }
        Ok(record)
    }
}
