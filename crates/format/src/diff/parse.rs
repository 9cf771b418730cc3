//! Reading a unified diff. Every line must have a meaning, so that nothing can sit in a diff without being applied.

use std::collections::HashSet;

use base::error::{Error, Result};
use base::text::excerpt;

use super::{Action, Diff, FilePatch, Hashes, Hunk, Line, Sign};
use crate::{Content, Digest, File, Mode, RepoPathBuf};

const NOWHERE: &str = "/dev/null";

impl Diff {
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_with(text, &|old, new| {
            if old == new {
                Ok(RepoPathBuf::new(new))
            } else {
                Err(Error::malformed(format!(
                    "the diff names two files, {old} and {new}"
                )))
            }
        })
    }

    /// Formats 1 and 2 adopted files by a list of them: `MODE HASH PATH` on each line.
    pub(crate) fn of_manifest(manifest: &str) -> Result<Self> {
        let mut listed = Content::default();
        for line in manifest.lines() {
            let [mode, digest, path] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
                return Err(Error::malformed(format!(
                    "\"{line}\" is not a line of a manifest"
                )));
            };
            let file = File::named_by(mode.parse()?, digest.parse()?);
            listed.files.insert(RepoPathBuf::new(path), file);
        }
        Self::between(&Content::default(), &listed)
    }

    /// `locate` gives the path of the file that a pair of header lines stands for.
    pub fn parse_with(text: &str, locate: Locate) -> Result<Self> {
        let mut reader = Reader {
            rest: text,
            number: 0,
            locate,
        };
        let mut files: Vec<FilePatch> = Vec::new();
        let mut seen = HashSet::new();
        while reader.peek().is_some() {
            if reader.peek().is_some_and(|line| line.trim().is_empty()) {
                reader.next();
                continue;
            }
            let file = reader
                .file()
                .map_err(|error| error.in_file(format!("line {} of the diff", reader.number)))?;
            if !seen.insert(file.path.clone()) {
                return Err(Error::malformed(format!(
                    "the diff changes {} twice",
                    file.path
                )));
            }
            files.push(file);
        }
        if files.is_empty() {
            Err(Error::malformed("the diff is empty"))
        } else {
            Ok(Self { files })
        }
    }
}

/// Gives the file that the old and the new name in a diff's header stand for.
pub type Locate<'a> = &'a dyn Fn(&str, &str) -> Result<RepoPathBuf>;

struct Reader<'a> {
    locate: Locate<'a>,
    rest: &'a str,
    number: usize,
}

