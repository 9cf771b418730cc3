//! Going through a text by its lines, quickly.

use crate::block::{BLOCK, Block};

/// Each line without its ending, and where it starts.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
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
pub fn unusual_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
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
    let is_all_usual =
        |block: Block| block.is_printable() | block.is(b'\t') | block.is(b'\n') == u16::MAX;
    let blocks = bytes.chunks(BLOCK).map_while(Block::at);
    let skipped = BLOCK * blocks.take_while(|block| is_all_usual(*block)).count();
    let is_unusual = |byte: &u8| !matches!(byte, b' '..=b'~' | b'\t' | b'\n');
    Some(skipped + bytes[skipped..].iter().position(is_unusual)?)
}

fn without_ending(line: &str) -> &str {
    line.strip_suffix('\n')
        .map_or(line, |line| line.strip_suffix('\r').unwrap_or(line))
}
