//! The copy of a text in which phrases are matched: lower case, ASCII, no invisible characters or
//! emphasis, and one space for any stretch of white space.

use std::ops::Range;

use super::block::{BLOCK, Block};
use super::chars::{Class, traits};

/// Stands for any stretch of characters with no ASCII reading.
const FOREIGN: u8 = 0x7F;

/// What each ASCII byte folds to; zero for nothing.
const ASCII: [u8; 128] = {
    let mut table = [0; 128];
    let mut byte = 0_u8;
    while byte < 128 {
        table[byte as usize] = match byte {
            b'\t'..=b'\r' | b' ' => b' ',
            b'*' | b'_' | b'`' => 0,
            b'!'..=b'~' => byte.to_ascii_lowercase(),
            _ => 0,
        };
        byte += 1;
    }
    table
};

pub fn folded(text: &str) -> Vec<u8> {
    let mut folded = Vec::with_capacity(text.len() + BLOCK);
    fold(text, |block, length, _| {
        folded.extend_from_slice(block);
        folded.truncate(folded.len() - BLOCK + length);
    });
    folded
}

/// Calls `emit` with a block, how many of its bytes count, and the bytes of `text` that those stand
/// for. That is one character for one byte, or else as many bytes as count.
#[inline(always)]
fn fold(text: &str, mut emit: impl FnMut(&[u8; BLOCK], usize, Range<usize>)) {
    let bytes = text.as_bytes();
    let (mut at, mut last) = (0, b' ');
    while let Some(&first) = bytes.get(at) {
        if (first.is_ascii_graphic() || (first == b' ' && last != b' '))
            && let Some((block, length @ 1..)) = plain_start(&bytes[at..])
        {
            emit(&block, length, at..at + length);
            (at, last) = (at + length, block[length - 1]);
            continue;
        }
        let letter = text[at..].chars().next().unwrap_or_default();
        let span = at..at + letter.len_utf8();
        for byte in reading_of(letter).into_iter().take_while(|byte| *byte != 0) {
            if byte != last || !matches!(byte, b' ' | FOREIGN) {
                emit(&[byte; BLOCK], 1, span.clone());
            }
            last = byte;
        }
        // A quote mark or comment sign that opens a continuation line does not interrupt a phrase.
        let is_passed_over = |byte: &&u8| match first {
            b'\n' => matches!(byte, b'>' | b'#' | b'/' | b' ' | b'\t'..=b'\r'),
            _ => first == b' ' && **byte == b' ',
        };
        at = span.end + bytes[span.end..].iter().take_while(is_passed_over).count();
    }
}

/// A block in lower case, and how many of its first bytes need nothing else done.
#[inline(always)]
fn plain_start(bytes: &[u8]) -> Option<([u8; BLOCK], usize)> {
    let (own, next) = (Block::at(bytes)?, Block::at(&bytes[1..])?);
    let emphasis = own.is(b'*') | own.is(b'_') | own.is(b'`');
    let stops = !own.is_printable() | emphasis | (own.is(b' ') & next.is(b' '));
    Some((own.in_lower_case(), stops.trailing_zeros() as usize))
}

/// Padded with zeros.
#[inline(always)]
fn reading_of(letter: char) -> [u8; 3] {
    if let Some(byte) = ASCII.get(letter as usize) {
        return [*byte, 0, 0];
    }
    let traits = traits(letter);
    match traits.class {
        Class::Space => [b' ', 0, 0],
        Class::Invisible if matches!(letter, '\u{85}' | '\u{2028}' | '\u{2029}') => [b' ', 0, 0],
        Class::Invisible | Class::Mark => [0; 3],
        _ if traits.folded[0] == 0 => [FOREIGN, 0, 0],
        _ => traits.folded,
    }
}

/// Maps the wanted offsets of the folded text back, by folding again: cheaper than a table for every text.
pub fn origins(text: &str, mut wanted: Vec<usize>) -> impl Fn(usize) -> Range<usize> {
    wanted.sort_unstable();
    wanted.dedup();
    let mut spans = Vec::with_capacity(wanted.len());
    if !wanted.is_empty() {
        let mut offset = 0;
        fold(text, |_, length, span| {
            while let Some(next) = wanted
                .get(spans.len())
                .filter(|next| **next < offset + length)
            {
                let start = span.start + next - offset;
                spans.push(if length == 1 {
                    span.clone()
                } else {
                    start..start + 1
                });
            }
            offset += length;
        });
    }
    move |offset| {
        let index = wanted.binary_search(&offset).ok();
        index
            .and_then(|index| spans.get(index).cloned())
            .unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_folds_the_same_and_is_found_again_wherever_a_block_starts() {
        for before in 0..2 * BLOCK {
            let lead = "x".repeat(before);
            let text = format!("{lead}A  **B**_c \u{200B}Ｄ\n> e  שש and some more words");
            let wanted = format!("{lead}a bc d e \x7F and some more words");
            assert_eq!(String::from_utf8(folded(&text)).unwrap(), wanted);
            let [d, m] = [before + 5, wanted.find("more").unwrap()];
            let origin = origins(&text, vec![d, m]);
            assert_eq!(
                (&text[origin(d)], origin(m).start),
                ("Ｄ", text.find("more").unwrap())
            );
        }
    }
}
