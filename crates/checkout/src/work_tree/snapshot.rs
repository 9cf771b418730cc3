//! What the gate may ask of a work tree.

use base::error::{Error, Result};
use base::limits;
use format::{Digest, INSTALLED, Mode, RepoPath};
use gate::{Entries, Entry, Snapshot, Wanted};
use system::disk;

use super::files::{WorkTree, is_unfit, is_unnameable, unfit};

impl Snapshot for WorkTree<'_> {
    fn entry(&self, path: &RepoPath) -> Result<Option<Entry>> {
        if path.is_within(INSTALLED) {
            return Ok(self.outside()?.get(path).map(|(entry, _)| entry.clone()));
        }
        match disk::metadata_in(self.root, path)? {
            Some(metadata) => self.entry_of(path, &metadata),
            None => self.left_out(path),
        }
    }

    fn has(&self, path: &RepoPath) -> Result<bool> {
        match disk::metadata_in(self.root, path)? {
            Some(metadata) => Ok(!metadata.is_dir()),
            None => Ok(self.left_out(path)?.is_some()),
        }
    }

    fn read(&self, path: &RepoPath, limit: usize) -> Result<Option<Vec<u8>>> {
        match disk::metadata_in(self.root, path)? {
            Some(metadata) if metadata.is_symlink() => {
                Err(Error::input(format!("{path} is a link")).help("make it an ordinary file"))
            }
            _ if self.left_out(path)?.is_some() => self.head.read(path, limit),
            Some(metadata) if !metadata.is_dir() && !self.is_placeholder(path, &metadata)? => {
                self.bytes(path, Mode::Plain, limit).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// It passes over the dependencies that are installed below the path. Asked about a path among
    /// them, it lists all that is there.
    fn list(&self, path: &RepoPath) -> Result<Entries> {
        if path.is_within(INSTALLED) {
            return self.outside_entries(&|file, _| file.is_within(path));
        }
        let mut files = self.all_left_out(path)?;
        let mut pending = Vec::from_iter(
            disk::metadata_in(self.root, path)?.map(|found| (path.to_owned(), found)),
        );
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
                        Err(error) if disk::is_absence(&error) => {}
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
        files.extend(self.outside_entries(is_wanted)?);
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

    fn true_mode(&self, path: &RepoPath, entry: &Entry) -> Result<Mode> {
        let outside = path.is_within(INSTALLED).then(|| self.outside());
        let real = outside.transpose()?.and_then(|files| files.get(path));
        let found = real.and_then(|(_, real)| real.metadata().ok());
        Ok(match found {
            Some(found) if system::platform::is_executable(&found) => Mode::Executable,
            _ => entry.mode,
        })
    }

    fn digest(&self, path: &RepoPath, entry: &Entry) -> Result<Digest> {
        match self.text_of(entry) {
            Some((digest, _)) => Ok(digest),
            None if is_unfit(entry) => Ok(Digest::ABSENT),
            None => self.load(path, entry, limits::FILE_BYTES).map(Digest::of),
        }
    }
}
