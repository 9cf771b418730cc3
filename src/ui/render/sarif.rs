//! SARIF 2.1.0, for code-scanning dashboards.

use std::collections::BTreeSet;

use scan::Severity;
use serde_json::{Value, json};

/// One finding, as SARIF needs it.
pub struct Entry<'a> {
    pub rule: &'static str,
    pub severity: Severity,
    pub message: String,
    pub path: &'a str,
    /// Line and column, from 1.
    pub place: (usize, usize),
}

pub fn document(entries: &[Entry]) -> Value {
    let rules: BTreeSet<_> = entries.iter().map(|entry| entry.rule).collect();
    let result = |entry: &Entry| {
        json!({
            "ruleId": entry.rule,
            "level": entry.severity,
            "message": {"text": entry.message},
            "locations": [{"physicalLocation": {
                "artifactLocation": {"uri": uri(entry.path)},
                "region": {"startLine": entry.place.0.max(1), "startColumn": entry.place.1.max(1)},
            }}],
        })
    };
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "skill-patch",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.iter().map(|id| json!({"id": id})).collect::<Vec<_>>(),
            }},
            "columnKind": "unicodeCodePoints",
            "results": entries.iter().map(result).collect::<Vec<_>>(),
        }],
    })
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
