//! How well the judge agrees with people, and how much trust that supports.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, TimeDelta, Utc};
use format::EvalMode;
use serde::Serialize;
use serde_json::{Value, json};

use super::round;

const GRADES: usize = 11;
const WINDOW_DAYS: i64 = 30;
pub const PRELIMINARY: usize = 20;
const GATED: (usize, f64) = (50, 0.7);
const ENFORCED: (usize, f64) = (100, 0.8);
const MOST_DISAGREEMENT: f64 = 0.15;

/// Rows are the person's grade, and columns the judge's.
type Matrix = [[u32; GRADES]; GRADES];

/// The grades that people and the judge gave the same answers.
#[derive(Default)]
pub struct Grades {
    pairs: Vec<(usize, usize)>,
    /// For each row with a refusal: the person's, and the judge's.
    refusals: Vec<(bool, bool)>,
    ids: BTreeSet<String>,
    disagreements: Vec<Disagreement>,
    /// The lines that were left out, and why.
    pub skipped: Vec<(usize, &'static str)>,
}

/// An answer that the person and the judge graded differently. `None` is a refusal.
#[derive(Clone, Serialize)]
pub struct Disagreement {
    pub id: String,
    pub line: usize,
    pub human: Option<usize>,
    pub judge: Option<usize>,
}

impl Disagreement {
    fn size(&self) -> usize {
        let grades = self.human.zip(self.judge);
        grades.map_or(GRADES, |(human, judge)| human.abs_diff(judge))
    }
}

impl Grades {
    pub fn has(&self, id: &str) -> bool {
        self.ids.contains(id)
    }

    /// The last row with an id wins, so a correction is a new row.
    pub fn parse(text: &str) -> Self {
        let mut grades = Self::default();
        let mut rows = BTreeMap::new();
        for (line, number) in text
            .lines()
            .map(str::trim)
            .zip(1..)
            .filter(|(it, _)| !it.is_empty() && !it.starts_with('#'))
        {
            match serde_json::from_str::<Value>(line) {
                Ok(row) if !row["id"].is_null() => {
                    drop(rows.insert(row["id"].to_string(), (number, row)))
                }
                _ => grades
                    .skipped
                    .push((number, "it is not a JSON object with an id")),
            }
        }
        for (line, row) in rows.into_values() {
            grades.add(line, &row);
        }
        grades
            .disagreements
            .sort_by_key(|it| (Reverse(it.size()), it.line));
        grades
    }

    fn add(&mut self, line: usize, row: &Value) {
        let grade = |key: &str| (0..GRADES).find(|it| row[key].as_f64() == Some(*it as f64));
        let refused = (row["refused_human"] == true, row["refused_judge"] == true);
        let human = grade("human").filter(|_| !refused.0);
        let judge = grade("judge_fwd").filter(|_| !refused.1);
        match (refused, human.zip(judge)) {
            (_, Some(pair)) => self.pairs.push(pair),
            ((false, false), None) => {
                let why = "human and judge_fwd must be whole numbers from 0 to 10";
                return self.skipped.push((line, why));
            }
            _ => self.refusals.push(refused),
        }
        let id = row["id"]
            .as_str()
            .map_or_else(|| row["id"].to_string(), str::to_owned);
        self.ids.insert(id.clone());
        if human != judge {
            self.disagreements.push(Disagreement {
                id,
                line,
                human,
                judge,
            });
        }
    }
}

fn matrix(pairs: impl Iterator<Item = (usize, usize)>) -> Matrix {
    let mut counts = Matrix::default();
    for (human, judge) in pairs {
        counts[human][judge] += 1;
    }
    counts
}

/// Cohen's kappa, with `cost` for each distance between two grades.
fn kappa(counts: &Matrix, cost: fn(usize) -> f64) -> Option<f64> {
    let rows = counts.map(|row| f64::from(row.iter().sum::<u32>()));
    let columns: [f64; GRADES] =
        std::array::from_fn(|column| counts.iter().map(|row| f64::from(row[column])).sum());
    let total = rows.iter().sum::<f64>();
    let mut observed = 0.0;
    let mut expected = 0.0;
    for (row, column) in (0..GRADES).flat_map(|row| (0..GRADES).map(move |column| (row, column))) {
        observed += cost(row.abs_diff(column)) * f64::from(counts[row][column]);
        expected += cost(row.abs_diff(column)) * rows[row] * columns[column] / total;
    }
    (total > 0.0).then(|| {
        if expected > 0.0 {
            1.0 - observed / expected
        } else {
            1.0
        }
    })
}

fn weighted(counts: &Matrix) -> Option<f64> {
    kappa(counts, |distance| distance as f64)
}

/// The 95% percentile interval of the weighted kappa.
fn interval(pairs: &[(usize, usize)], iterations: usize, seed: u64) -> Option<[f64; 2]> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut resample = |_| {
        weighted(&matrix(
            (0..pairs.len()).map(|_| pairs[random.usize(..pairs.len())]),
        ))
    };
    let mut kappas: Vec<f64> = (0..iterations).map(&mut resample).collect::<Option<_>>()?;
    kappas.sort_by(f64::total_cmp);
    Some(
        [
            kappas[iterations / 40],
            kappas[(iterations * 39).div_ceil(40) - 1],
        ]
        .map(|bound| round(bound, 6)),
    )
}