impl<'a> Reader<'a> {
    fn peek(&self) -> Option<&'a str> {
        self.rest
            .split_inclusive('\n')
            .next()
            .map(|line| line.strip_suffix('\n').unwrap_or(line))
    }

    fn next(&mut self) -> Option<&'a str> {
        let line = self.peek()?;
        self.rest = self.rest.get(line.len() + 1..).unwrap_or_default();
        self.number += 1;
        Some(line)
    }

    /// The rest of the next line, if it starts with `prefix`.
    fn take(&mut self, prefix: &str) -> Option<&'a str> {
        let rest = self.peek()?.strip_prefix(prefix)?;
        self.next().map(|_| rest)
    }

    fn mode(&mut self, prefix: &str) -> Result<Option<Mode>> {
        self.take(prefix).map(str::parse).transpose()
    }

    fn unexpected(&mut self, wanted: &str) -> Error {
        let found = self.next().map_or("its end".to_owned(), |line| {
            format!("\"{}\"", excerpt(line, 60))
        });
        Error::malformed(format!("expected {wanted}, found {found}"))
            .help("make the diff again with `diff -u` or `git diff --no-renames`")
    }

    fn file(&mut self) -> Result<FilePatch> {
        let named = self
            .take("diff ")
            .and_then(|rest| rest.strip_prefix("--git "))
            .and_then(git_header_path);
        let named = named.map(|path| (self.locate)(&path, &path)).transpose()?;
        let modes = self.mode("old mode ")?.zip(self.mode("new mode ")?);
        let created = self.mode("new file mode ")?;
        let deleted = self.mode("deleted file mode ")?;
        let stated = self.take("sha256 ");
        self.take("index ");
        let mut action = match (created, deleted) {
            (Some(mode), _) => Action::Create(mode),
            (_, Some(mode)) => Action::Delete(mode),
            _ => Action::Modify(modes),
        };
        let hashes = stated.map(|stated| hashes_in(stated, action)).transpose()?;
        let old = if hashes.is_none() {
            self.take("--- ")
        } else {
            None
        };
        let Some(old) = old else {
            // A change with no lines is named by its `diff --git` line alone.
            let path = match named {
                Some(path) if action != Action::Modify(None) || hashes.is_some() => path,
                _ => return Err(self.unexpected("a `--- a/PATH` line")),
            };
            path.require_plain()?;
            return Ok(FilePatch {
                path,
                action,
                hunks: Vec::new(),
                hashes,
            });
        };
        let new = self
            .take("+++ ")
            .ok_or_else(|| self.unexpected("a `+++ b/PATH` line"))?;
        let path = match (side_path(old, "a/"), side_path(new, "b/")) {
            (old, new) if old == NOWHERE => {
                action = Action::Create(created.unwrap_or(Mode::Plain));
                (self.locate)(&new, &new)?
            }
            (old, new) if new == NOWHERE => {
                action = Action::Delete(deleted.unwrap_or(Mode::Plain));
                (self.locate)(&old, &old)?
            }
            (old, new) => (self.locate)(&old, &new)?,
        };
        if named.is_some_and(|named| named != path) {
            return Err(Error::malformed(format!(
                "the `diff --git` line does not name {path}"
            )));
        }
        path.require_plain()?;
        Ok(FilePatch {
            path,
            action,
            hunks: self.hunks()?,
            hashes: None,
        })
    }

    fn hunks(&mut self) -> Result<Vec<Hunk>> {
        let mut hunks = Vec::new();
        let mut old_end = 0;
        let mut new_end = 0;
        while let Some(heading) = self.take("@@ -") {
            let bad = || Error::malformed("the `@@` line is malformed or out of order");
            let (old, rest) = heading.split_once(" +").ok_or_else(bad)?;
            let ((old_start, old_length), (_, new_length)) = range(old)
                .zip(rest.split_once(" @@").and_then(|(new, _)| range(new)))
                .ok_or_else(bad)?;
            let new_start = new_end + old_start.checked_sub(old_end).ok_or_else(bad)?;
            hunks.push(Hunk {
                old_start,
                new_start,
                lines: self.lines(old_length, new_length)?,
            });
            old_end = old_start + old_length;
            new_end = new_start + new_length;
        }
        if hunks.is_empty() {
            Err(self.unexpected("an `@@` line"))
        } else {
            Ok(hunks)
        }
    }

    fn lines(&mut self, mut old: usize, mut new: usize) -> Result<Vec<Line>> {
        let mut lines = Vec::new();
        while old + new > 0 {
            // Editors strip the one space of an empty context line.
            let sign = match self.peek().map(|line| line.bytes().next()) {
                Some(Some(b' ') | None) if old > 0 && new > 0 => Sign::Context,
                Some(Some(b'-')) if old > 0 => Sign::Removed,
                Some(Some(b'+')) if new > 0 => Sign::Added,
                _ => return Err(self.unexpected("as many lines as the `@@` line counts")),
            };
            old -= usize::from(sign != Sign::Added);
            new -= usize::from(sign != Sign::Removed);
            let mut text = self
                .next()
                .and_then(|line| line.get(1..))
                .unwrap_or_default()
                .to_owned();
            if self.take("\\").is_none() || text.is_empty() {
                text.push('\n');
            }
            lines.push(Line { sign, text });
        }
        Ok(lines)
    }
}

/// A file that is created or deleted has one hash, and one that is changed has two.
fn hashes_in(stated: &str, action: Action) -> Result<Hashes> {
    let (old, new) = match (action, stated.split_once(' ')) {
        (Action::Create(_), _) => (Digest::ABSENT, stated.parse()?),
        (Action::Delete(_), _) => (stated.parse()?, Digest::ABSENT),
        (Action::Modify(_), Some((old, new))) => (old.parse()?, new.parse()?),
        (Action::Modify(_), None) => {
            return Err(Error::malformed("a changed file needs two hashes"));
        }
    };
    Ok(Hashes { old, new })
}

/// `3,7` as the lines before it and its length.
fn range(text: &str) -> Option<(usize, usize)> {
    let (start, length) = text.split_once(',').unwrap_or((text, "1"));
    let start = start.parse::<u32>().ok()? as usize;
    let length = length.parse::<u32>().ok()? as usize;
    Some((
        if length == 0 {
            start
        } else {
            start.checked_sub(1)?
        },
        length,
    ))
}

/// The path in `a/PATH b/PATH`, which can hold spaces.
fn git_header_path(both: &str) -> Option<String> {
    let (old, new) = both.split_at_checked(both.len() / 2)?;
    let path = side_path(old, "a/");
    (path == side_path(new.strip_prefix(' ')?, "b/")).then_some(path)
}

fn side_path(text: &str, prefix: &str) -> String {
    let text = text.split('\t').next().unwrap_or_default();
    let quoted = text
        .strip_prefix('"')
        .and_then(|text| text.strip_suffix('"'));
    let path = quoted.map_or_else(|| text.to_owned(), unquote);
    path.strip_prefix(prefix)
        .or_else(|| path.strip_prefix("./"))
        .unwrap_or(&path)
        .to_owned()
}

/// Git writes a path with accents in quotes, its bytes in octal.
fn unquote(mut text: &str) -> String {
    let mut bytes = Vec::new();
    while let Some((plain, escaped)) = text.split_once('\\') {
        bytes.extend(plain.bytes());
        let octal = escaped
            .get(..3)
            .and_then(|digits| u8::from_str_radix(digits, 8).ok());
        bytes.extend(octal.or((!escaped.starts_with('"')).then_some(b'\\')));
        text = if octal.is_some() {
            &escaped[3..]
        } else {
            escaped
        };
    }
    bytes.extend(text.bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}
