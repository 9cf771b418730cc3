//! What a change adds: the findings of the new file that the old one did not have.

use std::collections::HashMap;
use std::ops::Range;

use base::limits;
use base::text::is_markdown;

use super::finding::located;
use super::lines::lines;
use super::standing::{as_text, name, of_file};
use super::{Family, Finding, Rule, Severity, grants, layout, manifests, power};

/// One side of a change to a file.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub bytes: &'a [u8],
    pub executable: bool,
}

impl Version<'_> {
    /// An empty file, such as `__init__.py`, becomes one when it gets its first line.
    pub fn is_script(self, path: &str) -> bool {
        !self.bytes.is_empty() && (self.executable || power::is_script(path, self.bytes))
    }
}

/// Judges whole files and not the added lines alone, because a removed line can also join two halves of a phrase,
/// or leave prose inside a fence.
pub fn added(path: &str, old: Option<Version<'_>>, new: Version<'_>) -> Vec<Finding> {
    let mut found = if old.is_none() {
        name(path)
    } else {
        Vec::new()
    };
    let old_text = old
        .and_then(|old| as_text(path, old.bytes).ok())
        .unwrap_or_default();
    found.extend(script(path, old, new));
    match as_text(path, new.bytes) {
        Ok(new_text) => {
            found.extend(subtract(
                findings_of(path, new_text),
                findings_of(path, old_text),
            ));
            let is_grant = |finding: &Finding| finding.rule == Rule::FrontmatterPower;
            if found.iter().any(is_grant) && !grants::may_have_grown(old_text, new_text) {
                found.retain(|finding| !is_grant(finding));
            }
        }
        Err(finding) => found.push(finding),
    }
    found
}

/// The same for a text that is too long to be shown. Its signer must accept that, and it may hide nothing.
pub fn added_unread(path: &str, old: Option<Version<'_>>, new: Version<'_>) -> Vec<Finding> {
    let (size, lines) = (limits::describe(limits::SHOWN_BYTES), limits::SHOWN_LINES);
    let message = format!(
        "it is over {size} or {lines} lines, so it is not shown, and is scanned only for hidden text"
    );
    let mut found = hidden_added(path, old.map(|old| old.bytes), new.bytes);
    found.extend(script(path, old, new));
    found.push(Finding::whole_file(Rule::TooLarge, message));
    found
}

/// As [`added`], for errors of hidden characters and look-alikes alone. It keeps only so many findings,
/// so that its memory does not grow with a file that is full of them.
pub fn hidden_added(path: &str, old: Option<&[u8]>, new: &[u8]) -> Vec<Finding> {
    let mut found = if old.is_none() {
        name(path)
    } else {
        Vec::new()
    };
    let old_text = as_text(path, old.unwrap_or_default()).unwrap_or_default();
    match as_text(path, new) {
        Ok(new_text) => {
            let old = hidden_in(old_text, limits::OLD_BLEMISHES);
            // If this is cut short, it has more than the old text could account for.
            let new = hidden_in(new_text, old.len() + limits::PRINTED_FINDINGS);
            found.extend(subtract(new, old));
        }
        Err(finding) => found.push(finding),
    }
    found.retain(|finding| {
        is_error(finding) && matches!(finding.rule.family(), Family::Hidden | Family::LookAlike)
    });
    found
}

fn is_error(finding: &Finding) -> bool {
    finding.rule.severity() == Severity::Error
}

/// Collects errors until it has enough.
struct FirstErrors {
    kept: Vec<Finding>,
    most: usize,
}

impl Extend<Finding> for FirstErrors {
    fn extend<I: IntoIterator<Item = Finding>>(&mut self, findings: I) {
        let room = self.most - self.kept.len();
        self.kept
            .extend(findings.into_iter().filter(is_error).take(room));
    }
}

fn hidden_in(text: &str, most: usize) -> Vec<Marked<'_>> {
    let mut errors = FirstErrors {
        kept: Vec::new(),
        most,
    };
    crate::characters::find(text, &mut errors);
    marked(text, errors.kept)
}

