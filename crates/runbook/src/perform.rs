//! Going through one list of bullets: running its commands, waiting, and asking a person about the rest.

use std::time::{Duration, Instant};

use base::error::Result;
use base::{limits, text};
use system::terminal::{CYAN, DIM, GREEN, PLAIN, Page, YELLOW};

use super::bullet::{Bullet, Command, Kind};
use super::command::{self, Environment};
use super::executor::{Attempt, show};
use super::procedure::{Outcome, Stage};
use super::wait::{Delay, Since};
use super::words::spoken;
use bober::checkpoint::{Answer, Question};
use model::redact;
use system::process;

fn indented(bullets: &[Bullet]) -> Vec<String> {
    let lines = bullets.iter().flat_map(Bullet::lines);
    lines.map(|line| format!("  {line}")).collect()
}

fn alone(command: &Command) -> [Bullet; 1] {
    [Bullet {
        line: 0,
        text: String::new(),
        details: Vec::new(),
        kind: Kind::Command(command.clone()),
    }]
}

impl Attempt<'_> {
    /// Commands run one by one. Prose that stands together is one question, so a checklist is not a chore.
    pub(super) fn bullets(&mut self, stage: Stage, bullets: &[Bullet]) -> Result<Outcome> {
        Page::default()
            .styled(CYAN, format!("  {}", stage.title()))
            .print();
        if let Stage::Rollback(_) = stage {
            self.rollback_began = Some(Instant::now());
            self.run
                .incident
                .event("rollback_started", "system", &self.heading())?;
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

    /// A risky command that was not approved as it now reads, because a result has since been put in, is asked about.
    fn command(&mut self, stage: Stage, written: &Command) -> Result<Outcome> {
        let mut command = match self.prepare(written, &self.run.values()) {
            Ok(command) => command,
            Err(why) => return Ok(Outcome::Failed(why)),
        };
        if let Some(script) = self.replacement.clone().filter(|_| stage == Stage::Execute) {
            command = Command::exactly(script, command.expectation);
        }
        if self.approved.contains(&command.script) {
            return self.launch(stage, command);
        }
        self.behind_a_gate(stage, &alone(&command), |it| it.launch(stage, command))
    }

    fn launch(&mut self, stage: Stage, mut command: Command) -> Result<Outcome> {
        show(PLAIN, &indented(&alone(&command)));
        let wait = &mut command.expectation.wait;
        if stage == Stage::Postcondition && wait.within.is_zero() {
            wait.within = self.run.settle;
        }
        match stage {
            Stage::Precondition => _ = self.looked_at.get_or_insert(self.run.asker.asked),
            // It has held for long enough, and need only be true still.
            Stage::LastLook => wait.hold = Duration::ZERO,
            // The step's own work may make its precondition false.
            Stage::Execute => self.looked_at = None,
            _ => {}
        }
        let setting = Environment {
            folder: &self.run.progress.folder,
            incident: &self.run.incident.id,
            deadline: self.run.deadline,
            is_condition: !stage.is_action(),
            since_action: self.run.progress.since_action(None),
        };
        match (command::run(&command, &setting), &command.expectation.keep) {
            (Ok(printed), Some(name)) => self.keep(stage, name, printed),
            (Ok(_), None) => Ok(Outcome::Passed),
            (Err(outcome), _) => Ok(outcome),
        }
    }

    /// What a precondition kept describes the time before the step, so it stands once the step may have run.
    fn keep(&mut self, stage: Stage, name: &str, printed: String) -> Result<Outcome> {
        let is_approved = stage == Stage::LastLook && self.acts_on(name);
        let progress = &mut self.run.progress;
        let is_precondition = matches!(
            stage,
            Stage::Precondition | Stage::LastLook | Stage::Recheck(_)
        );
        if is_approved || (is_precondition && progress.in_doubt && progress.kept.contains_key(name))
        {
            return Ok(Outcome::Passed);
        }
        if printed.len() > limits::TEMPLATE_BYTES {
            let limit = limits::describe(limits::TEMPLATE_BYTES);
            return Ok(Outcome::Failed(format!(
                "{name} would be over {limit}; write it to a file instead"
            )));
        }
        let summary = redact(&format!("{name} is {}", text::excerpt(&printed, 100)));
        progress.kept.insert(name.to_owned(), printed);
        self.run.incident.save(progress)?;
        self.run
            .incident
            .event("runbook_result_kept", "system", &summary)?;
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
        show(GREEN, &["  ok".to_owned()]);
        Outcome::Passed
    }

    /// The command that a bullet can be run as, here and now.
    fn offer(&self, bullet: &Bullet) -> Option<Command> {
        let values = self.run.values();
        let written = bullet.any_command()?;
        let has_values = written.needs().iter().all(|it| values.contains_key(it));
        let is_runnable = has_values && command::is_installed(written);
        self.prepare(written, &values).ok().filter(|_| is_runnable)
    }

    /// Yes always means that the person did it, or saw it. Only the answer `run` runs anything.
    fn prose(&mut self, stage: Stage, group: &[Bullet]) -> Result<Outcome> {
        let offer = group
            .iter()
            .enumerate()
            .find_map(|(at, it)| Some((at, self.offer(it)?)));
        let mut lines = indented(&self.shown(group));
        show(PLAIN, &lines);
        if let Some((_, command)) = &offer {
            let mut about = vec![format!(
                "Answer run to have this run for you: {}",
                command.line()
            )];
            about.extend(
                command
                    .risk
                    .iter()
                    .map(|why| format!("It is risky: {why}.")),
            );
            show(YELLOW, &about);
            lines.extend(about);
        }
        let question = match (stage, group.len()) {
            (Stage::Execute | Stage::Rollback(_), 1) => "Do this yourself. Is it done?",
            (Stage::Execute | Stage::Rollback(_), _) => "Do these yourself. Are they done?",
            (Stage::Recheck(_), _) => "Are things back as they were before the step?",
            (_, 1) => "Is this true?",
            _ => "Are all of these true?",
        };
        let answer = self.run.asker.ask(&Question {
            kind: "confirm",
            about: [vec![self.heading(), format!("{}:", stage.title())], lines].concat(),
            question,
            skip: (stage == Stage::Precondition).then_some("the step does not apply"),
            choices: if offer.is_some() {
                &[("run", "have the command run for you")]
            } else {
                &[]
            },
            ..Question::default()
        })?;
        Ok(match (answer, offer) {
            (Answer::Chose(..), Some((at, command))) => {
                self.around_offer(stage, group, at, command)?
            }
            (Answer::Yes, _) => {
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
    fn around_offer(
        &mut self,
        stage: Stage,
        group: &[Bullet],
        at: usize,
        command: Command,
    ) -> Result<Outcome> {
        let (before, after) = (&group[..at], &group[at + 1..]);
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
            let is_new_change = command.risk.is_some() && !self.has_logged(stage);
            let change =
                is_new_change.then(|| self.further_change(stage, &alone(&command), "approved"));
            outcome = self.logged(change.as_ref(), |it| it.launch(stage, command))?;
        }
        if outcome == Outcome::Passed && !after.is_empty() {
            outcome = self.prose(stage, after)?;
        }
        Ok(outcome)
    }
}
