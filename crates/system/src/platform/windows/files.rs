//! Files have no modes here, and one file has many spellings.

use std::borrow::Cow;
use std::fs::{Metadata, OpenOptions, Permissions};
use std::io;
use std::os::windows::fs::{MetadataExt, symlink_dir, symlink_file};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::platform::Status;

pub const HOME: &str = "USERPROFILE";

pub const HAS_MODES: bool = false;

/// A link to a folder is of another kind than a link to a file.
pub fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    let (target, link) = (PathBuf::from_iter(target.as_ref()), link.as_ref());
    match link.with_file_name("").join(&target).is_dir() {
        true => symlink_dir(target, link),
        false => symlink_file(target, link),
    }
}

pub fn spelled<P: AsRef<Path> + ?Sized>(path: &P) -> Cow<'_, str> {
    let text = dunce::simplified(path.as_ref()).to_string_lossy();
    text.replace('\\', "/").into()
}

/// Git's bash writes `/c/work` for `C:/work`. And whoever takes `C:/work` for a relative path has
/// put a folder before it.
pub fn from_shell(path: &str) -> Cow<'_, str> {
    let drive = path.rfind(":/").and_then(|colon| colon.checked_sub(1));
    let path = drive.and_then(|start| path.get(start..)).unwrap_or(path);
    match path.as_bytes() {
        [b'/', drive, b'/', ..] => format!("{}:{}", char::from(*drive), &path[2..]).into(),
        _ => path.into(),
    }
}

/// The system gives the true name of what exists, for a short one such as `CLAUDE~1` too. In the
/// rest, `name:stream` is a part of the file `name`, and a dot or a space at the end is dropped.
pub(crate) fn one_spelling(path: PathBuf) -> PathBuf {
    let existing = path.ancestors().find_map(|above| {
        let rest = path.strip_prefix(above).ok()?;
        Some((dunce::canonicalize(above).ok()?, rest))
    });
    let Some((mut real, rest)) = existing else {
        return path;
    };
    for name in rest.iter().map(|name| name.to_string_lossy()) {
        let (file, _stream) = name.split_once(':').unwrap_or((&name, ""));
        real.push(file.trim_end_matches(['.', ' ']));
    }
    real
}

pub(crate) fn can_name(path: &str) -> bool {
    let is_alias = |name: &str| name.ends_with(['.', ' ']) || name.eq_ignore_ascii_case("git~1");
    !path.contains(':') && !path.split('/').any(is_alias)
}

pub fn is_executable(_found: &Metadata) -> bool {
    false
}

pub(crate) fn permissions(_mode: u32) -> Option<Permissions> {
    None
}

pub fn set_mode(_path: &Path, _mode: u32) -> io::Result<()> {
    Ok(())
}

pub fn options(_mode: u32) -> OpenOptions {
    OpenOptions::new()
}

/// Only a file that is open for writing can be flushed, and no folder.
pub(crate) fn sync(path: &Path) -> io::Result<()> {
    OpenOptions::new().write(true).open(path)?.sync_all()
}

pub fn is_writable(path: &Path) -> bool {
    let found = path.metadata();
    found.is_ok_and(|found| !found.permissions().readonly())
}

pub fn is_mask(_found: &Metadata) -> bool {
    false
}

/// It holds the time of the last write, which a program can set back.
pub fn status(path: &Path) -> Option<Status> {
    let found = path.symlink_metadata().ok()?;
    let written = found.modified().ok()?;
    let written = written.duration_since(SystemTime::UNIX_EPOCH);
    let written = written.unwrap_or_default();
    Some(Status {
        changed: (written.as_secs().cast_signed(), written.subsec_nanos()),
        size: found.len(),
        identity: found.creation_time(),
    })
}

pub struct Folder(PathBuf);

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(path.to_owned()))
    }

    pub fn status(&self, inside: &str) -> Option<Status> {
        status(&self.0.join(inside))
    }
}
