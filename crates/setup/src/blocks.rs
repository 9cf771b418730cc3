//! Our lines in a file that is someone else's. Two comments mark them, so they can be found again.

use std::path::Path;

use base::error::Result;
use base::limits::SMALL_FILE_BYTES;
use system::disk;

const BEGIN: &str = "# >>> skill-patch >>>";
const END: &str = "# <<< skill-patch <<<";

/// A file's text; empty if it is missing or is not text.
pub fn text_of(path: &Path) -> String {
    let bytes = disk::read(path, SMALL_FILE_BYTES).unwrap_or_default();
    String::from_utf8(bytes).unwrap_or_default()
}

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
pub fn set(path: &Path, lines: &str) -> Result<bool> {
    let old = text_to_edit(path)?;
    let ours = format!("{BEGIN}\n{lines}{END}\n");
    let new = match block(&old) {
        Some(earlier) => old.replace(earlier, &in_line_ends_of(&old, &ours)),
        None => with_lines(&old, &ours),
    };
    if new != old {
        disk::replace(path, new.as_bytes(), 0o666)?;
    }
    Ok(new != old)
}

/// Takes our part out of a file, and removes the file if only `empty` is left. Returns whether
/// there was such a part.
pub fn remove(path: &Path, empty: &str) -> Result<bool> {
    let text = text_of(path);
    let Some(ours) = block(&text) else {
        return Ok(false);
    };
    let rest = text.replace(ours, "");
    if rest == empty {
        std::fs::remove_file(path).map_err(|error| disk::failed("remove", path, &error))?;
    } else {
        disk::replace(path, rest.as_bytes(), 0o666)?;
    }
    Ok(true)
}
