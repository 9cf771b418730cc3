//! What is known of the step that is under way, and its entries in the change log.

use std::time::Instant;

use base::error::Result;

use super::context::Run;
use super::logs::{Approval, Change, Inverse, State};
use super::procedure::{Outcome, Stage};
use crate::reading::bullet::Bullet;
use crate::reading::step::Step;

/// One try at one step.
pub struct Attempt<'a> {
    pub run: &'a mut Run,
    pub step: &'a Step,
    /// What a person gave in place of the step's own command. It runs as they typed it.
    pub replacement: Option<String>,
    /// The risky commands that were approved, each as it will run.
    pub approved: Vec<String>,
    /// Set once the gate has approved the step, and its rollback with it.
    pub change: Option<Change>,
    /// The stage of each change so far.
    changed_at: Vec<Stage>,
    /// How many questions the run had asked when the precondition's first command last passed.
    pub looked_at: Option<usize>,
    pub rollback_began: Option<Instant>,
}

impl<'a> Attempt<'a> {
    pub fn new(run: &'a mut Run, step: &'a Step) -> Self {
        Self {
            run,
            step,
            replacement: None,
            approved: Vec::new(),
            change: None,
            changed_at: Vec::new(),
            looked_at: None,
            rollback_began: None,
        }
    }

    pub fn heading(&self) -> String {
        let Step { number, title, .. } = self.step;
        let (runbook, id) = (&self.run.incident.runbook, &self.run.incident.id);
        format!("{runbook}, step {number}: {title} ({id})")
    }

    /// One stage can have several changes, so each after the first gets a number.
    pub fn new_change(&mut self, stage: Stage, shown: &[Bullet], approval: Approval) -> Change {
        let name = stage.title().to_lowercase().replace(' ', "-");
        let mut id = format!("{}-{}-{name}", self.run.asker.run_id, self.step.number);
        self.changed_at.push(stage);
        let count = self.changed_at.iter().filter(|at| **at == stage).count();
        id.extend((count > 1).then(|| format!("-{count}")));
        // The rollback is the inverse of the action, and of nothing that is approved on top of that.
        let inverse = match (stage, &self.change) {
            (Stage::Execute, None) => self.run.shown_list(&self.step.rollback),
            _ => Vec::new(),
        };
        let label = self.run.incident.label(self.step.number);
        let lines: Vec<_> = shown.iter().flat_map(Bullet::lines).collect();
        Change {
            id,
            r#type: "risky-action".to_owned(),
            executed_at: bober::timestamp(),
            description: format!("{label}, {name}: {}", lines.join("\n")),
            inverse: Inverse::of(&inverse),
            status: State::Pending,
            approval: Some(approval),
        }
    }

    /// Does the work. If that is a change, it is logged before and after, so that a crash leaves it pending.
    pub fn logged(
        &mut self,
        change: Option<Change>,
        work: impl FnOnce(&mut Self) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let Some(change) = change else {
            return work(self);
        };
        self.run.incident.log_change(&change, State::Pending)?;
        let outcome = work(self)?;
        let state = match outcome {
            Outcome::Passed => State::Executed,
            _ => State::Failed,
        };
        self.run.incident.log_change(&change, state)?;
        Ok(outcome)
    }
}
