//! From what the checks and the evaluators found to a try's result. An opinion can fail a try, and
//! never save one.

use base::text::excerpt;
use eval::panel::Reconciled;
use model::redact;
use serde::Serialize;
use serde_json::Value;

use super::criteria::{Criteria, Score};
use crate::agents::Reply;
use crate::checks::{Checked, Mark};
use crate::json::{field, items, text, text_or_field, to_json};
use crate::plan::{Contract, verdict};

/// The `evaluator` of a try that no evaluator saw.
pub const UNEVALUATED: &str = "pipeline";
const COMMIT_ALL: &str =
    "Commit all of your work, and leave no uncommitted file, before you report a task as done.";

/// What keeps a try from being evaluated.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("The generator committed no new work.")]
    NoCommit,
    #[error("The generator failed, and committed no new work: {0}")]
    Crashed(String),
    #[error("The generator left changes that are neither committed nor ignored: {0}")]
    Uncommitted(String),
    #[error(
        "The generator wrote files that git ignores, so they are in no commit: {0}. \
         Commit them with `git add -f`, or delete them with `git rm -f`."
    )]
    Ignored(String),
}

/// What the evaluators said of a try.
pub enum Opinion {
    NotAsked(Fault),
    One(Reply),
    Panel {
        reconciled: Reconciled,
        /// This is false if the try failed only by the votes of reviewers that gave no verdict.
        has_quorum: bool,
    },
    /// An evaluator changed these files, so nothing that any said counts.
    Void(String),
}

/// What the checks and the opinion together make of a try, as its result's file has it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outcome<'a> {
    pub overall_result: Mark,
    pub passed: bool,
    evaluator: &'static str,
    pub summary: String,
    score: Score,
    strategy_results: &'a [Checked],
    criteria_results: Criteria,
    regressions: &'a [Value],
    generator_feedback: Vec<Value>,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub lens_verdicts: Value,
    /// The committed work itself was found wanting.
    #[serde(skip)]
    pub is_rejected: bool,
    #[serde(skip)]
    pub failed_criteria: Vec<String>,
    #[serde(skip)]
    pub lessons: Vec<String>,
}

/// What an opinion comes to.
#[derive(Default)]
struct Finding {
    /// An opinion may say nothing about the work. The next try may then offer the same commits.
    passed: Option<bool>,
    summary: String,
    feedback: Vec<Value>,
    lesson: Option<String>,
}

/// Feedback of our own, in the shape of an evaluator's.
#[derive(Serialize)]
struct Advice<'a> {
    priority: &'a str,
    category: &'a str,
    description: &'a str,
}

fn advice(description: impl AsRef<str>) -> Value {
    to_json(&Advice {
        priority: "critical",
        category: "bug",
        description: description.as_ref(),
    })
}

impl Finding {
    fn of(opinion: &Opinion, criteria: &Criteria) -> Self {
        match opinion {
            Opinion::NotAsked(fault) => Self {
                feedback: vec![advice(fault.to_string())],
                lesson: (!matches!(fault, Fault::Crashed(_))).then(|| COMMIT_ALL.to_owned()),
                ..Self::undecided(fault.to_string())
            },
            Opinion::Void(what) => Self::undecided(format!(
                "An evaluator changed the tree, so its verdict does not count: {what}"
            )),
            Opinion::One(Err(why)) => Self::undecided(format!("The evaluator failed: {why}")),
            Opinion::One(Ok(reply)) => Self::of_reply(reply, criteria),
            Opinion::Panel {
                reconciled,
                has_quorum,
            } => {
                let mut lines = reconciled.feedback.lines();
                let wanted = lines.clone().filter(|_| !reconciled.passed);
                Self {
                    passed: has_quorum.then_some(reconciled.passed),
                    summary: reconciled.summary.clone(),
                    feedback: wanted.map(advice).collect(),
                    lesson: lines.next().filter(|_| *has_quorum).map(str::to_owned),
                }
            }
        }
    }

    fn undecided(summary: String) -> Self {
        Self {
            summary,
            ..Self::default()
        }
    }

