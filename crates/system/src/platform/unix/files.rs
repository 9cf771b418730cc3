//! Modes, links, the spelling of paths, and noticing a change.

use std::borrow::Cow;
use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

pub use std::os::unix::fs::symlink;

use rustix::fs::{Access, AtFlags, OFlags, Stat};

use crate::platform::Status;

/// The variable that names the user's home folder.
pub const HOME: &str = "HOME";

/// Whether files have an executable bit.
pub const HAS_MODES: bool = true;

/// A path as git spells it: with `/` between its names, and on macOS with its accents composed.
pub fn spelled<P: AsRef<Path> + ?Sized>(path: &P) -> Cow<'_, str> {
    let text = path.as_ref().to_string_lossy();
    #[cfg(target_os = "macos")]
    let text = Cow::from_iter(unicode_normalization::UnicodeNormalization::nfc(&*text));
    text
}

/// A path that an agent or its shell gave, as this system takes it.
pub fn from_shell(path: &str) -> Cow<'_, str> {
    path.into()
}

/// The one spelling of a path that has no link in it.
pub(crate) fn one_spelling(path: PathBuf) -> PathBuf {
    path
}

/// Whether a plain path means that file here, and no other.
pub(crate) fn can_name(_path: &str) -> bool {
    true
}

pub fn is_executable(found: &Metadata) -> bool {
    found.permissions().mode() & 0o100 != 0
}

/// `None` where files have no modes.
pub(crate) fn permissions(mode: u32) -> Option<Permissions> {
    Some(Permissions::from_mode(mode))
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// Options that give a new file this mode, and never wait for the other end of a named pipe.
pub fn options(mode: u32) -> OpenOptions {
    let mut options = OpenOptions::new();
    options.custom_flags(OFlags::NONBLOCK.bits().cast_signed());
    options.mode(mode);
    options
}

/// Waits until a file and its name are on the disk.
pub(crate) fn sync(path: &Path) -> io::Result<()> {
    let mut places = path.ancestors().take(2);
    places.try_for_each(|place| File::open(place)?.sync_all())
}

/// Whether its mount and its permissions let us write there.
pub fn is_writable(path: &Path) -> bool {
    rustix::fs::access(path, Access::WRITE_OK).is_ok()
}

/// Whether `/dev/null` is mounted over a file.
pub fn is_mask(found: &Metadata) -> bool {
    let is_null = |null: Metadata| null.rdev() == found.rdev();
    found.file_type().is_char_device() && fs::metadata("/dev/null").is_ok_and(is_null)
}

/// It holds the change time, which no program can set back.
pub fn status(path: &Path) -> Option<Status> {
    rustix::fs::lstat(path).ok().map(status_from)
}

/// An open folder, below which many files are looked at. That spares the system the way to it.
pub struct Folder(File);

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        File::open(path).map(Self)
    }

    pub fn status(&self, inside: &str) -> Option<Status> {
        let found = rustix::fs::statat(&self.0, inside, AtFlags::SYMLINK_NOFOLLOW);
        found.ok().map(status_from)
    }
}

#[allow(
    clippy::unnecessary_cast,
    reason = "the field types differ between systems"
)]
fn status_from(stat: Stat) -> Status {
    Status {
        changed: (stat.st_ctime as i64, stat.st_ctime_nsec as u32),
        size: stat.st_size as u64,
        identity: stat.st_ino as u64,
    }
}
