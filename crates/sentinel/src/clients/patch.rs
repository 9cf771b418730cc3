//! The patches that GPT models write with, in Codex, Copilot and OpenCode.

use std::collections::HashSet;

use super::super::fields::Field;
use super::{Action, Change, Edit, Replacement};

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
        let is_moved = sections
            .get(index + 1)
            .is_some_and(|it| it.verb == "Move to");
        // A second change to a file would start from text that is not on the disk yet.
        let is_foreseeable = seen.insert(section.path) && !is_moved;
        let added = || Field::of(side(&section.lines, &['+']));
        let edit = match section.verb {
            "Add File" if is_foreseeable => Edit::Whole(added()),
            "Update File" if is_foreseeable => {
                let hunks = section.lines.split(|line| line.starts_with("@@"));
                Edit::Replace(hunks.filter(|it| !it.is_empty()).map(replacement).collect())
            }
            _ => Edit::Unknown(added()),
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
        match heading.and_then(|it| it.split_once(':')) {
            Some((verb @ ("Add File" | "Update File" | "Delete File" | "Move to"), path)) => {
                let path = path.trim();
                let lines = Vec::new();
                sections.push(Section { verb, path, lines });
            }
            _ if line.starts_with("***") => {}
            _ => sections
                .last_mut()
                .into_iter()
                .for_each(|it| it.lines.push(line)),
        }
    }
    sections
}

fn replacement(hunk: &[&str]) -> Replacement {
    Replacement {
        old: Field::of(side(hunk, &[' ', '-'])),
        new: Field::of(side(hunk, &[' ', '+'])),
        is_everywhere: Field::default(),
    }
}

/// The text of the lines with these signs. An empty line is one of context.
fn side(lines: &[&str], signs: &[char]) -> String {
    let signed = lines.iter().map(|it| if it.is_empty() { " " } else { it });
    let kept = signed.filter_map(|line| line.strip_prefix(signs));
    kept.flat_map(|line| [line, "\n"]).collect()
}
