//! The patches that GPT models write with, in Codex, Copilot and OpenCode.

use std::collections::HashSet;

use crate::event::{Action, Change, Edit, Replacement};
use crate::unparsed::Unparsed;

/// A line that names a file, and the lines below it.
struct Section<'a> {
    verb: &'a str,
    path: &'a str,
    lines: Vec<&'a str>,
}

/// A change for every path that the patch names.
pub fn read(patch: &str) -> Action {
    let mut seen = HashSet::new();
    let mut changes = Vec::new();
    let sections = sections(patch);
    for (index, section) in sections.iter().enumerate() {
        let next = sections.get(index + 1);
        let is_moved = next.is_some_and(|next| next.verb == "Move to");
        // A second change to a file would start from text that is not on the disk yet.
        let is_foreseeable = seen.insert(section.path) && !is_moved;
        let edit = match section.verb {
            "Add File" if is_foreseeable => Edit::Whole(side(&section.lines, &['+'])),
            "Update File" if is_foreseeable => {
                let hunks = section.lines.split(|line| line.starts_with("@@"));
                Edit::Replace(
                    hunks
                        .filter(|hunk| !hunk.is_empty())
                        .map(replacement)
                        .collect(),
                )
            }
            _ => Edit::Unknown(side(&section.lines, &['+'])),
        };
        let path = section.path.to_owned();
        changes.push(Change { path, edit });
    }
    Action::Write(changes)
}

/// The clients trim these lines, so a heading counts however it is indented.
fn sections(patch: &str) -> Vec<Section<'_>> {
    let mut sections: Vec<Section> = Vec::new();
    for line in patch.lines() {
        let heading = line.trim().strip_prefix("*** ");
        match heading.and_then(|heading| heading.split_once(':')) {
            Some((verb @ ("Add File" | "Update File" | "Delete File" | "Move to"), path)) => {
                let path = path.trim();
                let lines = Vec::new();
                sections.push(Section { verb, path, lines });
            }
            _ if line.starts_with("***") => {}
            _ => {
                if let Some(section) = sections.last_mut() {
                    section.lines.push(line);
                }
            }
        }
    }
    sections
}

fn replacement(hunk: &[&str]) -> Replacement {
    Replacement {
        old: side(hunk, &[' ', '-']),
        new: side(hunk, &[' ', '+']),
        all: Unparsed::default(),
    }
}

/// The text of the lines with these signs. An empty line is one of context.
fn side(lines: &[&str], signs: &[char]) -> Unparsed {
    let signed = lines
        .iter()
        .map(|line| if line.is_empty() { " " } else { line });
    let kept = signed.filter_map(|line| line.strip_prefix(signs));
    Unparsed::of_text(&String::from_iter(kept.flat_map(|line| [line, "\n"])))
}
