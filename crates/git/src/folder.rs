//! One folder of a commit, read straight from the bytes of git's tree object.
//!
//! Libgit2's own trees do not serve. It parses a folder of over 4 KB anew for each look-up, and its
//! search misses an entry that is out of order, which git would still check out.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use base::ends::shared_ends;
use base::error::Result;
use format::{Mode, RepoPath, RepoPathBuf};
use gate::{Entry, ObjectId};
use git2::Oid;

use crate::errors::{failure, malformed_tree};

/// One tree object, unparsed but for where each entry starts.
#[derive(Default)]
pub struct Folder {
    bytes: Vec<u8>,
    id_length: usize,
    lookups: Cell<usize>,
    /// Where each name's entry starts, once that is worth knowing.
    starts: OnceCell<HashMap<Box<[u8]>, usize>>,
}

/// One entry of a tree object.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    /// The whole entry, of which the other fields are parts.
    bytes: &'a [u8],
    mode: &'a [u8],
    name: &'a [u8],
    id: &'a [u8],
}

impl PartialEq for Item<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl Folder {
    pub fn new(id: Oid, bytes: Vec<u8>) -> Self {
        Self {
            bytes,
            id_length: id.as_bytes().len(),
            ..Self::default()
        }
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn item(&self, name: &[u8]) -> Option<Item<'_>> {
        const LOOKUPS_BEFORE_INDEXING: usize = 16;
        if self.lookups.replace(self.lookups.get() + 1) < LOOKUPS_BEFORE_INDEXING {
            return self.items().find(|item| item.name == name);
        }
        let starts = self.starts.get_or_init(|| {
            let mut starts = HashMap::new();
            let mut start = 0;
            for item in self.items() {
                starts.entry(item.name.into()).or_insert(start);
                start += item.bytes.len();
            }
            starts
        });
        self.items_from(*starts.get(name)?).next()
    }

    pub fn items(&self) -> impl Iterator<Item = Item<'_>> {
        self.items_from(0)
    }

    /// The entries that `other` does not hold. Two versions of a folder mostly differ in one
    /// place, so what they share at both ends is passed over first.
    pub fn items_not_in<'a>(&'a self, other: &'a Self) -> Vec<Item<'a>> {
        let start = self.shared_start(other);
        let mut ours: Vec<_> = self.items_from(start).collect();
        let mut theirs: Vec<_> = other.items_from(start).collect();
        while ours.last().is_some() && ours.last() == theirs.last() {
            ours.pop();
            theirs.pop();
        }
        let theirs: HashSet<_> = theirs.iter().map(|item| item.bytes).collect();
        ours.retain(|item| !theirs.contains(item.bytes));
        ours
    }

    /// Where the first entry starts that the two do not share.
    fn shared_start(&self, other: &Self) -> usize {
        let mut start = 0;
        for item in self.items() {
            let end = start + item.bytes.len();
            if other.bytes.get(start..end) != Some(item.bytes) {
                break;
            }
            start = end;
        }
        start
    }

    fn items_from(&self, start: usize) -> impl Iterator<Item = Item<'_>> {
        let mut rest = self.bytes.get(start..).unwrap_or_default();
        std::iter::from_fn(move || {
            let (head, tail) = rest.split_at(memchr::memchr(0, rest)?);
            let (mode, name) = head.split_at(head.iter().position(|byte| *byte == b' ')?);
            let (id, tail) = tail[1..].split_at_checked(self.id_length)?;
            let bytes = &rest[..rest.len() - tail.len()];
            rest = tail;
            Some(Item {
                bytes,
                mode,
                name: &name[1..],
                id,
            })
        })
    }
}

impl<'a> Item<'a> {
    pub fn name(self) -> Option<&'a str> {
        str::from_utf8(self.name).ok()
    }

    /// `None` for a folder.
    pub fn file(self) -> Option<Entry> {
        let bits = self.mode.iter().fold(0_u32, |bits, digit| {
            bits.wrapping_mul(8) | u32::from(digit & 7)
        });
        let mode = match bits & 0o170_000 {
            0o040_000 => return None,
            0o120_000 => Mode::Link,
            0o100_000 if bits & 0o100 == 0 => Mode::Plain,
            0o100_000 => Mode::Executable,
            _ => Mode::Submodule,
        };
        let id = ObjectId(self.id.into());
        Some(Entry { mode, id })
    }

    pub fn node(self) -> Result<Node> {
        match self.file() {
            Some(entry) => Ok(Node::File(entry)),
            None => Oid::from_bytes(self.id).map(Node::Folder).map_err(failure),
        }
    }

    pub fn path_in(self, folder: &RepoPath) -> Result<RepoPathBuf> {
        let path = folder.join(&String::from_utf8_lossy(self.name));
        // Such a name is one file to a checkout and another to a look-up.
        if self.name.contains(&b'/') || matches!(self.name, b"" | b"." | b"..") {
            return Err(malformed_tree(&path));
        }
        Ok(path)
    }
}

/// What a name in a folder stands for.
pub enum Node {
    File(Entry),
    Folder(Oid),
}

impl Node {
    pub fn folder(&self) -> Option<Oid> {
        match self {
            Self::Folder(id) => Some(*id),
            Self::File(_) => None,
        }
    }
}

/// What two versions of a folder hold under one name: the old one first.
pub type Pair<'a> = [Option<Item<'a>>; 2];

/// The entries that differ. `None` if the new folder holds one of their names twice.
pub fn differing<'a>(old: &'a Folder, new: &'a Folder) -> Option<Vec<Pair<'a>>> {
    let (old, new) = (Vec::from_iter(old.items()), Vec::from_iter(new.items()));
    let (head, tail) = shared_ends(&old, &new);
    let mut pairs: BTreeMap<&[u8], Pair> = BTreeMap::new();
    for item in &old[head..old.len() - tail] {
        pairs.entry(item.name).or_default()[0] = Some(*item);
    }
    for item in &new[head..new.len() - tail] {
        pairs.entry(item.name).or_default();
    }
    for item in new {
        if let Some([_, found]) = pairs.get_mut(item.name)
            && found.replace(item).is_some()
        {
            return None;
        }
    }
    Some(Vec::from_iter(
        pairs.into_values().filter(|[old, new]| old != new),
    ))
}

/// The folders that were used last. A walk needs most folders twice: as the new side of one
/// commit, and as the old side of a later one.
#[derive(Default)]
pub struct RecentFolders {
    newer: HashMap<Oid, Rc<Folder>>,
    older: HashMap<Oid, Rc<Folder>>,
    newer_bytes: usize,
}

impl RecentFolders {
    /// Twice this is kept at most, unless single folders are larger.
    const BYTES: usize = 8 << 20;

    pub fn get(&mut self, id: Oid, read: impl FnOnce() -> Result<Folder>) -> Result<Rc<Folder>> {
        if let Some(folder) = self.newer.get(&id) {
            return Ok(Rc::clone(folder));
        }
        let folder = match self.older.remove(&id) {
            Some(folder) => folder,
            None => Rc::new(read()?),
        };
        if self.newer_bytes > Self::BYTES {
            self.older = std::mem::take(&mut self.newer);
            self.newer_bytes = 0;
        }
        self.newer_bytes += size_of::<Folder>() + folder.size();
        self.newer.insert(id, Rc::clone(&folder));
        Ok(folder)
    }
}
