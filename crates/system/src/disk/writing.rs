//! Writing single files: whole or not at all, or a line at a time.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Write};
use std::path::Path;

use base::error::Result;

use super::errors::failed;
use super::reading::without_waiting;
use crate::{platform, real_path};

/// How the name ends of a file that is about to take another's place.
pub const HALF_WRITTEN: &str = ".skill-patch-new";

/// Replaces one file in a single step. It follows a link, and keeps the permissions that were there.
pub fn replace(path: &Path, bytes: &[u8], new_permissions: u32) -> Result<()> {
    let path = real_path(path);
    let permissions = match path.metadata() {
        Ok(found) => Some(found.permissions()),
        Err(_) => platform::permissions(new_permissions),
    };
    write_and_rename(&path, bytes, permissions).map_err(|error| failed("write", &path, &error))
}

fn write_and_rename(path: &Path, bytes: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    if let Some(permissions) = permissions {
        builder.permissions(permissions);
    }
    let mut file = builder.suffix(HALF_WRITTEN).tempfile_in(folder)?;
    // The lock tells this file from one that a killed run has left. Not every file system has locks.
    let _ = file.as_file().try_lock();
    file.write_all(bytes)?;
    match file.persist(path) {
        // A file that is mounted by itself, as into a container, cannot be replaced.
        Err(failure) if failure.error.kind() == io::ErrorKind::ResourceBusy => {
            fs::write(path, bytes)
        }
        renamed => Ok(renamed.map(drop)?),
    }
}

/// Removes the copies that a killed [`replace`] has left beside a file.
pub fn clear_beside(path: &Path) {
    let path = real_path(path);
    let names = super::names_in(path.parent().unwrap_or(&path)).into_iter();
    for name in names.filter(|name| name.ends_with(HALF_WRITTEN)) {
        let copy = path.with_file_name(name);
        if without_waiting()
            .read(true)
            .open(&copy)
            .is_ok_and(|file| file.try_lock().is_ok())
        {
            // Where it cannot go, the write that follows fails too, and says why.
            let _ = fs::remove_file(copy);
        }
    }
}

/// A temporary folder, which goes when it is dropped.
pub fn scratch() -> Result<tempfile::TempDir> {
    let folder = tempfile::Builder::new().prefix("skill-patch-").tempdir();
    folder.map_err(|error| failed("write to", &std::env::temp_dir(), &error))
}

/// Waits until a file and its name are on the disk.
pub fn sync(path: &Path) -> Result<()> {
    platform::sync(path).map_err(|error| failed("write", path, &error))
}

/// Adds one line to a log. Lines from parallel writers stay whole, since each is one appending write.
pub fn append_line(path: &Path, line: &str) -> Result<()> {
    let line = format!("{line}\n");
    let log = open_to_append(path, &mut without_waiting());
    let written = log.and_then(|mut log| log.write_all(line.as_bytes()));
    written.map_err(|error| failed("write", path, &error))
}

/// Opens a file whose lock stands for the right to do something. The lock ends with the process.
pub fn lock_file(path: &Path) -> Result<File> {
    // Windows locks no file that is open only to be added to.
    let opened = open_to_append(path, without_waiting().read(true));
    opened.map_err(|error| failed("lock", path, &error))
}

fn open_to_append(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    path.parent().map(fs::create_dir_all).transpose()?;
    options.create(true).append(true).open(path)
}
