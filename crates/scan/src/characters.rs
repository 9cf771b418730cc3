//! The rules on single characters. A vectorised look passes over the lines of plain ASCII, and one
//! look at each other line tells which rule must read it.

use std::ops::Range;

use crate::chars::{Class, traits};
use crate::lines::unusual_lines;
use crate::{Finding, invisible, lookalike};

pub fn find(text: &str, found: &mut impl Extend<Finding>) {
    let whole = lookalike::Text::new(text);
    for (start, line) in unusual_lines(text) {
        let mut has_unseen = false;
        // The stretches between spaces that may hold a look-alike. A space ends any word.
        let mut mixed: Vec<Range<usize>> = Vec::new();
        let (mut after_suspect, mut after_part) = (false, false);
        for (at, letter) in line.char_indices() {
            let (is_suspect, is_part) = if matches!(letter, ' '..='~') {
                (false, letter.is_ascii_alphanumeric())
            } else {
                let traits = traits(letter);
                has_unseen |= matches!(traits.class, Class::Invisible | Class::Damaged);
                (traits.is_suspect, traits.may_join_word)
            };
            // A letter that stands alone imitates no word.
            let is_mixed = (is_suspect & after_part) | (is_part & after_suspect);
            if is_mixed && mixed.last().is_none_or(|last| last.end <= at) {
                let first = line[..at].rfind(' ').map_or(0, |space| space + 1);
                let end = line[at..].find(' ').map_or(line.len(), |space| at + space);
                mixed.push(first..end);
            }
            (after_suspect, after_part) = (is_suspect, is_part);
        }
        if has_unseen {
            invisible::find(start, line, found);
        }
        if !mixed.is_empty() {
            whole.find(start, line, mixed, found);
        }
    }
}
