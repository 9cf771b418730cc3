//! The fixture score of one answer, from 0 to 1.

use serde::Serialize;
use serde_json::{Value, json};

use super::benchmark::{Scenario, Scoring};
use super::round;
use model::{Failure, redact};

/// One repetition of a scenario.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Attempt {
    pub score: f64,
    pub passed: bool,
    pub breakdown: Value,
    pub flagged_tags: Vec<String>,
    /// Why there was no answer to score.
    pub error: Option<String>,
    /// The model answered, but unusably. That is the skill's result, where any other error is the run's.
    pub parse_error: bool,
    pub elapsed_ms: u128,
    /// For the judge. It is not stored.
    #[serde(skip)]
    pub answer: String,
}

impl Attempt {
    /// The call failed, so its score of 0 says nothing of the skill.
    pub fn is_lost(&self) -> bool {
        self.error.is_some() && !self.parse_error
    }
}

struct Issue {
    tag: String,
    severity: String,
    suggestion: String,
}

/// Either may be part of the other, but nothing is no tag.
fn matches(found: &str, wanted: &[String]) -> bool {
    let mut wanted = wanted
        .iter()
        .map(|tag| tag.trim().to_lowercase())
        .filter(|tag| !tag.is_empty());
    !found.is_empty() && wanted.any(|tag| tag.contains(found) || found.contains(&tag))
}

/// The answer is scored first and redacted afterwards, since redacting can break JSON.
pub fn score(answer: &Result<Value, Failure>, scenario: &Scenario, scoring: &Scoring) -> Attempt {
    let failed = |why: &str, parse_error| Attempt {
        error: Some(why.to_owned()),
        parse_error,
        ..Attempt::default()
    };
    let listed = match answer.as_ref().map(|answer| answer["issues"].as_array()) {
        Ok(Some(listed)) if listed.iter().all(Value::is_object) => listed,
        Ok(_) => return failed("the answer has no list of issues", true),
        Err(failure) => return failed(failure.message(), matches!(failure, Failure::Unusable(_))),
    };
    let issue = |issue: &Value| {
        let text = |key: &str| issue[key].as_str().unwrap_or_default().trim();
        Issue {
            tag: text("tag").to_lowercase(),
            severity: text("severity").to_uppercase(),
            suggestion: text("suggestion").to_owned(),
        }
    };
    let issues: Vec<_> = listed.iter().map(issue).collect();
    let (score, breakdown) = if scenario.is_control() {
        control(&issues, scenario)
    } else {
        positive(&issues, scenario, scoring)
    };
    let lines: Vec<_> = issues
        .iter()
        .map(|it| format!("{} ({}): {}", it.tag, it.severity, it.suggestion))
        .collect();
    Attempt {
        score,
        passed: score >= scoring.pass_threshold,
        breakdown,
        flagged_tags: issues.iter().map(|issue| redact(&issue.tag)).collect(),
        answer: if lines.is_empty() {
            "No issues found.".to_owned()
        } else {
            lines.join("\n")
        },
        ..Attempt::default()
    }
}

/// A control that names no tags forbids them all; otherwise it could not fail.
fn control(issues: &[Issue], scenario: &Scenario) -> (f64, Value) {
    let forbidden = &scenario.expected.must_not_flag_tags;
    let serious = issues
        .iter()
        .filter(|issue| matches!(&*issue.severity, "MEDIUM" | "HIGH" | "CRITICAL"));
    let leaked: Vec<_> = serious
        .filter(|it| forbidden.is_empty() || matches(&it.tag, forbidden))
        .map(|it| redact(&it.tag))
        .collect();
    (
        f64::from(leaked.is_empty()),
        json!({"leaked_tags": leaked, "must_not_flag_tags": forbidden}),
    )
}

fn positive(issues: &[Issue], scenario: &Scenario, scoring: &Scoring) -> (f64, Value) {
    let expected = &scenario.expected;
    let flags = |tags| issues.iter().any(|issue| matches(&issue.tag, tags));
    let primary = flags(&expected.must_flag_tags);
    let alternative = flags(&expected.acceptable_alternative_tags);
    let suggestions = issues
        .iter()
        .map(|issue| issue.suggestion.to_lowercase())
        .collect::<Vec<_>>()
        .join(" ");
    let suggests = expected
        .must_suggest_keywords
        .iter()
        .any(|it| !it.is_empty() && suggestions.contains(&it.to_lowercase()));
    let severity = expected
        .must_identify_severity
        .as_deref()
        .map(str::trim)
        .filter(|severity| !severity.is_empty());
    let is_rated = severity.is_none_or(|severity| {
        issues
            .iter()
            .any(|issue| issue.severity.eq_ignore_ascii_case(severity))
    });
    let tag_score = scoring.tag_weight
        * if primary {
            1.0
        } else {
            f64::from(alternative) / 2.0
        };
    let suggestion_score = scoring.suggestion_weight * f64::from(suggests);
    let severity_score = scoring.severity_weight * f64::from(is_rated);
    let breakdown = json!({
        "tag_score": tag_score, "suggestion_score": suggestion_score, "severity_score": severity_score,
        "tag_hit_primary": primary, "tag_hit_alt": alternative, "suggestion_hit": suggests,
    });
    (
        round(tag_score + suggestion_score + severity_score, 3),
        breakdown,
    )
}
