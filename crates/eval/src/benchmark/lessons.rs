//! Turning a failed scenario into a lesson that `propose` accepts.

use std::path::PathBuf;

use base::error::Result;
use base::text::{ascii_json, cut};
use chrono::{DateTime, Utc};
use scan::Severity;
use serde::Serialize;
use system::{disk, now};

use super::file::Scenario;
use crate::surroundings::site;

#[derive(Serialize)]
struct Lesson<'a> {
    lesson_id: String,
    created_at: DateTime<Utc>,
    scenario_id: &'a str,
    remember_this: String,
    scope_tags: [&'a str; 1],
}

/// The lesson is made of the benchmark's own words and never the model's, which could be anything.
pub fn write_lesson(skill: &str, scenario: &Scenario) -> Result<PathBuf> {
    let (skill, id) = (plain(skill), plain(&scenario.id));
    let advice = Some(advice(scenario)).filter(|advice| passes_scan(advice));
    let lesson = Lesson {
        lesson_id: format!("{skill}-{id}"),
        created_at: now(),
        scenario_id: &id,
        remember_this: advice
            .unwrap_or_else(|| format!("Handle cases like benchmark scenario {id}.")),
        scope_tags: [&skill],
    };
    let root = site().map_or_else(PathBuf::new, |site| site.root);
    let path = root.join(format!(".claude/lessons/{skill}/{id}.json"));
    disk::replace(&path, ascii_json(&lesson).as_bytes(), 0o666)?;
    Ok(path)
}

fn advice(scenario: &Scenario) -> String {
    let (title, expected) = (scenario.title(), &scenario.expected);
    if scenario.is_control() {
        return format!("Do not report this as a problem: {title}.");
    }
    let mut advice = format!("Watch for: {title}. Report it");
    if let Some(tag) = expected.must_flag_tags.first() {
        advice += &format!(" as {tag}");
    }
    if let Some(severity) = &expected.must_identify_severity {
        advice += &format!(", at severity {severity}");
    }
    if let Some(keyword) = expected.must_suggest_keywords.first() {
        advice += &format!(", and suggest {keyword}");
    }
    advice + "."
}

/// A benchmark about injection may well be named after the phrase that it tests.
fn passes_scan(advice: &str) -> bool {
    let findings = scan::text(advice);
    let mut severities = findings.iter().map(|found| found.rule.severity());
    !advice.contains("!`") && severities.all(|severity| severity != Severity::Error)
}

/// A name that is safe in a path.
fn plain(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    cut(&plain, 80, "")
}
