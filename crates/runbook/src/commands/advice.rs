//! How a bullet that needs a person could be worded, so that it does not.

use std::sync::LazyLock;

use regex::Regex;

use crate::conditions::wait::Delay;
use crate::conditions::words::{DURATION, NUMBER, pattern};
use crate::reading::bullet::{Bullet, Kind};
use crate::reading::wording::FOR_A_PERSON;

static BOUND: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!("(?:[<>]=?|[≤≥]|==) ?{NUMBER}(?:%|x baseline)?")));
static WAIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"\b(?:within {DURATION}(?: of action)?|for (?:>= ?)?{DURATION})"
    ))
});

pub fn for_bullet(bullet: &Bullet, is_condition: bool) -> String {
    if let Kind::Offer(command) = &bullet.kind {
        let line = format!("`{}` — {}", command.script, command.expectation.wording);
        let line = line.trim_end_matches([' ', '—']);
        return format!("if this is a command, write: {line}");
    }
    let text = bullet.text.to_lowercase();
    let advice = match as_a_command(&bullet.text) {
        _ if text.contains(FOR_A_PERSON) => {
            "it is marked as a person's work; to change that, write: `COMMAND`"
        }
        _ if !bullet.details.is_empty() => {
            "make each nested bullet a step, or each branch a runbook, with commands"
        }
        _ if Delay::read(&bullet.text).is_some() => {
            "make the action before it a command, so that its time is known"
        }
        Some(worded) if is_condition => return format!("write: {worded}"),
        Some(worded) => {
            return format!("under postcondition-check, write what is to be true, like: {worded}");
        }
        None if has_any(&text, &["obs__", "mcp__"]) => {
            "an MCP tool is no program; ask its service with a `COMMAND`, such as curl"
        }
        None if is_condition && text.contains("approval") => {
            "a risky step asks for approval by itself, so this can go"
        }
        None if is_condition && text.contains("from step") => {
            "have that step keep its result (`COMMAND` — keep as NAME), and use <NAME>"
        }
        None if text.starts_with("if ") => {
            "put what must be true under postcondition-check, and the remedy under rollback"
        }
        None if is_condition => {
            "write a `COMMAND` that succeeds when it is true, or `COMMAND` — value is X"
        }
        None if has_any(&text, &["record", "baseline", "identify", "query"]) => {
            "write: `COMMAND` — keep as NAME"
        }
        None => "write the `COMMAND` that does it",
    };
    advice.to_owned()
}

fn has_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.contains(word))
}

/// The bound and the wait that a sentence holds, as they would follow a command.
fn as_a_command(text: &str) -> Option<String> {
    let bound = BOUND.find(text).map(|found| found.as_str());
    match (bound, WAIT.find(text).map(|found| found.as_str())) {
        (Some(bound), Some(wait)) => Some(format!("`COMMAND` — value {bound} {wait}")),
        (Some(bound), None) => Some(format!("`COMMAND` — value {bound}")),
        (None, Some(wait)) => Some(format!("`COMMAND` — succeeds {wait}")),
        (None, None) => None,
    }
}
