//! Our lines in a file that is someone else's. Two comments mark them, so they can be found again.

use std::path::Path;

use base::error::Result;
use base::limits::SMALL_FILE_BYTES;
use system::disk;

use crate::files::{self, text_of};

const BEGIN: &str = "# >>> skill-patch >>>";
const END: &str = "# <<< skill-patch <<<";

/// The text of a file that is about to be rewritten, so one that cannot be read is an error.
pub fn text_to_edit(path: &Path) -> Result<String> {
    let bytes = disk::read_if_there(path, SMALL_FILE_BYTES)?.unwrap_or_default();
    base::text::decode(&bytes).map_err(|error| error.in_file(path.display()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Our part of a text, with both marks.
pub fn block(text: &str) -> Option<&str> {
    let rest = &text[text.find(BEGIN)?..];
    let end = rest.find(END)?;
    let line_end = rest[end..].find('\n').map_or(rest.len(), |at| end + at + 1);
    Some(&rest[..line_end])
}

/// A text without our part, if it has one.
pub(crate) fn without_ours(text: &str) -> Option<String> {
    block(text).map(|ours| text.replace(ours, ""))
}

pub fn holds_ours(path: &Path) -> bool {
    block(&text_of(path)).is_some()
}

/// A text with more lines at its end, in its own line endings.
pub fn with_lines(text: &str, lines: &str) -> String {
    let gap = if text.is_empty() || text.ends_with('\n') {
        ""
    } else {
        "\n"
    };
    text.to_owned() + &in_line_ends_of(text, &format!("{gap}{lines}"))
}

fn in_line_ends_of(text: &str, lines: &str) -> String {
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    lines.replace('\n', ending)
}

/// Makes these lines our part of a file, at its end if it has none. Returns whether
/// that changed the file.
pub(crate) fn set(path: &Path, lines: &str) -> Result<bool> {
    let old = text_to_edit(path)?;
    let ours = format!("{BEGIN}\n{lines}{END}\n");
    let new = match block(&old) {
        Some(earlier) => old.replace(earlier, &in_line_ends_of(&old, &ours)),
        None => with_lines(&old, &ours),
    };
    if new != old {
        files::write(path, &new)?;
    }
    Ok(new != old)
}

/// Takes our part out of a file, and removes the file if only `empty` is left. Returns whether
/// there was such a part.
pub(crate) fn remove(path: &Path, empty: &str) -> Result<bool> {
    match without_ours(&text_of(path)) {
        None => return Ok(false),
        Some(rest) if rest == empty => files::remove(path)?,
        Some(rest) => files::write(path, &rest)?,
    }
    Ok(true)
}
