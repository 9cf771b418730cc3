//! All that one measurement found, and whether that is a pass.

use base::text::count;
use format::EvalMode;
use serde_json::{Value, json};
use system::terminal::{DIM, GREEN, Page, RED};

use super::benchmarks::Comparison;
use super::cases::CaseResults;
use super::table::Writer;
use model::Spent;

pub const DISAGREEMENT: &str = "the judge disagrees";

/// What the user asks of the version in question, beyond being no worse.
#[derive(Clone, Copy)]
pub struct Bar {
    pub floor: Option<f64>,
    pub is_strict: bool,
    /// A pass lets a promotion through, so the run must have been able to fail.
    pub is_gated: bool,
}

impl Bar {
    pub fn faults(self, score: Option<f64>, failed: usize, noun: &str) -> Vec<String> {
        let mut faults = Vec::new();
        if let Some((score, floor)) = score.zip(self.floor)
            && score < floor
        {
            faults.push(format!("it is below the floor of {floor}"));
        }
        if self.is_strict && failed > 0 {
            faults.push(format!("{} failed under --strict", count(failed, noun)));
        }
        faults
    }
}

pub struct Report {
    pub benchmarks: Option<Comparison>,
    pub cases: Vec<CaseResults>,
    pub bar: Bar,
    pub mode: EvalMode,
    pub is_one_file: bool,
    pub model: String,
    pub spent: Spent,
    /// The runs of the live skill that came from the cache.
    pub reused: usize,
}

impl Report {
    pub fn judge_disagrees(&self) -> bool {
        let judged = self.benchmarks.iter().flat_map(Comparison::judged);
        judged.flatten().any(|it| it.disagrees)
    }

    fn lost_calls(&self) -> Vec<&str> {
        let of_benchmarks = self.benchmarks.iter().flat_map(Comparison::lost_calls);
        of_benchmarks
            .chain(self.cases.iter().flat_map(CaseResults::lost_calls))
            .collect()
    }

    /// It failed only for lack of answers, which says nothing of the shadow.
    pub fn is_inconclusive(&self) -> bool {
        !self.lost_calls().is_empty() && self.faults().len() == 1
    }

    /// Why this run is no pass. A lost call on the live side counts too, since it could hide a fall.
    pub fn faults(&self) -> Vec<String> {
        let mut faults = Vec::new();
        let lost = self.lost_calls();
        if let Some(why) = lost.first() {
            faults.push(format!(
                "{} got no answer ({why})",
                count(lost.len(), "call")
            ));
        }
        faults.extend(self.benchmarks.iter().flat_map(|it| it.faults(self.bar)));
        faults.extend(self.cases.iter().flat_map(|it| it.faults(self.bar)));
        if self.judge_disagrees() && self.mode == EvalMode::Enforced {
            faults.push(DISAGREEMENT.to_owned());
        }
        faults
    }

    pub fn summary(&self, faults: &[String]) -> String {
        let mut parts = Vec::from_iter(self.benchmarks.as_ref().map(Comparison::summary));
        parts.extend(self.cases.iter().map(CaseResults::summary));
        parts.extend_from_slice(faults);
        parts.join("; ")
    }

    pub fn to_json(&self) -> Value {
        let faults = self.faults();
        let mut document = match &self.benchmarks {
            Some(benchmarks) => benchmarks.to_json(self.is_one_file),
            None => json!({}),
        };
        document["evals"] = self.cases.iter().map(CaseResults::to_json).collect();
        document["model"] = json!(self.model);
        document["cost"] = json!(self.spent);
        document["cached_runs"] = json!(self.reused);
        document["summary"] = json!(self.summary(&faults));
        document["passed"] = json!(faults.is_empty());
        document["faults"] = json!(faults);
        document
    }

    pub fn page(&self, title: &str, is_markdown: bool) -> Page {
        let mut writer = Writer::titled(title, is_markdown);
        if let Some(benchmarks) = &self.benchmarks {
            benchmarks.write(&mut writer);
        }
        for cases in &self.cases {
            cases.write(&mut writer);
        }
        let mut cost = format!("Cost: {}", self.spent);
        if self.reused > 0 {
            let runs = count(self.reused, "live run");
            cost += &format!("; {runs} came from the cache (--no-cache measures again)");
        }
        writer.paragraph(DIM, &cost);
        let faults = self.faults();
        let (style, verdict) = if faults.is_empty() {
            (GREEN, "Passed")
        } else {
            (RED, "Failed")
        };
        writer.paragraph(style, &format!("{verdict}: {}", self.summary(&faults)));
        writer.page
    }
}