    fn of_reply(reply: &Value, criteria: &Criteria) -> Self {
        let Some(says_pass) = verdict(reply) else {
            return Self::undecided("The evaluator gave no verdict.".to_owned());
        };
        let passed = says_pass && criteria.required(Mark::Fail).next().is_none();
        let skipped = criteria.required(Mark::Skipped);
        let skipped =
            Vec::from_iter(skipped.map(|one| one.id.as_deref().unwrap_or("one with no id")));
        if passed && !skipped.is_empty() {
            let skipped = skipped.join(", ");
            let summary = format!("The evaluator skipped what is required: {skipped}.");
            let remedy = format!("{summary} Make it easy to check, as with a test.");
            return Self {
                feedback: vec![advice(remedy)],
                ..Self::undecided(summary)
            };
        }
        Self {
            passed: Some(passed),
            summary: text(&reply["summary"]).unwrap_or_default(),
            feedback: items(&reply["generatorFeedback"]).to_vec(),
            lesson: lesson_in(reply, criteria),
        }
    }
}

/// An evaluator that draws no lesson may still have said what was wrong.
fn lesson_in(reply: &Value, criteria: &Criteria) -> Option<String> {
    let mut feedback = items(&reply["generatorFeedback"]).iter();
    let mut failed = criteria.required(Mark::Fail);
    text(&reply["lesson"])
        .or_else(|| feedback.find_map(|item| text_or_field(item, &["description"])))
        .or_else(|| failed.find_map(|one| field(&one.json, &["feedback", "description"])))
        .or_else(|| text(&reply["summary"]))
}

pub fn conclude<'a>(
    contract: &Contract,
    checked: &'a [Checked],
    opinion: &'a Opinion,
) -> Outcome<'a> {
    let (evaluator, reply, lens_verdicts) = match opinion {
        Opinion::NotAsked(_) => (UNEVALUATED, &Value::Null, Value::Null),
        Opinion::One(Ok(reply)) => ("evaluator", reply, Value::Null),
        Opinion::One(Err(_)) | Opinion::Void(_) => ("evaluator", &Value::Null, Value::Null),
        Opinion::Panel { reconciled, .. } => {
            ("panel", &Value::Null, to_json(&reconciled.lens_verdicts))
        }
    };
    let criteria = Criteria::of(contract, reply);
    let finding = Finding::of(opinion, &criteria);
    let is_approved = finding.passed == Some(true);

    let (mut failures, mut lessons) = (Vec::new(), Vec::new());
    for check in checked.iter().filter(|check| check.blocks()) {
        failures.push(format!("The check {} {}.", check.strategy, check.details));
        if let Some(command) = &check.command {
            lessons.push(format!(
                "Before you commit, make sure that this passes: {command}"
            ));
        }
    }
    lessons.extend(finding.lesson.filter(|_| !is_approved));
    let passed = is_approved && failures.is_empty();
    let mut summary = failures.join(" ") + " ";
    if is_approved && !passed {
        summary += "That overrules the evaluator: ";
    }
    summary += &excerpt(&finding.summary, 2_000);
    let failed = criteria.required(Mark::Fail);
    Outcome {
        overall_result: if passed { Mark::Pass } else { Mark::Fail },
        passed,
        evaluator,
        summary: redact(summary.trim()),
        score: criteria.score(),
        failed_criteria: failed.filter_map(|one| one.id.clone()).collect(),
        strategy_results: checked,
        criteria_results: criteria,
        regressions: items(&reply["regressions"]),
        generator_feedback: failures
            .iter()
            .map(advice)
            .chain(finding.feedback)
            .collect(),
        lens_verdicts,
        is_rejected: !failures.is_empty() || finding.passed == Some(false),
        lessons,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_contract_says_which_criteria_can_fail_a_try() {
        let criteria = json!([{"id": "must"}, {"id": "may", "required": false}]);
        let contract = json!({"successCriteria": criteria});
        let contract = Contract::new("contracts/c.json".to_owned(), contract);
        let passes = |id: &str| {
            let failed = json!({"criterionId": id, "result": "FAILED", "required": false});
            let results = json!([failed, {"criterionId": "must", "result": "pass"}]);
            let reply = json!({"overallResult": "PASS", "criteriaResults": results});
            conclude(&contract, &[], &Opinion::One(Ok(reply))).passed
        };
        assert_eq!(["must", "MUST", "may"].map(passes), [false, false, true]);
    }
}
