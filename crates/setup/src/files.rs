//! The small reads and writes that every part of this crate needs.

use std::path::Path;

use base::error::Result;
use base::limits::SMALL_FILE_BYTES;
use system::disk;
use system::real_path;

/// A file's text, to search it for a sign. A file that is missing or is not text shows no sign,
/// so its text is empty. Never write this back: use [`crate::blocks::text_to_edit`].
pub fn text_of(path: &Path) -> String {
    let bytes = disk::read(path, SMALL_FILE_BYTES).unwrap_or_default();
    String::from_utf8(bytes).unwrap_or_default()
}

/// Unlike [`Path::exists`], this counts a link that leads nowhere.
pub fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    disk::clear_beside(path);
    disk::replace(path, text.as_bytes(), 0o666)
}

pub fn write_script(path: &Path, text: &str) -> Result<()> {
    disk::clear_beside(path);
    disk::replace(path, text.as_bytes(), 0o777)
}

pub fn remove(path: &Path) -> Result<()> {
    disk::clear_beside(path);
    std::fs::remove_file(path).map_err(|error| disk::failed("remove", path, &error))
}

/// Removes a file, and each folder below `top` that this leaves empty.
pub fn remove_with_folders(path: &Path, top: &Path) -> Result<()> {
    remove(path)?;
    let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != top);
    // This stops at the first folder that holds something else.
    let _ = folders.try_for_each(std::fs::remove_dir);
    Ok(())
}

/// Whether some repository tracks the file that a path leads to.
pub fn is_tracked(path: &Path) -> bool {
    let real = real_path(path);
    let (Some(folder), Some(name)) = (real.parent(), real.file_name()) else {
        return false;
    };
    // Git fails where there is no repository.
    let listed = git::run_git(folder, &["ls-files", "--", &name.to_string_lossy()]);
    listed.is_ok_and(|names| !names.is_empty())
}
