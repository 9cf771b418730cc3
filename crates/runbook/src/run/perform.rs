//! Going through one list of bullets: running its commands, waiting, and asking a person about the rest.

use std::time::{Duration, Instant};

use base::error::Result;
use base::{limits, text};
use bober::checkpoint::{Answer, Question};
use model::redact;
use system::process;
use system::terminal::{CYAN, DIM, GREEN, PLAIN, YELLOW};

use super::attempt::Attempt;
use super::bash;
use super::context::show;
use super::logs::{Approval, Event};
use super::procedure::{Outcome, Stage};
use crate::conditions::placeholder;
use crate::conditions::wait::{Delay, Since};
use crate::conditions::words::spoken;
use crate::reading::bullet::{Bullet, Kind, indented};
use crate::reading::command::Command;
use crate::reading::step::Step;

impl Attempt<'_> {
    /// Commands run one by one. Prose that stands together is one question, so a checklist is not a chore.
    pub fn perform(&mut self, stage: Stage, bullets: &[Bullet]) -> Result<Outcome> {
        show(CYAN, &[stage.title()]);
        if let Stage::Rollback(_) = stage {
            self.rollback_began = Some(Instant::now());
            let heading = self.heading();
            self.run.incident.log(Event::RollbackStarted, &heading)?;
        }
        for group in bullets.chunk_by(|a, b| a.needs_a_person() && b.needs_a_person()) {
            let outcome = match &group[0].kind {
                _ if process::is_interrupted() => Outcome::Interrupted,
                Kind::Command(command) => self.command(stage, command)?,
                Kind::Delay(delay) => {
                    show(PLAIN, &indented(group));
                    self.delay(stage, *delay)
                }
                Kind::Offer(_) | Kind::Prose => self.prose(stage, group)?,
            };
            if outcome != Outcome::Passed {
                return Ok(outcome);
            }
        }
        Ok(Outcome::Passed)
    }

    /// An answer can take a day. So if one was waited for, the precondition's commands run again.
    pub fn last_look(&mut self) -> Result<Outcome> {
        let asked = self.run.asker.asked;
        if self.looked_at.is_none_or(|then| then == asked) {
            return Ok(Outcome::Passed);
        }
        self.looked_at = Some(asked);
        self.perform(Stage::LastLook, &repeatable(&self.step.preconditions))
    }

    /// A risky command that was not approved as it reads, because a result has since been put in, is asked about.
    fn command(&mut self, stage: Stage, written: &Command) -> Result<Outcome> {
        let mut command = match self.run.prepare(written, &self.run.values()) {
            Ok(command) => command,
            Err(error) => return Ok(error.into()),
        };
        if let (Stage::Execute, Some(script)) = (stage, &self.replacement) {
            command = Command::exactly(script.clone(), command.expectation);
        }
        if self.approved.contains(&command.script) {
            return self.launch(stage, command);
        }
        let shown = alone(&command);
        self.behind_a_gate(stage, &shown, |attempt| attempt.launch(stage, command))
    }

    fn launch(&mut self, stage: Stage, mut command: Command) -> Result<Outcome> {
        show(PLAIN, &indented(&alone(&command)));
        let wait = &mut command.expectation.wait;
        match stage {
            Stage::Precondition => self.looked_at = self.looked_at.or(Some(self.run.asker.asked)),
            // It has held for long enough, and need only be true still.
            Stage::LastLook => wait.hold = Duration::ZERO,
            // The step's own work may make its precondition false.
            Stage::Execute => self.looked_at = None,
            Stage::Postcondition if wait.within.is_zero() => wait.within = self.run.settle,
            _ => {}
        }
        let printed = bash::run(&command, stage, self.run);
        match (printed, &command.expectation.keep) {
            (Ok(printed), Some(name)) if !self.is_settled(stage, name) => self.keep(name, printed),
            (Ok(_), _) => Ok(Outcome::Passed),
            (Err(outcome), _) => Ok(outcome),
        }
    }

    /// A precondition's result stands once a command was approved with it. It describes the time before the step, so it
    /// also stands once the step may have run.
    fn is_settled(&self, stage: Stage, name: &str) -> bool {
        let progress = &self.run.progress;
        let is_from_before = progress.in_doubt && progress.kept.contains_key(name);
        match stage {
            Stage::LastLook => is_from_before || acts_on(self.step, name),
            Stage::Precondition | Stage::Recheck(_) => is_from_before,
            _ => false,
        }
    }

    fn keep(&mut self, name: &str, printed: String) -> Result<Outcome> {
        if printed.len() > limits::TEMPLATE_BYTES {
            let limit = limits::describe(limits::TEMPLATE_BYTES);
            let why = format!("{name} would be over {limit}; write it to a file instead");
            return Ok(Outcome::Failed(why));
        }
        let summary = redact(&format!("{name} is {}", text::excerpt(&printed, 100)));
        self.run.progress.kept.insert(name.to_owned(), printed);
        self.run.save()?;
        self.run.incident.log(Event::RunbookResultKept, &summary)?;
        Ok(Outcome::Passed)
    }

    fn delay(&self, stage: Stage, delay: Delay) -> Outcome {
        let passed = match delay.since {
            // It says nothing about the state that a rollback restores.
            _ if matches!(stage, Stage::Recheck(_)) => delay.length,
            Since::Now => Duration::ZERO,
            Since::LastAction => self.run.progress.since_action(None),
            Since::Step(number) => self.run.progress.since_action(Some(number)),
        };
        let left = delay.length.saturating_sub(passed);
        if !left.is_zero() {
            show(DIM, &[format!("  waiting {}", spoken(left))]);
            process::pause(left);
        }
        if process::is_interrupted() {
            return Outcome::Interrupted;
        }
        show(GREEN, &["  ok"]);
        Outcome::Passed
    }

    /// The command that a bullet can be run as. Without its values or its program, it is only prose.
    fn offer(&self, bullet: &Bullet) -> Option<Command> {
        let values = self.run.values();
        let written = bullet.any_command()?;
        let has_values = written.needs().iter().all(|name| values.contains_key(name));
        let command = self.run.prepare(written, &values).ok()?;
        (has_values && bash::is_installed(written)).then_some(command)
    }

    /// Yes always means that the person did it, or saw it. Only the answer `run` runs anything.
    fn prose(&mut self, stage: Stage, group: &[Bullet]) -> Result<Outcome> {
        let mut numbered = group.iter().enumerate();
        let offer = numbered.find_map(|(at, bullet)| Some((at, self.offer(bullet)?)));
        let lines = indented(&self.run.shown_list(group));
        show(PLAIN, &lines);
        let mut question = Question {
            kind: "confirm",
            about: [vec![self.heading(), format!("{}:", stage.title())], lines].concat(),
            question: question_for(stage, group.len()),
            skip: (stage == Stage::Precondition).then_some("the step does not apply"),
            ..Question::default()
        };
        if let Some((_, command)) = &offer {
            let line = command.line();
            let mut about = vec![format!("Answer run to have this run for you: {line}")];
            let risk = command.risk.as_ref();
            about.extend(risk.map(|why| format!("It is risky: {why}.")));
            show(YELLOW, &about);
            question.about.extend(about);
            question.choices = &[("run", "have the command run for you")];
        }
        Ok(match (self.run.asker.ask(&question)?, offer) {
            (Answer::Chose(..), Some((at, command))) => {
                self.take_offer(stage, &group[..at], command, &group[at + 1..])?
            }
            (Answer::Yes, _) => {
                // The person's work, like ours, may make the precondition false.
                self.looked_at.take_if(|_| stage == Stage::Execute);
                Outcome::Passed
            }
            (Answer::Skip, _) => Outcome::Skipped,
            (Answer::Interrupted, _) => Outcome::Interrupted,
            // Nobody is there, so probably nothing was done that a rollback should undo.
            (answer @ Answer::TimedOut, _) if stage == Stage::Execute => {
                Outcome::Refused(answer.describe())
            }
            (answer, _) => Outcome::Failed(answer.describe()),
        })
    }

    /// Runs the command in its turn. The bullets before and after it have not been answered for yet.
    fn take_offer(
        &mut self,
        stage: Stage,
        before: &[Bullet],
        command: Command,
        after: &[Bullet],
    ) -> Result<Outcome> {
        let mut outcome = Outcome::Passed;
        if !before.is_empty() {
            outcome = self.prose(stage, before)?;
        }
        if outcome == Outcome::Passed && stage == Stage::Execute {
            outcome = match self.last_look()? {
                Outcome::Failed(why) => Outcome::Outdated(why),
                other => other,
            };
        }
        if outcome == Outcome::Passed {
            let is_logged = self.change.is_some() && stage.is_action();
            let change = (command.risk.is_some() && !is_logged)
                .then(|| self.new_change(stage, &alone(&command), Approval::Approved));
            outcome = self.logged(change, |attempt| attempt.launch(stage, command))?;
        }
        if outcome == Outcome::Passed && !after.is_empty() {
            outcome = self.prose(stage, after)?;
        }
        Ok(outcome)
    }
}

