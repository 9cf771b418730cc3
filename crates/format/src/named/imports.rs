//! The `@path` in a text, for which a client puts in that file.

use std::collections::BTreeSet;
use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use super::{Named, file_at, is_skill_file};
use crate::RepoPath;
use crate::clients::project_of;

const LONGEST_PATH: usize = 1024;

/// An instruction file imports from its own folder, and not from within code. A skill or a command
/// imports from the project, and no client is known to pass over its code.
pub fn named_in(path: &RepoPath, text: &str) -> BTreeSet<Named> {
    if !text.contains('@') {
        return BTreeSet::new();
    }
    let is_command = path.split('/').any(|name| name.starts_with("command"));
    let (folder, code) = match is_skill_file(path) || is_command {
        true => (project_above(path), Vec::new()),
        false => (path.parent(), code_in(text)),
    };
    let mut named = BTreeSet::new();
    for (at, _) in text.match_indices('@') {
        let next_code = code.get(code.partition_point(|span| span.end <= at));
        let is_code = next_code.is_some_and(|span| span.contains(&at));
        if !is_code && starts_a_word(&text[..at]) {
            let word = word_at(&text[at + 1..]);
            // It may end a sentence, or stand in emphasis.
            let bare = word.trim_end_matches(|letter: char| !letter.is_alphanumeric());
            named.extend(file_at(folder, bare).filter(|_| !bare.is_empty()));
        }
    }
    named
}

fn project_above(path: &RepoPath) -> &RepoPath {
    project_of(path, |places| places.skills)
        .or(project_of(path, |places| places.texts))
        .unwrap_or(RepoPath::TOP)
}

/// So an email address is no import.
fn starts_a_word(before: &str) -> bool {
    let last = before.chars().next_back();
    last.is_none_or(|letter| letter.is_whitespace() || "\u{FEFF}*_~[>|".contains(letter))
}

/// `"a b"` ends at its quote, `a#part` before the part, and `a\ b` holds a space.
fn word_at(text: &str) -> String {
    let text = &text[..text.floor_char_boundary(LONGEST_PATH)];
    if let Some(quoted) = text.strip_prefix('"') {
        return quoted.chars().take_while(|letter| *letter != '"').collect();
    }
    let mut word = String::new();
    for letter in text.chars() {
        if letter == ' ' && word.ends_with('\\') {
            word.pop();
        } else if letter.is_whitespace() || "#]`<|".contains(letter) {
            break;
        }
        word.push(letter);
    }
    word
}

/// The code spans and blocks of some Markdown, in order.
fn code_in(text: &str) -> Vec<Range<usize>> {
    let events = Parser::new(text).into_offset_iter();
    let code = events
        .filter(|(event, _)| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))));
    code.map(|(_, span)| span).collect()
}
