//! A read-only view of some files: a commit, the index, the work tree, or a plain folder.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::error::{Error, Result};
use base::limits;
use format::{Content, Digest, File, Mode, Record, RepoPath, RepoPathBuf};
use serde::{Deserialize, Serialize};

/// Git's name for some bytes. Equal ids mean equal bytes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ObjectId(pub Box<[u8]>);

/// What git records of a file, beside its path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub mode: Mode,
    pub id: ObjectId,
}

/// Files, by their paths from the top of the repository.
pub type Entries = BTreeMap<RepoPathBuf, Entry>;

/// A question about a file that its path and its mode can answer.
pub type Wanted<'a> = &'a dyn Fn(&RepoPath, Mode) -> bool;

/// Some files of a repository, wherever they are kept.
pub trait Snapshot {
    /// The file at a path; `None` for a folder or nothing.
    fn entry(&self, path: &RepoPath) -> Result<Option<Entry>>;

    /// The files at or below a path. The top folder is the empty path.
    fn list(&self, path: &RepoPath) -> Result<Entries>;

    /// The wanted files, wherever they are.
    fn find(&self, is_wanted: Wanted) -> Result<Entries>;

    /// The bytes of one of its files, as git stores them. More than `limit` is an error.
    fn load(&self, path: &RepoPath, entry: &Entry, limit: usize) -> Result<Vec<u8>>;

    /// The length of one of its files, as git stores it.
    fn size(&self, path: &RepoPath, entry: &Entry) -> Result<u64>;

    /// Whether git tracks a file that is here. Only a work tree or a plain folder holds others.
    fn is_tracked(&self, _path: &RepoPath) -> Result<bool> {
        Ok(true)
    }

    /// A file's mode on the disk. Installed text is signed as if all its files were plain.
    fn true_mode(&self, _path: &RepoPath, entry: &Entry) -> Result<Mode> {
        Ok(entry.mode)
    }

    /// The SHA-256 of one of its files.
    fn digest(&self, path: &RepoPath, entry: &Entry) -> Result<Digest> {
        self.load(path, entry, limits::FILE_BYTES).map(Digest::of)
    }

    /// A file's bytes, unless it is a link, a submodule, or over the limit.
    fn small_file(&self, path: &RepoPath, entry: &Entry, limit: usize) -> Result<Option<Vec<u8>>> {
        let is_fit = entry.mode.is_regular() && self.size(path, entry)? <= limit as u64;
        is_fit.then(|| self.load(path, entry, limit)).transpose()
    }

    /// One of its files as a record, or why it is none. Only a failure to read is an error.
    fn record(
        &self,
        path: &RepoPath,
        entry: &Entry,
    ) -> Result<std::result::Result<Arc<Record>, String>> {
        Ok(read_record(&self, path, entry)?.map(Arc::new))
    }

    fn has(&self, path: &RepoPath) -> Result<bool> {
        Ok(self.entry(path)?.is_some())
    }

    /// A regular file's bytes, if anything is there.
    fn read(&self, path: &RepoPath, limit: usize) -> Result<Option<Vec<u8>>> {
        match self.entry(path)? {
            Some(entry) => self.load_regular(path, &entry, limit).map(Some),
            None => Ok(None),
        }
    }

    fn load_regular(&self, path: &RepoPath, entry: &Entry, limit: usize) -> Result<Vec<u8>> {
        if entry.mode.is_regular() {
            return self.load(path, entry, limit);
        }
        let message = format!("{path} is a link or a submodule");
        Err(Error::input(message).help("make it an ordinary file"))
    }

    fn file(&self, path: &RepoPath, entry: &Entry) -> Result<File> {
        let bytes = self.load(path, entry, limits::FILE_BYTES)?;
        Ok(File::new(entry.mode, bytes))
    }

    fn content(&self, entries: &Entries) -> Result<Content> {
        let mut files = BTreeMap::new();
        for (path, entry) in entries {
            files.insert(path.clone(), self.file(path, entry)?);
        }
        Ok(Content { files })
    }
}

/// One record, or why the file is none. Only a failure to read is an error.
pub fn read_record(
    files: &dyn Snapshot,
    path: &RepoPath,
    entry: &Entry,
) -> Result<std::result::Result<Record, String>> {
    let Some(bytes) = files.small_file(path, entry, limits::RECORD_BYTES)? else {
        let limit = limits::describe(limits::RECORD_BYTES);
        return Ok(Err(format!(
            "it is not an ordinary file of at most {limit}"
        )));
    };
    Ok(Record::parse(path, &bytes).map_err(|error| error.message))
}

/// The members of a map that are at or below a path.
pub fn at_or_below<'a, T>(
    map: &'a BTreeMap<RepoPathBuf, T>,
    path: &'a RepoPath,
) -> impl Iterator<Item = (&'a RepoPathBuf, &'a T)> {
    map.range(path.to_owned()..)
        .take_while(move |(key, _)| key.starts_with(path.as_str()))
        .filter(move |(key, _)| path.is_top() || key.is_within(path))
}

/// A borrowed snapshot serves as a base too.
impl<S: Snapshot + ?Sized> Snapshot for &S {
    fn entry(&self, path: &RepoPath) -> Result<Option<Entry>> {
        S::entry(self, path)
    }

    fn list(&self, path: &RepoPath) -> Result<Entries> {
        S::list(self, path)
    }

    fn find(&self, is_wanted: Wanted) -> Result<Entries> {
        S::find(self, is_wanted)
    }

    fn load(&self, path: &RepoPath, entry: &Entry, limit: usize) -> Result<Vec<u8>> {
        S::load(self, path, entry, limit)
    }

    fn size(&self, path: &RepoPath, entry: &Entry) -> Result<u64> {
        S::size(self, path, entry)
    }

    fn is_tracked(&self, path: &RepoPath) -> Result<bool> {
        S::is_tracked(self, path)
    }

    fn true_mode(&self, path: &RepoPath, entry: &Entry) -> Result<Mode> {
        S::true_mode(self, path, entry)
    }

    fn digest(&self, path: &RepoPath, entry: &Entry) -> Result<Digest> {
        S::digest(self, path, entry)
    }

    fn record(
        &self,
        path: &RepoPath,
        entry: &Entry,
    ) -> Result<std::result::Result<Arc<Record>, String>> {
        S::record(self, path, entry)
    }
}