/// A script that the skill already had is no new power. Whatever a manifest newly sets may be.
fn script(path: &str, old: Option<Version>, new: Version) -> Option<Finding> {
    let is_edited = old.is_none_or(|old| old.bytes != new.bytes);
    let is_made_executable = new.executable && !old.is_some_and(|old| old.executable);
    let (rule, message) = match old {
        _ if is_edited
            && manifests::is_manifest(path)
            && manifests::may_have_grown(old.map_or(b"{}", |old| old.bytes), new.bytes) =>
        {
            (
                Rule::Script,
                "it may give the client a hook, a server or a plugin",
            )
        }
        _ if !new.is_script(path) || !(is_edited || is_made_executable) => return None,
        Some(old) if old.is_script(path) => (Rule::ScriptChanged, "a script is changed"),
        _ => (Rule::Script, "a script is added"),
    };
    Some(Finding::whole_file(rule, message))
}

/// A finding, with the text that identifies it from one version to the next.
struct Marked<'a> {
    finding: Finding,
    line: &'a str,
    /// The finding's text, with the rest of the words that it touches.
    words: &'a str,
}

/// What two findings must share to be the same one. A phrase that leaves its quotes is another.
type Key<'a> = (Rule, &'a str, bool);

impl<'a> Marked<'a> {
    fn key(&self) -> Key<'a> {
        (self.finding.rule, self.words, self.finding.is_quoted)
    }
}

fn findings_of<'a>(path: &str, text: &'a str) -> Vec<Marked<'a>> {
    let mut found = of_file(path, text);
    if is_markdown(path) {
        layout::find_comments(text, &mut found);
        power::find_in_markdown(text, &mut found);
    }
    marked(text, found)
}

fn marked(text: &str, found: Vec<Finding>) -> Vec<Marked<'_>> {
    let mut lines = lines(text).map(|(_, line)| line);
    let (mut number, mut line) = (0, "");
    let mut marked = Vec::new();
    for finding in located(text, found) {
        while number < finding.line {
            (number, line) = (number + 1, lines.next().unwrap_or(""));
        }
        let Range { start, end } = finding.span;
        let before = rest_of_word(text[..start].chars().rev());
        let words = &text[start - before..end + rest_of_word(text[end..].chars())];
        marked.push(Marked {
            finding,
            line,
            words,
        });
    }
    marked
}

/// The length in bytes of the characters before the first space. A very long word is cut short.
fn rest_of_word(chars: impl Iterator<Item = char>) -> usize {
    let word = chars.take(24).take_while(|c| !c.is_whitespace());
    word.map(char::len_utf8).sum()
}

/// Pairs findings off: first on lines that did not change, then by their words. What cannot be accepted must not
/// move to a new line either.
fn subtract(new: Vec<Marked<'_>>, old: Vec<Marked<'_>>) -> Vec<Finding> {
    let mut line_ids: HashMap<&str, usize> = HashMap::new();
    let mut last: (*const u8, usize) = (std::ptr::null(), 0);
    // A long line can hold a great many findings, so it is hashed once for all of them.
    let mut line_id = |line| {
        if last.0 != str::as_ptr(line) {
            let next = line_ids.len();
            last = (str::as_ptr(line), *line_ids.entry(line).or_insert(next));
        }
        last.1
    };
    let mut on_line: HashMap<(Key, usize), usize> = HashMap::new();
    let mut anywhere: HashMap<Key, usize> = HashMap::new();
    for old in &old {
        *on_line.entry((old.key(), line_id(old.line))).or_default() += 1;
        *anywhere.entry(old.key()).or_default() += 1;
    }
    let mut unpaired = Vec::new();
    for new in new {
        if take(on_line.get_mut(&(new.key(), line_id(new.line)))) {
            take(anywhere.get_mut(&new.key()));
        } else {
            unpaired.push(new);
        }
    }
    unpaired
        .retain(|new| !(new.finding.rule.is_acceptable() && take(anywhere.get_mut(&new.key()))));
    one_per_block(unpaired.into_iter().map(|new| new.finding))
}

/// Uses up one of the old findings, if any is left.
fn take(count: Option<&mut usize>) -> bool {
    match count {
        None | Some(0) => false,
        Some(count) => {
            *count -= 1;
            true
        }
    }
}

/// Power is found line by line, and reported once for lines that follow one another.
fn one_per_block(findings: impl Iterator<Item = Finding>) -> Vec<Finding> {
    let mut previous: HashMap<Rule, (usize, String)> = HashMap::new();
    let starts_a_block = |found: &Finding| {
        found.rule.family() != Family::Power
            || previous
                .insert(found.rule, (found.line, found.message.clone()))
                .is_none_or(|(line, message)| found.line > line + 2 || message != found.message)
    };
    findings.filter(starts_a_block).collect()
}
