//! The bytes that a file would hold after a tool's edit.

use std::path::Path;

use base::error::Result;
use base::limits;
use system::disk;

use super::event::{Edit, Replacement};

/// `None` where that cannot be told exactly: a notebook, or an edit that the client would match loosely.
pub fn result(edit: &Edit, path: &Path) -> Result<Option<Vec<u8>>> {
    let replacements = match edit {
        Edit::Whole(text) => return Ok(Some(text.get::<String>()?.into_bytes())),
        Edit::Unknown(_) => return Ok(None),
        Edit::Replace(replacements) => replacements,
    };
    let bytes = disk::read_if_there(path, limits::FILE_BYTES)?.unwrap_or_default();
    let mut text = String::from_utf8(bytes).ok();
    for Replacement {
        old,
        new,
        is_everywhere,
    } in replacements
    {
        let old: String = old.get()?;
        let new: String = new.get()?;
        let is_everywhere = is_everywhere.get()?;
        text = text.and_then(|text| replace(text, &old, &new, is_everywhere));
    }
    Ok(text.map(String::into_bytes))
}

/// The new text that an edit carries, wherever it would land.
pub fn new_text(edit: &Edit) -> Result<String> {
    match edit {
        Edit::Whole(text) | Edit::Unknown(text) => text.get(),
        Edit::Replace(replacements) => {
            let texts = replacements.iter().map(|it| it.new.get());
            Ok(texts.collect::<Result<Vec<String>>>()?.join("\n"))
        }
    }
}

fn replace(
    text: String,
    old_string: &str,
    new_string: &str,
    is_everywhere: bool,
) -> Option<String> {
    if old_string.is_empty() {
        return text.is_empty().then(|| new_string.to_owned());
    }
    // The client matches LF against a CRLF file, and writes the new text with CRLF.
    let is_crlf =
        text.contains("\r\n") && text.matches('\n').count() == text.matches("\r\n").count();
    let convert = |part: &str| {
        if is_crlf {
            part.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            part.to_owned()
        }
    };
    let mut old = convert(old_string);
    let new = convert(new_string);
    // Deleting the text of a line takes its ending too.
    if new.is_empty() && !old.ends_with('\n') && text.contains(&(old.clone() + &convert("\n"))) {
        old += &convert("\n");
    }
    let matches = text.matches(&old).count();
    let fits = text.len().saturating_add(matches.saturating_mul(new.len())) <= limits::FILE_BYTES;
    (fits && (matches == 1 || (matches > 1 && is_everywhere))).then(|| text.replace(&old, &new))
}
