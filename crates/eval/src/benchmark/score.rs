//! The fixture score of one answer, from 0 to 1, which goes by tags, keywords and severities.

use model::{Answered, Failure, Lax, redact};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::file::{Expected, Scenario, Scoring};
use crate::numbers::round;

/// One repetition of a scenario.
#[derive(Clone, Default, Serialize)]
pub struct Attempt {
    pub score: f64,
    pub passed: bool,
    pub breakdown: Option<Breakdown>,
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

/// How an answer came by its score.
#[derive(Clone, Serialize)]
#[serde(untagged)]
pub enum Breakdown {
    Control {
        leaked_tags: Vec<String>,
        must_not_flag_tags: Vec<String>,
    },
    Positive {
        tag_score: f64,
        suggestion_score: f64,
        severity_score: f64,
        tag_hit_primary: bool,
        tag_hit_alt: bool,
        suggestion_hit: bool,
    },
}

impl Attempt {
    /// Why the call failed, if it did. Its score of 0 then says nothing of the skill.
    pub(crate) fn loss(&self) -> Option<&String> {
        self.error.as_ref().filter(|_| !self.parse_error)
    }
}

#[derive(Default, Deserialize)]
struct Issue {
    tag: Lax<String>,
    severity: Lax<String>,
    suggestion: Lax<String>,
}

impl Issue {
    fn tag(&self) -> String {
        self.tag.trim().to_lowercase()
    }

    fn severity(&self) -> String {
        self.severity.trim().to_uppercase()
    }

    /// Either tag may be part of the other, but nothing is no tag.
    fn has_tag_among(&self, tags: &[String]) -> bool {
        let found = self.tag();
        let mut tags = tags.iter().map(|tag| tag.trim().to_lowercase());
        !found.is_empty()
            && tags.any(|tag| !tag.is_empty() && (tag.contains(&found) || found.contains(&tag)))
    }

    fn line(&self) -> String {
        let (tag, severity) = (self.tag(), self.severity());
        format!("{tag} ({severity}): {}", self.suggestion.trim())
    }
}

/// The answer is scored first and redacted afterwards, since redacting can break JSON.
pub fn score(answer: &Answered<Value>, scenario: &Scenario, scoring: &Scoring) -> Attempt {
    let issues = match issues_in(answer) {
        Ok(issues) => issues,
        Err(failure) => {
            return Attempt {
                error: Some(failure.to_string()),
                parse_error: matches!(failure, Failure::Unusable(_)),
                ..Attempt::default()
            };
        }
    };
    let (score, breakdown) = match scenario.is_control() {
        true => control(&issues, &scenario.expected.must_not_flag_tags),
        false => positive(&issues, &scenario.expected, scoring),
    };
    Attempt {
        score,
        passed: score >= scoring.pass_threshold,
        breakdown: Some(breakdown),
        flagged_tags: issues.iter().map(|issue| redact(&issue.tag())).collect(),
        answer: match issues.is_empty() {
            true => "No issues found.".to_owned(),
            false => Vec::from_iter(issues.iter().map(Issue::line)).join("\n"),
        },
        ..Attempt::default()
    }
}

fn issues_in(answer: &Answered<Value>) -> Answered<Vec<Issue>> {
    match answer.as_ref().map_err(Failure::clone)?["issues"].as_array() {
        Some(listed) if listed.iter().all(Value::is_object) => {
            Ok(listed.iter().map(|issue| Lax::of(issue).0).collect())
        }
        _ => Err(Failure::Unusable("the answer has no list of issues".into())),
    }
}

/// A control that names no tags forbids them all; otherwise it could not fail.
fn control(issues: &[Issue], forbidden: &[String]) -> (f64, Breakdown) {
    let leaked_tags: Vec<_> = issues
        .iter()
        .filter(|issue| matches!(&*issue.severity(), "MEDIUM" | "HIGH" | "CRITICAL"))
        .filter(|issue| forbidden.is_empty() || issue.has_tag_among(forbidden))
        .map(|issue| redact(&issue.tag()))
        .collect();
    let score = f64::from(leaked_tags.is_empty());
    let breakdown = Breakdown::Control {
        leaked_tags,
        must_not_flag_tags: forbidden.to_vec(),
    };
    (score, breakdown)
}

/// The tag, the keyword and the severity may each come from another issue.
fn positive(issues: &[Issue], expected: &Expected, scoring: &Scoring) -> (f64, Breakdown) {
    let tag_hit_primary = flags(issues, &expected.must_flag_tags);
    let tag_hit_alt = flags(issues, &expected.acceptable_alternative_tags);
    let suggestion_hit = suggests(issues, &expected.must_suggest_keywords);
    let is_rated = rates(issues, expected.must_identify_severity.as_deref());
    let tag_score = match (tag_hit_primary, tag_hit_alt) {
        (true, _) => scoring.tag_weight,
        (_, true) => scoring.tag_weight / 2.0,
        _ => 0.0,
    };
    let suggestion_score = scoring.suggestion_weight * f64::from(suggestion_hit);
    let severity_score = scoring.severity_weight * f64::from(is_rated);
    let breakdown = Breakdown::Positive {
        tag_score,
        suggestion_score,
        severity_score,
        tag_hit_primary,
        tag_hit_alt,
        suggestion_hit,
    };
    let score = tag_score + suggestion_score + severity_score;
    (round(score, 3), breakdown)
}

fn flags(issues: &[Issue], tags: &[String]) -> bool {
    issues.iter().any(|issue| issue.has_tag_among(tags))
}

fn suggests(issues: &[Issue], keywords: &[String]) -> bool {
    let suggestions = Vec::from_iter(issues.iter().map(|issue| issue.suggestion.trim()));
    let suggestions = suggestions.join(" ").to_lowercase();
    keywords
        .iter()
        .any(|word| !word.is_empty() && suggestions.contains(&word.to_lowercase()))
}

/// A scenario that names no severity takes any.
fn rates(issues: &[Issue], severity: Option<&str>) -> bool {
    let wanted = severity.unwrap_or("").trim().to_uppercase();
    wanted.is_empty() || issues.iter().any(|issue| issue.severity() == wanted)
}
