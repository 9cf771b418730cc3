//! What the scanner finds, and where.

use std::ops::Range;

use crate::Rule;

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
    pub(crate) fn at(rule: Rule, span: Range<usize>, message: impl Into<String>) -> Self {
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

/// Sorts findings and gives each its line and column.
pub fn located(text: &str, mut found: Vec<Finding>) -> Vec<Finding> {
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
