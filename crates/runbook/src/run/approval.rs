//! The gates of a step: nothing risky runs until a person has approved it as it will run.

use base::error::{Error, Result};
use bober::checkpoint::{Answer, Question};
use bober::config::ESCAPE_HATCH;
use shell::own_state::{Purpose, unused_change};
use system::terminal::{self, YELLOW};

use super::attempt::Attempt;
use super::context::show;
use super::logs::{Approval, Event};
use super::procedure::{Outcome, Stage};
use crate::reading::bullet::{Bullet, Kind, indented};
use crate::reading::step::Step;

/// The kind of checkpoint, by which the settings choose how it is answered.
pub const RISKY_ACTION: &str = "risky-action";

impl Attempt<'_> {
    /// The step's own gate, which covers its action, its postcondition and its rollback.
    pub fn gate(&mut self) -> Result<Outcome> {
        let mut step = self.run.shown(self.step);
        if step.risks().is_empty() {
            return Ok(Outcome::Passed);
        }
        let proposed = only_script(&step.execute);
        let (answer, approval) = self.approve(describe(&step), proposed.as_deref())?;
        let change = match (answer, proposed) {
            (Answer::Yes, _) => self.new_change(Stage::Execute, &step.execute, approval),
            (Answer::Modified(script), Some(proposed)) => {
                if let Some(lost) = unused_change(&script, Purpose::Effect) {
                    let why = format!("`{lost}` would change only its own shell");
                    return Ok(Outcome::Refused(why));
                }
                for bullet in &mut step.execute {
                    if let Kind::Command(command) = &mut bullet.kind {
                        command.script.clone_from(&script);
                    }
                }
                self.replacement = Some(script);
                let mut change = self.new_change(Stage::Execute, &step.execute, Approval::Modified);
                change.description += &format!("\n(modified from: {proposed})");
                change
            }
            (refusal, _) => return Ok(without_approval(&refusal)),
        };
        self.note_approval(step.after_precondition());
        self.change = Some(change);
        Ok(Outcome::Passed)
    }

    /// Does the work, after an approval of what is shown if any of that is risky.
    pub fn behind_a_gate(
        &mut self,
        stage: Stage,
        shown: &[Bullet],
        work: impl FnOnce(&mut Self) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let risks: Vec<_> = shown.iter().filter_map(Bullet::risk).collect();
        if risks.is_empty() {
            return work(self);
        }
        let name = stage.title().to_lowercase();
        let mut about = vec![format!("The {name} is risky: {}.", risks.join("; "))];
        about.extend(listed("It will", shown));
        let (answer, approval) = self.approve(about, None)?;
        if answer != Answer::Yes {
            return Ok(without_approval(&answer));
        }
        self.note_approval(shown.iter());
        let change = self.new_change(stage, shown, approval);
        self.logged(Some(change), work)
    }

    fn note_approval<'b>(&mut self, bullets: impl Iterator<Item = &'b Bullet>) {
        for command in bullets.filter_map(Bullet::command) {
            self.approved.push(command.script.clone());
        }
    }

    fn approve(&mut self, about: Vec<String>, command: Option<&str>) -> Result<(Answer, Approval)> {
        show(YELLOW, &about);
        if self.run.approves_all {
            self.approve_unasked()?;
            return Ok((Answer::Yes, Approval::AutoApproved));
        }
        let question = Question {
            kind: RISKY_ACTION,
            about: [vec![self.heading()], self.step.remarks.clone(), about].concat(),
            question: "Approve?",
            command,
            is_grave: true,
            ..Question::default()
        };
        Ok((self.run.asker.ask(&question)?, Approval::Approved))
    }

    /// The only way round the gate is loud, and leaves the same trail.
    fn approve_unasked(&self) -> Result<()> {
        let (number, run) = (self.step.number, &*self.run);
        let message = format!(
            "step {number} runs risky actions that nobody has approved, because pipeline.{ESCAPE_HATCH} is true"
        );
        run.incident.log(Event::RiskyActionAutoApproved, &message)?;
        let help = "set it to false wherever a person could be asked";
        terminal::warn(&Error::refused(message).help(help));
        let id = format!("{RISKY_ACTION}-{}-step-{number}", run.asker.run_id);
        run.asker.audit_unasked(&id)
    }
}

/// What a person reads before they approve a step. Prose is not asked about twice, so it is shown again here.
fn describe(step: &Step) -> Vec<String> {
    let mut about = vec![format!("This step is risky: {}.", step.risks().join("; "))];
    let mut confirmed = step.preconditions.clone();
    confirmed.retain(Bullet::needs_a_person);
    if !confirmed.is_empty() {
        about.extend(listed("Approve only if this still holds", &confirmed));
    }
    about.extend(listed("It will", &step.execute));
    about.extend(listed("Then check", &step.postconditions));
    about.extend(listed("Rollback", &step.rollback));
    about
}

fn listed(title: &str, bullets: &[Bullet]) -> Vec<String> {
    let none = if bullets.is_empty() { " none" } else { "" };
    [vec![format!("{title}:{none}")], indented(bullets)].concat()
}

/// A command can be replaced only where there is no doubt which one is meant.
fn only_script(bullets: &[Bullet]) -> Option<String> {
    let mut commands = bullets.iter().filter_map(Bullet::command);
    let first = commands.next()?;
    commands.next().is_none().then(|| first.script.clone())
}

fn without_approval(answer: &Answer) -> Outcome {
    match answer {
        Answer::Interrupted => Outcome::Interrupted,
        _ => Outcome::Refused(answer.describe()),
    }
}
