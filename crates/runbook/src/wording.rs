//! Telling from a bullet's words whether it is a command, may be one, or is prose.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::bullet::Command;
use super::comparison::Names;
use super::expectation::Expectation;
use super::words::{code_span, pattern};

pub const FOR_A_PERSON: &str = "(description only)";

static PROGRAM: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-i)^[a-z0-9_./][\w./+-]*(?: |$)"));

/// What comes before the last `DASH value is`, and the value after it.
fn split_value<'a>(text: &'a str, dashes: &[&str]) -> Option<(&'a str, &'a str)> {
    let at = text.to_ascii_lowercase().rfind("value is ")?;
    let before = dashes
        .iter()
        .find_map(|dash| text[..at].trim_end().strip_suffix(dash))?;
    Some((before.trim(), text[at + "value is ".len()..].trim()))
}

/// A code span alone, or `COMMAND — value is X`.
pub fn plain_command(text: &str, names: &Names) -> Option<Command> {
    let (script, value) = match code_span(text) {
        Some((script, "")) => (script, None),
        Some((script, rest)) => {
            let (_, value) = split_value(rest, &["—", "–", "--", "-"])
                .filter(|(between, _)| between.is_empty())?;
            (script, Some(value))
        }
        // A backtick here marks a name in a sentence, and the shell would run that name.
        None => split_value(text, &["—", "–", " --"])
            .filter(|(it, _)| !it.contains('`'))
            .map(|(it, value)| (it, Some(value)))?,
    };
    let expectation = value.map(|value| Expectation::of_value(value, names));
    (!script.is_empty()).then(|| Command::new(script, expectation.unwrap_or_default()))
}

/// A code span with a comparison or a wait after it. The error says what in them is not understood.
pub fn worded_command(text: &str, names: &Names) -> Option<Result<Command, String>> {
    let (script, rest) = code_span(text).filter(|(script, _)| !script.is_empty())?;
    let wording = rest
        .trim_start_matches(['—', '–', '-', ';', ':', ','])
        .trim();
    if wording.is_empty() {
        return Some(Err(format!("nothing follows \"{rest}\"")));
    }
    Some(Expectation::read(wording, names).map(|it| Command::new(script, it)))
}

/// A bullet that could be a command without its backticks. Only a person can tell for sure.
pub fn bare_command(text: &str, names: &Names) -> Option<Command> {
    let text = text.strip_prefix("$ ").unwrap_or(text);
    let is_sentence = text.contains('`') || text.to_lowercase().contains(FOR_A_PERSON);
    if is_sentence || !PROGRAM.is_match(text) {
        return None;
    }
    if let Some((script, wording)) = text.split_once(['—', '–']) {
        let expectation = Expectation::read(wording.trim(), names).ok()?;
        return Some(Command::new(script.trim(), expectation));
    }
    // As in `… | jq .spec.replicas == 3`. In `test "$a" == b`, the signs belong to the command.
    let compared = text.rsplit_once(" == ").filter(|(script, value)| {
        let is_test = script.split(' ').any(|word| word == "test");
        !is_test && value.chars().all(|c| c.is_alphanumeric() || c == '.')
    });
    Some(match compared {
        Some((script, value)) => Command::new(
            script,
            Expectation::read(&format!("== {value}"), names).ok()?,
        ),
        None => Command::new(text, Expectation::default()),
    })
}

pub fn resembles_command(text: &str) -> bool {
    let has_flag = text
        .split(' ')
        .any(|word| word.starts_with('-') && word.contains(char::is_alphabetic));
    let starts_like_one = text
        .split(' ')
        .next()
        .is_some_and(|word| word.chars().all(|c| c.is_ascii_lowercase()));
    text.contains("value is ") && text.contains(['—', '-']) || starts_like_one && has_flag
}

pub fn resembles_sentence(text: &str) -> bool {
    let first = text.split(' ').next().unwrap_or_default();
    first.starts_with(char::is_uppercase) && first.chars().all(char::is_alphabetic)
}