/// What the audit log says of the last thirty days.
#[derive(Default, Serialize)]
pub struct Usage {
    pub compared_runs: usize,
    pub disagreements: usize,
    pub disagreement_rate: Option<f64>,
    pub judge_unreachable: usize,
}

impl Usage {
    pub fn of(events: impl Iterator<Item = Value>, now: DateTime<Utc>) -> Self {
        let is_recent = |event: &Value| {
            let time = event["ts"]
                .as_str()
                .and_then(|time| time.parse::<DateTime<Utc>>().ok());
            time.is_some_and(|time| now - time <= TimeDelta::days(WINDOW_DAYS))
        };
        let mut usage = Self::default();
        for event in events.filter(is_recent) {
            let was_compared =
                event["judge_mode"] == "both" && event["judge_adapter"] != "fallback";
            usage.compared_runs += usize::from(event["action"] == "benchmark_run" && was_compared);
            usage.disagreements +=
                usize::from(event["reason_code"] == "benchmark_judge_disagreement");
            usage.judge_unreachable += usize::from(event["action"] == "judge_unreachable");
        }
        usage.disagreement_rate = share(usage.disagreements, usage.compared_runs);
        usage
    }
}

fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| round(part as f64 / whole as f64, 6))
}

#[derive(Serialize)]
pub struct Report {
    pub n_pairs: usize,
    pub n_refusals: usize,
    pub kappa_unweighted: Option<f64>,
    pub kappa_linear_weighted: Option<f64>,
    pub kappa_interval: Option<[f64; 2]>,
    confusion_matrix: Matrix,
    refusal_metrics: Value,
    threshold_flip: f64,
    min_n_flip: usize,
    min_n_preliminary: usize,
    pub status: &'static str,
    #[serde(flatten)]
    pub usage: Usage,
    pub supported_state: EvalMode,
    /// What the next state still needs.
    pub missing: Vec<String>,
    /// The largest difference comes first.
    pub differing_grades: Vec<Disagreement>,
}

pub fn report(grades: &Grades, usage: Usage, iterations: usize, seed: u64) -> Report {
    let counts = matrix(grades.pairs.iter().copied());
    let pairs = grades.pairs.len();
    let agreement = weighted(&counts);
    let kappa_interval = interval(&grades.pairs, iterations, seed);
    let lacks = |(least, bar): (usize, f64), more: Vec<(bool, &str)>| -> Vec<String> {
        let own = [
            (pairs >= least, format!("{least} pairs")),
            (agreement >= Some(bar), format!("a kappa of {bar}")),
        ];
        let all = own
            .into_iter()
            .chain(more.into_iter().map(|(met, need)| (met, need.to_owned())));
        all.filter(|(met, _)| !met).map(|(_, need)| need).collect()
    };
    let is_calm = usage
        .disagreement_rate
        .is_some_and(|rate| rate <= MOST_DISAGREEMENT);
    let for_gated = lacks(
        GATED,
        vec![(
            is_calm,
            "runs of --judge-mode both in the last 30 days, at most 15% in disagreement",
        )],
    );
    let for_enforced = lacks(
        ENFORCED,
        vec![
            (
                kappa_interval.is_some_and(|[low, _]| low >= GATED.1),
                "an interval that starts at 0.7 or above",
            ),
            (
                usage.judge_unreachable * 7 <= WINDOW_DAYS as usize,
                "a judge that is unreachable at most once a week",
            ),
        ],
    );
    let (supported_state, missing) = match (for_gated.is_empty(), for_enforced.is_empty()) {
        (false, _) => (EvalMode::Advisory, for_gated),
        (true, false) => (EvalMode::Gated, for_enforced),
        (true, true) => (EvalMode::Enforced, Vec::new()),
    };
    let refused = |who: fn(&&(bool, bool)) -> bool| grades.refusals.iter().filter(who).count();
    let human = refused(|it| it.0);
    let judge = refused(|it| it.1);
    let both = refused(|it| it.0 && it.1);
    Report {
        n_pairs: pairs,
        n_refusals: grades.refusals.len(),
        kappa_unweighted: kappa(&counts, |distance| f64::from(distance > 0))
            .map(|kappa| round(kappa, 6)),
        kappa_linear_weighted: agreement.map(|kappa| round(kappa, 6)),
        kappa_interval,
        confusion_matrix: counts,
        refusal_metrics: json!({"precision": share(both, judge), "recall": share(both, human), "n_human_refused": human, "n_judge_refused": judge}),
        threshold_flip: GATED.1,
        min_n_flip: GATED.0,
        min_n_preliminary: PRELIMINARY,
        status: match pairs {
            ..PRELIMINARY => "UNREPORTABLE",
            _ if pairs < GATED.0 => "PRELIMINARY",
            _ if agreement >= Some(GATED.1) => "FLIP-READY",
            _ => "FLIP-BLOCKED",
        },
        usage,
        supported_state,
        missing,
        differing_grades: grades.disagreements.clone(),
    }
}
