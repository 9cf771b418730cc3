//! What a text names: an `@` import, a command that runs as it loads, the rest of its own skill.

use std::collections::BTreeSet;
use std::ops::Range;

use base::frontmatter;
use base::text::{is_among, is_markdown};
use pulldown_cmark::{Event, Parser, Tag};
use serde_json::Value;

use super::commands::{as_file, is_script_or_text, run_from, without_variable};
use super::{
    LONGEST_PATH, Named, PLUGIN_PARTS, commands, file_at, holds_ledger, is_skill_file, resolved,
    settings,
};
use crate::RepoPath;
use crate::clients::project_of;

/// The folders that a skill is likely to name as the place of its results.
const OUTPUT: &str = "out output outputs";

const PLUGIN_ROOT: &str = "CLAUDE_PLUGIN_ROOT";

pub fn named_in(path: &RepoPath, text: &str) -> BTreeSet<Named> {
    let project = project_above(path);
    let mut named = imports_in(path, text);
    named.extend(hooks_in(project, text));
    if is_skill_or_command(path) {
        let inline = text
            .split("!`")
            .skip(1)
            .filter_map(|rest| rest.split_once('`'));
        named.extend(inline.flat_map(|(command, _)| commands::named_in(project, project, command)));
    }
    // Any other skill or plugin is guarded with its whole folder.
    if is_skill_file(path) && holds_ledger(path.parent()) {
        named.extend(parts_of_skill(path, text));
    }
    if PLUGIN_PARTS.contains(&path.split('/').next().unwrap_or_default()) {
        let ways = text.split(PLUGIN_ROOT).skip(1);
        let ways = ways.filter_map(|rest| rest.trim_start_matches(['}', '"']).strip_prefix('/'));
        named.extend(ways.flat_map(|rest| part_at(RepoPath::TOP, &word_at(rest))));
        if text.contains("../") {
            let is_text = |named: &Named| matches!(named, Named::File(file) if is_markdown(file));
            named.extend(files_beside(path, text).into_iter().filter(is_text));
        }
    }
    named
}

/// The frontmatter of a skill or a subagent may hold hooks and servers, as settings do.
fn hooks_in(project: &RepoPath, text: &str) -> BTreeSet<Named> {
    let yaml = frontmatter::split(text).filter(|(yaml, _)| yaml.contains("command"));
    // A client takes nothing from a frontmatter that it cannot parse.
    let all = yaml.and_then(|(yaml, _)| frontmatter::yaml::<Value>(yaml).ok());
    let parts = all
        .iter()
        .flat_map(|all| [&all["hooks"], &all["mcpServers"]]);
    parts
        .flat_map(|part| settings::below(part, project, project))
        .collect()
}

/// What a skill links to, and each script, text and folder that it names anywhere.
fn parts_of_skill(path: &RepoPath, text: &str) -> Vec<Named> {
    let is_between = |letter: char| !letter.is_ascii_graphic() || "`'\"[]()#=|".contains(letter);
    let words = text.split(is_between).map(|word| word.trim_matches('*'));
    let ways = words.filter(|word| is_script_or_text(bare(word)) || word.ends_with('/'));
    let ways = ways
        .filter_map(without_variable)
        .filter(|way| !way.contains(':'));
    let mut named = files_beside(path, text);
    named.extend(ways.flat_map(|way| part_at(path.parent(), way)));
    named
}

/// What a way names. Where that is a folder, or a text in one, all of that folder's texts count,
/// since they lead on to one another.
fn part_at(start: &RepoPath, way: &str) -> Vec<Named> {
    if is_among(way.split('/').next().unwrap_or(way), OUTPUT) {
        let file = resolved(start, bare(way));
        return Vec::from_iter(file.map(Named::Built));
    }
    let is_file = !way.ends_with('/') && !bare(way).contains(['*', '<', '{', '$']);
    let file = run_from(start, bare(way)).filter(|_| is_file);
    let mut named = Vec::from_iter(file);
    if (way.ends_with('/') || bare(way).ends_with(".md"))
        && let Some((folder, _)) = way.rsplit_once('/')
        && let Some(Named::File(folder)) = run_from(start, folder)
        && !holds_ledger(&folder)
    {
        named.push(Named::Pattern(format!(
            "/{}/*.md",
            glob::Pattern::escape(&folder)
        )));
    }
    named
}

/// The files that a skill sends its reader to, by a link or by a name in a code span.
fn files_beside(path: &RepoPath, text: &str) -> Vec<Named> {
    let ways = Parser::new(text).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url: way, .. }) => as_file(way.split('#').next()?),
        Event::Code(way) if way.ends_with(".md") && !way.contains(' ') => as_file(&way),
        _ => None,
    });
    ways.filter_map(|way| file_at(path.parent(), &way))
        .collect()
}

fn is_skill_or_command(path: &RepoPath) -> bool {
    is_skill_file(path) || path.split('/').any(|name| name.starts_with("command"))
}

/// A path may end a sentence, or stand in emphasis.
fn bare(word: &str) -> &str {
    word.trim_end_matches(|letter: char| !letter.is_alphanumeric())
}

/// An instruction file imports from its own folder, and not from within code. A skill, a command
/// or a rule of Cursor imports from the project, and no client is known to pass over its code.
fn imports_in(path: &RepoPath, text: &str) -> BTreeSet<Named> {
    if !text.contains('@') {
        return BTreeSet::new();
    }
    let (folder, code) = match is_skill_or_command(path) || path.ends_with(".mdc") {
        true => (project_above(path), Vec::new()),
        false => (path.parent(), code_in(text)),
    };
    let mut named = BTreeSet::new();
    for (at, _) in text.match_indices('@') {
        let next_code = code.get(code.partition_point(|span| span.end <= at));
        let is_code = next_code.is_some_and(|span| span.contains(&at));
        if !is_code && starts_a_word(&text[..at]) {
            let word = word_at(&text[at + 1..]);
            // Gemini CLI writes `@{path}`.
            let way = bare(word.trim_start_matches('{'));
            named.extend(file_at(folder, way).filter(|_| !way.is_empty()));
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
