//! Going through a text by its lines, quickly.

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
    const BLOCK: usize = 32;
    let is_usual = |byte: &u8| matches!(byte, b' '..=b'~') | (*byte == b'\t') | (*byte == b'\n');
    // With no early exit, the processor looks at a whole block at once.
    let is_all_usual =
        |block: &&[u8; BLOCK]| block.iter().fold(true, |all, byte| all & is_usual(byte));
    let skipped = BLOCK * bytes.as_chunks().0.iter().take_while(is_all_usual).count();
    Some(skipped + bytes[skipped..].iter().position(|byte| !is_usual(byte))?)
}

fn without_ending(line: &str) -> &str {
    line.strip_suffix('\n')
        .map_or(line, |line| line.strip_suffix('\r').unwrap_or(line))
}
