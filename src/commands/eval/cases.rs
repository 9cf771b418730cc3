//! What one or two versions of a skill scored on its tasks, or on its trigger queries.

use base::text::{count, file_name};
use serde::Serialize;
use serde_json::{Value, json};
use system::terminal::{DIM, GREEN, PLAIN, RED, YELLOW};

use super::report::Bar;
use super::table::{Row, Writer, short};
use eval::cases::Runs;
use eval::difference::{Difference, Verdict};
use eval::{mean, round};

/// A fall of this size fails a run even where the cases are too few to rule out chance.
const COLLAPSE: f64 = -0.5;
/// The expectations that the text explains. JSON has them all.
const MOST_EXPLAINED: usize = 20;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Tasks,
    Triggers,
}

pub struct CaseResults {
    pub skill: String,
    pub kind: Kind,
    pub is_model_written: bool,
    pub names: Vec<String>,
    /// For each trigger query.
    pub should_trigger: Vec<bool>,
    /// For each version, the runs of each case. The live version is first, and the one in question last.
    pub versions: Vec<Vec<Runs>>,
}

impl CaseResults {
    fn noun(&self) -> &'static str {
        match self.kind {
            Kind::Tasks => "task",
            Kind::Triggers => "trigger",
        }
    }

    /// `demo's 3 tasks`.
    fn label(&self) -> String {
        let origin = if self.is_model_written {
            "model-written "
        } else {
            ""
        };
        let cases = count(self.names.len(), &format!("{origin}{}", self.noun()));
        format!("{}'s {cases}", file_name(&self.skill))
    }

    fn is_pair(&self) -> bool {
        self.versions.len() > 1
    }

    /// Each case's name and its runs, live and then in question. Of one version, both are the same.
    fn cases(&self) -> impl Iterator<Item = (&String, &Runs, &Runs)> {
        let live = self.versions.first().into_iter().flatten();
        let subject = self.versions.last().into_iter().flatten();
        let all = self.names.iter().zip(live).zip(subject);
        all.map(|((name, live), subject)| (name, live, subject))
    }

    /// The mean scores, over the cases that both versions answered.
    fn scores(&self) -> Option<(f64, f64)> {
        let pairs = || {
            self.cases()
                .filter_map(|(_, live, subject)| live.score().zip(subject.score()))
        };
        mean(pairs().map(|it| it.0)).zip(mean(pairs().map(|it| it.1)))
    }

    pub fn difference(&self) -> Option<Difference> {
        let changes = self.cases().map(|(_, live, shadow)| {
            let checks = live.checks.iter().zip(&shadow.checks);
            checks.map(|(live, shadow)| shadow - live).collect()
        });
        Difference::of(&Vec::from_iter(changes)).filter(|_| self.is_pair())
    }

    pub fn lost_calls(&self) -> impl Iterator<Item = &str> {
        let all = self.versions.iter().flatten();
        all.flat_map(|runs| &runs.no_answer).map(String::as_str)
    }

    /// The queries that should not trigger still pass then, and would hide it in the mean.
    fn has_stopped_loading(&self) -> bool {
        let wanted = self
            .cases()
            .zip(&self.should_trigger)
            .filter(|(_, should)| **should);
        let loaded = wanted.filter(|((_, live, _), _)| live.score() == Some(1.0));
        let still = mean(loaded.filter_map(|((_, _, shadow), _)| shadow.score()));
        self.kind == Kind::Triggers && still.is_some_and(|share| share - 1.0 <= COLLAPSE)
    }

    fn is_blind(&self) -> bool {
        self.is_pair() && self.scores() == Some((0.0, 0.0))
    }

    pub fn faults(&self, bar: Bar) -> Vec<String> {
        let mut faults = Vec::new();
        let label = self.label();
        match self.difference() {
            Some(it) if it.verdict == Verdict::Worse => {
                faults.push(format!("the shadow is worse on {label}"));
            }
            Some(it) if it.change <= COLLAPSE => {
                faults.push(format!(
                    "it lost half or more on {label}, too much to pass on so few"
                ));
            }
            Some(_) if self.has_stopped_loading() => {
                faults.push(format!(
                    "it no longer loads for half or more of the queries that loaded it, of {label}"
                ));
            }
            _ if bar.is_gated && self.is_blind() => {
                faults.push(format!("nothing passes on {label}, so no fall could show"));
            }
            _ => {}
        }
        let scores = self.cases().filter_map(|(_, _, subject)| subject.score());
        let failed = scores.filter(|score| *score < 1.0).count();
        faults.extend(bar.faults(self.scores().map(|it| it.1), failed, self.noun()));
        faults
    }

    pub fn summary(&self) -> String {
        let scores = match (self.scores(), self.difference()) {
            (None, _) => "no answer".to_owned(),
            (Some((_, score)), None) => format!("{score:.2}"),
            (Some((live, shadow)), Some(difference)) => {
                format!("live {live:.2}, shadow {shadow:.2}, {difference}")
            }
        };
        format!("{}: {scores}", self.label())
    }

    pub fn to_json(&self) -> Value {
        let version = |runs: &Runs| {
            let mut shown = json!(runs);
            shown["score"] = json!(runs.score().map(|it| round(it, 3)));
            shown
        };
        let case = |(name, live, shadow)| {
            let mut shown = json!({"name": name, "live": version(live)});
            if self.is_pair() {
                shown["shadow"] = version(shadow);
            }
            shown
        };
        let scores = self.scores();
        json!({
            "skill": self.skill,
            "kind": self.kind,
            "model_written": self.is_model_written,
            "live": scores.map(|it| round(it.0, 3)),
            "shadow": scores.filter(|_| self.is_pair()).map(|it| round(it.1, 3)),
            "difference": self.difference(),
            "cases": Vec::from_iter(self.cases().map(case)),
        })
    }

    pub fn write(&self, writer: &mut Writer) {
        let heading = match self.kind {
            Kind::Tasks => format!("Task of {}", file_name(&self.skill)),
            Kind::Triggers => format!("Trigger of {}", file_name(&self.skill)),
        };
        let rows: Vec<_> = self.cases().map(|case| self.row(case)).collect();
        writer.table(&heading, &rows);
        if self.is_blind() {
            writer.paragraph(
                YELLOW,
                "Nothing passes with either version. Try a stronger --model.",
            );
        }
        let explained: Vec<_> = self.cases().flat_map(|case| self.explain(case)).collect();
        writer.list(&explained[..explained.len().min(MOST_EXPLAINED)]);
        if explained.len() > MOST_EXPLAINED {
            let more = explained.len() - MOST_EXPLAINED;
            writer.paragraph(DIM, &format!("--json has {more} more."));
        }
    }

    fn row(&self, (name, live, subject): (&String, &Runs, &Runs)) -> Row {
        let (style, state) = match live.score().zip(subject.score()) {
            None => (YELLOW, "no answer"),
            Some((live, subject)) if round(subject - live, 3) < 0.0 => (RED, "fell"),
            Some((live, subject)) if round(subject - live, 3) > 0.0 => (GREEN, "rose"),
            Some((_, subject)) if subject < 1.0 => (YELLOW, "fails"),
            Some(_) => (PLAIN, "passes"),
        };
        let mut scores = vec![live.score(), subject.score()];
        scores.truncate(self.versions.len());
        Row {
            name: name.clone(),
            scores,
            style,
            note: state.to_owned(),
        }
    }

    /// The evidence for each expectation that fell or, of one version, that failed.
    fn explain(&self, (name, live, subject): (&String, &Runs, &Runs)) -> Vec<String> {
        let mut lines = Vec::new();
        for (check, (before, after)) in live.checks.iter().zip(&subject.checks).enumerate() {
            let wanted = if self.is_pair() { *before } else { 1.0 };
            let failure = subject.grades(check).find(|it| !it.passed);
            if let Some(grade) = failure.filter(|_| *after < wanted) {
                let (text, evidence) = (&grade.text, &grade.evidence);
                lines.push(format!("{} fails \"{text}\": {evidence}", short(name)));
            }
        }
        lines
    }
}
