//! The work tree as a snapshot: each file as git would store it. Links are never followed.

mod conversion;
mod dependencies;
mod partial;
mod walk;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fs::Metadata;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use base::error::{Error, Result};
use base::limits;
use format::{Digest, Mode, Paths, RepoPath, RepoPathBuf};
use gate::{Entries, Entry, Layout, ObjectId, Snapshot, Wanted};
use git::{Repo, Tree};
use system::disk;
pub(crate) use walk::{Walk, children_of, listing_of};

use crate::survey::Stamps;

/// The files on the disk. It searches them once, so make a new one after writing.
pub struct WorkTree<'a> {
    repo: &'a Repo,
    root: &'a Path,
    layout: &'a Layout,
    /// Git consults what is committed when the disk cannot tell: for modes, line ends and submodules.
    head: Tree<'a>,
    modes_are_real: OnceCell<bool>,
    index: OnceCell<Result<Paths>>,
    walk: OnceCell<Result<Walk>>,
    /// The digest and the length of each text that has been read.
    texts: RefCell<HashMap<ObjectId, (Digest, u64)>>,
    /// While a survey is taken: a stamp for all that is read, and each file as it was first found.
    survey: Option<(&'a Stamps, RefCell<HashMap<RepoPathBuf, Entry>>)>,
}

impl<'a> WorkTree<'a> {
    /// The layout says which of the folders that git ignores are searched.
    pub fn new(repo: &'a Repo, root: &'a Path, head: Tree<'a>, layout: &'a Layout) -> Self {
        Self {
            repo,
            root,
            layout,
            head,
            modes_are_real: OnceCell::new(),
            index: OnceCell::new(),
            walk: OnceCell::new(),
            texts: RefCell::default(),
            survey: None,
        }
    }

    pub(crate) fn stamping(self, stamps: &'a Stamps) -> Self {
        let survey = Some((stamps, RefCell::default()));
        Self { survey, ..self }
    }

    fn stamps(&self) -> Option<&Stamps> {
        self.survey.as_ref().map(|(stamps, _)| *stamps)
    }

    /// What is at a path, unless a link lies on the way to it.
    fn metadata(&self, path: &RepoPath) -> Result<Option<Metadata>> {
        let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]);
        if folders.any(|folder| self.root.join(folder).is_symlink()) {
            return Ok(None);
        }
        let full = self.root.join(path);
        match full.symlink_metadata() {
            Ok(metadata) => Ok(Some(metadata)),
            Err(error) if is_absence(&error) => Ok(None),
            Err(error) => Err(disk::failed("read", &full, &error)),
        }
    }

    fn entry_of(&self, path: &RepoPath, metadata: &Metadata) -> Result<Option<Entry>> {
        if metadata.is_dir() {
            return self.submodule(path);
        }
        let Some((stamps, entries)) = &self.survey else {
            return self.read_entry(path, metadata).map(Some);
        };
        if let Some(entry) = entries.borrow().get(path) {
            return Ok(Some(entry.clone()));
        }
        stamps.note(self.root, path);
        let entry = self.read_entry(path, metadata)?;
        entries.borrow_mut().insert(path.to_owned(), entry.clone());
        Ok(Some(entry))
    }

    fn read_entry(&self, path: &RepoPath, metadata: &Metadata) -> Result<Entry> {
        let mode = self.mode_of(path, metadata)?;
        let is_huge = metadata.len() > limits::FILE_BYTES as u64;
        let is_special = !metadata.is_file() && !metadata.is_symlink();
        if is_special || (is_huge && !self.could_be_in_lfs(path)?) {
            return Ok(unfit(mode));
        }
        let bytes = self.bytes(path, mode, limits::FILE_BYTES)?;
        let id = self.repo.blob_id(&bytes)?;
        let text = (Digest::of(&bytes), bytes.len() as u64);
        self.texts.borrow_mut().insert(id.clone(), text);
        Ok(Entry { mode, id })
    }

    pub fn mode_of(&self, path: &RepoPath, metadata: &Metadata) -> Result<Mode> {
        if metadata.is_symlink() {
            return Ok(Mode::Link);
        }
        let are_real = || self.repo.flag("core.fileMode").unwrap_or(true);
        let is_executable = if *self.modes_are_real.get_or_init(are_real) {
            metadata.permissions().mode() & 0o100 != 0
        } else {
            let committed = self.head.entry(path)?;
            committed.is_some_and(|entry| entry.mode == Mode::Executable)
        };
        Ok(if is_executable {
            Mode::Executable
        } else {
            Mode::Plain
        })
    }

    fn bytes(&self, path: &RepoPath, mode: Mode, limit: usize) -> Result<Vec<u8>> {
        let full = self.root.join(path);
        if mode == Mode::Link {
            let target = full.read_link();
            let target = target.map_err(|error| disk::failed("read", &full, &error))?;
            return Ok(target.into_os_string().into_vec());
        }
        match self.pointer_to_huge_file(path)? {
            Some(pointer) => Ok(pointer),
            None => self.as_stored(path, disk::read(&full, limit)?),
        }
    }

    /// The paths in git's index.
    fn index(&self) -> Result<&Paths> {
        let listed = self.index.get_or_init(|| {
            if let Some(stamps) = self.stamps() {
                stamps.note_outside(self.repo.site().git_dir.join("index"));
            }
            let names = self.repo.ask(&["ls-files", "-z"], "")?;
            Ok(names.split_terminator('\0').map(RepoPathBuf::new).collect())
        });
        listed.as_ref().map_err(Error::clone)
    }

    fn text_of(&self, entry: &Entry) -> Option<(Digest, u64)> {
        self.texts.borrow().get(&entry.id).copied()
    }
}

