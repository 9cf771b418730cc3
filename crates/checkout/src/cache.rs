//! Caches under the git directory. Each can be deleted, and one that cannot be read or written is simply a miss.

use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::fs::Stat;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use system::disk;

/// A cache from another version may have been judged by other rules.
const HEADER: &str = concat!("skill-patch ", env!("CARGO_PKG_VERSION"), " cache 10\n");

/// Whether what earlier runs saved is believed. An agent can write there, so only the hooks do,
/// which must be quick and prove nothing.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Caches {
    Believed,
    Doubted,
}

impl Caches {
    pub(crate) fn load<T: DeserializeOwned>(self, path: &Path) -> Option<T> {
        (self == Self::Believed).then(|| load(path)).flatten()
    }
}

/// A file is its header, a checksum and a value. Damaged bytes can still decode, to a value that
/// approves the wrong thing, so they are never decoded.
pub fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let bytes = disk::read(path, base::limits::FILE_BYTES).ok()?;
    let (checksum, value) = bytes.strip_prefix(HEADER.as_bytes())?.split_first_chunk()?;
    if *checksum != checksum_of(value) {
        return None;
    }
    postcard::from_bytes(value).ok()
}

/// What cannot be saved is worked out again next time.
pub fn save(path: &Path, value: &impl Serialize) {
    if let Ok(value) = postcard::to_stdvec(value) {
        let bytes = [HEADER.as_bytes(), &checksum_of(&value), &value].concat();
        let _ = disk::replace(path, &bytes, 0o666);
    }
}

/// It starts from the header's, so that a file of zeros does not check out.
fn checksum_of(value: &[u8]) -> [u8; 4] {
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(HEADER.as_bytes());
    checksum.update(value);
    checksum.finalize().to_le_bytes()
}

/// What `lstat` says of a file. It holds the change time, which no program can set back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    changed: (i64, u32),
    size: u64,
    inode: u64,
}

impl Stamp {
    /// Equal to no file's stamp, nor to that of a missing file.
    const UNSETTLED: Self = Self {
        changed: (-1, 0),
        size: 0,
        inode: 0,
    };

    #[allow(
        clippy::unnecessary_cast,
        reason = "the field types differ between platforms"
    )]
    pub(crate) fn from_stat(stat: rustix::io::Result<Stat>) -> Self {
        stat.map_or_else(
            |_| Self::default(),
            |stat| Self {
                changed: (stat.st_ctime as i64, stat.st_ctime_nsec as u32),
                size: stat.st_size as u64,
                inode: stat.st_ino as u64,
            },
        )
    }

    pub fn of(path: &Path) -> Self {
        Self::from_stat(rustix::fs::lstat(path))
    }

    /// File times move in ticks, so a file that changed just now can change again and keep its stamp.
    pub(crate) fn if_settled(self, now: SystemTime) -> Self {
        let (seconds, nanoseconds) = self.changed;
        let tick = if nanoseconds == 0 {
            Duration::from_secs(2)
        } else {
            Duration::from_millis(20)
        };
        let changed =
            SystemTime::UNIX_EPOCH + Duration::new(seconds.max(0).cast_unsigned(), nanoseconds);
        if changed + tick < now {
            self
        } else {
            Self::UNSETTLED
        }
    }
}
