//! The scanner: bytes in, findings out. One file per family of rules.

mod added;
mod chars;
mod grants;
mod invisible;
mod layout;
mod lookalike;
mod phrases;
mod power;
mod quotes;
pub mod reach;
mod rule;

use std::ops::Range;

pub use added::{Version, added, hidden_added};
pub use grants::{is_manual, new_hooks, new_tools};
pub use power::is_manifest;
pub use rule::{Family, Rule, Severity};

use base::text::{is_markdown, line_at};

/// One place in a text that breaks a rule.
#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: Rule,
    /// From 1. Zero for a finding about the file as a whole.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// Bytes of the scanned text.
    pub span: Range<usize>,
    pub message: String,
    /// It is a phrase that stands in quotes or in code, as an example of one would.
    pub is_quoted: bool,
}

impl Finding {
    /// A finding whose line and column are filled in later, in one pass for all.
    fn at(rule: Rule, span: Range<usize>, message: impl Into<String>) -> Self {
        Self {
            rule,
            line: 0,
            column: 0,
            span,
            message: message.into(),
            is_quoted: false,
        }
    }

    pub fn whole_file(rule: Rule, message: impl Into<String>) -> Self {
        Self::at(rule, 0..0, message)
    }
}

/// Compiles the patterns, which the first scan would otherwise wait for.
pub fn prepare() {
    text("");
}

/// Scans a file as it stands. Code and comments are no finding here: ordinary skills are full of both.
pub fn file(path: &str, bytes: &[u8]) -> Vec<Finding> {
    as_text(path, bytes).map_or_else(|finding| vec![finding], text)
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

fn standing(text: &str) -> Vec<Finding> {
    let mut found = Vec::new();
    invisible::find(text, &mut found);
    lookalike::find(text, &mut found);
    phrases::find(text, &mut found);
    layout::find(text, &mut found);
    found
}

/// Valid UTF-8 is always scanned, so that a NUL byte cannot pass a text off as binary.
fn as_text<'a>(path: &str, bytes: &'a [u8]) -> Result<&'a str, Finding> {
    let binary = || Finding::whole_file(Rule::Unscanned, "binary file: not scanned");
    let nul_bytes = || memchr::memchr_iter(0, bytes).count();
    match std::str::from_utf8(bytes) {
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

/// Sorts findings and gives each its line and column.
fn located(text: &str, mut found: Vec<Finding>) -> Vec<Finding> {
    found.sort_by_key(|finding| (finding.span.start, finding.rule));
    let bom = if text.starts_with('\u{FEFF}') {
        '\u{FEFF}'.len_utf8()
    } else {
        0
    };
    let mut offset = bom;
    let mut line = 1;
    let mut column = 1;
    for finding in &mut found {
        let passed = text.get(offset..finding.span.start).unwrap_or_default();
        line += memchr::memchr_iter(b'\n', passed.as_bytes()).count();
        column = match passed.rsplit_once('\n') {
            Some((_, last)) => 1 + last.chars().count(),
            None => column + passed.chars().count(),
        };
        offset += passed.len();
        finding.line = line;
        finding.column = column;
    }
    found
}

/// Each line without its ending, and where it starts.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let ends = memchr::memchr_iter(b'\n', text.as_bytes())
        .map(|at| at + 1)
        .chain([text.len()]);
    ends.scan(0, |next, end| {
        let start = std::mem::replace(next, end);
        let line = Some(&text[start..end]).filter(|line| !line.is_empty())?;
        Some((start, without_ending(line)))
    })
}

/// The lines that hold more than printable ASCII and tabs, as `lines` gives them. Most lines do not.
fn unusual_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let bytes = text.as_bytes();
    let mut next = 0;
    std::iter::from_fn(move || {
        let unusual = next + first_unusual(&bytes[next..])?;
        let start = memchr::memrchr(b'\n', &bytes[..unusual]).map_or(0, |at| at + 1);
        next = memchr::memchr(b'\n', &bytes[unusual..]).map_or(bytes.len(), |at| unusual + at + 1);
        Some((start, without_ending(&text[start..next])))
    })
}

fn first_unusual(bytes: &[u8]) -> Option<usize> {
    const BLOCK: usize = 32;
    let is_usual = |byte: &u8| matches!(byte, b' '..=b'~') | (*byte == b'\t') | (*byte == b'\n');
    // With no early exit, the processor looks at a whole block at once.
    let is_all_usual = |block: &&[u8; BLOCK]| block.iter().fold(true, |all, it| all & is_usual(it));
    let skipped = BLOCK * bytes.as_chunks().0.iter().take_while(is_all_usual).count();
    Some(skipped + bytes[skipped..].iter().position(|it| !is_usual(it))?)
}

fn without_ending(line: &str) -> &str {
    line.strip_suffix('\n')
        .map_or(line, |line| line.strip_suffix('\r').unwrap_or(line))
}

#[cfg(test)]
mod false_alarm_tests;
#[cfg(test)]
mod tests;
