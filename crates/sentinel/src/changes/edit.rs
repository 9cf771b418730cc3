//! The bytes that a file would hold after a tool's edit.

use std::path::Path;

use base::error::Result;
use base::limits::FILE_BYTES;
use system::disk;

use crate::event::{Edit, Replacement};

/// `None` where that cannot be told exactly: a notebook, or an edit that the client would match loosely.
pub fn result(edit: &Edit, path: &Path) -> Result<Option<Vec<u8>>> {
    system::watchdog::start();
    let replacements = match edit {
        Edit::Whole(text) => return Ok(Some(text.parse::<String>()?.into_bytes())),
        Edit::Unknown(_) => return Ok(None),
        Edit::Replace(replacements) => replacements,
    };
    let Ok(mut text) =
        String::from_utf8(disk::read_if_there(path, FILE_BYTES)?.unwrap_or_default())
    else {
        return Ok(None);
    };
    for Replacement { old, new, all } in replacements {
        match replace(&text, old.parse()?, new.parse()?, all.parse()?) {
            Some(replaced) => text = replaced,
            None => return Ok(None),
        }
    }
    Ok(Some(text.into_bytes()))
}

/// The new text that an edit carries, wherever it would land.
pub fn new_text(edit: &Edit) -> Result<String> {
    match edit {
        Edit::Whole(text) | Edit::Unknown(text) => text.parse(),
        Edit::Replace(replacements) => {
            let texts = replacements.iter().map(|one| one.new.parse());
            Ok(texts.collect::<Result<Vec<String>>>()?.join("\n"))
        }
    }
}

fn replace(text: &str, mut old: String, mut new: String, all: bool) -> Option<String> {
    if old.is_empty() {
        return text.is_empty().then_some(new);
    }
    // The client matches LF against a CRLF file, and writes the new text with CRLF.
    let is_crlf =
        text.contains("\r\n") && text.matches('\n').count() == text.matches("\r\n").count();
    if is_crlf {
        [old, new] = [old, new].map(|part| part.replace("\r\n", "\n").replace('\n', "\r\n"));
    }
    // Deleting the text of a line takes its ending too.
    let ending = if is_crlf { "\r\n" } else { "\n" };
    if new.is_empty() && !old.ends_with('\n') && text.contains(&format!("{old}{ending}")) {
        old += ending;
    }
    let matches = text.matches(&old).count();
    let fits = text.len().saturating_add(matches.saturating_mul(new.len())) <= FILE_BYTES;
    (fits && (matches == 1 || (matches > 1 && all))).then(|| text.replace(&old, &new))
}
