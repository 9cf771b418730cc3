//! Computing a diff and writing it out, in a form that `git apply` also reads.

use std::fmt;

use base::ends::shared_ends;
use base::error::Result;
use similar::{Algorithm, DiffTag};

use super::{Action, Diff, FilePatch, Hashes, Hunk, Line, Sign};
use crate::{Content, Digest, File, Mode, RepoPath};

const CONTEXT_LINES: usize = 3;
/// Past this many differing lines on both sides together, the search for a shortest diff costs too much.
const SEARCHED_LINES: usize = 20_000;

impl Diff {
    pub fn between(old: &Content, new: &Content) -> Result<Self> {
        let files = old
            .changes(new)
            .into_iter()
            .map(|(path, old, new)| FilePatch::between(path, old, new));
        Ok(Self {
            files: files.collect::<Result<_>>()?,
        })
    }
}

impl FilePatch {
    pub fn between(path: &RepoPath, old: Option<&File>, new: Option<&File>) -> Result<Self> {
        path.require_plain()?;
        let action = match (old, new) {
            (Some(old), None) => Action::Delete(old.mode),
            (Some(old), Some(new)) if old.mode == new.mode => Action::Modify(None),
            (Some(old), Some(new)) => Action::Modify(Some((old.mode, new.mode))),
            (None, new) => Action::Create(new.map_or(Mode::Plain, |file| file.mode)),
        };
        let hash = |file: Option<&File>| file.map_or(Digest::ABSENT, |file| file.digest);
        let hashes = Hashes {
            old: hash(old),
            new: hash(new),
        };
        let (hunks, hashes) = match (
            old.map_or(Some(""), readable),
            new.map_or(Some(""), readable),
        ) {
            _ if hashes.old == hashes.new => (Vec::new(), None),
            (Some(old), Some(new)) => (hunks(old, new), None),
            _ => (Vec::new(), Some(hashes)),
        };
        Ok(Self {
            path: path.to_owned(),
            action,
            hunks,
            hashes,
        })
    }
}

fn readable(file: &File) -> Option<&str> {
    file.text()
        .filter(|text| file.mode != Mode::Submodule && !text.contains('\0') && !file.is_too_long())
}

fn hunks(old: &str, new: &str) -> Vec<Hunk> {
    let (old, new): (Vec<_>, Vec<_>) = (
        old.split_inclusive('\n').collect(),
        new.split_inclusive('\n').collect(),
    );
    let (head, tail) = shared_ends(&old, &new);
    let differing = old.len() + new.len() - 2 * (head + tail);
    let algorithm = if differing > SEARCHED_LINES {
        Algorithm::Histogram
    } else {
        Algorithm::Myers
    };
    let groups = similar::group_diff_ops(
        similar::capture_diff_slices(algorithm, &old, &new),
        CONTEXT_LINES,
    );
    let mut hunks = Vec::new();
    let mut added = 0;
    let mut removed = 0;
    for group in groups {
        let old_start = group.first().map_or(0, |op| op.old_range().start);
        let mut hunk = Hunk {
            old_start,
            new_start: (old_start + added).saturating_sub(removed),
            lines: Vec::new(),
        };
        let mut push = |sign, lines: &[&str]| {
            hunk.lines.extend(lines.iter().map(|text| Line {
                sign,
                text: (*text).to_owned(),
            }));
        };
        for (tag, old_range, new_range) in group.iter().map(similar::DiffOp::as_tag_tuple) {
            if tag == DiffTag::Equal {
                push(Sign::Context, &old[old_range]);
            } else {
                added += new_range.len();
                removed += old_range.len();
                push(Sign::Removed, &old[old_range]);
                push(Sign::Added, &new[new_range]);
            }
        }
        hunks.push(hunk);
    }
    hunks
}

impl fmt::Display for Diff {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let with_modes = self
            .files
            .iter()
            .any(|file| file.action != Action::Modify(None) || file.hashes.is_some());
        for FilePatch {
            path,
            action,
            hunks,
            hashes,
        } in &self.files
        {
            if with_modes {
                writeln!(out, "diff --git a/{path} b/{path}")?;
            }
            let mut old = format!("a/{path}");
            let mut new = format!("b/{path}");
            match action {
                Action::Create(mode) => {
                    writeln!(out, "new file mode {}", mode.octal())?;
                    old = "/dev/null".to_owned();
                }
                Action::Delete(mode) => {
                    writeln!(out, "deleted file mode {}", mode.octal())?;
                    new = "/dev/null".to_owned();
                }
                Action::Modify(Some((old, new))) => {
                    writeln!(out, "old mode {}\nnew mode {}", old.octal(), new.octal())?
                }
                Action::Modify(None) => {}
            }
            match (hashes, action) {
                (Some(hashes), Action::Create(_)) => writeln!(out, "sha256 {}", hashes.new)?,
                (Some(hashes), Action::Delete(_)) => writeln!(out, "sha256 {}", hashes.old)?,
                (Some(Hashes { old, new }), _) => writeln!(out, "sha256 {old} {new}")?,
                (None, _) => {}
            }
            if !hunks.is_empty() {
                writeln!(out, "--- {old}\n+++ {new}")?;
            }
            for hunk in hunks {
                writeln!(out, "{}", hunk.heading())?;
                for Line { sign, text } in &hunk.lines {
                    let ending = if text.ends_with('\n') {
                        ""
                    } else {
                        "\n\\ No newline at end of file\n"
                    };
                    write!(out, "{}{text}{ending}", sign.symbol())?;
                }
            }
        }
        Ok(())
    }
}
