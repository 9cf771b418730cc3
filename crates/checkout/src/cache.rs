//! Caches under the git directory. Each can be deleted, and one that cannot be read or written is simply a miss.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use system::disk;
use system::platform::{self, Status};

/// A cache from another version may have been judged by other rules.
const HEADER: &str = concat!("skill-patch ", env!("CARGO_PKG_VERSION"), " cache 14\n");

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
    decoded(bytes.strip_prefix(HEADER.as_bytes())?)
}

/// What cannot be saved is worked out again next time.
pub fn save(path: &Path, value: &impl Serialize) {
    if let Some(bytes) = encoded(value) {
        let _ = disk::replace(path, &[HEADER.as_bytes(), &bytes].concat(), 0o666);
    }
}

pub(crate) fn decoded<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    let (checksum, value) = bytes.split_first_chunk()?;
    (*checksum == checksum_of(value)).then(|| postcard::from_bytes(value).ok())?
}

pub(crate) fn encoded(value: &impl Serialize) -> Option<Vec<u8>> {
    let value = postcard::to_stdvec(value).ok()?;
    Some([&checksum_of(&value)[..], &value].concat())
}

/// A cache that is read only as far as it is needed. After its header come the length of its first
/// value, that value with the place of each part, and the parts. Each has a checksum of its own.
pub(crate) struct Parts {
    file: File,
    start: u64,
    ends: Vec<usize>,
}

impl Parts {
    /// The parts are as [`encoded`] gives them.
    pub fn save(path: &Path, first: &impl Serialize, parts: &[Vec<u8>]) -> Option<()> {
        let ends = Vec::from_iter(parts.iter().scan(0, |end, part| {
            *end += part.len();
            Some(*end)
        }));
        let first = encoded(&(first, ends))?;
        let length = u32::try_from(first.len()).ok()?.to_le_bytes();
        let bytes = [HEADER.as_bytes(), &length, &first, &parts.concat()].concat();
        disk::replace(path, &bytes, 0o666).ok()
    }

    pub fn open<T: DeserializeOwned>(path: &Path) -> Option<(T, Self)> {
        let mut file = disk::without_waiting().read(true).open(path).ok()?;
        let top = next_bytes(&mut file, HEADER.len() + 4)?;
        let length = u32::from_le_bytes(top.strip_prefix(HEADER.as_bytes())?.try_into().ok()?);
        let (first, ends) = decoded(&next_bytes(&mut file, length as usize)?)?;
        let start = file.stream_position().ok()?;
        Some((first, Self { file, start, ends }))
    }

    /// The bytes of some parts in a row, and where each of them ends there.
    pub fn read(&mut self, numbers: Range<usize>) -> Option<(Vec<u8>, Vec<usize>)> {
        let before = self.ends.get(..numbers.start)?.last().map_or(0, |end| *end);
        let ends = self.ends.get(numbers)?.iter();
        let ends: Vec<usize> = ends
            .map(|end| end.checked_sub(before))
            .collect::<Option<_>>()?;
        let place = SeekFrom::Start(self.start.checked_add(before as u64)?);
        self.file.seek(place).ok()?;
        Some((next_bytes(&mut self.file, *ends.last()?)?, ends))
    }
}

fn next_bytes(file: &mut File, length: usize) -> Option<Vec<u8>> {
    let mut bytes = (length <= base::limits::FILE_BYTES).then(|| vec![0; length])?;
    file.read_exact(&mut bytes).ok().map(|()| bytes)
}

/// It starts from the header's, so that a file of zeros does not check out.
fn checksum_of(value: &[u8]) -> [u8; 4] {
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(HEADER.as_bytes());
    checksum.update(value);
    checksum.finalize().to_le_bytes()
}

/// What the system says of a file, or of its absence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp(Status);

impl From<Option<Status>> for Stamp {
    fn from(status: Option<Status>) -> Self {
        Self(status.unwrap_or_default())
    }
}

impl Stamp {
    /// Equal to no file's stamp, nor to that of a missing file.
    const UNSETTLED: Self = Self(Status {
        changed: (-1, 0),
        size: 0,
        identity: 0,
    });

    pub fn of(path: &Path) -> Self {
        platform::status(path).into()
    }

    /// File times move in ticks, so a file that changed just now can change again and keep its stamp.
    pub(crate) fn if_settled(self, now: SystemTime) -> Self {
        let (seconds, nanoseconds) = self.0.changed;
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
