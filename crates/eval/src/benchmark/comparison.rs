//! What one or two versions of a skill scored on all of its benchmarks.

use base::error::Result;
use serde::Serialize;

use super::file::Health;
use super::outcome::{Outcome, Scored, Tally};
use super::run::run;
use super::score::Attempt;
use crate::difference::Difference;
use crate::exam::Exam;
use crate::examiner::Examiner;
use crate::fault::{Fault, below_bar};
use crate::settings::Settings;
use crate::sides::Sides;

/// Each version's scores.
pub struct Comparison(pub Sides<Scores>);

/// How one version did on every benchmark.
#[derive(Serialize)]
pub struct Scores {
    overall: Tally,
    pub benchmarks: Vec<Outcome>,
}

/// The benchmarks' part of `--json`, which depends on what the user named.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Shape<'a> {
    Proposal {
        #[serde(flatten)]
        scores: &'a Sides<Scores>,
        change: Option<f64>,
        difference: Option<Difference>,
        regressed: Vec<String>,
        improved: Vec<String>,
        flaky: Vec<String>,
    },
    Skill(&'a Scores),
    File(&'a Outcome),
}

impl Scores {
    fn new(benchmarks: Vec<Outcome>) -> Self {
        Self {
            overall: Tally::of(benchmarks.iter().flat_map(|outcome| &outcome.scenarios)),
            benchmarks,
        }
    }

    fn scenarios(&self) -> impl Iterator<Item = &Scored> {
        self.benchmarks
            .iter()
            .flat_map(|outcome| &outcome.scenarios)
    }

    fn summary(&self) -> String {
        let tally = self.overall;
        match tally.total {
            0 => "no answer".to_owned(),
            total => format!("{}/{total} ({:.2})", tally.passed, tally.score),
        }
    }
}

impl Comparison {
    /// `None` if no skill has a benchmark.
    pub(crate) fn measure(examiner: &Examiner, exams: &[Exam]) -> Result<Option<Self>> {
        let (mut live, mut shadow) = (Vec::new(), Vec::new());
        for exam in exams {
            for benchmark in &exam.benchmarks {
                let outcomes = exam.versions.try_map(|version| {
                    run(examiner, benchmark, version.text(), exam.caching(version))
                })?;
                live.push(outcomes.live);
                shadow.extend(outcomes.shadow);
            }
        }
        Ok((!live.is_empty()).then(|| {
            Self(Sides {
                live: Scores::new(live),
                shadow: (!shadow.is_empty()).then(|| Scores::new(shadow)),
            })
        }))
    }

    pub(crate) fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.0.iter().flat_map(|scores| &scores.benchmarks)
    }

    pub fn scenarios(&self) -> impl Iterator<Item = Sides<&Scored>> {
        self.0.map(Scores::scenarios).pair_up()
    }

    /// Live and shadow, for each scenario that both answered.
    fn pairs(&self) -> impl Iterator<Item = (&Scored, &Scored)> {
        let pairs = self
            .scenarios()
            .filter_map(|sides| Some((sides.live, sides.shadow?)));
        pairs.filter(|(live, shadow)| live.is_answered() && shadow.is_answered())
    }

    fn ids(&self, test: fn(&Scored, &Scored) -> bool) -> Vec<String> {
        let chosen = self.pairs().filter(|(live, shadow)| test(live, shadow));
        chosen.map(|(live, _)| live.id.clone()).collect()
    }

    pub(crate) fn regressed(&self) -> Vec<String> {
        self.ids(has_regressed)
    }

    fn difference(&self) -> Option<Difference> {
        let changes = self
            .pairs()
            .map(|(live, shadow)| vec![f64::from(shadow.passed) - f64::from(live.passed)]);
        Difference::of(&Vec::from_iter(changes))
    }

    pub(crate) fn lost_calls(&self) -> impl Iterator<Item = &String> {
        let scenarios = self.0.iter().flat_map(Scores::scenarios);
        scenarios
            .flat_map(|scored| &scored.raw_runs)
            .filter_map(Attempt::loss)
    }

    pub(crate) fn judge_disagrees(&self) -> bool {
        let mut outcomes = self.0.subject().benchmarks.iter();
        outcomes.any(|outcome| outcome.judge.iter().any(|judged| judged.disagrees))
    }

    /// Whether a judge was held against the pass rate of every benchmark.
    pub(crate) fn was_judged(&self) -> bool {
        let mut outcomes = self.0.subject().benchmarks.iter();
        outcomes.all(|outcome| outcome.judge.iter().any(|judged| judged.was_compared))
    }

    pub(crate) fn faults(&self, settings: &Settings) -> Vec<Fault> {
        let Scores {
            overall,
            benchmarks,
        } = self.0.subject();
        let (incomparable, regressed) = (self.ids(is_incomparable), self.ids(has_regressed));
        let mut faults = Vec::new();
        if !incomparable.is_empty() {
            faults.push(Fault::Incomparable(incomparable));
        }
        if !regressed.is_empty() {
            faults.push(Fault::Regressed(regressed));
        }
        if benchmarks
            .iter()
            .any(|outcome| outcome.overall.health == Health::Critical)
        {
            faults.push(Fault::Critical);
        }
        let score = (overall.total > 0).then_some(overall.score);
        let failed = overall.total - overall.passed;
        faults.extend(below_bar(settings, score, failed, "scenario"));
        faults
    }

    pub(crate) fn summary(&self) -> String {
        let Sides { live, shadow } = self.0.map(Scores::summary);
        match (shadow, self.difference()) {
            (None, _) => live,
            (Some(shadow), None) => format!("live {live}, shadow {shadow}"),
            (Some(shadow), Some(difference)) => {
                format!("live {live}, shadow {shadow}, {difference}")
            }
        }
    }

    pub(crate) fn shape(&self, is_one_benchmark: bool) -> Shape<'_> {
        match (&self.0.shadow, &self.0.live.benchmarks[..]) {
            (None, [outcome]) if is_one_benchmark => Shape::File(outcome),
            (None, _) => Shape::Skill(&self.0.live),
            (Some(_), _) => Shape::Proposal {
                scores: &self.0,
                change: self.difference().map(|difference| difference.change),
                difference: self.difference(),
                regressed: self.ids(has_regressed),
                improved: self.ids(|live, shadow| !live.passed && shadow.passed),
                flaky: self.ids(|live, shadow| live.flaky || shadow.flaky),
            },
        }
    }
}

fn has_regressed(live: &Scored, shadow: &Scored) -> bool {
    live.passed && !shadow.passed
}

/// A live answer that was cut off might have passed, so the shadow's failure could be a regression.
fn is_incomparable(live: &Scored, shadow: &Scored) -> bool {
    !live.passed && !shadow.passed && live.raw_runs.iter().any(|attempt| attempt.parse_error)
}
