//! Writing single files: whole or not at all, or a line at a time.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use base::error::Result;

use super::errors::failed;
use super::reading::without_waiting;
use crate::real_path;

/// Replaces one file in a single step. It follows a link, and keeps the permissions that were there.
pub fn replace(path: &Path, bytes: &[u8], new_permissions: u32) -> Result<()> {
    let path = real_path(path);
    let permissions = match path.metadata() {
        Ok(found) => found.permissions(),
        Err(_) => Permissions::from_mode(new_permissions),
    };
    write_and_rename(&path, bytes, permissions).map_err(|error| failed("write", &path, &error))
}

fn write_and_rename(path: &Path, bytes: &[u8], permissions: Permissions) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new()
        .permissions(permissions)
        .tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

/// A temporary folder, which goes when it is dropped.
pub fn scratch() -> Result<tempfile::TempDir> {
    let folder = tempfile::Builder::new().prefix("skill-patch-").tempdir();
    folder.map_err(|error| failed("write to", &std::env::temp_dir(), &error))
}

/// Waits until a file and its name are on the disk.
pub fn sync(path: &Path) -> Result<()> {
    let synced = path
        .ancestors()
        .take(2)
        .try_for_each(|place| File::open(place)?.sync_all());
    synced.map_err(|error| failed("write", path, &error))
}

/// Adds one line to a log. Lines from parallel writers stay whole, since each is one appending write.
pub fn append_line(path: &Path, line: &str) -> Result<()> {
    let line = format!("{line}\n");
    let written = open_to_append(path).and_then(|mut log| log.write_all(line.as_bytes()));
    written.map_err(|error| failed("write", path, &error))
}

/// Opens a file whose lock stands for the right to do something. The lock ends with the process.
pub fn lock_file(path: &Path) -> Result<File> {
    open_to_append(path).map_err(|error| failed("lock", path, &error))
}

fn open_to_append(path: &Path) -> io::Result<File> {
    path.parent().map(fs::create_dir_all).transpose()?;
    without_waiting().create(true).append(true).open(path)
}
