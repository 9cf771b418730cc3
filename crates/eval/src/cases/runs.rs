//! How one version of a skill did on one case, over all its repetitions.

use model::{Answered, Failure};
use serde::{Deserialize, Serialize, Serializer};

use crate::numbers::{mean, rounded};

/// Whether one run met one expectation.
#[derive(Serialize, Deserialize)]
pub struct Grade {
    pub text: String,
    pub passed: bool,
    pub evidence: String,
    /// The grader passed it in one order and failed it in the other, so a person should look.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_disputed: bool,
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
    #[serde(serialize_with = "in_words")]
    pub no_answer: Vec<Failure>,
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
                Err(failure) => no_answer.push(failure),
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

    /// Whether most runs met every expectation.
    pub fn passes(&self) -> bool {
        2 * self.scores().filter(|score| *score == 1.0).count() > self.runs.len()
    }

    /// Whether every run here scored less than every run of `other`.
    pub(crate) fn is_always_below(&self, other: &Self) -> bool {
        let best = self.scores().reduce(f64::max);
        let worst = other.scores().reduce(f64::min);
        best.zip(worst).is_some_and(|(best, worst)| best < worst)
    }

    fn scores(&self) -> impl Iterator<Item = f64> {
        let runs = self.runs.iter();
        runs.filter_map(|run| mean(run.expectations.iter().map(|grade| grade.passed.into())))
    }

    /// The start of an answer that missed an expectation.
    pub fn failing_answer(&self) -> Option<&str> {
        let mut runs = self.runs.iter();
        let failing = runs.find(|run| run.expectations.iter().any(|grade| !grade.passed));
        failing.map(|run| run.answer.as_str())
    }

    pub(crate) fn disputed(&self) -> usize {
        let grades = self.runs.iter().flat_map(|run| &run.expectations);
        grades.filter(|grade| grade.is_disputed).count()
    }

    /// The first grade by which a run failed an expectation.
    pub(crate) fn failure(&self, check: usize) -> Option<&Grade> {
        grades(&self.runs, check).find(|grade| !grade.passed)
    }
}

fn in_words<S: Serializer>(failures: &[Failure], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(failures.iter().map(Failure::message))
}

fn grades(runs: &[Graded], check: usize) -> impl Iterator<Item = &Grade> {
    runs.iter()
        .filter_map(move |run| run.expectations.get(check))
}
