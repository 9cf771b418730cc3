//! All that one measurement found, and whether that is a pass.

use format::EvalMode;
use model::Spent;
use serde::Serialize;

use crate::benchmark::{Comparison, Shape};
use crate::cases::Results;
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
    is_one_benchmark: bool,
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
    cost: Spent,
    cached_runs: usize,
    summary: String,
    passed: bool,
    faults: Vec<String>,
}

impl Report {
    pub(crate) fn new(
        examiner: &Examiner,
        target: &Target,
        benchmarks: Option<Comparison>,
        cases: Vec<Results>,
    ) -> Self {
        let (settings, mode) = (examiner.lab.settings, target.mode);
        let mut faults = Vec::from_iter(lost_calls(benchmarks.as_ref(), &cases));
        faults.extend(benchmarks.iter().flat_map(|scores| scores.faults(settings)));
        faults.extend(
            cases
                .iter()
                .flat_map(|scores| scores.faults(settings, mode)),
        );
        if mode == EvalMode::Enforced && benchmarks.iter().any(Comparison::judge_disagrees) {
            faults.push(Fault::JudgeDisagrees);
        }
        Self {
            benchmarks,
            cases,
            spent: examiner.spent(),
            reused: examiner.memory.reused(),
            faults,
            model: examiner.lab.model.name.clone(),
            is_one_benchmark: target.is_one_benchmark,
        }
    }

    pub fn has_passed(&self) -> bool {
        self.faults.is_empty()
    }

    /// The scores and then the faults, on one line.
    pub fn summary(&self) -> String {
        let benchmarks = self.benchmarks.iter().map(Comparison::summary);
        let cases = self.cases.iter().map(Results::summary);
        let faults = self.faults.iter().map(Fault::to_string);
        Vec::from_iter(benchmarks.chain(cases).chain(faults)).join("; ")
    }

    pub fn document(&self) -> Document<'_> {
        Document {
            benchmarks: self
                .benchmarks
                .as_ref()
                .map(|scores| scores.shape(self.is_one_benchmark)),
            evals: &self.cases,
            model: (!self.is_one_benchmark).then_some(&self.model),
            cost: self.spent,
            cached_runs: self.reused,
            summary: self.summary(),
            passed: self.has_passed(),
            faults: self.faults.iter().map(Fault::to_string).collect(),
        }
    }
}

fn lost_calls(benchmarks: Option<&Comparison>, cases: &[Results]) -> Option<Fault> {
    let of_benchmarks = benchmarks.into_iter().flat_map(Comparison::lost_calls);
    let reasons = Vec::from_iter(of_benchmarks.chain(cases.iter().flat_map(Results::lost_calls)));
    Some(Fault::LostCalls {
        calls: reasons.len(),
        why: reasons.first()?.to_string(),
    })
}
