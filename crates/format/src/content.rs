//! What a unit holds, and the digest that a signature binds.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;

use base::error::{Error, Result};
use base::limits;
use serde::{Deserialize, Serialize};

use crate::{Digest, RepoPath, RepoPathBuf, Unit};

/// The four kinds of file that git stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    Plain,
    Executable,
    Link,
    Submodule,
}

impl Mode {
    pub fn octal(self) -> &'static str {
        match self {
            Self::Plain => "100644",
            Self::Executable => "100755",
            Self::Link => "120000",
            Self::Submodule => "160000",
        }
    }

    pub fn is_regular(self) -> bool {
        matches!(self, Self::Plain | Self::Executable)
    }
}

impl FromStr for Mode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let modes = [Self::Plain, Self::Executable, Self::Link, Self::Submodule];
        let known = modes.into_iter().find(|mode| mode.octal() == text);
        known.ok_or_else(|| {
            Error::malformed(format!("\"{text}\" is not a file mode that git stores"))
        })
    }
}

/// A link's bytes are its target, and a submodule's are its commit id in hex.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct File {
    pub mode: Mode,
    pub digest: Digest,
    /// Absent where only the hash is known.
    pub bytes: Option<Arc<[u8]>>,
}

impl File {
    pub fn new(mode: Mode, bytes: impl Into<Arc<[u8]>>) -> Self {
        let bytes = bytes.into();
        Self {
            mode,
            digest: Digest::of(&bytes),
            bytes: Some(bytes),
        }
    }

    /// One that is known by its hash alone.
    pub fn named_by(mode: Mode, digest: Digest) -> Self {
        Self {
            mode,
            digest,
            bytes: None,
        }
    }

    /// Whether it is text, and more than anyone could read or a proposal could hold.
    pub fn is_too_long(&self) -> bool {
        let bytes = self.bytes.as_deref().unwrap_or_default();
        let is_long = bytes.len() > limits::SHOWN_BYTES
            || memchr::memchr_iter(b'\n', bytes).count() > limits::SHOWN_LINES;
        is_long && self.text().is_some_and(|text| !text.contains('\0'))
    }

    pub fn text(&self) -> Option<&str> {
        std::str::from_utf8(self.bytes.as_deref()?).ok()
    }
}

impl PartialEq for File {
    fn eq(&self, other: &Self) -> bool {
        (self.mode, self.digest) == (other.mode, other.digest)
    }
}

/// A unit's files, by their paths from the top of the repository. A unit that does not exist has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Content {
    pub files: BTreeMap<RepoPathBuf, File>,
}

/// Some files before a change, and after it.
#[derive(Clone, Debug, Default)]
pub struct BeforeAndAfter {
    pub before: Content,
    pub after: Content,
}

impl Content {
    /// A line for each file, in path order: its mode, its hash, and its path without `prefix`.
    fn manifest(&self, prefix: &str) -> String {
        let line = |(path, file): (&RepoPathBuf, &File)| {
            // With a line break in its name, one file could pass for two.
            let inside = path.strip_prefix(prefix).unwrap_or(".");
            let inside = inside.replace('\\', "\\\\").replace('\n', "\\n");
            format!("{} {} {inside}\n", file.mode.octal(), file.digest)
        };
        self.files.iter().map(line).collect()
    }

    /// The digest that a statement signs for these files of a unit. It covers the paths inside the
    /// unit, so a copy under another name has the same one.
    pub fn digest_as(&self, unit: &Unit) -> Digest {
        if self.is_empty() {
            return Digest::ABSENT;
        }
        Digest::of(self.manifest(&format!("{}/", unit.path())))
    }

    /// A digest that covers the whole paths. Stored results have it, and formats 1 and 2 signed it.
    pub fn digest(&self) -> Digest {
        Digest::of(self.manifest(""))
    }

    /// Its files that lie in a unit.
    pub fn within(&self, unit: &Unit) -> Self {
        let top = unit.path();
        let from = self.files.range(top.to_owned()..);
        let near = from.take_while(|(path, _)| path.starts_with(top.as_str()));
        near.filter(|(path, _)| unit.contains(path))
            .map(|(path, file)| (path.clone(), file.clone()))
            .collect()
    }

    /// Whether the bytes of every file are at hand, and not only its hash.
    pub fn is_whole(&self) -> bool {
        self.files.values().all(|file| file.bytes.is_some())
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// The files of several units together.
    pub fn union<'a>(contents: impl IntoIterator<Item = &'a Self>) -> Self {
        let files = contents
            .into_iter()
            .flat_map(|content| content.files.clone());
        Self {
            files: files.collect(),
        }
    }

    /// The same content, with just the files that are wanted.
    pub fn only(&self, is_wanted: impl Fn(&RepoPath, &File) -> bool) -> Self {
        let wanted = self
            .files
            .iter()
            .filter(|(path, file)| is_wanted(path, file));
        let files = wanted.map(|(path, file)| (path.clone(), file.clone()));
        Self {
            files: files.collect(),
        }
    }

    /// Each path that differs, with its file here and in `other`.
    pub fn changes<'a>(
        &'a self,
        other: &'a Self,
    ) -> Vec<(&'a RepoPath, Option<&'a File>, Option<&'a File>)> {
        let added = other
            .files
            .keys()
            .filter(|path| !self.files.contains_key(*path));
        let mut paths: Vec<_> = self.files.keys().chain(added).collect();
        paths.sort();
        let pairs = paths
            .into_iter()
            .map(|path| (path.as_path(), self.files.get(path), other.files.get(path)));
        pairs.filter(|(_, old, new)| old != new).collect()
    }
}

impl FromIterator<(RepoPathBuf, File)> for Content {
    fn from_iter<I: IntoIterator<Item = (RepoPathBuf, File)>>(files: I) -> Self {
        Self {
            files: files.into_iter().collect(),
        }
    }
}
