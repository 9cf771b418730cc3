//! How one version of a skill did on one case, over all its repetitions.

use model::Answered;
use serde::{Deserialize, Serialize};

use crate::numbers::{mean, rounded};

/// Whether one run met one expectation.
#[derive(Serialize, Deserialize)]
pub struct Grade {
    pub text: String,
    pub passed: bool,
    pub evidence: String,
}

/// One run of a case.
#[derive(Serialize, Deserialize)]
pub struct Graded {
    /// The start of what the model answered.
    pub answer: String,
    pub expectations: Vec<Grade>,
}

/// All the runs of a case by one version.
#[derive(Serialize)]
pub struct Runs {
    runs: Vec<Graded>,
    /// Why each of the other runs has no grade.
    pub no_answer: Vec<String>,
    /// The mean of `checks`.
    #[serde(serialize_with = "rounded")]
    pub score: Option<f64>,
    /// Each expectation's score, from 0 to 1. Empty if no run was answered.
    #[serde(skip)]
    pub checks: Vec<f64>,
}

impl Runs {
    /// `score` turns the share of the runs that met an expectation into that expectation's score.
    pub(crate) fn of(results: Vec<Answered<Graded>>, score: impl Fn(f64) -> f64) -> Self {
        let (mut runs, mut no_answer) = (Vec::new(), Vec::new());
        for result in results {
            match result {
                Ok(graded) => runs.push(graded),
                Err(failure) => no_answer.push(failure.to_string()),
            }
        }
        let shares =
            (0..).map_while(|check| mean(grades(&runs, check).map(|grade| grade.passed.into())));
        let checks: Vec<_> = shares.map(score).collect();
        Self {
            runs,
            no_answer,
            score: mean(checks.iter().copied()),
            checks,
        }
    }

    /// The first grade by which a run failed an expectation.
    pub(crate) fn failure(&self, check: usize) -> Option<&Grade> {
        grades(&self.runs, check).find(|grade| !grade.passed)
    }
}

fn grades(runs: &[Graded], check: usize) -> impl Iterator<Item = &Grade> {
    runs.iter()
        .filter_map(move |run| run.expectations.get(check))
}