impl Snapshot for WorkTree<'_> {
    fn entry(&self, path: &RepoPath) -> Result<Option<Entry>> {
        match self.metadata(path)? {
            Some(metadata) => self.entry_of(path, &metadata),
            None => self.left_out(path),
        }
    }

    fn has(&self, path: &RepoPath) -> Result<bool> {
        match self.metadata(path)? {
            Some(metadata) => Ok(!metadata.is_dir()),
            None => Ok(self.left_out(path)?.is_some()),
        }
    }

    fn read(&self, path: &RepoPath, limit: usize) -> Result<Option<Vec<u8>>> {
        match self.metadata(path)? {
            Some(metadata) if metadata.is_symlink() => {
                Err(Error::input(format!("{path} is a link")).help("make it an ordinary file"))
            }
            Some(metadata) if !metadata.is_dir() => self.bytes(path, Mode::Plain, limit).map(Some),
            None if self.left_out(path)?.is_some() => self.head.read(path, limit),
            _ => Ok(None),
        }
    }

    /// It passes over the dependencies that are installed below the path. Asked about a path among
    /// them, it lists all that is there.
    fn list(&self, path: &RepoPath) -> Result<Entries> {
        let mut files = self.all_left_out(path)?;
        let mut pending =
            Vec::from_iter(self.metadata(path)?.map(|found| (path.to_owned(), found)));
        while let Some((path, metadata)) = pending.pop() {
            if let Some(entry) = self.entry_of(&path, &metadata)? {
                files.insert(path, entry);
                continue;
            }
            for (inner, _) in self.children(&path)? {
                let full = self.root.join(&inner);
                if is_unnameable(&inner) {
                    files.insert(inner, unfit(Mode::Plain));
                } else if self.dependencies_at(&inner) == Some(&inner) {
                    files.extend(self.tracked_in(&inner)?);
                } else if inner != ".git" {
                    match full.symlink_metadata() {
                        Ok(metadata) => pending.push((inner, metadata)),
                        Err(error) if is_absence(&error) => {}
                        Err(error) => return Err(disk::failed("read", &full, &error)),
                    }
                }
            }
        }
        Ok(files)
    }

    /// Like git, it searches neither other repositories nor the folders that git ignores, unless
    /// they are guarded.
    fn find(&self, is_wanted: Wanted) -> Result<Entries> {
        let walk = self.walk()?;
        let mut files = walk.known.clone();
        files.retain(|path, entry| is_wanted(path, entry.mode));
        for (path, mode) in &walk.files {
            let may_be_executable = mode.is_regular() && is_wanted(path, Mode::Executable);
            if is_wanted(path, *mode) || may_be_executable {
                let entry = self
                    .entry(path)?
                    .filter(|entry| is_wanted(path, entry.mode));
                files.extend(entry.map(|entry| (path.clone(), entry)));
            }
        }
        Ok(files)
    }

    fn load(&self, path: &RepoPath, entry: &Entry, limit: usize) -> Result<Vec<u8>> {
        if is_unnameable(path) && is_unfit(entry) {
            path.require_plain()?;
        }
        if entry.mode == Mode::Submodule || self.left_out(path)?.is_some() {
            return self.head.load(path, entry, limit);
        }
        self.bytes(path, entry.mode, limit)
    }

    fn size(&self, path: &RepoPath, entry: &Entry) -> Result<u64> {
        match self.text_of(entry) {
            Some((_, size)) => Ok(size),
            None if is_unfit(entry) => Ok(u64::MAX),
            None => Ok(self.load(path, entry, limits::FILE_BYTES)?.len() as u64),
        }
    }

    fn is_tracked(&self, path: &RepoPath) -> Result<bool> {
        Ok(self.index()?.contains(path))
    }

    fn digest(&self, path: &RepoPath, entry: &Entry) -> Result<Digest> {
        match self.text_of(entry) {
            Some((digest, _)) => Ok(digest),
            None if is_unfit(entry) => Ok(Digest::ABSENT),
            None => self.load(path, entry, limits::FILE_BYTES).map(Digest::of),
        }
    }
}

/// A file that no signature could cover: a pipe or a device, a huge one, or one whose name is not
/// text. No bytes have its digest, so its unit fails and the others do not. Loading it says why.
fn unfit(mode: Mode) -> Entry {
    let id = ObjectId([].into());
    Entry { mode, id }
}

fn is_unfit(entry: &Entry) -> bool {
    entry.id.0.is_empty()
}

/// A name that is not UTF-8 cannot be looked up by its lossy form.
fn is_unnameable(path: &RepoPath) -> bool {
    path.contains(char::REPLACEMENT_CHARACTER)
}

fn is_absence(error: &std::io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename
    )
}
