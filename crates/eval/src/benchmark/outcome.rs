//! How one version of a skill did on one benchmark.

use base::error::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;

use super::file::Health;
use super::score::Attempt;
use crate::events;
use crate::judge::Judgement;
use crate::numbers::round;
use crate::settings::JudgeMode;

/// Which of its repetitions a scenario counts by.
pub const AGGREGATION: &str = "worst";

/// The scores of one benchmark's scenarios.
#[derive(Serialize)]
pub struct Outcome {
    pub benchmark: About,
    pub model: String,
    pub repetitions: u8,
    pub overall: Overall,
    pub scenarios: Vec<Scored>,
    pub judge: Option<Judged>,
    pub timestamp: DateTime<Utc>,
}

/// What a benchmark's file says of itself.
#[derive(Serialize)]
pub struct About {
    pub skill: String,
    pub version: u32,
    pub owner: Option<String>,
    pub scenario_count: usize,
}

/// A benchmark's pass rate, and the word that its thresholds give that.
#[derive(Serialize)]
pub struct Overall {
    #[serde(flatten)]
    pub tally: Tally,
    pub health: Health,
}

/// How many scenarios passed.
#[derive(Clone, Copy, Serialize)]
pub struct Tally {
    pub passed: usize,
    /// The scenarios that got an answer.
    pub total: usize,
    /// The pass rate, to three places.
    pub score: f64,
}

impl Tally {
    pub fn of<'a>(scenarios: impl IntoIterator<Item = &'a Scored>) -> Self {
        let answered = Vec::from_iter(scenarios.into_iter().filter(|scored| scored.is_answered()));
        let passed = answered.iter().filter(|scored| scored.passed).count();
        Self {
            passed,
            total: answered.len(),
            score: round(passed as f64 / answered.len().max(1) as f64, 3),
        }
    }

    /// The exact pass rate. `None` if nothing was answered.
    pub fn rate(self) -> Option<f64> {
        (self.total > 0).then(|| self.passed as f64 / self.total as f64)
    }
}

/// How it did on one scenario, over all repetitions.
#[derive(Serialize)]
pub struct Scored {
    pub id: String,
    pub name: Option<String>,
    pub control: bool,
    pub category: Option<String>,
    /// `None` if no call for it got an answer.
    pub aggregated_score: Option<f64>,
    pub aggregation: &'static str,
    /// Some of its answers passed, and some did not.
    pub flaky: bool,
    pub all_runs_passed: bool,
    pub passed: bool,
    pub raw_scores: Vec<f64>,
    pub raw_runs: Vec<Attempt>,
    pub version: Option<u32>,
    pub validated_by: Option<String>,
    pub judge: Option<Judgement>,
}

impl Scored {
    pub fn is_answered(&self) -> bool {
        self.aggregated_score.is_some()
    }

    /// It failed by a well-formed answer. A call that failed teaches nothing about the skill.
    pub(crate) fn was_wrong(&self) -> bool {
        self.raw_runs
            .iter()
            .any(|attempt| !attempt.passed && attempt.error.is_none())
    }
}

/// The judge's means over a benchmark's scenarios, from 0 to 10.
#[derive(Serialize)]
pub struct Judged {
    pub adapter: &'static str,
    /// `None` if it graded no answer.
    pub forward: Option<f64>,
    pub reverse: Option<f64>,
    pub recommend_human_review: bool,
    /// Why the keyword scorer stood in for the judge, in any scenario.
    pub fallback_reason: Option<String>,
    /// A judge, and not the keyword scorer, was held against the pass rate.
    #[serde(skip)]
    pub was_compared: bool,
    pub disagrees: bool,
}

/// The audit log's line for an outcome. Its `_bps` figures are thousandths.
#[derive(Serialize)]
struct Event<'a> {
    benchmark_id: &'a str,
    skill: &'a str,
    pass_count: usize,
    fail_count: usize,
    pass_rate_bps: u32,
    flaky_count: usize,
    aggregation: &'a str,
    judge_mode: JudgeMode,
    #[serde(skip_serializing_if = "Option::is_none")]
    judge_adapter: Option<&'a str>,
    #[serde(flatten)]
    grades: Option<EventGrades>,
}

#[derive(Serialize)]
struct EventGrades {
    judge_score_forward_bps: u32,
    judge_score_reverse_bps: u32,
    judge_delta_bps: u32,
}

impl Outcome {
    /// `<skill>@v<version>`.
    pub fn id(&self) -> String {
        format!("{}@v{}", self.benchmark.skill, self.benchmark.version)
    }

    pub(crate) fn log(&self, judge_mode: JudgeMode) -> Result<()> {
        let (id, tally, judge) = (self.id(), self.overall.tally, self.judge.as_ref());
        if let Some(reason) = judge.and_then(|judged| judged.fallback_reason.as_ref()) {
            events::log_fallback(reason)?;
        }
        if let Some(grade) = judge.and_then(|judged| judged.forward.filter(|_| judged.disagrees)) {
            events::log_disagreement(&id, tally.score, grade / 10.0);
        }
        let grades = judge.and_then(|judged| judged.forward.zip(judged.reverse));
        let event = Event {
            benchmark_id: &id,
            skill: &self.benchmark.skill,
            pass_count: tally.passed,
            fail_count: tally.total - tally.passed,
            pass_rate_bps: thousandths(tally.score),
            flaky_count: self.scenarios.iter().filter(|scored| scored.flaky).count(),
            aggregation: AGGREGATION,
            judge_mode,
            judge_adapter: judge.map(|judged| judged.adapter),
            grades: grades.map(|(forward, reverse)| EventGrades {
                judge_score_forward_bps: thousandths(forward / 10.0),
                judge_score_reverse_bps: thousandths(reverse / 10.0),
                judge_delta_bps: thousandths((forward - reverse).abs() / 10.0),
            }),
        };
        events::record(events::BENCHMARK_RUN, &event)
    }
}

fn thousandths(share: f64) -> u32 {
    (share * 1_000.0).round() as u32
}
