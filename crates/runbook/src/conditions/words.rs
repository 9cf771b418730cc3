//! The small pieces that a bullet's wording is made of.

use std::time::Duration;

use base::limits;
use regex::Regex;

/// A parameter, or a kept result.
pub const NAME: &str = "[A-Za-z][A-Za-z0-9_-]*";
pub const NUMBER: &str = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?";
/// Holds no group of its own, so that it can stand in another pattern.
pub const DURATION: &str = r"(?:\d+(?:\.\d+)? ?|an? |one )(?:consecutive )?(?:milliseconds?|ms|seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d)\b";

/// One of our own patterns. It ignores case, and a space in it stands for any run of them.
pub fn pattern(source: &str) -> Regex {
    let source = source.replace(" ?", r"\s*").replace(' ', r"\s+");
    let pattern = model::pattern::builder(&format!("(?i){source}")).build();
    pattern.expect("the pattern is fixed, and a test uses it")
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && !text.contains(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c))
}

/// The seconds in one of a unit of time.
pub fn seconds_in(unit: &str) -> Option<f64> {
    match unit.to_lowercase().as_str() {
        "ms" | "millisecond" | "milliseconds" => Some(0.001),
        "s" | "sec" | "secs" | "second" | "seconds" => Some(1.0),
        "m" | "min" | "mins" | "minute" | "minutes" => Some(60.0),
        "h" | "hr" | "hrs" | "hour" | "hours" => Some(3600.0),
        "d" | "day" | "days" => Some(86_400.0),
        _ => None,
    }
}

/// Reads a text that `DURATION` matched. `None` if it is past the limit.
pub fn duration(text: &str) -> Option<Duration> {
    let unit = text.rsplit(|c: char| !c.is_alphabetic()).next()?;
    let digits = text
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .next()?;
    // "An hour" and "one hour" have no digits.
    let count: f64 = digits.parse().unwrap_or(1.0);
    let length = Duration::try_from_secs_f64(count * seconds_in(unit)?).ok()?;
    (length <= limits::LONGEST_WAIT).then_some(length)
}

/// A length of time as a person is told it.
pub fn spoken(length: Duration) -> String {
    match (length.as_secs() / 60, length.as_secs() % 60) {
        (0, 0..10) => format!("{:.1} s", length.as_secs_f64()),
        (0, seconds) => format!("{seconds} s"),
        (minutes, 0) => format!("{minutes} min"),
        (minutes, seconds) => format!("{minutes} min {seconds} s"),
    }
}

/// The content of the code span that a text starts with, and the rest.
pub fn code_span(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix('`')?.trim_start_matches('`');
    let ticks = text.len() - inner.len();
    let mut at = 0;
    loop {
        let start = at + inner[at..].find('`')?;
        at = inner.len() - inner[start..].trim_start_matches('`').len();
        if at - start == ticks {
            return Some((inner[..start].trim(), inner[at..].trim()));
        }
    }
}

/// A text without the code span or the quotes that are round all of it.
pub fn unquoted(text: &str) -> &str {
    if let Some((inner, "")) = code_span(text) {
        return inner;
    }
    [('"', '"'), ('\'', '\''), ('“', '”')]
        .into_iter()
        .find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close))
        .unwrap_or(text)
}
