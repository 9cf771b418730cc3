//! Finding the one fence that holds a proposal's change.
//!
//! This is not Markdown's rule: the Python tool always wrote three backticks, so a context line that is itself a
//! fence must not end the diff, and a new skill's body may hold fences of its own.

use std::ops::Range;

use base::error::{Error, Mistake, Result};

/// Where a fence lies in a text.
pub struct Fenced {
    /// The bytes between the fence lines.
    pub body: Range<usize>,
    /// Those with both fence lines.
    pub whole: Range<usize>,
}

/// A line that could open or close a fence.
struct Marker<'a> {
    line: Range<usize>,
    fence: &'a str,
    language: String,
    at_margin: bool,
}

/// Every line that a reader could take for a fence, also when it is indented or quoted.
fn markers(text: &str) -> Vec<Marker<'_>> {
    let mut start = 0;
    let marker = |line| {
        let span = start..start + str::len(line);
        start = span.end;
        let rest = line.trim_start_matches([' ', '\t', '>']);
        let mark = rest.chars().next().filter(|c| matches!(c, '`' | '~'))?;
        let (fence, info) = rest.split_at(rest.len() - rest.trim_start_matches(mark).len());
        let language = info
            .split_whitespace()
            .next()
            .unwrap_or_default()
            .to_lowercase();
        (fence.len() >= 3).then_some(Marker {
            line: span,
            fence,
            language,
            at_margin: rest.len() == line.len(),
        })
    };
    text.split_inclusive('\n').filter_map(marker).collect()
}

/// The fence in one of `languages`, if there is one. A second candidate is refused: the Owner might read one and
/// sign for the other.
pub fn find(text: &str, languages: &[&str]) -> Result<Option<Fenced>> {
    let markers = markers(text);
    let is_candidate = |marker: &Marker| {
        languages.contains(&marker.language.as_str())
            || ["diff", "patch", "manifest"].contains(&&*marker.language)
    };
    let Some(first) = markers.iter().position(is_candidate) else {
        return Ok(None);
    };
    let opening = &markers[first];
    let rest = &markers[first + 1..];
    let closing = closing(opening, rest, text);
    let outside = closing.map_or(rest, |index| &rest[index + 1..]);
    if outside.iter().any(is_candidate) {
        return Err(
            Error::new(Mistake::TwoDiffs, "it holds two candidate diffs")
                .help("keep one fence with the whole change"),
        );
    }
    if !opening.at_margin || !languages.contains(&opening.language.as_str()) {
        return Err(Error::malformed(format!(
            "its change must be one `{}` fence, not indented",
            languages[0]
        )));
    }
    let closing = &rest[closing.ok_or_else(|| {
        Error::malformed(format!(
            "it is not clear where its `{}` fence ends",
            opening.language
        ))
        .help("open and close the fence with more backticks than any fence inside it")
    })?];
    Ok(Some(Fenced {
        body: opening.line.end..closing.line.start,
        whole: opening.line.start..closing.line.end,
    }))
}

fn closing(opening: &Marker, rest: &[Marker], text: &str) -> Option<usize> {
    let mut rivals = rest
        .iter()
        .enumerate()
        .filter(|(_, line)| line.at_margin && line.fence.starts_with(opening.fence));
    let mut depth = 0_usize;
    let (first, _) = rivals.find(|(_, marker)| {
        let closes = marker.language.is_empty() && depth == 0;
        depth = if marker.language.is_empty() {
            depth.saturating_sub(1)
        } else {
            depth + 1
        };
        closes
    })?;
    let is_body = ["markdown", "md"].contains(&opening.language.as_str());
    match rivals.next() {
        // A bare fence follows, so the first may have opened a block inside the body. Only the file's end settles it.
        Some((_, next)) if is_body && next.language.is_empty() => {
            let (last, marker) = rivals.next_back()?;
            text[marker.line.end..].trim().is_empty().then_some(last)
        }
        _ => Some(first),
    }
}
