//! Carrying out the stages of one step: what is ready to run, and the change log.

use std::time::{Duration, Instant};

use base::error::Result;
use system::terminal::Page;

use super::bullet::{Bullet, Command, Kind};
use super::comparison::Names;
use super::document::Step;
use super::incident::{Change, Incident, Progress};
use super::placeholder::{self, INCIDENT, Values};
use super::procedure::{self, End, Next, Outcome, Stage};
use bober::checkpoint::Asker;
use system::process;

/// Takes one step of a runbook.
pub struct Executor {
    pub runbook: String,
    pub incident: Incident,
    pub progress: Progress,
    pub asker: Asker,
    pub deadline: Duration,
    /// The deadline of a postcondition that names no wait of its own.
    pub settle: Duration,
    pub approves_all: bool,
    /// The names that bullets keep results under.
    pub results: Names,
}

impl Executor {
    pub fn values(&self) -> Values {
        let mut values = self.progress.parameters.clone();
        values.extend(self.progress.kept.clone());
        values.insert(INCIDENT.to_owned(), self.incident.id.clone());
        values
    }
}

/// One step under way.
pub struct Attempt<'a> {
    pub(super) run: &'a mut Executor,
    pub(super) step: &'a Step,
    /// What a person gave in place of the step's own command. It runs as they typed it.
    pub(super) replacement: Option<String>,
    /// The risky commands that were approved, each as it will run.
    pub(super) approved: Vec<String>,
    /// Set once the gate has approved the step, and its rollback with it.
    pub(super) change: Option<Change>,
    further_ids: Vec<String>,
    /// How many questions the run had asked when the precondition's first command last passed.
    pub(super) looked_at: Option<usize>,
    pub(super) rollback_began: Option<Instant>,
    /// What went wrong so far, with what the commands printed.
    pub report: Vec<String>,
}

pub fn show(style: anstyle::Style, lines: &[String]) {
    lines
        .iter()
        .fold(&mut Page::default(), |page, line| {
            page.styled(style, format!("  {line}"))
        })
        .print();
}

impl<'a> Attempt<'a> {
    pub fn new(run: &'a mut Executor, step: &'a Step) -> Self {
        Self {
            run,
            step,
            replacement: None,
            approved: Vec::new(),
            change: None,
            further_ids: Vec::new(),
            looked_at: None,
            rollback_began: None,
            report: Vec::new(),
        }
    }

    /// Follows the procedure from `stage` to the step's end. Also gives the last stage's outcome.
    pub fn follow(&mut self, mut stage: Stage) -> Result<(End, Outcome)> {
        if stage == Stage::Postcondition {
            // An action that was cut short ended at an unknown time, so waits count from now.
            let acted_at = self.run.progress.acted_at.entry(self.step.number);
            acted_at.or_insert_with(chrono::Utc::now);
        }
        loop {
            let outcome = if process::is_interrupted() {
                Outcome::Interrupted
            } else {
                self.carry_out(stage)?
            };
            if let Outcome::Failed(why) | Outcome::Refused(why) | Outcome::Outdated(why) = &outcome
            {
                self.report.push(format!("{}: {why}", stage.title()));
            }
            match procedure::after(stage, &outcome, !self.step.rollback.is_empty()) {
                Next::Stage(next) => stage = next,
                Next::End(end) => return self.log_rollback(&end).map(|()| (end, outcome)),
            }
        }
    }

    fn carry_out(&mut self, stage: Stage) -> Result<Outcome> {
        let step = self.step;
        match stage {
            Stage::Gate => self.gate(),
            Stage::Precondition => match self.guarded(stage, &step.preconditions)? {
                Outcome::Passed => Ok(self.unready().map_or(Outcome::Passed, Outcome::Failed)),
                other => Ok(other),
            },
            Stage::LastLook => self.last_look(),
            Stage::Recheck(_) => self.guarded(stage, &step.preconditions),
            Stage::Postcondition | Stage::Rollback(_) => {
                let bullets = if stage == Stage::Postcondition {
                    &step.postconditions
                } else {
                    &step.rollback
                };
                if self.change.is_some() {
                    self.bullets(stage, bullets)
                } else {
                    self.guarded(stage, bullets)
                }
            }
            Stage::Execute => {
                self.run.progress.in_doubt = true;
                self.run.progress.acted_at.remove(&step.number);
                self.run.incident.save(&mut self.run.progress)?;
                let change = self.change.clone();
                let outcome =
                    self.logged(change.as_ref(), |it| it.bullets(stage, &step.execute))?;
                // A step that only measures is not the action that a later wait counts from.
                if change.is_some() || step.execute.iter().any(Bullet::needs_a_person) {
                    self.run
                        .progress
                        .acted_at
                        .insert(step.number, chrono::Utc::now());
                    self.run.incident.save(&mut self.run.progress)?;
                }
                Ok(outcome)
            }
        }
    }

    /// An answer can take a day. So if one was waited for, the precondition's commands run again.
    pub(super) fn last_look(&mut self) -> Result<Outcome> {
        let asked = self.run.asker.asked;
        if self.looked_at.is_none_or(|then| then == asked) {
            return Ok(Outcome::Passed);
        }
        self.looked_at = Some(asked);
        let mut bullets = self.step.preconditions.clone();
        bullets.retain(|bullet| !bullet.needs_a_person());
        // A wait between two commands stays, since the second may measure what changed in it.
        let first = bullets.iter().position(|bullet| bullet.command().is_some());
        let last = bullets
            .iter()
            .rposition(|bullet| bullet.command().is_some());
        let again = first
            .zip(last)
            .map_or(&[][..], |(first, last)| &bullets[first..=last]);
        self.bullets(Stage::LastLook, again)
    }

