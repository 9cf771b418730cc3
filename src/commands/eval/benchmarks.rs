//! What one or two versions of a skill scored on its YAML benchmarks.

use serde_json::{Value, json};
use system::terminal::{GREEN, PLAIN, RED, YELLOW};

use super::report::Bar;
use super::table::{Row, Writer};
use eval::difference::Difference;
use eval::round;
use eval::run::{Judged, Outcome, Scored};

pub struct Comparison {
    /// For each version, an outcome for each benchmark. The live version is first, and the one in
    /// question last.
    pub versions: Vec<Vec<Outcome>>,
}

/// The scenarios that passed, those that were answered, and the pass rate.
fn totals(outcomes: &[Outcome]) -> (usize, usize, f64) {
    let passed = outcomes.iter().map(|it| it.overall.passed).sum();
    let total: usize = outcomes.iter().map(|it| it.overall.total).sum();
    (passed, total, round(passed as f64 / total.max(1) as f64, 3))
}

fn scenarios(outcomes: &[Outcome]) -> impl Iterator<Item = &Scored> {
    outcomes.iter().flat_map(|it| &it.scenarios)
}

fn are_answered((live, subject): &(&Scored, &Scored)) -> bool {
    live.aggregated_score.is_some() && subject.aggregated_score.is_some()
}

impl Comparison {
    fn live(&self) -> &[Outcome] {
        self.versions.first().map_or(&[], Vec::as_slice)
    }

    pub fn subject(&self) -> &[Outcome] {
        self.versions.last().map_or(&[], Vec::as_slice)
    }

    fn is_pair(&self) -> bool {
        self.versions.len() > 1
    }

    fn pairs(&self) -> impl Iterator<Item = (&Scored, &Scored)> {
        scenarios(self.live()).zip(scenarios(self.subject()))
    }

    fn ids(&self, test: fn(&Scored, &Scored) -> bool) -> Vec<&str> {
        let answered = self.pairs().filter(are_answered);
        let chosen = answered.filter(|(live, subject)| test(live, subject));
        chosen.map(|(live, _)| live.id.as_str()).collect()
    }

    fn regressed(&self) -> Vec<&str> {
        self.ids(|live, subject| live.passed && !subject.passed)
    }

    pub fn difference(&self) -> Option<Difference> {
        let change = |(live, shadow): (&Scored, &Scored)| {
            vec![f64::from(shadow.passed) - f64::from(live.passed)]
        };
        let changes: Vec<_> = self.pairs().filter(are_answered).map(change).collect();
        Difference::of(&changes).filter(|_| self.is_pair())
    }

    pub fn lost_calls(&self) -> impl Iterator<Item = &str> {
        self.versions.iter().flatten().flat_map(Outcome::lost_calls)
    }

    pub fn judged(&self) -> impl Iterator<Item = Option<&Judged>> {
        self.subject().iter().map(|outcome| outcome.judge.as_ref())
    }

    pub fn faults(&self, bar: Bar) -> Vec<String> {
        let mut faults = Vec::new();
        let unknown = self.ids(|live, subject| {
            !live.passed && !subject.passed && live.raw_runs.iter().any(|it| it.parse_error)
        });
        if self.is_pair() && !unknown.is_empty() {
            let ids = unknown.join(", ");
            faults.push(format!(
                "{ids} fails, with no usable live answer to compare"
            ));
        }
        let regressed = self.regressed();
        if !regressed.is_empty() {
            faults.push(format!("{} regressed", regressed.join(", ")));
        }
        if self
            .subject()
            .iter()
            .any(|it| it.overall.health == "CRITICAL")
        {
            faults.push("its health is CRITICAL".to_owned());
        }
        let (passed, total, rate) = totals(self.subject());
        faults.extend(bar.faults((total > 0).then_some(rate), total - passed, "scenario"));
        faults
    }

    pub fn summary(&self) -> String {
        let score = |outcomes| match totals(outcomes) {
            (_, 0, _) => "no answer".to_owned(),
            (passed, total, rate) => format!("{passed}/{total} ({rate:.2})"),
        };
        if !self.is_pair() {
            return score(self.subject());
        }
        let scores = format!(
            "live {}, shadow {}",
            score(self.live()),
            score(self.subject())
        );
        match self.difference() {
            Some(difference) => format!("{scores}, {difference}"),
            None => scores,
        }
    }

    pub fn to_json(&self, is_one_file: bool) -> Value {
        let version = |outcomes: &[Outcome]| {
            let (passed, total, score) = totals(outcomes);
            let overall = json!({"passed": passed, "total": total, "score": score});
            json!({"overall": overall, "benchmarks": outcomes})
        };
        match (self.is_pair(), is_one_file) {
            (true, _) => json!({
                "live": version(self.live()),
                "shadow": version(self.subject()),
                "change": self.difference().map(|it| it.change),
                "difference": self.difference(),
                "regressed": self.regressed(),
                "improved": self.ids(|live, subject| !live.passed && subject.passed),
                "flaky": self.ids(|live, subject| live.flaky || subject.flaky),
            }),
            (_, true) => json!(self.subject().first()),
            _ => version(self.subject()),
        }
    }

    pub fn write(&self, writer: &mut Writer) {
        let rows: Vec<_> = self.pairs().map(|pair| self.row(pair)).collect();
        writer.table("Scenario", &rows);
        let names = if self.is_pair() {
            ["live ", "shadow "]
        } else {
            [""; 2]
        };
        for (outcomes, name) in self.versions.iter().zip(names) {
            for outcome in outcomes {
                if let Some(judged) = &outcome.judge {
                    let (judge, id) = (&judged.adapter, outcome.id());
                    let line = format!("Judge ({judge}) on {name}{id}: {}", describe(judged));
                    writer.paragraph(PLAIN, &line);
                }
            }
        }
    }

    fn row(&self, pair: (&Scored, &Scored)) -> Row {
        let (live, subject) = pair;
        let (style, state) = match (live.passed, subject.passed) {
            _ if !are_answered(&pair) => (YELLOW, "no answer"),
            (true, false) => (RED, "regressed"),
            (false, true) => (GREEN, "improved"),
            (false, false) => (YELLOW, "fails"),
            (true, true) => (PLAIN, "passes"),
        };
        let mut notes = vec![state];
        if live.flaky || subject.flaky {
            notes.push("flaky");
        }
        let mut attempts = subject.raw_runs.iter().chain(&live.raw_runs);
        notes.extend(attempts.find_map(|attempt| attempt.error.as_deref()));
        let mut scores = vec![live.aggregated_score, subject.aggregated_score];
        scores.truncate(self.versions.len());
        Row {
            name: live.id.clone(),
            scores,
            style,
            note: notes.join(", "),
        }
    }
}

fn describe(judged: &Judged) -> String {
    let mut words = judged
        .forward
        .map_or("no grade".to_owned(), |it| format!("{it:.1} of 10"));
    if let Some(why) = &judged.fallback_reason {
        words += &format!("; the keyword scorer stood in, because {why}");
    }
    if judged.disagrees {
        words += "; it disagrees with the pass rate";
    }
    if judged.recommend_human_review {
        words += "; a person should look at its grades";
    }
    words
}
