//! Turning what failed into lessons, which `learn` and `propose` take. A lesson is made of the
//! exam's own words and never the model's, which could be anything.

use std::path::PathBuf;

use base::error::Result;
use base::text::{ascii_json, cut, excerpt, file_name};
use chrono::{DateTime, Utc};
use format::Digest;
use model::redact;
use scan::Severity;
use serde::Serialize;
use system::{disk, now};

use crate::benchmark::{Comparison, Scenario};
use crate::cases::{Case, Kind, Results};
use crate::report::Report;
use crate::surroundings::site;
use crate::target::Target;

/// So much of a task's prompt says which kind of request its lesson is about.
const PROMPT_CHARS: usize = 160;

#[derive(Serialize)]
struct Lesson<'a> {
    lesson_id: String,
    created_at: DateTime<Utc>,
    scenario_id: &'a str,
    remember_this: String,
    scope_tags: [&'a str; 1],
}

/// The name of what failed, and what to do about it.
type Advice = (String, String);

/// Writes a lesson for each scenario, task and query that was answered wrongly. Returns each
/// skill's folder that got any, with their files.
pub fn write<'a>(target: &'a Target, report: &Report) -> Result<Vec<(&'a str, Vec<PathBuf>)>> {
    let mut scores = report.benchmarks.iter().flat_map(Comparison::scenarios);
    let mut written = Vec::new();
    for exam in &target.exams {
        let scenarios = exam.benchmarks.iter().flat_map(|file| &file.scenarios);
        let of_scenarios = scenarios
            .zip(&mut scores)
            .filter(|(_, scored)| scored.subject().was_wrong())
            .map(|(scenario, _)| (plain(&scenario.id), for_scenario(scenario)));
        let own = report.cases.iter().filter(|all| all.skill == exam.skill);
        let all = of_scenarios.chain(own.flat_map(for_cases));
        let files = all.map(|advice| write_one(file_name(&exam.skill), advice));
        written.push((exam.skill.as_str(), files.collect::<Result<Vec<_>>>()?));
    }
    written.retain(|(_, files)| !files.is_empty());
    Ok(written)
}

fn write_one(skill: &str, (id, advice): Advice) -> Result<PathBuf> {
    let skill = plain(skill);
    let advice = Some(redact(&advice)).filter(|advice| passes_scan(advice));
    let lesson = Lesson {
        lesson_id: format!("{skill}-{id}"),
        created_at: now(),
        scenario_id: &id,
        remember_this: advice.unwrap_or_else(|| format!("Handle cases like the eval {id}.")),
        scope_tags: [&skill],
    };
    let root = site().map_or_else(PathBuf::new, |site| site.root);
    let path = root.join(format!(".claude/lessons/{skill}/{id}.json"));
    disk::replace(&path, ascii_json(&lesson).as_bytes(), 0o666)?;
    Ok(path)
}

/// A case's name need not be unique, nor have a letter that a path takes, so its prompt names it.
fn for_cases(results: &Results) -> impl Iterator<Item = Advice> {
    let failed = results.cases.iter().filter(|case| case.fails());
    failed.map(|case| {
        let hash = Digest::of(format!("{}{}", case.name, case.prompt)).to_string();
        let id = format!("{}-{hash:.8}", plain(results.kind.noun()));
        (id, for_case(results.kind, case))
    })
}

fn for_case(kind: Kind, case: &Case) -> String {
    let words = Vec::from_iter(case.prompt.split_whitespace()).join(" ");
    let request = format!(
        "a request like \"{}\"",
        excerpt(&redact(&words), PROMPT_CHARS)
    );
    match kind {
        Kind::Triggers if case.should_trigger => format!("Use this skill for {request}."),
        Kind::Triggers => format!("Do not use this skill for {request}."),
        Kind::Tasks | Kind::Added => {
            let unmet = case.unmet().map(|grade| grade.text.trim_end_matches('.'));
            let unmet = Vec::from_iter(unmet).join("; ");
            format!("For {request}, make sure of this: {unmet}.")
        }
    }
}

fn for_scenario(scenario: &Scenario) -> String {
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