    /// Whether a command after the precondition has this result in it, and was approved so.
    pub(super) fn acts_on(&self, result: &str) -> bool {
        let later = self.step.bullets().skip(self.step.preconditions.len());
        let mut used = later
            .filter_map(Bullet::any_command)
            .flat_map(|command| placeholder::find(&command.script));
        used.any(|placeholder| placeholder.name == result)
    }

    /// Why a command after the precondition could not run. Nothing is begun that could not be checked or undone.
    fn unready(&self) -> Option<String> {
        let mut values = self.run.values();
        let later = self.step.bullets().skip(self.step.preconditions.len());
        for command in later.filter_map(Bullet::command) {
            if let Err(why) = self.prepare(command, &values) {
                return Some(why);
            }
            values.extend(
                command
                    .expectation
                    .keep
                    .clone()
                    .map(|name| (name, "1".to_owned())),
            );
        }
        None
    }

    /// The command as it will run, or why it cannot.
    pub(super) fn prepare(
        &self,
        command: &Command,
        values: &Values,
    ) -> std::result::Result<Command, String> {
        let lacks = |name: &String| self.run.results.contains(name) && !values.contains_key(name);
        if let Some(name) = command.mentions().into_iter().find(lacks) {
            return Err(format!(
                "`{}` needs {name}, and the bullet that keeps it has not run",
                command.script
            ));
        }
        command
            .ready(values)
            .map_err(|error| [vec![error.message], error.notes].concat().join(": "))
    }

    /// Bullets as a person is shown them. A command that has all its values is judged as it will run.
    pub(super) fn shown(&self, bullets: &[Bullet]) -> Vec<Bullet> {
        let values = self.run.values();
        let fill = |bullet: &Bullet| {
            let mut shown = bullet.filled(&values).unwrap_or_else(|_| bullet.clone());
            if let Some(Ok(ready)) = bullet.command().map(|it| self.prepare(it, &values)) {
                shown.kind = Kind::Command(ready);
            }
            shown
        };
        bullets.iter().map(fill).collect()
    }

    pub(super) fn heading(&self) -> String {
        format!(
            "{}, step {}: {} ({})",
            self.run.runbook, self.step.number, self.step.title, self.run.incident.id
        )
    }

    pub(super) fn new_change(
        &self,
        stage: Stage,
        bullets: &[Bullet],
        inverse: &[Bullet],
        approval: &'static str,
    ) -> Change {
        let name = stage.title().to_lowercase().replace(' ', "-");
        let number = self.step.number;
        let lines: Vec<_> = bullets.iter().flat_map(Bullet::lines).collect();
        let description = format!(
            "{} step {number}, {name}: {}",
            self.run.runbook,
            lines.join("\n")
        );
        Change {
            id: format!("{}-{number}-{name}", self.run.asker.run_id),
            description,
            inverse: inverse.to_vec(),
            approval,
        }
    }

    /// A change beside the step's own. One stage can have several, so each after the first gets a number.
    pub(super) fn further_change(
        &mut self,
        stage: Stage,
        shown: &[Bullet],
        approval: &'static str,
    ) -> Change {
        let is_only_action = stage == Stage::Execute && self.change.is_none();
        let inverse = if is_only_action {
            self.shown(&self.step.rollback)
        } else {
            Vec::new()
        };
        let mut change = self.new_change(stage, shown, &inverse, approval);
        let earlier = self.change.iter().map(|it| &it.id).chain(&self.further_ids);
        let same = earlier.filter(|id| id.starts_with(&change.id)).count();
        if same > 0 {
            change.id += &format!("-{}", same + 1);
        }
        self.further_ids.push(change.id.clone());
        change
    }

    pub(super) fn logged(
        &mut self,
        change: Option<&Change>,
        work: impl FnOnce(&mut Self) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let Some(change) = change else {
            return work(self);
        };
        self.run.incident.change(change, "pending")?;
        let outcome = work(self)?;
        let status = if outcome == Outcome::Passed {
            "executed"
        } else {
            "failed"
        };
        self.run.incident.change(change, status)?;
        Ok(outcome)
    }

    /// Whether the change log already has an entry for what is done at this stage.
    pub(super) fn has_logged(&self, stage: Stage) -> bool {
        self.change.is_some() && matches!(stage, Stage::Execute | Stage::Rollback(_))
    }

    fn log_rollback(&self, end: &End) -> Result<()> {
        let Some(began) = self.rollback_began else {
            return Ok(());
        };
        let failure = end.is_indeterminate.then(|| {
            self.report
                .last()
                .map_or("it was interrupted", String::as_str)
        });
        let undone = self
            .change
            .as_ref()
            .map(|change| self.run.incident.undone(change, failure, began.elapsed()));
        let kind = if failure.is_some() {
            "rollback_halted"
        } else {
            "rollback_completed"
        };
        undone
            .transpose()
            .and_then(|_| self.run.incident.event(kind, "system", &self.heading()))
    }
}
