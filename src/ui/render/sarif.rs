//! SARIF 2.1.0, for code-scanning dashboards.

use std::collections::BTreeSet;

use scan::Severity;
use serde::Serialize;
use system::terminal;

/// One finding, as SARIF needs it.
pub struct Entry<'a> {
    pub rule: &'static str,
    pub severity: Severity,
    pub message: String,
    pub path: &'a str,
    /// From 1, as the column is.
    pub line: usize,
    pub column: usize,
}

#[derive(Serialize)]
struct Log {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    tool: Part,
    column_kind: &'static str,
    results: Vec<Outcome>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Outcome {
    rule_id: &'static str,
    level: Severity,
    message: Part,
    locations: [Part; 1],
}

/// SARIF wraps much in an object with one key, which is how serde writes a variant: `{"uri": …}`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Part {
    Id(&'static str),
    Text(String),
    Uri(String),
    Driver {
        name: &'static str,
        version: &'static str,
        rules: Vec<Part>,
    },
    PhysicalLocation {
        artifact_location: Box<Part>,
        region: Region,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: usize,
    start_column: usize,
}

pub fn print<'a>(entries: impl Iterator<Item = Entry<'a>>) {
    let results = Vec::from_iter(entries.map(outcome));
    let rules = BTreeSet::from_iter(results.iter().map(|result| result.rule_id));
    let run = Run {
        tool: Part::Driver {
            name: "skill-patch",
            version: env!("CARGO_PKG_VERSION"),
            rules: rules.into_iter().map(Part::Id).collect(),
        },
        column_kind: "unicodeCodePoints",
        results,
    };
    terminal::json(&Log {
        schema: "https://json.schemastore.org/sarif-2.1.0.json",
        version: "2.1.0",
        runs: [run],
    });
}

fn outcome(entry: Entry) -> Outcome {
    Outcome {
        rule_id: entry.rule,
        level: entry.severity,
        message: Part::Text(entry.message),
        locations: [Part::PhysicalLocation {
            artifact_location: Box::new(Part::Uri(uri(entry.path))),
            region: Region {
                start_line: entry.line,
                start_column: entry.column,
            },
        }],
    }
}

fn uri(path: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'-')
        .remove(b'_');
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    format!(
        "{scheme}{}",
        percent_encoding::utf8_percent_encode(path.trim_start_matches("./"), RESERVED)
    )
}
