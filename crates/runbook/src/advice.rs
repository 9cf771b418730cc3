//! How a bullet that needs a person could be worded, so that it does not.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::bullet::{Bullet, Kind};
use super::wait::Delay;
use super::wording::FOR_A_PERSON;
use super::words::{DURATION, NUMBER, pattern};

static BOUND: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!("(?:[<>]=?|[≤≥]|==) ?{NUMBER}(?:%|x baseline)?")));
static WAIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"\b(?:within {DURATION}(?: of action)?|for (?:>= ?)?{DURATION})"
    ))
});

pub fn for_bullet(bullet: &Bullet, is_condition: bool) -> String {
    let text = bullet.text.to_lowercase();
    let says = |words: &[&str]| words.iter().any(|it| text.contains(it));
    let found = [&BOUND, &WAIT].map(|it| it.find(&bullet.text).map(|it| it.as_str()));
    let worded = match found {
        [Some(bound), Some(wait)] => Some(format!("`COMMAND` — value {bound} {wait}")),
        [Some(bound), None] => Some(format!("`COMMAND` — value {bound}")),
        [None, Some(wait)] => Some(format!("`COMMAND` — succeeds {wait}")),
        [None, None] => None,
    };
    if let Kind::Offer(command) = &bullet.kind {
        let line = format!("`{}` — {}", command.script, command.expectation.wording);
        return format!(
            "if this is a command, write: {}",
            line.trim_end_matches([' ', '—'])
        );
    }
    let advice = match worded {
        _ if says(&[FOR_A_PERSON]) => {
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
        None if says(&["obs__", "mcp__"]) => {
            "an MCP tool is no program; ask its service with a `COMMAND`, such as curl"
        }
        None if is_condition && says(&["approval"]) => {
            "a risky step asks for approval by itself, so this can go"
        }
        None if is_condition && says(&["from step"]) => {
            "have that step keep its result (`COMMAND` — keep as NAME), and use <NAME>"
        }
        None if text.starts_with("if ") => {
            "put what must be true under postcondition-check, and the remedy under rollback"
        }
        None if is_condition => {
            "write a `COMMAND` that succeeds when it is true, or `COMMAND` — value is X"
        }
        None if says(&["record", "baseline", "identify", "query"]) => {
            "write: `COMMAND` — keep as NAME"
        }
        None => "write the `COMMAND` that does it",
    };
    advice.to_owned()
}
