//! A work tree's single files: what is at a path, and what git would record for it.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fs::Metadata;
use std::path::Path;

use base::error::{Error, Result};
use base::limits;
use format::{Digest, INSTALLED, Mode, Paths, RepoPath, RepoPathBuf};
use gate::{Entries, Entry, Layout, ObjectId, Snapshot};
use git::{Repo, Tree};
use system::disk;
use system::platform::{self, is_mask};

use super::Stamps;
use super::outside::Outside;

/// The files on the disk. It searches them once, so make a new one after writing.
pub struct WorkTree<'a> {
    pub(super) repo: &'a Repo,
    pub(super) root: &'a Path,
    pub(super) layout: &'a Layout,
    /// Git consults what is committed when the disk cannot tell: for modes, line ends and submodules.
    pub(super) head: Tree<'a>,
    /// While a survey is taken, all that is read gets a stamp.
    pub(super) stamps: Option<&'a Stamps>,
    pub(super) walk: OnceCell<Result<Walk>>,
    pub(super) outside: OnceCell<Result<Outside>>,
    /// The links that lead out of a submodule, as far as submodules have been read.
    pub(super) links_out_of_submodules: RefCell<Paths>,
    modes_are_real: OnceCell<bool>,
    links_are_real: OnceCell<bool>,
    index: OnceCell<Result<Paths>>,
    /// The digest and the length of each text that has been read.
    texts: RefCell<HashMap<ObjectId, (Digest, u64)>>,
    /// Each file that has a stamp, as it was when it got that.
    stamped: RefCell<HashMap<RepoPathBuf, Option<Entry>>>,
}

/// What a visit of the folders found. No file has been read for it.
#[derive(Default)]
pub(crate) struct Walk {
    /// The files on the disk. An executable one is given as plain.
    pub files: Vec<(RepoPathBuf, Mode)>,
    /// The submodules, and the files that need not or cannot be read from the disk.
    pub known: Entries,
    /// The files among installed dependencies that could give a client a skill.
    pub installed_skills: Paths,
    /// The submodules and clones that are not guarded as a whole.
    pub other_repositories: Paths,
}

impl<'a> WorkTree<'a> {
    /// The layout says which of the folders that git ignores are searched.
    pub fn new(repo: &'a Repo, root: &'a Path, head: Tree<'a>, layout: &'a Layout) -> Self {
        Self {
            repo,
            root,
            layout,
            head,
            links_out_of_submodules: RefCell::default(),
            modes_are_real: OnceCell::new(),
            links_are_real: OnceCell::new(),
            index: OnceCell::new(),
            walk: OnceCell::new(),
            outside: OnceCell::new(),
            texts: RefCell::default(),
            stamps: None,
            stamped: RefCell::default(),
        }
    }

    pub(crate) fn stamping(self, stamps: &'a Stamps) -> Self {
        let stamps = Some(stamps);
        Self { stamps, ..self }
    }

    pub(super) fn entry_of(&self, path: &RepoPath, metadata: &Metadata) -> Result<Option<Entry>> {
        if metadata.is_dir() {
            return self.submodule(path);
        }
        let Some(stamps) = self.stamps else {
            return self.read_entry(path, metadata);
        };
        if let Some(entry) = self.stamped.borrow().get(path) {
            return Ok(entry.clone());
        }
        stamps.note(self.root, path);
        let entry = self.read_entry(path, metadata)?;
        self.stamped
            .borrow_mut()
            .insert(path.to_owned(), entry.clone());
        Ok(entry)
    }

    fn read_entry(&self, path: &RepoPath, metadata: &Metadata) -> Result<Option<Entry>> {
        if self.is_placeholder(path, metadata)? {
            return Ok(None);
        }
        if is_mask(metadata)
            && let Some(committed) = self.left_out(path)?
        {
            return Ok(Some(committed));
        }
        let mode = self.mode_of(path, metadata)?;
        let is_huge = metadata.len() > limits::FILE_BYTES as u64;
        let is_special = !metadata.is_file() && !metadata.is_symlink();
        if is_special || (is_huge && !self.could_be_in_lfs(path)?) {
            return Ok(Some(unfit(mode)));
        }
        self.entry_for(&self.bytes(path, mode, limits::FILE_BYTES)?, mode)
            .map(Some)
    }

