//! Some files with changes on top, so that a change can be judged before it is made.

use std::collections::{BTreeMap, HashMap};

use base::error::Result;
use format::{Content, Digest, Mode, RepoPath, RepoPathBuf};

use crate::{Entries, Entry, ObjectId, Snapshot, Wanted, at_or_below};

/// A snapshot with some files replaced or taken away.
pub struct Overlay<'a> {
    base: Box<dyn Snapshot + 'a>,
    entries: BTreeMap<RepoPathBuf, Option<Entry>>,
    written: HashMap<ObjectId, Vec<u8>>,
}

impl<'a> Overlay<'a> {
    /// `entries` must name objects that `base` can load.
    pub fn new(base: impl Snapshot + 'a, entries: BTreeMap<RepoPathBuf, Option<Entry>>) -> Self {
        Self {
            base: Box::new(base),
            entries,
            written: HashMap::new(),
        }
    }

    /// `base` with a unit's change from `old` to `new` made.
    pub fn changed(base: impl Snapshot + 'a, old: &Content, new: &Content) -> Self {
        let mut overlay = Self::new(base, BTreeMap::new());
        overlay.change(old, new);
        overlay
    }

    pub fn change(&mut self, old: &Content, new: &Content) {
        for (path, _, file) in old.changes(new) {
            match file {
                Some(file) => self.write(path, file.mode, file.bytes.as_deref().unwrap_or(b"")),
                None => self.remove(path),
            }
        }
    }

    pub fn write(&mut self, path: &RepoPath, mode: Mode, bytes: &[u8]) {
        // Bytes that are already there keep their id, so that they do not look changed.
        let id = match self.base.entry(path) {
            Ok(Some(entry)) if self.base_holds(path, &entry, bytes) => entry.id,
            _ => ObjectId(Digest::of(bytes).to_string().into_bytes().into()),
        };
        self.put(path, Entry { mode, id }, bytes);
    }

    /// Adds a file whose id is known.
    pub fn put(&mut self, path: &RepoPath, entry: Entry, bytes: &[u8]) {
        self.written.insert(entry.id.clone(), bytes.to_vec());
        self.entries.insert(path.to_owned(), Some(entry));
    }

    pub fn remove(&mut self, path: &RepoPath) {
        self.entries.insert(path.to_owned(), None);
    }

    pub fn paths(&self) -> impl Iterator<Item = &RepoPathBuf> {
        self.entries.keys()
    }

    fn base_holds(&self, path: &RepoPath, entry: &Entry, bytes: &[u8]) -> bool {
        let found = self.base.load(path, entry, bytes.len());
        found.is_ok_and(|found| found == bytes)
    }
}

impl Snapshot for Overlay<'_> {
    fn entry(&self, path: &RepoPath) -> Result<Option<Entry>> {
        match self.entries.get(path) {
            Some(entry) => Ok(entry.clone()),
            None => self.base.entry(path),
        }
    }

    fn list(&self, folder: &RepoPath) -> Result<Entries> {
        let mut files = self.base.list(folder)?;
        for (path, entry) in at_or_below(&self.entries, folder) {
            match entry {
                Some(entry) => files.insert(path.clone(), entry.clone()),
                None => files.remove(path),
            };
        }
        Ok(files)
    }

    fn find(&self, is_wanted: Wanted) -> Result<Entries> {
        let mut files = self.base.find(is_wanted)?;
        for (path, entry) in &self.entries {
            match entry {
                Some(entry) if is_wanted(path, entry.mode) => {
                    files.insert(path.clone(), entry.clone())
                }
                _ => files.remove(path),
            };
        }
        Ok(files)
    }

    fn load(&self, path: &RepoPath, entry: &Entry, limit: usize) -> Result<Vec<u8>> {
        match self.written.get(&entry.id) {
            Some(bytes) => Ok(bytes.clone()),
            None => self.base.load(path, entry, limit),
        }
    }

    fn size(&self, path: &RepoPath, entry: &Entry) -> Result<u64> {
        match self.written.get(&entry.id) {
            Some(bytes) => Ok(bytes.len() as u64),
            None => self.base.size(path, entry),
        }
    }

    fn is_tracked(&self, path: &RepoPath) -> Result<bool> {
        Ok(self.entries.contains_key(path) || self.base.is_tracked(path)?)
    }

    fn true_mode(&self, path: &RepoPath, entry: &Entry) -> Result<Mode> {
        match self.entries.contains_key(path) {
            true => Ok(entry.mode),
            false => self.base.true_mode(path, entry),
        }
    }

    fn digest(&self, path: &RepoPath, entry: &Entry) -> Result<Digest> {
        match self.written.get(&entry.id) {
            Some(bytes) => Ok(Digest::of(bytes)),
            None => self.base.digest(path, entry),
        }
    }
}
