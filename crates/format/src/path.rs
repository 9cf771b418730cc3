//! A path inside the repository, spelled as git spells it: from the top, with `/` between names.
//!
//! [`RepoPath`] and [`RepoPathBuf`] relate as `str` and `String` do. A path on the disk is a
//! `std::path::Path` instead, so the compiler keeps the two apart.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::path::Path;

use ref_cast::{RefCastCustom, ref_cast_custom};
use serde::{Deserialize, Serialize};

use base::error::{Error, Result};
use base::text;

/// Paths are compared and ordered by their bytes, since signed digests list files in that order.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash, RefCastCustom, Serialize)]
#[repr(transparent)]
#[serde(transparent)]
pub struct RepoPath(str);

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RepoPathBuf(String);

impl RepoPath {
    /// The top folder.
    pub const TOP: &Self = Self::new("");

    /// Takes a path as it is. Git can hold names that are not plain, and those must be reported
    /// too. For a path that a person or a proposal gave, use [`Self::parse`].
    #[ref_cast_custom]
    pub const fn new(path: &str) -> &Self;

    pub fn parse(path: &str) -> Result<&Self> {
        let path = Self::new(path);
        path.require_plain()?;
        Ok(path)
    }

    /// Refuses a path that could leave the repository, enter git's own folder, or not be written
    /// on one line.
    pub fn require_plain(&self) -> Result<()> {
        let is_bad_name =
            |name: &str| matches!(name, "" | "." | "..") || name.eq_ignore_ascii_case(".git");
        let is_bad_char =
            |c: char| c.is_control() || matches!(c, '\\' | char::REPLACEMENT_CHARACTER);
        if self.0.split('/').any(is_bad_name) || self.0.contains(is_bad_char) {
            let message = format!("\"{self}\" is not a plain path inside the repository");
            let help = "use a UTF-8 name with no `..`, `.git`, backslash or control character";
            return Err(Error::malformed(message).help(help));
        }
        Ok(())
    }

    pub fn is_plain(&self) -> bool {
        self.require_plain().is_ok()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_top(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it is `folder` or lies below it. Nothing but the top itself is within the top.
    pub fn is_within(&self, folder: &Self) -> bool {
        let rest = self.0.strip_prefix(&folder.0);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// Whether either of the two is within the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.is_within(other) || other.is_within(self)
    }

    pub fn file_name(&self) -> &str {
        text::file_name(&self.0)
    }

    /// The folder that holds it. The top holds itself.
    pub fn parent(&self) -> &Self {
        Self::new(text::parent(&self.0))
    }

    /// The folders above it, outermost first, and then the path itself.
    pub fn prefixes(&self) -> impl DoubleEndedIterator<Item = &Self> {
        let slashes = self.0.match_indices('/');
        let folders = slashes.map(|(at, _)| Self::new(&self.0[..at]));
        folders.chain([self])
    }

    pub fn join(&self, name: &str) -> RepoPathBuf {
        if self.is_top() {
            RepoPathBuf(name.to_owned())
        } else {
            RepoPathBuf([&self.0, "/", name].concat())
        }
    }

    /// The path as a file system sees it that ignores letter case and how accents are composed.
    pub fn folded(&self) -> RepoPathBuf {
        RepoPathBuf(text::fold(&self.0))
    }
}

/// A path can be read as text anywhere. Only the way back takes a conversion.
impl Deref for RepoPath {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Deref for RepoPathBuf {
    type Target = RepoPath;

    fn deref(&self) -> &RepoPath {
        RepoPath::new(&self.0)
    }
}

impl Borrow<RepoPath> for RepoPathBuf {
    fn borrow(&self) -> &RepoPath {
        self
    }
}

impl ToOwned for RepoPath {
    type Owned = RepoPathBuf;

    fn to_owned(&self) -> RepoPathBuf {
        RepoPathBuf(self.0.to_owned())
    }
}

impl RepoPathBuf {
    /// Takes a path as it is, like [`RepoPath::new`].
    pub fn new(path: impl Into<String>) -> Self {
        Self(path.into())
    }

    pub fn as_path(&self) -> &RepoPath {
        self
    }
}

impl AsRef<Path> for RepoPath {
    fn as_ref(&self) -> &Path {
        self.0.as_ref()
    }
}

impl AsRef<Path> for RepoPathBuf {
    fn as_ref(&self) -> &Path {
        self.0.as_ref()
    }
}

impl PartialEq<&RepoPath> for RepoPathBuf {
    fn eq(&self, other: &&RepoPath) -> bool {
        self.0 == other.0
    }
}

impl PartialEq<RepoPathBuf> for &RepoPath {
    fn eq(&self, other: &RepoPathBuf) -> bool {
        self.0 == other.0
    }
}

impl PartialEq<&str> for RepoPathBuf {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, out)
    }
}

impl fmt::Display for RepoPathBuf {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, out)
    }
}

impl fmt::Debug for RepoPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, out)
    }
}

impl fmt::Debug for RepoPathBuf {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, out)
    }
}

#[cfg(test)]
mod tests {
    use super::RepoPath;

    #[test]
    fn a_path_that_could_leave_the_repository_is_not_plain() {
        let refused = [
            "",
            "/a",
            "a/",
            "a//b",
            "./a",
            "a/../b",
            "a/.GIT/b",
            "a\\b",
            "a\nb",
            "a\u{FFFD}",
        ];
        for path in refused {
            assert!(RepoPath::parse(path).is_err(), "{path:?}");
        }
        for path in ["a", ".claude/a b/é.md", "a/..b", "a/.gitignore"] {
            assert_eq!(RepoPath::parse(path).unwrap().as_str(), path);
        }
    }

    #[test]
    fn a_folder_does_not_hold_a_neighbour_whose_name_starts_the_same() {
        let folder = RepoPath::new("a/b");
        assert!(folder.is_within(folder));
        assert!(folder.join("c").is_within(folder));
        assert!(!RepoPath::new("a/bc").is_within(folder));
        assert!(!folder.parent().is_within(folder));
        assert!(folder.parent().overlaps(folder));
    }

    #[test]
    fn a_path_comes_apart_into_its_folders_and_its_name() {
        let path = RepoPath::TOP.join("a").join("b").join("c.md");
        let prefixes: Vec<_> = path.prefixes().map(RepoPath::as_str).collect();
        assert_eq!(prefixes, ["a", "a/b", "a/b/c.md"]);
        assert_eq!(path.file_name(), "c.md");
        assert!(RepoPath::new("a").parent().is_top());
    }

    #[test]
    fn paths_are_ordered_by_their_bytes_and_not_by_their_folders() {
        assert!(RepoPath::new("a.md") < RepoPath::new("a/b.md"));
    }
}
