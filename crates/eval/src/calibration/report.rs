//! The figures of a calibration, and the mode that they support.

use std::cmp::Reverse;

use format::EvalMode;
use serde::Serialize;

use super::grades::{Grades, Pair};
use super::kappa::{self, Matrix};
use crate::events::{Usage, WINDOW_DAYS};
use crate::numbers::{round, share};

/// With fewer pairs than this, a kappa is not worth reporting.
pub const PRELIMINARY: usize = 20;
const GATED_PAIRS: usize = 50;
const GATED_KAPPA: f64 = 0.7;

/// What `calibrate` found, as `--json` promises it.
#[derive(Serialize)]
pub struct Report {
    pub n_pairs: usize,
    pub n_refusals: usize,
    pub kappa_unweighted: Option<f64>,
    pub kappa_linear_weighted: Option<f64>,
    pub kappa_interval: Option<[f64; 2]>,
    confusion_matrix: Matrix,
    refusal_metrics: Refusals,
    threshold_flip: f64,
    min_n_flip: usize,
    min_n_preliminary: usize,
    pub status: &'static str,
    #[serde(flatten)]
    pub usage: Usage,
    pub supported_state: EvalMode,
    /// What the next mode still needs.
    pub missing: Vec<&'static str>,
    /// The largest difference comes first.
    pub differing_grades: Vec<Pair>,
}

/// How well the judge's refusals match the person's.
#[derive(Serialize)]
struct Refusals {
    precision: Option<f64>,
    recall: Option<f64>,
    n_human_refused: usize,
    n_judge_refused: usize,
}

impl Refusals {
    fn of(pairs: &[Pair]) -> Self {
        let by_human = Vec::from_iter(pairs.iter().filter(|pair| pair.refused_human));
        let by_judge = pairs.iter().filter(|pair| pair.refused_judge).count();
        let by_both = by_human.iter().filter(|pair| pair.refused_judge).count();
        Self {
            precision: share(by_both, by_judge),
            recall: share(by_both, by_human.len()),
            n_human_refused: by_human.len(),
            n_judge_refused: by_judge,
        }
    }
}

impl Report {
    pub fn new(grades: &Grades, usage: Usage) -> Self {
        let pairs = Vec::from_iter(grades.pairs.iter().filter_map(Pair::grades));
        let counts = kappa::matrix(pairs.iter().copied());
        let (agreement, interval) = (kappa::weighted(&counts), kappa::interval(&pairs));
        let (supported_state, missing) = supported(pairs.len(), agreement, interval, &usage);
        let mut differing_grades = grades.pairs.clone();
        differing_grades.retain(|pair| pair.human != pair.judge);
        differing_grades.sort_by_key(|pair| (Reverse(pair.gap()), pair.line));
        Self {
            n_pairs: pairs.len(),
            n_refusals: grades.pairs.len() - pairs.len(),
            kappa_unweighted: kappa::unweighted(&counts).map(|kappa| round(kappa, 6)),
            kappa_linear_weighted: agreement.map(|kappa| round(kappa, 6)),
            kappa_interval: interval,
            confusion_matrix: counts,
            refusal_metrics: Refusals::of(&grades.pairs),
            threshold_flip: GATED_KAPPA,
            min_n_flip: GATED_PAIRS,
            min_n_preliminary: PRELIMINARY,
            status: match pairs.len() {
                ..PRELIMINARY => "UNREPORTABLE",
                PRELIMINARY..GATED_PAIRS => "PRELIMINARY",
                _ if agreement >= Some(GATED_KAPPA) => "FLIP-READY",
                _ => "FLIP-BLOCKED",
            },
            usage,
            supported_state,
            missing,
            differing_grades,
        }
    }
}

/// The strictest mode whose needs are all met, and what the next one lacks.
fn supported(
    pairs: usize,
    kappa: Option<f64>,
    interval: Option<[f64; 2]>,
    usage: &Usage,
) -> (EvalMode, Vec<&'static str>) {
    let is_calm = usage.disagreement_rate.is_some_and(|rate| rate <= 0.15);
    let calm = "runs of --judge-mode both in the last 30 days, at most 15% in disagreement";
    let for_gated = unmet(&[
        (pairs >= GATED_PAIRS, "50 pairs"),
        (kappa >= Some(GATED_KAPPA), "a kappa of 0.7"),
        (is_calm, calm),
    ]);
    let is_sure = interval.is_some_and(|[low, _]| low >= GATED_KAPPA);
    let is_steady = usage.judge_unreachable * 7 <= WINDOW_DAYS as usize;
    let for_enforced = unmet(&[
        (pairs >= 100, "100 pairs"),
        (kappa >= Some(0.8), "a kappa of 0.8"),
        (is_sure, "an interval that starts at 0.7 or above"),
        (is_steady, "a judge that is unreachable at most once a week"),
    ]);
    match (for_gated.is_empty(), for_enforced.is_empty()) {
        (false, _) => (EvalMode::Advisory, for_gated),
        (true, false) => (EvalMode::Gated, for_enforced),
        (true, true) => (EvalMode::Enforced, Vec::new()),
    }
}

fn unmet(needs: &[(bool, &'static str)]) -> Vec<&'static str> {
    let unmet = needs.iter().filter(|(is_met, _)| !is_met);
    unmet.map(|(_, need)| *need).collect()
}