    pub(super) fn entry_for(&self, bytes: &[u8], mode: Mode) -> Result<Entry> {
        let id = self.repo.blob_id(bytes)?;
        let text = (Digest::of(bytes), bytes.len() as u64);
        self.texts.borrow_mut().insert(id.clone(), text);
        Ok(Entry { mode, id })
    }

    /// The mode that git would record. Where the disk's modes are not to be trusted, it keeps HEAD's.
    /// A new file then has the one that it was staged with, as by `git add --chmod=+x`.
    pub fn mode_of(&self, path: &RepoPath, metadata: &Metadata) -> Result<Mode> {
        if metadata.is_symlink() || self.stands_for_link(path)? {
            return Ok(Mode::Link);
        }
        let are_real = self
            .modes_are_real
            .get_or_init(|| platform::HAS_MODES && self.repo.flag("core.fileMode") != Some(false));
        let is_executable = if *are_real {
            platform::is_executable(metadata)
        } else {
            let mut known = self.head.entry(path)?;
            if known.is_none() && self.index()?.contains(path) {
                known = self.repo.staged_at(&[path])?.remove(path);
            }
            known.is_some_and(|entry| entry.mode == Mode::Executable)
        };
        Ok(if is_executable {
            Mode::Executable
        } else {
            Mode::Plain
        })
    }

    /// Under `core.symlinks=false`, git writes a link as a plain file that holds its target.
    pub(super) fn stands_for_link(&self, path: &RepoPath) -> Result<bool> {
        let are_real = self
            .links_are_real
            .get_or_init(|| self.repo.flag("core.symlinks") != Some(false));
        Ok(!are_real
            && self
                .head
                .entry(path)?
                .is_some_and(|entry| entry.mode == Mode::Link))
    }

    pub(super) fn bytes(&self, path: &RepoPath, mode: Mode, limit: usize) -> Result<Vec<u8>> {
        if path.is_within(INSTALLED)
            && let Some((_, real)) = self.outside()?.get(path)
        {
            return disk::read(real, limit);
        }
        let full = self.root.join(path);
        if mode == Mode::Link {
            return match full.is_symlink() {
                true => disk::link_target(&full),
                false => disk::read(&full, limit),
            };
        }
        match self.pointer_to_huge_file(path)? {
            Some(pointer) => Ok(pointer),
            None => self.as_stored(path, disk::read(&full, limit)?),
        }
    }

    /// The paths in git's index.
    pub(super) fn index(&self) -> Result<&Paths> {
        let listed = self.index.get_or_init(|| {
            self.stamp_index();
            self.repo.tracked()
        });
        listed.as_ref().map_err(Error::clone)
    }

    pub(super) fn stamp_index(&self) {
        if let Some(stamps) = self.stamps {
            stamps.note_outside(self.repo.site().git_dir.join("index"));
        }
    }

    pub(super) fn text_of(&self, entry: &Entry) -> Option<(Digest, u64)> {
        self.texts.borrow().get(&entry.id).copied()
    }
}

/// A file that no signature could cover: a pipe or a device, a huge one, or one whose name is not
/// text. No bytes have its digest, so its unit fails and the others do not. Loading it says why.
pub(super) fn unfit(mode: Mode) -> Entry {
    let id = ObjectId([].into());
    Entry { mode, id }
}

pub(super) fn is_unfit(entry: &Entry) -> bool {
    entry.id.0.is_empty()
}

/// A name that is not UTF-8 cannot be looked up by its lossy form.
pub(super) fn is_unnameable(path: &RepoPath) -> bool {
    path.contains(char::REPLACEMENT_CHARACTER)
}
