//! Bringing files from the disk into a session, where the command can read them.
//!
//! The command can turn such a file into a link to a key, or name a key in a setting. So a key is
//! known by its inode, and once it is open.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use base::error::Result;
use base::limits::FILE_BYTES;
use system::disk;
use walkdir::WalkDir;

use crate::unix::cover::Cover;
use crate::unix::files::{make_folder, read_whole, written};
use crate::unix::session::Session;

impl Session {
    /// From now on, no file that the fixed covers hide is copied or read.
    pub fn note_secrets(&mut self) {
        let covers = self.spec.fixed.iter();
        let hidden = covers.filter(|(_, cover)| matches!(cover, Cover::Hidden | Cover::Secret(_)));
        let found = hidden.flat_map(|(path, _)| WalkDir::new(path)).flatten();
        let files = found.filter_map(|file| file.path().metadata().ok());
        self.spec.secrets = files.map(|file| (file.dev(), file.ino())).collect();
    }

    fn open_unless_secret(&self, path: &Path) -> io::Result<File> {
        let file = disk::without_waiting().read(true).open(path)?;
        let found = file.metadata()?;
        match found.is_file() && !self.spec.secrets.contains(&(found.dev(), found.ino())) {
            true => Ok(file),
            false => Err(io::ErrorKind::NotFound.into()),
        }
    }

    /// A key counts as missing, and what is missing as empty.
    pub fn read_from_disk(&self, path: &Path) -> Result<Vec<u8>> {
        match self.open_unless_secret(path) {
            Err(error) if disk::is_absence(&error) => Ok(Vec::new()),
            opened => read_whole(path, opened, FILE_BYTES),
        }
    }

    /// What cannot be read is left out, as it is of no use to the command either.
    pub fn copy_file(&self, from: &Path, to: &Path) -> Result<()> {
        let Ok(mut original) = self.open_unless_secret(from) else {
            return Ok(());
        };
        let copied = original.metadata().and_then(|found| {
            let mut options = OpenOptions::new();
            options.write(true).create_new(true).mode(found.mode());
            io::copy(&mut original, &mut options.open(to)?)
        });
        written(to, copied.map(drop))
    }

    /// Copies the files and folders whose names at the top are wanted. Links are followed.
    pub fn copy_folder(&self, from: &Path, to: &Path, is_wanted: fn(&str) -> bool) -> Result<()> {
        make_folder(to)?;
        let walk = WalkDir::new(from).min_depth(1).follow_links(true);
        let walk = walk.into_iter().filter_entry(|found| {
            found.depth() > 1 || is_wanted(&found.file_name().to_string_lossy())
        });
        for found in walk.flatten() {
            let copy = to.join(found.path().strip_prefix(from).unwrap_or(found.path()));
            if found.file_type().is_dir() {
                make_folder(&copy)?;
            } else if found.path().extension() != Some("lock".as_ref()) && !copy.exists() {
                self.copy_file(found.path(), &copy)?;
            }
        }
        Ok(())
    }
}
