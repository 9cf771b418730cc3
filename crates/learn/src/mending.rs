//! The loop: a task that the skill fails, an edit, and the measurement that keeps or rejects it.

use eval::cases::Kind;
use eval::{Report, Workshop};
use format::Content;
use format::suite::Task;
use model::{Answered, Failure};
use serde::Serialize;

use crate::complaint::Complaint;
use crate::edits::{self, Brief, Edit, Rejected};
use crate::proposing::Subject;
use crate::tasks::{self, Pair};

/// Each further try is one more chance for an edit to pass by luck.
const MOST_TRIES: usize = 3;

/// What came of one complaint.
#[derive(Serialize)]
#[serde(tag = "outcome", content = "why", rename_all = "snake_case")]
pub enum Outcome {
    Fixed,
    NoTask(String),
    /// The skill passes the task, so there is nothing to show that an edit helps.
    NotReproduced,
    /// Why each try was rejected.
    NoFix(Vec<String>),
    /// A call got no answer, so nothing is known yet.
    Unfinished(String),
}

/// A skill with the edits that have been kept so far. Each was measured on top of those before it.
pub struct Mending<'a> {
    workshop: &'a Workshop<'a>,
    subject: &'a Subject<'a>,
    tell: &'a dyn Fn(&str),
    pub(crate) text: Content,
    fixed: Vec<Pair>,
    /// The measurement of `text`, once that differs from the live skill.
    pub(crate) report: Option<Report>,
}

impl<'a> Mending<'a> {
    /// `tell` is told each step as it starts.
    pub fn new(workshop: &'a Workshop, subject: &'a Subject, tell: &'a dyn Fn(&str)) -> Self {
        Self {
            workshop,
            subject,
            tell,
            text: subject.live.clone(),
            fixed: Vec::new(),
            report: None,
        }
    }

    pub fn take(&mut self, complaint: &Complaint) -> Outcome {
        match self.mend(complaint) {
            Ok(outcome) => outcome,
            Err(Failure::Unusable(why)) => Outcome::NoTask(why),
            Err(outage) => Outcome::Unfinished(outage.to_string()),
        }
    }

    /// Those that have been fixed, without their twins.
    pub(crate) fn tasks(&self) -> Vec<&Task> {
        self.fixed.iter().map(|pair| &pair.task).collect()
    }

    fn obstacle(&self, text: &Content, pair: &Pair) -> Answered<Option<String>> {
        let tasks = [self.tasks(), vec![&pair.task]].concat();
        Ok(self.subject.obstacle(text, &tasks)?)
    }

    fn mend(&mut self, complaint: &Complaint) -> Answered<Outcome> {
        let (workshop, text) = (self.workshop, self.text.clone());
        (self.tell)("writing a task");
        let pair = match tasks::write(workshop, self.subject.skill_text(), complaint)? {
            Ok(pair) => pair,
            Err(why) => return Ok(Outcome::NoTask(why)),
        };
        if let Some(why) = self.obstacle(&text, &pair)? {
            return Ok(Outcome::NoTask(why));
        }
        (self.tell)("checking that the skill fails it");
        let before = workshop.attempt(&text, &pair.task)?;
        if before.passes() {
            return Ok(Outcome::NotReproduced);
        }
        let folder = self.subject.unit.path();
        let mut brief = Brief::new(
            &text,
            folder,
            complaint,
            &pair.task,
            before.failing_answer(),
        );
        for number in 1..=MOST_TRIES {
            (self.tell)(&format!("trying edit {number} of at most {MOST_TRIES}"));
            let (edits, verdict) = match brief.ask(workshop) {
                Ok(edits) => (edits.clone(), self.judge(&edits, &pair)),
                Err(failure) => (Vec::new(), Err(failure)),
            };
            let why = match verdict {
                Ok(Ok((edited, report))) => {
                    (self.text, self.report) = (edited, Some(report));
                    self.fixed.push(pair);
                    return Ok(Outcome::Fixed);
                }
                Ok(Err(why)) | Err(Failure::Unusable(why)) => why,
                Err(outage) => return Err(outage),
            };
            let has_given_up = edits.is_empty();
            brief.rejected_tries.push(Rejected { edits, why });
            if has_given_up {
                break;
            }
        }
        let tries = brief.rejected_tries.into_iter();
        Ok(Outcome::NoFix(tries.map(|rejected| rejected.why).collect()))
    }

    /// The edited skill and its measurement, or why the edits are rejected. The cheap tests come first.
    fn judge(&self, edits: &[Edit], pair: &Pair) -> Answered<Result<(Content, Report), String>> {
        let edited = match self.edited(edits) {
            Ok(edited) => edited,
            Err(why) => return Ok(Err(why)),
        };
        if let Some(why) = self.obstacle(&edited, pair)? {
            return Ok(Err(why));
        }
        if !self.workshop.attempt(&edited, &pair.task)?.passes() {
            return Ok(Err("the task still fails".to_owned()));
        }
        (self.tell)("confirming it in fresh runs, with the twin and the old tasks");
        let pairs = self.fixed.iter().chain([pair]);
        let added = pairs.flat_map(|pair| [&pair.task, &pair.twin]);
        let report = self
            .workshop
            .compare(&edited, added.map(Task::clone).collect())?;
        Ok(require_fix(&report).map(|()| (edited, report)))
    }

    fn edited(&self, edits: &[Edit]) -> Result<Content, String> {
        if edits.is_empty() {
            return Err("the model offered no edit".to_owned());
        }
        let edited = edits::apply(&self.text, self.subject.unit.path(), edits)?;
        self.subject.require_harmless(&edited).map(|()| edited)
    }
}

/// The newest task and its twin are the last two that the report adds.
fn require_fix(report: &Report) -> Result<(), String> {
    let broken = report.tally().map(|tally| tally.breaks).unwrap_or_default();
    if !broken.is_empty() {
        return Err(format!("it breaks {}", broken.join(", ")));
    }
    if report.is_worse() {
        return Err("it does worse on the old tasks".to_owned());
    }
    let added = report.cases.iter().filter(|all| all.kind == Kind::Added);
    let mut cases = added.flat_map(|all| &all.cases).rev();
    let why = match cases.position(|case| !case.runs.subject().passes()) {
        None => return Ok(()),
        Some(0) => "it does not carry over to a reworded request",
        Some(1) => "the task fails again in fresh runs",
        Some(_) => "it undoes an earlier fix",
    };
    Err(why.to_owned())
}
