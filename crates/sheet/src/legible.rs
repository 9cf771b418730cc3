//! A few stray bytes must not keep a text from being read. Its review spells them out.

use base::text::is_markdown;
use format::{Content, File, RepoPath};

/// The same files, with each changed one that is meant as text made into text.
pub fn spelled_out(content: &Content, other: &Content) -> Content {
    let mut legible = content.clone();
    for (path, file) in &mut legible.files {
        if other.files.get(path) != Some(file)
            && let Some(text) = as_text(path, file)
        {
            *file = File::new(file.mode, text.into_bytes());
        }
    }
    legible
}

/// `None` for a file that is text already, or that is truly binary.
fn as_text(path: &RepoPath, file: &File) -> Option<String> {
    let bytes = file.bytes.as_deref()?;
    let mut stray = 0;
    for chunk in bytes.utf8_chunks() {
        stray += chunk.invalid().len() + chunk.valid().matches('\0').count();
    }
    let is_text = is_markdown(path) || bytes.starts_with(b"#!") || stray * 10 <= bytes.len();
    if stray == 0 || !is_text {
        return None;
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += &chunk.valid().replace('\0', "<U+0000>");
        text.extend(chunk.invalid().iter().map(|byte| format!("<0x{byte:02X}>")));
    }
    Some(text)
}
