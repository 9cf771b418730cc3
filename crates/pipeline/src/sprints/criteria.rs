//! What an evaluator found for each criterion. Which are required is the contract's to say.

use serde::Serialize;
use serde_json::Value;

use crate::checks::Mark;
use crate::json::{field, items, text, to_json};
use crate::plan::{Contract, Criterion};

/// All of an evaluator's findings.
#[derive(Serialize)]
pub struct Criteria(Vec<Assessed>);

/// The finding for one criterion.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Assessed {
    #[serde(skip)]
    pub id: Option<String>,
    #[serde(skip)]
    mark: Mark,
    #[serde(skip)]
    is_required: bool,
    /// All that the evaluator wrote, with the above put in.
    pub json: Value,
}

/// The findings, counted.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Score {
    criteria_total: usize,
    criteria_passed: usize,
    criteria_failed: usize,
    criteria_skipped: usize,
    required_passed: usize,
    required_failed: usize,
    required_total: usize,
}

impl Criteria {
    pub fn of(contract: &Contract, reply: &Value) -> Self {
        let stated = contract.criteria();
        let given = items(&reply["criteriaResults"]).iter();
        let given = given.filter(|found| found.is_object());
        let mut all = Vec::from_iter(given.map(|found| Assessed::of(found, &stated)));
        let total = stated.len();
        let mut omitted = stated;
        omitted.retain(|criterion| !all.iter().any(|one| names(&one.id, criterion)));
        // An evaluator that reports on no criterion has given its verdict on all of them at once.
        if omitted.len() < total {
            all.extend(
                omitted
                    .into_iter()
                    .map(|one| Assessed::of(&to_json(&one), &[one])),
            );
        }
        Self(all)
    }

    /// The required criteria that have this mark.
    pub fn required(&self, mark: Mark) -> impl Iterator<Item = &Assessed> {
        self.marked(mark).filter(|one| one.is_required)
    }

    fn marked(&self, mark: Mark) -> impl Iterator<Item = &Assessed> {
        self.0.iter().filter(move |one| one.mark == mark)
    }

    pub fn score(&self) -> Score {
        Score {
            criteria_total: self.0.len(),
            criteria_passed: self.marked(Mark::Pass).count(),
            criteria_failed: self.marked(Mark::Fail).count(),
            criteria_skipped: self.marked(Mark::Skipped).count(),
            required_passed: self.required(Mark::Pass).count(),
            required_failed: self.required(Mark::Fail).count(),
            required_total: self.0.iter().filter(|one| one.is_required).count(),
        }
    }
}

impl Assessed {
    fn of(found: &Value, stated: &[Criterion]) -> Self {
        let (id, mark) = (field(found, &["criterionId", "id"]), mark_in(found));
        let criterion = stated.iter().find(|criterion| names(&id, criterion));
        let is_required = criterion.map_or(found["required"] != false, |stated| stated.required);
        let mut json = found.clone();
        json["criterionId"] = id.clone().into();
        json["result"] = to_json(&mark);
        json["required"] = is_required.into();
        if let Some(criterion) = criterion {
            json["description"] = criterion.description.as_str().into();
        }
        Self {
            id,
            mark,
            is_required,
            json,
        }
    }
}

fn names(id: &Option<String>, criterion: &Criterion) -> bool {
    matches!(id, Some(id) if id.eq_ignore_ascii_case(&criterion.criterion_id))
}

/// Models say it in many ways, such as `"result": "FAILED"` or `"met": false`.
fn mark_in(found: &Value) -> Mark {
    let word = text(&found["result"]).unwrap_or_default().to_lowercase();
    match found["passed"].as_bool().or(found["met"].as_bool()) {
        _ if word.starts_with("pass") => Mark::Pass,
        _ if word.starts_with("fail") => Mark::Fail,
        Some(true) => Mark::Pass,
        Some(false) => Mark::Fail,
        None if ["not met", "not_met", "unmet"].contains(&word.as_str()) => Mark::Fail,
        None => Mark::Skipped,
    }
}
