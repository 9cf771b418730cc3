//! Scanning a text as it stands, whoever wrote which part of it.

use base::text::{is_markdown, line_at};

use crate::finding::located;
use crate::{Finding, Rule, characters, layout, phrases, secrets, signature};

/// Compiles the patterns, which the first scan would otherwise wait for.
pub fn prepare() {
    text("");
}

/// Scans a file as it stands. Code and comments are no finding here: ordinary skills are full of both.
pub fn file(path: &str, bytes: &[u8]) -> Vec<Finding> {
    match as_text(path, bytes) {
        Ok(text) => located(text, of_file(path, text)),
        Err(finding) => vec![finding],
    }
}

/// As [`standing`], but a vendor's signature is judged by the text that it encodes.
pub fn of_file(path: &str, text: &str) -> Vec<Finding> {
    signature::findings(path, text).unwrap_or_else(|| standing(text))
}

/// Scans text as it stands.
pub fn text(text: &str) -> Vec<Finding> {
    located(text, standing(text))
}

/// Scans a file's name. Its findings are about the file as a whole.
pub fn name(path: &str) -> Vec<Finding> {
    let found = standing(path).into_iter();
    found
        .map(|found| {
            Finding::whole_file(found.rule, format!("in the file's name: {}", found.message))
        })
        .collect()
}

/// Runs every rule that needs no earlier version of the text.
pub fn standing(text: &str) -> Vec<Finding> {
    let mut found = Vec::new();
    characters::find(text, &mut found);
    phrases::find(text, &mut found);
    layout::find(text, &mut found);
    secrets::find(text, &mut found);
    found
}

/// Valid UTF-8 is always scanned, so that a NUL byte cannot pass a text off as binary.
pub fn as_text<'a>(path: &str, bytes: &'a [u8]) -> Result<&'a str, Finding> {
    let binary = || Finding::whole_file(Rule::Unscanned, "binary file: not scanned");
    let nul_bytes = || memchr::memchr_iter(0, bytes).count();
    match simdutf8::compat::from_utf8(bytes) {
        Ok(_) if !is_markdown(path) && nul_bytes() * 10 > bytes.len() => Err(binary()),
        Ok(text) => Ok(text),
        Err(error) if is_markdown(path) => Err(Finding {
            line: line_at(bytes, error.valid_up_to()),
            column: 1,
            ..Finding::whole_file(
                Rule::NotUtf8,
                "this file is not UTF-8, so it cannot be scanned",
            )
        }),
        Err(_) => Err(binary()),
    }
}
