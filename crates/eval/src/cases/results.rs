//! What one or two versions of a skill scored on its tasks, or on its trigger queries.

use std::cmp::Ordering;

use base::error::Result;
use base::text::{count, file_name};
use format::EvalMode;
use serde::Serialize;

use super::runs::{Grade, Runs};
use super::{task, trigger};
use crate::difference::{Difference, Verdict};
use crate::exam::Exam;
use crate::examiner::Examiner;
use crate::fault::{Fault, below_bar};
use crate::numbers::{mean, round, rounded};
use crate::settings::Settings;
use crate::sides::Sides;

/// A fall of this size fails a run even where the cases are too few to rule out chance.
const COLLAPSE: f64 = -0.5;

/// The two kinds of case.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Tasks,
    Triggers,
}

/// All of one skill's cases of one kind.
#[derive(Serialize)]
pub struct Results {
    pub skill: String,
    pub kind: Kind,
    model_written: bool,
    /// The mean score, over the cases that every version answered.
    #[serde(serialize_with = "rounded")]
    live: Option<f64>,
    #[serde(serialize_with = "rounded")]
    shadow: Option<f64>,
    difference: Option<Difference>,
    pub cases: Vec<Case>,
}

/// One task or query.
#[derive(Serialize)]
pub struct Case {
    pub name: String,
    #[serde(flatten)]
    pub runs: Sides<Runs>,
    /// It is a query that should make an agent load the skill.
    #[serde(skip)]
    should_trigger: bool,
}

pub fn measure(examiner: &Examiner, exams: &[Exam]) -> Result<Vec<Results>> {
    let mut all = Vec::new();
    for exam in exams {
        let (suite, versions) = (&exam.suite, &exam.versions);
        let runs = versions.try_map(|version| task::run_all(examiner, exam, version))?;
        let tasks = runs.pair_up().zip(&suite.tasks).map(|(runs, task)| Case {
            name: task.id.clone(),
            runs,
            should_trigger: false,
        });
        all.push(Results::new(exam, Kind::Tasks, tasks.collect()));
        let runs = versions.try_map(|version| trigger::run_all(examiner, exam, version))?;
        let triggers = runs
            .pair_up()
            .zip(&suite.triggers)
            .map(|(runs, trigger)| Case {
                name: trigger.query.clone(),
                runs,
                should_trigger: trigger.should_trigger,
            });
        all.push(Results::new(exam, Kind::Triggers, triggers.collect()));
    }
    all.retain(|results| !results.cases.is_empty());
    Ok(all)
}

impl Case {
    /// How the version in question compares with the live one. `None` if either got no answer.
    pub fn trend(&self) -> Option<Ordering> {
        round(self.runs.subject().score? - self.runs.live.score?, 3).partial_cmp(&0.0)
    }

    pub fn fails(&self) -> bool {
        self.runs.subject().score.is_some_and(|score| score < 1.0)
    }

    /// A failing grade for each expectation that fell or, of a skill alone, that failed.
    pub fn shortfalls(&self) -> impl Iterator<Item = &Grade> {
        let (live, subject) = (&self.runs.live, self.runs.subject());
        let is_alone = self.runs.shadow.is_none();
        let checks = live.checks.iter().zip(&subject.checks).enumerate();
        checks
            .filter(move |(_, (before, after))| **after < if is_alone { 1.0 } else { **before })
            .filter_map(|(check, _)| subject.failure(check))
    }

    /// For each expectation, shadow minus live.
    fn changes(&self) -> Option<Vec<f64>> {
        let checks = self
            .runs
            .shadow
            .as_ref()?
            .checks
            .iter()
            .zip(&self.runs.live.checks);
        Some(checks.map(|(shadow, live)| shadow - live).collect())
    }
}

impl Results {
    fn new(exam: &Exam, kind: Kind, cases: Vec<Case>) -> Self {
        let answered = cases.iter().filter(|case| case.trend().is_some());
        Self {
            skill: exam.skill.clone(),
            kind,
            model_written: exam.suite.is_model_written,
            live: mean(answered.clone().filter_map(|case| case.runs.live.score)),
            shadow: mean(answered.filter_map(|case| case.runs.shadow.as_ref()?.score)),
            difference: Difference::of(&Vec::from_iter(cases.iter().filter_map(Case::changes))),
            cases,
        }
    }

    fn noun(&self) -> &'static str {
        match self.kind {
            Kind::Tasks => "task",
            Kind::Triggers => "trigger",
        }
    }

    /// `demo's 3 tasks`.
    fn label(&self) -> String {
        let origin = if self.model_written {
            "model-written "
        } else {
            ""
        };
        let cases = count(self.cases.len(), &format!("{origin}{}", self.noun()));
        format!("{}'s {cases}", file_name(&self.skill))
    }

    pub(crate) fn lost_calls(&self) -> impl Iterator<Item = &String> {
        let all = self.cases.iter().flat_map(|case| case.runs.iter());
        all.flat_map(|runs| &runs.no_answer)
    }

    /// The queries that should not trigger still pass then, and would hide it in the mean.
    fn has_stopped_loading(&self) -> bool {
        let wanted = self.cases.iter().filter(|case| case.should_trigger);
        let loaded = wanted.filter(|case| case.runs.live.score == Some(1.0));
        let still = mean(loaded.filter_map(|case| case.runs.subject().score));
        still.is_some_and(|share| share - 1.0 <= COLLAPSE)
    }

    /// Nothing passes with either version, so the run could not have shown harm.
    pub fn is_blind(&self) -> bool {
        self.live == Some(0.0) && self.shadow == Some(0.0)
    }

    pub(crate) fn faults(&self, settings: &Settings, mode: EvalMode) -> Vec<Fault> {
        let failed = self.cases.iter().filter(|case| case.fails()).count();
        let below = below_bar(settings, self.shadow.or(self.live), failed, self.noun());
        self.harm(mode).into_iter().chain(below).collect()
    }

    fn harm(&self, mode: EvalMode) -> Option<Fault> {
        let fault = match self.difference.as_ref()? {
            found if found.verdict == Verdict::Worse => Fault::Worse,
            found if found.change <= COLLAPSE => Fault::Collapsed,
            _ if self.has_stopped_loading() => Fault::StoppedLoading,
            // A pass would let a promotion through, so the run must have been able to fail.
            _ if mode != EvalMode::Advisory && self.is_blind() => Fault::Blind,
            _ => return None,
        };
        Some(fault(self.label()))
    }

    pub(crate) fn summary(&self) -> String {
        let scores = match (self.live, self.shadow, &self.difference) {
            (Some(live), Some(shadow), Some(difference)) => {
                format!("live {live:.2}, shadow {shadow:.2}, {difference}")
            }
            (Some(score), ..) => format!("{score:.2}"),
            (None, ..) => "no answer".to_owned(),
        };
        format!("{}: {scores}", self.label())
    }
}
