//! A folder with no git, such as a plugin's copy or an unpacked archive, as a snapshot.

use std::fs::{self, Metadata};
use std::io::{BufReader, ErrorKind};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use format::{Digest, FOLDER, Mode, Policy, RepoPath};
use gate::{Entries, Entry, ObjectId, Snapshot, Wanted};
use system::disk;

/// Files exactly as they lie on the disk. No link is followed.
pub struct PlainFolder {
    pub root: PathBuf,
}

impl PlainFolder {
    /// The nearest folder, at or above a path, that has a policy or proposals.
    pub fn around(path: &Path) -> Option<Self> {
        let is_guarded =
            |root: &&Path| root.join(Policy::SIGNERS).exists() || root.join(FOLDER).exists();
        let root = path.ancestors().find(is_guarded)?.to_owned();
        Some(Self { root })
    }

    /// What is at a path. Behind a link there is nothing, as in a commit.
    fn metadata(&self, path: &RepoPath) -> Result<Option<Metadata>> {
        let mut folders = path.prefixes().rev().skip(1);
        if folders.any(|folder| self.root.join(folder).is_symlink()) {
            return Ok(None);
        }
        match self.root.join(path).symlink_metadata() {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(None)
            }
            found => found.map(Some).map_err(|error| self.failed(path, &error)),
        }
    }

    fn entry_of(&self, path: &RepoPath, mode: Mode) -> Result<Entry> {
        let digest = if mode == Mode::Link {
            Digest::of(self.target(path)?)
        } else {
            let file = disk::without_waiting()
                .read(true)
                .open(self.root.join(path));
            let digest = file.and_then(|file| Digest::of_stream(BufReader::new(file)));
            digest.map_err(|error| self.failed(path, &error))?
        };
        let id = ObjectId(digest.to_string().into_bytes().into());
        Ok(Entry { mode, id })
    }

    fn walk(&self, start: &RepoPath, is_wanted: Wanted) -> Result<Entries> {
        let mut files = Entries::new();
        let mut pending =
            Vec::from_iter(self.metadata(start)?.map(|found| (start.to_owned(), found)));
        while let Some((path, found)) = pending.pop() {
            if found.is_dir() {
                let failed = |error| self.failed(&path, &error);
                for child in fs::read_dir(self.root.join(&path)).map_err(failed)? {
                    let child = child.map_err(failed)?;
                    let name = child.file_name();
                    pending.push((
                        path.join(&name.to_string_lossy()),
                        child.metadata().map_err(failed)?,
                    ));
                }
            } else if is_wanted(&path, mode_of(&found)) {
                require_ordinary(&path, &found)?;
                files.insert(path.clone(), self.entry_of(&path, mode_of(&found))?);
            }
        }
        Ok(files)
    }

    fn target(&self, link: &RepoPath) -> Result<Vec<u8>> {
        let target = self.root.join(link).read_link();
        let target = target.map_err(|error| self.failed(link, &error))?;
        Ok(target.into_os_string().into_vec())
    }

    fn failed(&self, path: &RepoPath, error: &std::io::Error) -> Error {
        disk::failed("read", &self.root.join(path), error)
    }
}

fn mode_of(found: &Metadata) -> Mode {
    match found.permissions().mode() & 0o100 {
        _ if found.is_symlink() => Mode::Link,
        0 => Mode::Plain,
        _ => Mode::Executable,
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
        let Some(found) = self.metadata(path)?.filter(|found| !found.is_dir()) else {
            return Ok(None);
        };
        require_ordinary(path, &found)?;
        self.entry_of(path, mode_of(&found)).map(Some)
    }

    fn list(&self, path: &RepoPath) -> Result<Entries> {
        self.walk(path, &|_, _| true)
    }

    fn find(&self, is_wanted: Wanted) -> Result<Entries> {
        self.walk(RepoPath::TOP, is_wanted)
    }

    fn load(&self, path: &RepoPath, entry: &Entry, limit: usize) -> Result<Vec<u8>> {
        match entry.mode {
            Mode::Link => self.target(path),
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
