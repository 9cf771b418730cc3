//! Turning a failed scenario into a lesson that `propose` accepts.

use std::path::{Path, PathBuf};

use base::error::Result;
use scan::Severity;
use serde_json::json;
use system::{disk, now};

use super::benchmark::Scenario;

/// The lesson is made of the benchmark's own words and never the model's, which could be anything.
pub fn write(root: &Path, skill: &str, scenario: &Scenario) -> Result<PathBuf> {
    let plain = |text: &str| {
        text.replace(|c: char| !c.is_ascii_alphanumeric(), "-")
            .chars()
            .take(80)
            .collect::<String>()
    };
    let expected = &scenario.expected;
    let title = scenario.title();
    let mut sentence = if scenario.is_control() {
        format!("Do not report this as a problem: {title}.")
    } else {
        let tag = expected
            .must_flag_tags
            .first()
            .map(|tag| format!(" as {tag}"));
        let severity = expected
            .must_identify_severity
            .as_ref()
            .map(|severity| format!(", at severity {severity}"));
        let fix = expected
            .must_suggest_keywords
            .first()
            .map(|keyword| format!(", and suggest {keyword}"));
        format!(
            "Watch for: {title}. Report it{}.",
            [tag, severity, fix]
                .into_iter()
                .flatten()
                .collect::<String>()
        )
    };
    // A benchmark about injection may well be named after the phrase that it tests.
    if scan::text(&sentence)
        .iter()
        .any(|found| found.rule.severity() == Severity::Error)
        || sentence.contains("!`")
    {
        sentence = format!(
            "Handle cases like benchmark scenario {}.",
            plain(&scenario.id)
        );
    }
    let skill = plain(skill);
    let id = plain(&scenario.id);
    let lesson = json!({"lesson_id": format!("{skill}-{id}"), "created_at": now(), "scenario_id": id, "remember_this": sentence, "scope_tags": [skill]});
    let path = root.join(format!(".claude/lessons/{skill}/{id}.json"));
    disk::replace(&path, base::text::ascii_json(&lesson).as_bytes(), 0o666).map(|()| path)
}
