//! From what the checks and the evaluators found to a try's result. An opinion can fail a try, and never save one.

use base::text::excerpt;
use serde_json::{Value, json};

use super::agents::Reply;
use super::checks::Checked;
use super::documents::{Contract, field, items, text_of, verdict};
use eval::panel::Reconciled;
use model::redact;

/// The `evaluator` of a try that failed before its checks.
pub const UNEVALUATED: &str = "pipeline";

/// What keeps a try from being evaluated.
pub enum Fault {
    /// With how the generator failed, if it did.
    NoCommit(Option<String>),
    Uncommitted(String),
    /// Source files that git ignores.
    Ignored(String),
}

/// What the evaluators said of a try.
pub enum Opinion {
    NotAsked(Fault),
    One(Reply),
    /// `has_quorum` is false if it failed only by the votes of reviewers that gave no verdict.
    Panel {
        reconciled: Reconciled,
        has_quorum: bool,
    },
    /// An evaluator changed these, so nothing that any said counts.
    Void(String),
}

/// What the checks and the opinion together make of a try.
pub struct Outcome {
    pub passed: bool,
    /// The committed work itself was found wanting.
    pub is_rejected: bool,
    pub failed_criteria: Vec<String>,
    pub lessons: Vec<String>,
    /// The result's file, but for its ids and time.
    pub result: Value,
}

/// What an opinion comes to.
#[derive(Default)]
struct Finding {
    /// `None` if it says nothing about the work.
    passed: Option<bool>,
    summary: String,
    feedback: Vec<Value>,
    lesson: Option<String>,
}

fn advice(description: &str) -> Value {
    json!({"priority": "critical", "category": "bug", "description": description})
}

fn is(criterion: &Value, result: &str) -> bool {
    criterion["result"] == result
}

/// The evaluator's findings on the criteria. Which are required is the contract's to say.
fn criteria(contract: &Contract, reply: &Value) -> Vec<Value> {
    let mut given: Vec<_> = items(&reply["criteriaResults"])
        .iter()
        .filter(|it| it.is_object())
        .cloned()
        .collect();
    let stated = contract.criteria();
    for found in &mut given {
        let id = field(found, &["criterionId", "id"]);
        let word = field(found, &["result"]).unwrap_or_default();
        let known = ["pass", "fail"]
            .into_iter()
            .find(|known| word.to_lowercase().starts_with(known));
        let is_unmet = ["not met", "not_met", "unmet"].contains(&word.to_lowercase().as_str());
        let told = found["passed"]
            .as_bool()
            .or(found["met"].as_bool())
            .or(is_unmet.then_some(false));
        let told = told.map(|passed| if passed { "pass" } else { "fail" });
        found["criterionId"] = json!(id);
        found["result"] = json!(known.or(told).unwrap_or("skipped"));
        let criterion = stated.iter().find(|it| {
            id.as_ref()
                .is_some_and(|id| id.eq_ignore_ascii_case(&it.criterion_id))
        });
        found["required"] = json!(criterion.map_or(found["required"] != false, |it| it.required));
        if let Some(it) = criterion {
            found["description"] = json!(it.description);
        }
    }
    // An evaluator that reports on no criterion has given its verdict on all of them at once.
    let is_given = |id: &str, it: &Value| {
        it["criterionId"]
            .as_str()
            .is_some_and(|it| it.eq_ignore_ascii_case(id))
    };
    let (found, omitted): (Vec<_>, Vec<_>) = stated
        .iter()
        .partition(|it| given.iter().any(|found| is_given(&it.criterion_id, found)));
    if !found.is_empty() {
        given.extend(omitted.into_iter().map(|it| {
            let mut skipped = json!(it);
            skipped["result"] = json!("skipped");
            skipped
        }));
    }
    given
}

