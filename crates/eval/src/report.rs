//! All that one measurement found, and whether that is a pass.

use std::fmt::{self, Display};

use base::error::Result;
use format::EvalMode;
use model::{Failure, Spent};
use serde::Serialize;

use crate::benchmark::{Comparison, Shape};
use crate::cases::{self, Kind, Results};
use crate::examiner::Examiner;
use crate::fault::Fault;
use crate::target::Target;

/// The scores of one target.
pub struct Report {
    pub benchmarks: Option<Comparison>,
    pub cases: Vec<Results>,
    pub spent: Spent,
    /// The runs of the live skill that came from the cache.
    pub reused: usize,
    pub(crate) faults: Vec<Fault>,
    model: String,
    grader: String,
    is_one_benchmark: bool,
}

/// What a change does to the tasks that come with it, and to the old cases.
#[derive(Serialize)]
pub struct Tally {
    /// The added tasks that the live skill fails and the shadow passes.
    pub fixes: usize,
    /// The names of the old cases that it breaks.
    pub breaks: Vec<String>,
    pub old_cases: usize,
}

impl Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (fixes, breaks, old) = (self.fixes, self.breaks.len(), self.old_cases);
        write!(out, "fixes {fixes}, breaks {breaks} of {old}")
    }
}

/// A report, as `--json` promises it and as it is stored.
#[derive(Serialize)]
pub struct Document<'a> {
    #[serde(flatten)]
    benchmarks: Option<Shape<'a>>,
    evals: &'a [Results],
    /// The outcome of a lone benchmark has this key already.
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<&'a str>,
    /// The model that graded the statements of tasks.
    grader: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    tally: Option<Tally>,
    cost: Spent,
    cached_runs: usize,
    summary: String,
    passed: bool,
    faults: Vec<String>,
}

impl Report {
    pub(crate) fn measure(examiner: &Examiner, target: &Target) -> Result<Self> {
        let benchmarks = Comparison::measure(examiner, &target.exams)?;
        let cases = cases::measure(examiner, &target.exams)?;
        let (settings, mode) = (examiner.lab.settings, target.mode);
        let old = Vec::from_iter(cases.iter().filter(|scores| scores.kind != Kind::Added));
        let lost = Vec::from_iter(lost_calls(benchmarks.as_ref(), old.iter().copied()));
        let mut faults = Vec::from_iter(lost.first().map(|why| Fault::LostCalls {
            calls: lost.len(),
            why: why.to_string(),
        }));
        faults.extend(benchmarks.iter().flat_map(|scores| scores.faults(settings)));
        faults.extend(old.iter().flat_map(|scores| scores.faults(settings, mode)));
        if mode == EvalMode::Enforced && benchmarks.iter().any(Comparison::judge_disagrees) {
            faults.push(Fault::JudgeDisagrees);
        }
        Ok(Self {
            benchmarks,
            cases,
            spent: examiner.spent(),
            reused: examiner.memory.reused(),
            faults,
            model: examiner.lab.model.name.clone(),
            grader: examiner.grader.name.clone(),
            is_one_benchmark: target.is_one_benchmark,
        })
    }

    pub fn has_passed(&self) -> bool {
        self.faults.is_empty()
    }

    /// Whether the shadow was found to do harm. A run can also fail and show none.
    pub fn is_worse(&self) -> bool {
        self.faults.iter().any(Fault::is_harm)
    }

    /// Why each call without an answer got none.
    pub(crate) fn lost_calls(&self) -> impl Iterator<Item = Failure> {
        lost_calls(self.benchmarks.as_ref(), self.cases.iter())
    }

    /// `None` unless the proposal adds tasks.
    pub fn tally(&self) -> Option<Tally> {
        let (added, old): (Vec<_>, Vec<_>) =
            self.cases.iter().partition(|all| all.kind == Kind::Added);
        added.first()?;
        let added = added.iter().flat_map(|all| &all.cases);
        let mut tally = Tally {
            fixes: added.filter(|case| case.is_fixed()).count(),
            breaks: Vec::from_iter(self.benchmarks.iter().flat_map(Comparison::regressed)),
            old_cases: self
                .benchmarks
                .iter()
                .flat_map(Comparison::scenarios)
                .count(),
        };
        for all in old {
            let broken = all.cases.iter().filter(|case| case.is_broken());
            tally.breaks.extend(broken.map(|case| all.title_of(case)));
            tally.old_cases += all.cases.len();
        }
        Some(tally)
    }

    /// The scores and then the faults, on one line.
    pub fn summary(&self) -> String {
        let tally = self.tally().map(|tally| tally.to_string()).into_iter();
        let benchmarks = self.benchmarks.iter().map(Comparison::summary);
        let cases = self.cases.iter().map(Results::summary);
        let faults = self.faults.iter().map(Fault::to_string);
        Vec::from_iter(tally.chain(benchmarks).chain(cases).chain(faults)).join("; ")
    }

    pub fn document(&self) -> Document<'_> {
        Document {
            benchmarks: self
                .benchmarks
                .as_ref()
                .map(|scores| scores.shape(self.is_one_benchmark)),
            evals: &self.cases,
            model: (!self.is_one_benchmark).then_some(&self.model),
            grader: &self.grader,
            tally: self.tally(),
            cost: self.spent,
            cached_runs: self.reused,
            summary: self.summary(),
            passed: self.has_passed(),
            faults: self.faults.iter().map(Fault::to_string).collect(),
        }
    }
}

fn lost_calls<'a>(
    benchmarks: Option<&'a Comparison>,
    cases: impl Iterator<Item = &'a Results>,
) -> impl Iterator<Item = Failure> {
    let of_benchmarks = benchmarks.into_iter().flat_map(Comparison::lost_calls);
    of_benchmarks
        .map(Failure::last)
        .chain(cases.flat_map(Results::lost_calls).cloned())
}