/// A command as a list of its own.
fn alone(command: &Command) -> [Bullet; 1] {
    let mut bullet = Bullet::prose(0, &command.script);
    bullet.kind = Kind::Command(command.clone());
    [bullet]
}

/// The commands of a precondition. A delay between two stays, since the second may measure what changed in it.
fn repeatable(preconditions: &[Bullet]) -> Vec<Bullet> {
    let automatic = preconditions.iter().filter(|each| !each.needs_a_person());
    let from_first = automatic.skip_while(|bullet| bullet.command().is_none());
    let mut bullets: Vec<_> = from_first.cloned().collect();
    while bullets.pop_if(|last| last.command().is_none()).is_some() {}
    bullets
}

/// Whether a command after the precondition has this result in it.
fn acts_on(step: &Step, result: &str) -> bool {
    step.after_precondition()
        .filter_map(Bullet::any_command)
        .flat_map(|command| placeholder::names_in(&command.script))
        .any(|name| name == result)
}

fn question_for(stage: Stage, bullets: usize) -> &'static str {
    match (stage, bullets) {
        (Stage::Execute | Stage::Rollback(_), 1) => "Do this yourself. Is it done?",
        (Stage::Execute | Stage::Rollback(_), _) => "Do these yourself. Are they done?",
        (Stage::Recheck(_), _) => "Are things back as they were before the step?",
        (_, 1) => "Is this true?",
        _ => "Are all of these true?",
    }
}
