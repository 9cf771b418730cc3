//! Text that is there but that a reviewer would not see: far to the right, or in a comment.

use std::cell::LazyCell;
use std::ops::Range;

use super::chars::{Class, traits};
use super::lines::lines;
use super::{Finding, Rule, power};
use base::text::excerpt;

const LONG_LINE: usize = 8_000;
/// A gap this wide pushes what follows past the edge of an ordinary review pane.
const OFF_SCREEN: usize = 100;
/// Code and diagrams align things across wide gaps, so there the bar is higher.
const OFF_SCREEN_IN_CODE: usize = 160;
const WIDE_GAP: usize = 40;
const TAB_WIDTH: usize = 8;
/// Indentation, in tabs: what any text may have, how far one line may go past the deepest before
/// it, and the most that any nesting explains.
const USUAL_DEPTH: usize = 8;
const DEPTH_STEP: usize = 4;
const GREATEST_DEPTH: usize = 40;

pub fn find(text: &str, found: &mut Vec<Finding>) {
    let code = LazyCell::new(|| power::code_blocks(text));
    let is_row = |line: &str| line.trim_start().starts_with(['|', '│', '║', '┃']);
    let mut lines = lines(text).peekable();
    let mut previous = "";
    let has_tabs = text.contains('\t');
    let mut deepest = USUAL_DEPTH;
    while let Some((start, line)) = lines.next() {
        if line.len() > LONG_LINE {
            let length = line.chars().count();
            if length > LONG_LINE {
                let message =
                    format!("this line has {length} characters; the limit is {LONG_LINE}");
                found.push(Finding::at(
                    Rule::LongLine,
                    start..start + line.len(),
                    message,
                ));
            }
        }
        let before = std::mem::replace(&mut previous, line);
        if !(has_tabs && line.contains('\t') || may_have_spaces(line)) {
            continue;
        }
        let after = lines.peek().map_or("", |(_, next)| next);
        let in_table = is_row(line) && (is_row(before) || is_row(after));
        let indentation = indentation(line, &mut deepest);
        for (gap, width) in gaps(line) {
            let tabs = if gap.contains(&indentation.start) {
                indentation.len()
            } else {
                0
            };
            let width = width - TAB_WIDTH * tabs;
            if width < WIDE_GAP {
                continue;
            }
            // A table pads a cell up to its border; a gap inside a cell is no padding.
            if in_table && (is_row(&line[gap.end..]) || width < OFF_SCREEN) {
                continue;
            }
            let rule = match (power::is_in_code(&code, start + gap.end), width) {
                (true, ..OFF_SCREEN_IN_CODE) => continue,
                (false, ..OFF_SCREEN) => Rule::WideGap,
                _ => Rule::OffScreen,
            };
            let message = format!(
                "{width} columns of space come before \"{}\"",
                excerpt(&line[gap.end..], 60)
            );
            found.push(Finding::at(
                rule,
                start + gap.start..start + gap.end,
                message,
            ));
        }
    }
}

/// The tabs that indent a line, also behind the sign of a comment or a diff. Code gets deep step by
/// step, so a line that leaps far past the `deepest` so far is not indented but pushed away.
fn indentation(line: &str, deepest: &mut usize) -> Range<usize> {
    let is_sign = |byte: &u8| byte.is_ascii_punctuation();
    let start = line.bytes().take(2).take_while(is_sign).count();
    let depth = line[start..]
        .bytes()
        .take_while(|byte| *byte == b'\t')
        .count();
    let has_text = || !line[start + depth..].trim_start().is_empty();
    if depth == 0 || depth > GREATEST_DEPTH.min(*deepest + DEPTH_STEP) || !has_text() {
        return 0..0;
    }
    *deepest = depth.max(*deepest);
    start..start + depth
}

/// Only a tab has more columns than bytes, so any other wide gap covers one of these probes and
/// what follows it.
fn may_have_spaces(line: &str) -> bool {
    let is_blank = |at| {
        let mut rest = line[line.floor_char_boundary(at)..].chars().take(4);
        rest.all(|c| traits(c).class == Class::Space)
    };
    // In prose, one of two bytes in a row is nearly always a letter.
    let has_letter = |at: usize| {
        let pair = &line.as_bytes()[at..at + 2];
        pair[0].is_ascii_graphic() | pair[1].is_ascii_graphic()
    };
    let mut probes = (0..line.len().saturating_sub(WIDE_GAP / 2)).step_by(WIDE_GAP / 2);
    probes.any(|at| !has_letter(at) && is_blank(at))
}

/// The wide stretches of space that have text after them, with their widths.
fn gaps(line: &str) -> Vec<(Range<usize>, usize)> {
    let mut gaps = Vec::new();
    let mut start = 0;
    let mut width = 0;
    for (at, c) in line.char_indices() {
        let columns = match c {
            '\t' => TAB_WIDTH,
            '\u{3000}' => 2,
            '!'..='~' => 0,
            c => usize::from(traits(c).class == Class::Space),
        };
        if columns == 0 {
            if width >= WIDE_GAP {
                gaps.push((start..at, width));
            }
            start = at + c.len_utf8();
            width = 0;
        }
        width += columns;
    }
    gaps
}

pub fn find_comments(text: &str, found: &mut Vec<Finding>) {
    let mut from = 0;
    while let Some(start) = text[from..].find("<!--").map(|at| from + at) {
        from = text[start..]
            .find("-->")
            .map_or(text.len(), |at| start + at + "-->".len());
        found.push(Finding::at(
            Rule::HtmlComment,
            start..from,
            "an HTML comment, which a rendered page hides",
        ));
    }
}
