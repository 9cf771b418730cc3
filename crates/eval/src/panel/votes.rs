//! Counting the reviewers' votes.

use std::collections::HashSet;
use std::path::Path;

use base::error::{Error, Result};
use base::limits;
use chrono::{DateTime, Utc};
use model::Lax;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use system::{disk, now};

/// One reviewer's vote.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Verdict {
    #[serde(alias = "lens")]
    pub evaluator: String,
    /// Anything but `true` is a vote to fail.
    pub passed: Lax<bool>,
    /// Other tools give these keys of their own, which are passed on.
    pub details: Vec<Value>,
    pub summary: Lax<String>,
    pub feedback: Lax<String>,
    #[serde(skip)]
    pub is_unanswered: bool,
}

impl Verdict {
    pub(super) fn new(lens: &str, vote: Option<bool>, summary: String, feedback: String) -> Self {
        let passed = vote == Some(true);
        let detail =
            json!({"criterion": lens, "passed": passed, "message": summary, "severity": "error"});
        Self {
            evaluator: lens.to_owned(),
            passed: Lax(passed),
            details: vec![detail],
            summary: Lax(summary),
            feedback: Lax(feedback),
            is_unanswered: vote.is_none(),
        }
    }
}

/// The panel's votes, counted.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reconciled {
    pub evaluator: &'static str,
    pub passed: bool,
    pub score: usize,
    pub details: Vec<Value>,
    pub summary: String,
    pub feedback: String,
    pub timestamp: DateTime<Utc>,
    pub lens_verdicts: Vec<LensVerdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deterministic: Option<Checks>,
    #[serde(skip)]
    pub votes: Vec<Verdict>,
}

/// A vote in brief.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LensVerdict {
    pub lens: String,
    pub passed: bool,
    pub summary: String,
}

/// What the scan found before any reviewer was asked.
#[derive(Serialize)]
pub struct Checks {
    passed: bool,
    pub findings: Vec<String>,
}

impl Reconciled {
    /// Both the scan and the majority must pass.
    pub(super) fn with_scan(self, findings: Vec<String>) -> Self {
        let passed = findings.is_empty();
        Self {
            passed: self.passed && passed,
            deterministic: Some(Checks { passed, findings }),
            ..self
        }
    }
}

pub fn reconcile(verdicts: &[Verdict], timestamp: DateTime<Utc>) -> Result<Reconciled> {
    let all = verdicts.len();
    let passes = verdicts.iter().filter(|verdict| *verdict.passed).count();
    if all == 0 {
        return Err(Error::input("lensVerdicts must be non-empty")
            .help("give a JSON array with a verdict for each lens"));
    }
    let briefs = verdicts.iter().map(|verdict| LensVerdict {
        lens: verdict.evaluator.clone(),
        passed: *verdict.passed,
        summary: verdict.summary.to_string(),
    });
    Ok(Reconciled {
        evaluator: "panel",
        passed: passes > all - passes,
        // Halves round up.
        score: (200 * passes + all) / (2 * all),
        details: failing_details(verdicts),
        summary: format!("Panel verdict: {passes}/{all} lenses passed"),
        feedback: feedback(verdicts),
        timestamp,
        lens_verdicts: briefs.collect(),
        deterministic: None,
        votes: verdicts.to_vec(),
    })
}

/// Counts the votes in a JSON array of verdicts.
pub fn reconcile_file(path: &Path) -> Result<Reconciled> {
    let text = disk::read_text(path, limits::FILE_BYTES)?;
    let verdicts = serde_json::from_str::<Vec<Verdict>>(&text).map_err(|error| {
        Error::input(error.to_string())
            .help(r#"give an array like [{"evaluator": "security", "passed": true}]"#)
    });
    let counted = verdicts.and_then(|verdicts| reconcile(&verdicts, now()));
    counted.map_err(|error| error.in_file(path.display()))
}

/// Each pair of a criterion and a message is kept once.
fn failing_details(verdicts: &[Verdict]) -> Vec<Value> {
    let mut seen = HashSet::new();
    let details = verdicts.iter().flat_map(|verdict| &verdict.details);
    details
        .filter(|detail| detail["passed"] != true)
        .filter(|detail| seen.insert((&detail["criterion"], &detail["message"])))
        .cloned()
        .collect()
}

fn feedback(verdicts: &[Verdict]) -> String {
    let against = Vec::from_iter(verdicts.iter().filter(|verdict| !*verdict.passed));
    let advice = against.iter().map(|verdict| verdict.feedback.as_str());
    match Vec::from_iter(advice.filter(|advice| !advice.is_empty())) {
        _ if against.is_empty() => "All lenses passed.".to_owned(),
        advice if advice.is_empty() => "The lenses that failed gave no feedback.".to_owned(),
        advice => advice.join("\n"),
    }
}