fn weigh(opinion: &Opinion, failed: &[&Value]) -> Finding {
    let silent = |summary: String| Finding {
        summary,
        ..Finding::default()
    };
    let unfinished = |summary: String, lesson: Option<&str>| Finding {
        feedback: vec![advice(&summary)],
        lesson: lesson.map(str::to_owned),
        ..silent(summary)
    };
    let commit = Some(
        "Commit all of your work, and leave no uncommitted file, before you report a task as done.",
    );
    match opinion {
        Opinion::NotAsked(Fault::NoCommit(None)) => {
            unfinished("The generator committed no new work.".into(), commit)
        }
        Opinion::NotAsked(Fault::NoCommit(Some(why))) => unfinished(
            format!("The generator failed, and committed no new work: {why}"),
            None,
        ),
        Opinion::NotAsked(Fault::Uncommitted(paths)) => unfinished(
            format!("The generator left changes that are neither committed nor ignored: {paths}"),
            commit,
        ),
        Opinion::NotAsked(Fault::Ignored(paths)) => unfinished(
            format!(
                "The generator wrote files that git ignores, so they are in no commit: {paths}. Commit them with `git add -f`, or delete them with `git rm -f`."
            ),
            commit,
        ),
        Opinion::Void(what) => silent(format!(
            "An evaluator changed the tree, so its verdict does not count: {what}"
        )),
        Opinion::One(Err(why)) => silent(format!("The evaluator failed: {why}")),
        Opinion::One(Ok(reply)) => {
            let Some(passed) = verdict(reply) else {
                return silent("The evaluator gave no verdict.".to_owned());
            };
            let feedback = items(&reply["generatorFeedback"]).to_vec();
            let summary = field(reply, &["summary"]);
            let of_criterion = || {
                failed
                    .iter()
                    .find_map(|it| field(it, &["feedback", "description"]))
            };
            let first = || feedback.iter().find_map(|it| text_of(it, &["description"]));
            let lesson = field(reply, &["lesson"])
                .or_else(first)
                .or_else(of_criterion)
                .or_else(|| summary.clone());
            let summary = summary.unwrap_or_default();
            Finding {
                passed: Some(passed && failed.is_empty()),
                summary,
                feedback,
                lesson,
            }
        }
        Opinion::Panel {
            reconciled,
            has_quorum,
        } => {
            let mut finding = Finding {
                summary: reconciled.summary.clone(),
                ..Finding::default()
            };
            if !reconciled.passed {
                finding.feedback = reconciled.feedback.lines().map(advice).collect();
            }
            if *has_quorum {
                finding.passed = Some(reconciled.passed);
                finding.lesson = reconciled.feedback.lines().next().map(str::to_owned);
            }
            finding
        }
    }
}

pub fn conclude(contract: &Contract, checked: &[Checked], opinion: &Opinion) -> Outcome {
    let reply = if let Opinion::One(Ok(reply)) = opinion {
        reply
    } else {
        &Value::Null
    };
    let criteria = criteria(contract, reply);
    let required: Vec<_> = criteria
        .iter()
        .filter(|it| it["required"] == true)
        .collect();
    let failed: Vec<_> = required
        .iter()
        .copied()
        .filter(|it| is(it, "fail"))
        .collect();
    let mut finding = weigh(opinion, &failed);
    let skipped = required.iter().filter(|it| is(it, "skipped"));
    let skipped: Vec<_> = skipped
        .map(|it| field(it, &["criterionId"]).unwrap_or("one with no id".into()))
        .collect();
    // That says nothing against the work, so the next try may put the same commits forward.
    if finding.passed == Some(true) && !skipped.is_empty() {
        let summary = format!(
            "The evaluator skipped what is required: {}.",
            skipped.join(", ")
        );
        finding = Finding {
            feedback: vec![advice(&format!(
                "{summary} Make it easy to check, as with a test."
            ))],
            summary,
            ..Finding::default()
        };
    }
    let blocking = checked.iter().filter(|it| it.blocks()).collect::<Vec<_>>();
    let passed = blocking.is_empty() && finding.passed == Some(true);

    let failures: Vec<_> = blocking
        .iter()
        .map(|it| format!("The check {} {}.", it.strategy, it.details))
        .collect();
    let feedback: Vec<_> = failures
        .iter()
        .map(|it| advice(it))
        .chain(finding.feedback)
        .collect();
    let overruled = if finding.passed == Some(true) && !passed {
        "That overrules the evaluator: "
    } else {
        ""
    };
    let summary = format!(
        "{} {overruled}{}",
        failures.join(" "),
        excerpt(&finding.summary, 2_000)
    );
    let commands = blocking.iter().filter_map(|check| check.command.as_ref());
    let mut lessons: Vec<_> = commands
        .map(|it| format!("Before you commit, make sure that this passes: {it}"))
        .collect();
    if finding.passed != Some(true) {
        lessons.extend(finding.lesson);
    }

    let count = |among: &[&Value], result| among.iter().filter(|it| is(it, result)).count();
    let all: Vec<_> = criteria.iter().collect();
    let mut result = json!({
        "overallResult": if passed { "pass" } else { "fail" }, "passed": passed,
        "evaluator": match opinion {
            Opinion::NotAsked(_) => UNEVALUATED,
            Opinion::Panel { .. } => "panel",
            _ => "evaluator",
        },
        "summary": redact(summary.trim()),
        "score": {
            "criteriaTotal": all.len(), "criteriaPassed": count(&all, "pass"), "criteriaFailed": count(&all, "fail"),
            "criteriaSkipped": count(&all, "skipped"), "requiredPassed": count(&required, "pass"),
            "requiredFailed": failed.len(), "requiredTotal": required.len(),
        },
        "strategyResults": checked, "criteriaResults": criteria, "regressions": items(&reply["regressions"]),
        "generatorFeedback": feedback,
    });
    if let Opinion::Panel { reconciled, .. } = opinion {
        result["lensVerdicts"] = json!(reconciled.lens_verdicts);
    }
    let failed_criteria = failed
        .iter()
        .filter_map(|it| field(it, &["criterionId"]))
        .collect();
    let is_rejected = !blocking.is_empty() || finding.passed == Some(false);
    Outcome {
        passed,
        is_rejected,
        failed_criteria,
        lessons,
        result,
    }
}
