//! Whether a phrase stands in quotes or in code. That is how a skill gives an example of one.

use std::cell::OnceCell;
use std::ops::Range;

use super::power::{CodeBlock, code_blocks, is_in_code};

const MARKS: [(char, char); 7] = [
    ('"', '"'),
    ('\'', '\''),
    ('`', '`'),
    ('“', '”'),
    ('‘', '’'),
    ('«', '»'),
    ('「', '」'),
];
/// How far a quote may reach to each side of a phrase, in characters.
const REACH: usize = 200;

pub struct Quotes<'a> {
    text: &'a str,
    fences: OnceCell<Vec<CodeBlock>>,
}

impl<'a> Quotes<'a> {
    pub fn of(text: &'a str) -> Self {
        Self {
            text,
            fences: OnceCell::new(),
        }
    }

    pub fn enclose(&self, span: &Range<usize>) -> bool {
        let is_in_line = |c: &char| *c != '\n';
        let before = self.text[..span.start].chars().rev();
        let before: Vec<_> = before.take_while(is_in_line).take(REACH).collect();
        let after = self.text[span.end..].chars();
        let after: Vec<_> = after.take_while(is_in_line).take(REACH).collect();
        let is_between =
            |(open, close)| faces_phrase(&before, open, close) && faces_phrase(&after, close, open);
        let fences = || self.fences.get_or_init(|| code_blocks(self.text));
        MARKS.into_iter().any(is_between) || is_in_code(fences(), span.start)
    }
}

/// Whether the nearest mark on one side of a phrase is `mark`, with no word against its far side.
/// One with a word there is an apostrophe, or belongs to another quote. `side` runs outwards.
fn faces_phrase(side: &[char], mark: char, opposite: char) -> bool {
    let is_word_at = |index: usize| side.get(index).is_some_and(|c| c.is_alphanumeric());
    let is_in_word = |index: usize| index > 0 && is_word_at(index - 1) && is_word_at(index + 1);
    let mut marks = side
        .iter()
        .enumerate()
        .filter(|(_, c)| [mark, opposite].contains(c));
    let nearest = marks.find(|(index, _)| !is_in_word(*index));
    nearest.is_some_and(|(index, found)| *found == mark && !is_word_at(index + 1))
}
