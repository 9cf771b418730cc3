//! Telling from a bullet's words whether it is a command, may be one, or is prose.

use std::sync::LazyLock;

use regex::Regex;

use super::bullet::{Bullet, Kind};
use super::command::Command;
use super::problems::Problems;
use crate::conditions::errors::Unclear;
use crate::conditions::expectation::Expectation;
use crate::conditions::placeholder::Names;
use crate::conditions::wait::Delay;
use crate::conditions::words::{code_span, pattern};

pub const FOR_A_PERSON: &str = "(description only)";

static PROGRAM: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-i)^[a-z0-9_./][\w./+-]*(?: |$)"));

/// Gives a bullet its kind. What is nested under a command follows it as prose, so that a person is asked about it.
pub fn read(mut bullet: Bullet, names: &Names, problems: &mut Problems) -> Vec<Bullet> {
    let Some(command) = plain_command(&bullet.text, names) else {
        bullet.kind = kind_of(&bullet, names, problems);
        return vec![bullet];
    };
    bullet.kind = Kind::Command(command);
    let (line, details) = (bullet.line, std::mem::take(&mut bullet.details));
    let mut nested = details.iter();
    if nested.any(|detail| plain_command(detail, names).is_some()) {
        let message = "a command is nested under this one, and would not run";
        problems.error(line, message, "indent the two alike");
    } else if resembles_sentence(&bullet.text) {
        let message = "this looks like a sentence but is a command, which bash will run";
        let help = "if a person is to confirm it, word it without `— value is`";
        problems.warning(line, message, help);
    }
    let prose = details.iter().map(|detail| Bullet::prose(line, detail));
    [bullet].into_iter().chain(prose).collect()
}

/// The kind of a bullet that is no plain command. One with nested bullets is a person's as a whole.
fn kind_of(bullet: &Bullet, names: &Names, problems: &mut Problems) -> Kind {
    const MISTAKABLE: &str = "this looks like a command but is prose, which a person must confirm";
    const FORMS: &str = "to have it run, write - `COMMAND`, or - `COMMAND` — value is X, or - `COMMAND` — value < 5 within 2 minutes";
    let (line, text) = (bullet.line, bullet.text.as_str());
    if text.is_empty() {
        problems.error(line, "this bullet is empty", "fill it in, or remove it");
    }
    match worded_command(text, names) {
        Some(Ok(command)) if bullet.details.is_empty() => return Kind::Command(command),
        Some(Ok(_)) => {
            problems.warning(line, MISTAKABLE, "to have it run, nest no bullets under it")
        }
        Some(Err(why)) => problems.warning(line, format!("{MISTAKABLE}: {why}"), FORMS),
        None if resembles_command(text) => {
            let message = "this looks like a command, but will not run unless a person says so";
            problems.warning(line, message, FORMS);
        }
        None => {}
    }
    match Delay::read(text) {
        _ if !bullet.details.is_empty() => Kind::Prose,
        Some(delay) => Kind::Delay(delay),
        None => bare_command(text, names).map_or(Kind::Prose, Kind::Offer),
    }
}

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
        None => {
            let (script, value) = split_value(text, &["—", "–", " --"])
                .filter(|(script, _)| !script.contains('`'))?;
            (script, Some(value))
        }
    };
    let expectation = value.map_or_else(Expectation::default, |value| {
        Expectation::of_value(value, names)
    });
    (!script.is_empty()).then(|| Command::new(script, expectation))
}

/// A code span with a comparison or a wait after it.
pub fn worded_command(text: &str, names: &Names) -> Option<Result<Command, Unclear>> {
    let (script, rest) = code_span(text).filter(|(script, _)| !script.is_empty())?;
    let wording = rest.trim_start_matches(['—', '–', '-', ';', ':', ',']);
    let expectation = match wording.trim() {
        "" => Err(Unclear::NothingAfter(rest.to_owned())),
        wording => Expectation::read(wording, names),
    };
    Some(expectation.map(|expectation| Command::new(script, expectation)))
}

/// A bullet that could be a command without its backticks. Only a person can tell for sure.
fn bare_command(text: &str, names: &Names) -> Option<Command> {
    let text = text.strip_prefix("$ ").unwrap_or(text);
    let is_sentence = text.contains('`') || text.to_lowercase().contains(FOR_A_PERSON);
    if is_sentence || !PROGRAM.is_match(text) {
        return None;
    }
    let (script, wording) = match (text.split_once(['—', '–']), split_equality(text)) {
        (Some((script, wording)), _) => (script.trim(), wording.trim().to_owned()),
        (None, Some((script, value))) => (script, format!("== {value}")),
        (None, None) => (text, String::new()),
    };
    // What cannot be read after the dash is a sentence, so the bullet is prose.
    let expectation = Expectation::read(&wording, names).ok()?;
    Some(Command::new(script, expectation))
}

/// As in `… | jq .spec.replicas == 3`. In `test "$a" == b`, the signs belong to the command.
fn split_equality(text: &str) -> Option<(&str, &str)> {
    let (script, value) = text.rsplit_once(" == ")?;
    let is_test = script.split(' ').any(|word| word == "test");
    let is_plain = value.chars().all(|c| c.is_alphanumeric() || c == '.');
    (is_plain && !is_test).then_some((script, value))
}

fn first_word(text: &str) -> &str {
    text.split_once(' ').map_or(text, |(first, _)| first)
}

fn resembles_command(text: &str) -> bool {
    let mut words = text.split(' ');
    let has_flag = words.any(|word| word.starts_with('-') && word.contains(char::is_alphabetic));
    let starts_like_one = first_word(text).chars().all(|c| c.is_ascii_lowercase());
    let has_value = text.contains("value is ") && text.contains(['—', '-']);
    text.starts_with('`') || has_value || (starts_like_one && has_flag)
}

fn resembles_sentence(text: &str) -> bool {
    text.starts_with(char::is_uppercase) && first_word(text).chars().all(char::is_alphabetic)
}
