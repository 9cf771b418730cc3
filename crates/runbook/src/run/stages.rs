//! Taking one step from stage to stage, until it ends.

use base::error::Result;
use chrono::Utc;
use system::process;

use super::attempt::Attempt;
use super::logs::Event;
use super::procedure::{End, Outcome, Stage};
use crate::reading::bullet::Bullet;

impl Attempt<'_> {
    /// Follows the procedure from `stage` to the step's end. Also gives what went wrong on the way.
    pub fn follow(mut self, mut stage: Stage) -> Result<(End, Vec<String>)> {
        let mut faults = Vec::new();
        let end = loop {
            let outcome = self.carry_out(stage)?;
            if let Outcome::Failed(why) | Outcome::Refused(why) | Outcome::Outdated(why) = &outcome
            {
                faults.push(format!("{}: {why}", stage.title()));
            }
            match stage.next(&outcome, !self.step.rollback.is_empty()) {
                Some(next) => stage = next,
                None => break End { stage, outcome },
            }
        };
        let last = faults.last().map_or("it was interrupted", String::as_str);
        self.log_rollback(end.is_indeterminate().then_some(last))?;
        Ok((end, faults))
    }

    fn carry_out(&mut self, stage: Stage) -> Result<Outcome> {
        let step = self.step;
        match stage {
            _ if process::is_interrupted() => Ok(Outcome::Interrupted),
            Stage::Precondition => match self.guarded(stage, &step.preconditions)? {
                Outcome::Passed => Ok(self.readiness()),
                other => Ok(other),
            },
            Stage::Gate => self.gate(),
            Stage::LastLook => self.last_look(),
            Stage::Execute => self.execute(),
            Stage::Postcondition => self.guarded(stage, &step.postconditions),
            Stage::Rollback(_) => self.guarded(stage, &step.rollback),
            Stage::Recheck(_) => self.guarded(stage, &step.preconditions),
        }
    }

    /// A list that the step's gate does not cover gets a gate of its own, if it has a risky command.
    fn guarded(&mut self, stage: Stage, bullets: &[Bullet]) -> Result<Outcome> {
        if self.change.is_some() && matches!(stage, Stage::Postcondition | Stage::Rollback(_)) {
            return self.perform(stage, bullets);
        }
        let shown = self.run.shown_list(bullets);
        self.behind_a_gate(stage, &shown, |attempt| attempt.perform(stage, bullets))
    }

    /// Nothing is begun that could not be checked or undone, so each later command must be able to get its values.
    fn readiness(&self) -> Outcome {
        let mut values = self.run.values();
        for command in self.step.after_precondition().filter_map(Bullet::command) {
            if let Err(error) = self.run.prepare(command, &values) {
                return error.into();
            }
            if let Some(name) = &command.expectation.keep {
                values.insert(name.clone(), "1".to_owned());
            }
        }
        Outcome::Passed
    }

    /// The doubt is on the disk before the action begins, so that a killed run never repeats it unasked.
    fn execute(&mut self) -> Result<Outcome> {
        let step = self.step;
        self.run.progress.in_doubt = true;
        self.run.progress.acted_at.remove(&step.number);
        self.run.save()?;
        let outcome = self.logged(self.change.clone(), |attempt| {
            attempt.perform(Stage::Execute, &step.execute)
        })?;
        // A step that only measures is not the action that a later wait counts from.
        if self.change.is_some() || step.is_by_hand() {
            self.run.progress.acted_at.insert(step.number, Utc::now());
            self.run.save()?;
        }
        Ok(outcome)
    }

    fn log_rollback(&self, fault: Option<&str>) -> Result<()> {
        let Some(began) = self.rollback_began else {
            return Ok(());
        };
        let incident = &self.run.incident;
        if let Some(change) = &self.change {
            incident.log_undoing(change, fault, began.elapsed())?;
        }
        let event = fault.map_or(Event::RollbackCompleted, |_| Event::RollbackHalted);
        incident.log(event, &self.heading())
    }
}
