//! Small jobs on files, for the rest of this crate.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use base::error::Result;
use rustix::fs::OFlags;
use system::disk;
pub use system::platform::is_writable;

/// Names the path in the error of a write.
pub fn written<T>(path: &Path, outcome: io::Result<T>) -> Result<T> {
    outcome.map_err(|error| disk::failed("write", path, &error))
}

/// A link counts, wherever it leads.
pub fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// A link to a folder does not count.
pub fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

pub fn make_folder(path: &Path) -> Result<()> {
    written(path, fs::create_dir_all(path))
}

/// Options that follow no link in the file's own place, and wait for no named pipe.
pub fn exactly() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed());
    options
}

/// Gives a file new bytes, and keeps the file itself. A mount does not outlast a rename.
pub fn rewrite(path: &Path, bytes: &[u8], is_executable: bool) -> Result<()> {
    let mode = if is_executable { 0o777 } else { 0o666 };
    let mut options = exactly();
    options.write(true).create(true).truncate(true).mode(mode);
    let done = options.open(path).and_then(|mut file| {
        let old = file.metadata()?.permissions().mode();
        if (old & 0o100 != 0) != is_executable {
            let runs = if is_executable { (old & 0o444) >> 2 } else { 0 };
            file.set_permissions(Permissions::from_mode(old & !0o111 | runs))?;
        }
        file.write_all(bytes)
    });
    written(path, done)
}

/// Reads a file that the command may have replaced. A link is an error, and a missing file is empty.
pub fn read_exactly(path: &Path, limit: usize) -> Result<Vec<u8>> {
    match exactly().read(true).open(path) {
        Err(error) if disk::is_absence(&error) => Ok(Vec::new()),
        opened => read_whole(path, opened, limit),
    }
}

pub fn read_whole(path: &Path, opened: io::Result<File>, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = opened.and_then(|file| match file.metadata()? {
        found if !found.is_file() => Err(io::Error::other("it is not a regular file")),
        found if found.len() > limit as u64 => Err(io::ErrorKind::FileTooLarge.into()),
        _ => file.take(limit as u64).read_to_end(&mut bytes),
    });
    read.map_err(|error| disk::failed("read", path, &error))?;
    Ok(bytes)
}

/// Renames a new file into a place. A link that lies there is replaced, and not followed.
pub fn replace_exactly(path: &Path, bytes: &[u8]) -> Result<()> {
    let old = path.symlink_metadata().ok().filter(fs::Metadata::is_file);
    let permissions = old.map_or(Permissions::from_mode(0o666), |old| old.permissions());
    let mut new = tempfile::Builder::new();
    let new = (new.permissions(permissions)).tempfile_in(path.parent().unwrap_or(path));
    let done = new.and_then(|mut new| {
        new.write_all(bytes)?;
        Ok(new.persist(path).map(drop)?)
    });
    written(path, done)
}

/// Each file of this name on PATH. The first is the one that would run.
pub fn on_path(name: &str) -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
    let files = folders.map(|folder| folder.join(name));
    files.filter(|file| file.is_file()).collect()
}

pub fn own_program() -> Result<PathBuf> {
    std::env::current_exe().map_err(|error| disk::failed("find", "skill-patch".as_ref(), &error))
}
