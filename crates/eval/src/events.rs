//! What benchmarks and the judge write to the audit log, and what `calibrate` reads back.

use base::error::Result;
use checkout::audit;
use chrono::{DateTime, TimeDelta, Utc};
use model::Lax;
use serde::{Deserialize, Serialize};

use crate::numbers::share;
use crate::surroundings::site;

pub const BENCHMARK_RUN: &str = "benchmark_run";
const JUDGE_UNREACHABLE: &str = "judge_unreachable";
const DISAGREEMENT: &str = "benchmark_judge_disagreement";
/// The name under which the keyword scorer appears in the place of a judge's adapter.
pub const FALLBACK: &str = "fallback";
pub const WINDOW_DAYS: i64 = 30;

pub fn record(action: &str, fields: &impl Serialize) -> Result<()> {
    audit::record(site().as_ref(), action, fields)
}

/// Logs why the keyword scorer stood in for a judge.
pub fn log_fallback(reason_preview: &str) -> Result<()> {
    #[derive(Serialize)]
    struct Fields<'a> {
        reason_preview: &'a str,
    }
    record(JUDGE_UNREACHABLE, &Fields { reason_preview })
}

/// Both figures are from 0 to 1.
pub fn log_disagreement(id: &str, fixture: f64, judge: f64) {
    let delta = (fixture - judge).abs();
    let preview = format!("benchmark={id} fixture={fixture:.3} judge={judge:.3} delta={delta:.3}");
    audit::veto(
        site().as_ref(),
        "run_skill_benchmark",
        DISAGREEMENT,
        &preview,
        "",
        "",
    );
}

#[derive(Default, Deserialize)]
struct Event {
    ts: Lax<Option<DateTime<Utc>>>,
    action: Lax<String>,
    judge_mode: Lax<String>,
    judge_adapter: Lax<String>,
    reason_code: Lax<String>,
}

/// What the audit log says of the judge in the last thirty days.
#[derive(Default, Serialize)]
pub struct Usage {
    pub compared_runs: usize,
    pub disagreements: usize,
    pub disagreement_rate: Option<f64>,
    pub judge_unreachable: usize,
}

impl Usage {
    pub fn until(now: DateTime<Utc>) -> Self {
        let start = now - TimeDelta::days(WINDOW_DAYS);
        let events = audit::events(site().as_ref()).map(|event| Lax::<Event>::of(&event));
        let mut usage = Self::default();
        for event in events.filter(|event| *event.ts >= Some(start)) {
            let was_compared = *event.judge_mode == "both" && *event.judge_adapter != FALLBACK;
            usage.compared_runs += usize::from(*event.action == BENCHMARK_RUN && was_compared);
            usage.disagreements += usize::from(*event.reason_code == DISAGREEMENT);
            usage.judge_unreachable += usize::from(*event.action == JUDGE_UNREACHABLE);
        }
        usage.disagreement_rate = share(usage.disagreements, usage.compared_runs);
        usage
    }
}
