//! `<name>` in a bullet, and the value that takes its place.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::LazyLock;

use base::error::{Error, Result};
use base::text::excerpt;
use regex::Regex;
use shell::quoting::{self, Quoting};

use super::words::{NAME, pattern};

/// Parameters and kept results, by their names in lower case.
pub type Values = BTreeMap<String, String>;

/// The names of parameters and kept results, in lower case.
pub type Names = BTreeSet<String>;

/// Holds the incident's id. Playbooks write it as `incidents/<id>`.
pub const INCIDENT: &str = "incident id";

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("<{NAME}>")));

/// One `<name>`, and where in its text it stands.
pub struct Placeholder {
    pub name: String,
    pub place: Range<usize>,
}

/// In `<<EOF>` and `\<word>`, the brackets are bash's or a pattern's.
pub fn find(text: &str) -> Vec<Placeholder> {
    let mut found = Vec::new();
    for place in PLACEHOLDER.find_iter(text).map(|whole| whole.range()) {
        let before = &text[..place.start];
        let name = match text[place.start + 1..place.end - 1].to_lowercase() {
            _ if before.ends_with(['<', '\\']) => continue,
            name if name == "id" && before.ends_with("incidents/") => INCIDENT.to_owned(),
            name => name,
        };
        found.push(Placeholder { name, place });
    }
    found
}

pub fn names_in(text: &str) -> Vec<String> {
    find(text).into_iter().map(|found| found.name).collect()
}

fn with_quoting(script: &str) -> impl Iterator<Item = (Placeholder, Quoting)> {
    let found = find(script);
    let places: Vec<_> = found.iter().map(|each| each.place.clone()).collect();
    found.into_iter().zip(quoting::quoting_of(script, &places))
}

/// The names that can only be meant as placeholders. `grep '<html>'` and `sort <in>out` are good bash as they are.
pub fn evident_in(script: &str) -> Vec<String> {
    with_quoting(script)
        .filter(|(_, quoting)| matches!(quoting, Quoting::Bare | Quoting::Program))
        .filter(|(found, _)| !script[found.place.end..].starts_with(continues_a_redirection))
        .map(|(found, _)| found.name)
        .collect()
}

fn continues_a_redirection(c: char) -> bool {
    c.is_alphanumeric() || "&>|".contains(c)
}

pub fn fill_text(text: &str, values: &Values) -> String {
    fill(text, values, str::to_owned)
}

/// Each value matches only itself.
pub fn fill_pattern(pattern: &str, values: &Values) -> String {
    fill(pattern, values, regex::escape)
}

/// A name without a value stays as it is written. A value is never searched for further placeholders.
fn fill(text: &str, values: &Values, write: fn(&str) -> String) -> String {
    let mut filled = text.to_owned();
    for Placeholder { name, place } in find(text).into_iter().rev() {
        if let Some(value) = values.get(&name) {
            filled.replace_range(place, &write(value));
        }
    }
    filled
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
    let script = excerpt(script, 100);
    let message = format!("the value of {name} could be read as code in `{script}`");
    let mut error = Error::input(message);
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
