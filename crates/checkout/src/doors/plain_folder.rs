//! A folder with no git, such as a plugin's copy or an unpacked archive, as a snapshot.

use std::fs::{self, Metadata};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use format::{Digest, FOLDER, Mode, Paths, Policy, RepoPath, RepoPathBuf};
use gate::{Entries, Entry, ObjectId, Snapshot, Wanted};
use system::disk;
use system::platform::{self, spelled};

/// Files exactly as they lie on the disk. No link is followed.
pub struct PlainFolder {
    root: PathBuf,
    /// On a disk with no modes: the files that are taken to be executable.
    pub(super) executable: Paths,
}

impl PlainFolder {
    /// The nearest folder, at or above a path, that has a policy or proposals.
    pub fn around(path: &Path) -> Option<Self> {
        let mut folders = path.ancestors().map(Path::to_owned);
        let root =
            folders.find(|top| top.join(Policy::SIGNERS).exists() || top.join(FOLDER).exists())?;
        let executable = Paths::new();
        Some(Self { root, executable })
    }

    fn entry_of(&self, path: &RepoPath, found: &Metadata) -> Result<Entry> {
        require_ordinary(path, found)?;
        let (full, mode) = (self.root.join(path), self.mode_of(path, found));
        let digest = if mode == Mode::Link {
            Digest::of(disk::link_target(&full)?)
        } else {
            let file = disk::without_waiting().read(true).open(full);
            let digest = file.and_then(|file| Digest::of_stream(BufReader::new(file)));
            digest.map_err(|error| self.failed(path, &error))?
        };
        let id = ObjectId(digest.to_string().into_bytes().into());
        Ok(Entry { mode, id })
    }

    fn walk(&self, start: &RepoPath, is_wanted: Wanted) -> Result<Entries> {
        let mut files = Entries::new();
        let found = disk::metadata_in(&self.root, start)?;
        let mut pending = Vec::from_iter(found.map(|found| (start.to_owned(), found)));
        while let Some((path, found)) = pending.pop() {
            if found.is_dir() {
                let children = self.children(&path);
                pending.extend(children.map_err(|error| self.failed(&path, &error))?);
            } else if is_wanted(&path, self.mode_of(&path, &found)) {
                files.insert(path.clone(), self.entry_of(&path, &found)?);
            }
        }
        Ok(files)
    }

    fn children(&self, folder: &RepoPath) -> io::Result<Vec<(RepoPathBuf, Metadata)>> {
        let children = fs::read_dir(self.root.join(folder))?.map(|child| {
            let child = child?;
            Ok((folder.join(&spelled(&child.file_name())), child.metadata()?))
        });
        children.collect()
    }

    fn mode_of(&self, path: &RepoPath, found: &Metadata) -> Mode {
        if found.is_symlink() {
            Mode::Link
        } else if platform::is_executable(found) || self.executable.contains(path) {
            Mode::Executable
        } else {
            Mode::Plain
        }
    }

    fn failed(&self, path: &RepoPath, error: &io::Error) -> Error {
        disk::failed("read", &self.root.join(path), error)
    }
}

/// A pipe or a device could give any text to the next reader, and a name that is not UTF-8 could
/// be taken for another's.
fn require_ordinary(path: &RepoPath, found: &Metadata) -> Result<()> {
    if (found.is_file() || found.is_symlink()) && !path.contains(char::REPLACEMENT_CHARACTER) {
        return Ok(());
    }
    let error = Error::input(format!(
        "{path} is not an ordinary file with a name in UTF-8"
    ));
    Err(error.help("remove it, or rename it"))
}

impl Snapshot for PlainFolder {
    fn entry(&self, path: &RepoPath) -> Result<Option<Entry>> {
        let file = disk::metadata_in(&self.root, path)?.filter(|found| !found.is_dir());
        file.map(|found| self.entry_of(path, &found)).transpose()
    }

    fn list(&self, path: &RepoPath) -> Result<Entries> {
        self.walk(path, &|_, _| true)
    }

    fn find(&self, is_wanted: Wanted) -> Result<Entries> {
        self.walk(RepoPath::TOP, is_wanted)
    }

    fn load(&self, path: &RepoPath, entry: &Entry, limit: usize) -> Result<Vec<u8>> {
        match entry.mode {
            Mode::Link => disk::link_target(&self.root.join(path)),
            _ => disk::read(&self.root.join(path), limit),
        }
    }

    fn size(&self, path: &RepoPath, _: &Entry) -> Result<u64> {
        let found = self.root.join(path).symlink_metadata();
        Ok(found.map_err(|error| self.failed(path, &error))?.len())
    }

    fn is_tracked(&self, _: &RepoPath) -> Result<bool> {
        Ok(false)
    }
}
