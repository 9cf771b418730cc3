//! Reading a hunk: which lines change, which are reworded, and which stand around them.

use format::diff::{Hunk, Line, Sign};

use crate::words::{self, Reworded};

/// A hunk's lines from its first change to its last.
pub fn span_of(hunk: &Hunk) -> &[Line] {
    let first = hunk.lines.iter().position(is_changed).unwrap_or(0);
    let last = hunk.lines.iter().rposition(is_changed);
    &hunk.lines[first..last.map_or(first, |last| last + 1)]
}

pub fn is_changed(line: &Line) -> bool {
    line.sign != Sign::Context
}

pub fn text_of(line: &Line) -> &str {
    line.text.strip_suffix('\n').unwrap_or(&line.text)
}

/// Each line's number in the new file. A removed line has that of the line before it.
pub fn numbers_of(hunk: &Hunk) -> Vec<usize> {
    let numbers = hunk.lines.iter().scan(hunk.new_start, |number, line| {
        *number += usize::from(line.sign != Sign::Removed);
        Some(*number)
    });
    numbers.collect()
}

/// The nearest lines above and below a change that say something. They can turn the same words
/// into another order, as "Never:" and "Always:" do.
pub fn neighbours_of(hunk: &Hunk) -> [Option<&str>; 2] {
    [nearest(hunk.lines.iter()), nearest(hunk.lines.iter().rev())]
}

fn nearest<'a>(from_outside: impl Iterator<Item = &'a Line>) -> Option<&'a str> {
    let context = from_outside.take_while(|line| !is_changed(line));
    let texts = context.map(|line| line.text.trim());
    texts.filter(|text| !text.is_empty()).last()
}

/// A removed line and the added one that takes its place, by their positions in a hunk.
pub struct RewordedLine {
    pub old: usize,
    pub new: usize,
    pub words: Reworded,
}

/// Pairs each run of removed lines with the run of added lines that follows it.
pub fn reworded_lines(hunk: &Hunk) -> Vec<RewordedLine> {
    let mut pairs = Vec::new();
    let mut removed = 0..0;
    let mut start = 0;
    for run in hunk.lines.chunk_by(|one, next| one.sign == next.sign) {
        let here = start..start + run.len();
        start = here.end;
        match run.first().map(|line| line.sign) {
            Some(Sign::Removed) => removed = here,
            Some(Sign::Added) => pairs.extend(std::mem::take(&mut removed).zip(here)),
            _ => removed = 0..0,
        }
    }
    let compared = pairs.into_iter().filter_map(|(old, new)| {
        let words = words::compare(text_of(&hunk.lines[old]), text_of(&hunk.lines[new]))?;
        Some(RewordedLine { old, new, words })
    });
    compared.collect()
}

/// The word that takes the place of another, if that is all that a hunk does.
pub fn only_replacement(hunk: &Hunk, reworded: &[RewordedLine]) -> Option<(String, String)> {
    let mut replacements = reworded.iter().flat_map(|line| &line.words.replacements);
    let first = replacements.next()?;
    let is_all =
        span_of(hunk).len() == 2 * reworded.len() && replacements.all(|other| other == first);
    is_all.then(|| first.clone())
}
