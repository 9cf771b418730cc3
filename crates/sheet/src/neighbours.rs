//! The unchanged lines in and around a change. They can turn the same words into another order.

use format::diff::{self, Hunk, Sign};

use crate::{Line, Tone};

/// A hunk's lines from its first change to its last.
pub fn span_of(hunk: &Hunk) -> &[diff::Line] {
    let is_changed = |line: &diff::Line| line.sign != Sign::Context;
    let first = hunk.lines.iter().position(is_changed).unwrap_or(0);
    let end = hunk
        .lines
        .iter()
        .rposition(is_changed)
        .map_or(first, |last| last + 1);
    &hunk.lines[first..end]
}

/// The nearest lines above and below a change that say something.
pub struct Neighbours<'a> {
    above: Option<&'a str>,
    below: Option<&'a str>,
}

impl<'a> Neighbours<'a> {
    pub fn of(hunk: &'a Hunk) -> Self {
        let is_context = |line: &&diff::Line| line.sign == Sign::Context;
        let said = |line: &'a diff::Line| Some(line.text.trim()).filter(|text| !text.is_empty());
        Self {
            above: hunk
                .lines
                .iter()
                .take_while(is_context)
                .filter_map(said)
                .last(),
            below: hunk
                .lines
                .iter()
                .rev()
                .take_while(is_context)
                .filter_map(said)
                .last(),
        }
    }

    /// A line for each that is not the one which the reader has seen in its place.
    pub fn unlike(&self, seen: Option<&Self>) -> Vec<Line> {
        let pairs = [
            ("after", self.above, seen.and_then(|seen| seen.above)),
            ("before", self.below, seen.and_then(|seen| seen.below)),
        ];
        let differing = pairs.into_iter().filter(|(_, own, seen)| own != seen);
        differing
            .filter_map(|(word, own, _)| {
                Some(Line::of(Tone::Dim, format!("        {word}: ")).and(Tone::Plain, own?))
            })
            .collect()
    }
}
