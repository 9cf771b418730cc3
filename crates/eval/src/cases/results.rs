//! What one or two versions of a skill scored on its tasks, or on its trigger queries.

use std::cmp::Ordering;

use base::error::Result;
use base::text::{count, excerpt, file_name};
use format::suite::Task;
use format::{Content, EvalMode};
use model::Failure;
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
const TITLE_CHARS: usize = 48;

/// The kinds of case.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Tasks,
    Triggers,
    /// The tasks that a proposal adds. It cannot set its own exam, so they decide nothing.
    Added,
}

impl Kind {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Tasks => "task",
            Self::Triggers => "trigger",
            Self::Added => "added task",
        }
    }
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
    pub(crate) should_trigger: bool,
    #[serde(skip)]
    pub(crate) prompt: String,
}

pub fn measure(examiner: &Examiner, exams: &[Exam]) -> Result<Vec<Results>> {
    let mut all = Vec::new();
    for exam in exams {
        let (suite, versions) = (&exam.suite, &exam.versions);
        let tasks = of_tasks(examiner, exam, &suite.tasks, &exam.live)?;
        all.push(Results::new(exam, Kind::Tasks, tasks));
        let runs = versions.try_map(|version| trigger::run_all(examiner, exam, version))?;
        let triggers = runs
            .pair_up()
            .zip(&suite.triggers)
            .map(|(runs, trigger)| Case {
                name: trigger.query.clone(),
                runs,
                should_trigger: trigger.should_trigger,
                prompt: trigger.query.clone(),
            });
        all.push(Results::new(exam, Kind::Triggers, triggers.collect()));
        let added = of_tasks(examiner, exam, &exam.added, &exam.proposed)?;
        all.push(Results::new(exam, Kind::Added, added));
    }
    all.retain(|results| !results.cases.is_empty());
    Ok(all)
}

fn of_tasks(
    examiner: &Examiner,
    exam: &Exam,
    tasks: &[Task],
    files: &Content,
) -> Result<Vec<Case>> {
    let versions = &exam.versions;
    let runs = versions.try_map(|version| task::run_all(examiner, exam, version, tasks, files))?;
    let cases = runs.pair_up().zip(tasks).map(|(runs, task)| Case {
        name: task.id.clone(),
        runs,
        should_trigger: false,
        prompt: task.prompt.clone(),
    });
    Ok(cases.collect())
}

impl Case {
    /// How the version in question compares with the live one. `None` if either got no answer.
    pub fn trend(&self) -> Option<Ordering> {
        round(self.runs.subject().score? - self.runs.live.score?, 3).partial_cmp(&0.0)
    }

    pub fn fails(&self) -> bool {
        self.runs.subject().score.is_some_and(|score| score < 1.0)
    }

    /// Whether every run of the shadow scored less than every run of the live skill.
    pub fn has_regressed(&self) -> bool {
        let shadow = self.runs.shadow.as_ref();
        shadow.is_some_and(|shadow| shadow.is_always_below(&self.runs.live))
    }

    /// It regressed, or the shadow mostly misses an expectation that the live skill always meets.
    pub fn is_broken(&self) -> bool {
        let mut checks = self
            .runs
            .live
            .checks
            .iter()
            .zip(&self.runs.subject().checks);
        self.has_regressed() || checks.any(|(live, shadow)| *live == 1.0 && *shadow < 0.5)
    }

    pub fn is_fixed(&self) -> bool {
        self.runs.live.score.is_some() && !self.runs.live.passes() && self.runs.subject().passes()
    }

    /// A failing grade for each expectation that the version in question missed.
    pub fn unmet(&self) -> impl Iterator<Item = &Grade> {
        let subject = self.runs.subject();
        (0..subject.checks.len()).filter_map(|check| subject.failure(check))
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
            model_written: exam.suite.is_model_written && kind != Kind::Added,
            live: mean(answered.clone().filter_map(|case| case.runs.live.score)),
            shadow: mean(answered.filter_map(|case| case.runs.shadow.as_ref()?.score)),
            difference: Difference::of(&Vec::from_iter(cases.iter().filter_map(Case::changes)))
                .filter(|_| kind != Kind::Added),
            cases,
        }
    }

    /// `demo's 3 tasks`.
    fn label(&self) -> String {
        let origin = if self.model_written {
            "model-written "
        } else {
            ""
        };
        let cases = count(self.cases.len(), &format!("{origin}{}", self.kind.noun()));
        format!("{}'s {cases}", file_name(&self.skill))
    }

    pub(crate) fn lost_calls(&self) -> impl Iterator<Item = &Failure> {
        let all = self.cases.iter().flat_map(|case| case.runs.iter());
        all.flat_map(|runs| &runs.no_answer)
    }

    /// How many grades depended on the order in which the grader read.
    pub fn disputed(&self) -> usize {
        let all = self.cases.iter().flat_map(|case| case.runs.iter());
        all.map(Runs::disputed).sum()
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
        let below = below_bar(
            settings,
            self.shadow.or(self.live),
            failed,
            self.kind.noun(),
        );
        self.harm(mode).into_iter().chain(below).collect()
    }

    fn harm(&self, mode: EvalMode) -> Option<Fault> {
        let regressed = self.cases.iter().filter(|case| case.has_regressed());
        let regressed = Vec::from_iter(regressed.map(|case| self.title_of(case)));
        let fault = match self.difference.as_ref()? {
            found if found.verdict == Verdict::Worse => Fault::Worse,
            found if found.change <= COLLAPSE => Fault::Collapsed,
            _ if self.has_stopped_loading() => Fault::StoppedLoading,
            _ if !regressed.is_empty() => return Some(Fault::Fell(regressed)),
            // A pass would let a promotion through, so the run must have been able to fail.
            _ if mode != EvalMode::Advisory && self.is_blind() => Fault::Blind,
            _ => return None,
        };
        Some(fault(self.label()))
    }

    /// `task 3`.
    pub(crate) fn title_of(&self, case: &Case) -> String {
        format!("{} {}", self.kind.noun(), excerpt(&case.name, TITLE_CHARS))
    }

    pub(crate) fn summary(&self) -> String {
        let scores = match (self.live, self.shadow, &self.difference) {
            (Some(live), Some(shadow), Some(difference)) => {
                format!("live {live:.2}, shadow {shadow:.2}, {difference}")
            }
            (Some(live), Some(shadow), None) => format!("live {live:.2}, shadow {shadow:.2}"),
            (Some(score), ..) => format!("{score:.2}"),
            (None, ..) => "no answer".to_owned(),
        };
        format!("{}: {scores}", self.label())
    }
}
