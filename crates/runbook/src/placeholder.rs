//! `<name>` in a bullet, and the value that takes its place.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use base::error::{Error, Result};
use base::text::excerpt;
use regex_lite::Regex;
use shell::quoting::{self, Quoting};

use super::words::{NAME, pattern};

/// Parameters and kept results, by their names in lower case.
pub type Values = BTreeMap<String, String>;

/// Holds the incident's id. Playbooks write it as `incidents/<id>`.
pub const INCIDENT: &str = "incident id";

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("<{NAME}>")));

pub struct Placeholder {
    pub name: String,
    pub place: Range<usize>,
}

pub fn find(text: &str) -> Vec<Placeholder> {
    let read = |place: Range<usize>| {
        let before = &text[..place.start];
        let name = match text[place.start + 1..place.end - 1].to_lowercase() {
            name if name == "id" && before.ends_with("incidents/") => INCIDENT.to_owned(),
            name => name,
        };
        (!before.ends_with(['<', '\\'])).then_some(Placeholder { name, place })
    };
    PLACEHOLDER
        .find_iter(text)
        .filter_map(|found| read(found.range()))
        .collect()
}

fn with_quoting(script: &str) -> Vec<(Placeholder, Quoting)> {
    let found = find(script);
    let places: Vec<_> = found.iter().map(|it| it.place.clone()).collect();
    let quotings = quoting::quoting_of(script, &places);
    found.into_iter().zip(quotings).collect()
}

/// The names that can only be meant as placeholders. `grep '<html>'` and `sort <in>out` are good bash as they are.
pub fn evident_in(script: &str) -> Vec<String> {
    let is_evident = |(found, quoting): &(Placeholder, Quoting)| {
        let redirects = script[found.place.end..]
            .starts_with(|c: char| c.is_alphanumeric() || "&>|".contains(c));
        matches!(quoting, Quoting::Bare | Quoting::Program) && !redirects
    };
    with_quoting(script)
        .into_iter()
        .filter(is_evident)
        .map(|(found, _)| found.name)
        .collect()
}

/// A name without a value stays as it is written. A value is never searched for further placeholders.
pub fn fill_text(text: &str, values: &Values, write: impl Fn(&str) -> String) -> String {
    let mut filled = String::new();
    let mut copied = 0;
    for Placeholder { name, place } in find(text) {
        if let Some(value) = values.get(&name) {
            filled += &text[copied..place.start];
            filled += &write(value);
            copied = place.end;
        }
    }
    filled + &text[copied..]
}

/// Each value is quoted for its place. Where no quoting would keep it data, it is refused.
pub fn fill_script(script: &str, values: &Values) -> Result<String> {
    let rereader = quoting::rereader(script);
    let mut filled = String::new();
    let mut copied = 0;
    for (Placeholder { name, place }, quoting) in with_quoting(script) {
        let Some(value) = values.get(&name) else {
            continue;
        };
        let is_safe = !value.contains('\0') && (rereader.is_none() || quoting::is_plain(value));
        let written = quoting::as_data(value, quoting, &script[place.end..]).filter(|_| is_safe);
        let Some(written) = written else {
            return Err(would_be_code(&name, script, quoting, rereader));
        };
        filled += &script[copied..place.start];
        filled += &written;
        copied = place.end;
    }
    Ok(filled + &script[copied..])
}

fn would_be_code(name: &str, script: &str, quoting: Quoting, rereader: Option<&str>) -> Error {
    let mut error = Error::input(format!(
        "the value of {name} could be read as code in `{}`",
        excerpt(script, 100)
    ));
    if quoting == Quoting::Variable {
        return error.help("put braces round the variable before it, as in ${HOME}");
    }
    if let Some(rereader) = rereader {
        error = error.note(format!("{rereader} may read it a second time"));
    }
    error.help(
        "use only letters, digits and _-.,:/@+=%, or have the command read an environment variable",
    )
}
