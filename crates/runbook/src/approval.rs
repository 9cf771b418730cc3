//! The gates of a step: nothing risky runs until a person has approved it as it will run.

use std::time::Duration;

use base::error::{Error, Result};
use shell::own_state;
use system::terminal::{self, YELLOW};

use super::bullet::{Bullet, Kind};
use super::document::Step;
use super::executor::{Attempt, show};
use super::procedure::{Outcome, Stage};
use bober::checkpoint::{Answer, Question};
use bober::config::ESCAPE_HATCH;

fn listed(title: &str, bullets: &[Bullet]) -> Vec<String> {
    let lines = bullets
        .iter()
        .flat_map(Bullet::lines)
        .map(|line| format!("  {line}"));
    [format!(
        "{title}:{}",
        if bullets.is_empty() { " none" } else { "" }
    )]
    .into_iter()
    .chain(lines)
    .collect()
}

fn without_approval(answer: &Answer) -> Outcome {
    if *answer == Answer::Interrupted {
        Outcome::Interrupted
    } else {
        Outcome::Refused(answer.describe())
    }
}

impl Attempt<'_> {
    fn note_approval(&mut self, bullets: &[Bullet]) {
        let commands = bullets.iter().filter_map(Bullet::command);
        self.approved.extend(commands.map(|it| it.script.clone()));
    }

    /// The hard gate. The setting that is the only way round it is loud, and leaves the same trail.
    fn approve(
        &mut self,
        about: Vec<String>,
        command: Option<&str>,
    ) -> Result<(Answer, &'static str)> {
        show(YELLOW, &about);
        if self.run.approves_all {
            let message = format!(
                "step {} runs risky actions that nobody has approved",
                self.step.number
            );
            let warning = Error::refused(format!(
                "{message}, because pipeline.{ESCAPE_HATCH} is true"
            ));
            self.run
                .incident
                .event("risky_action_auto_approved", "system", &warning.message)?;
            terminal::warn(&warning.help("set it to false wherever a person could be asked"));
            let id = format!(
                "risky-action-{}-step-{}",
                self.run.asker.run_id, self.step.number
            );
            self.run
                .asker
                .audit(&id, &Answer::Yes, "autopilot", "noop", Duration::ZERO)?;
            return Ok((Answer::Yes, "auto-approved"));
        }
        let about = [vec![self.heading()], self.step.remarks.clone(), about].concat();
        let question = Question {
            choices: &[],
            kind: "risky-action",
            about,
            question: "Approve?",
            command,
            skip: None,
            is_grave: true,
        };
        self.run
            .asker
            .ask(&question)
            .map(|answer| (answer, "approved"))
    }

    pub(super) fn gate(&mut self) -> Result<Outcome> {
        let mut step = Step {
            says_risky: self.step.says_risky,
            execute: self.shown(&self.step.execute),
            postconditions: self.shown(&self.step.postconditions),
            rollback: self.shown(&self.step.rollback),
            ..Step::default()
        };
        let risks = step.risks();
        if risks.is_empty() {
            return Ok(Outcome::Passed);
        }
        let mut confirmed = self.shown(&self.step.preconditions);
        confirmed.retain(Bullet::needs_a_person);
        let about = [
            vec![format!("This step is risky: {}.", risks.join("; "))],
            if confirmed.is_empty() {
                Vec::new()
            } else {
                listed("Approve only if this still holds", &confirmed)
            },
            listed("It will", &step.execute),
            listed("Then check", &step.postconditions),
            listed("Rollback", &step.rollback),
        ];
        let mut commands = step.execute.iter().filter_map(Bullet::command);
        let proposed = match (commands.next(), commands.next()) {
            (Some(only), None) => Some(only.script.clone()),
            _ => None,
        };
        let (answer, approval) = self.approve(about.concat(), proposed.as_deref())?;
        let mut change = self.new_change(Stage::Execute, &step.execute, &step.rollback, approval);
        match answer {
            Answer::Yes => {}
            Answer::Modified(script) => {
                if let Some(change) = own_state::unused_change(&script, own_state::Purpose::Effect)
                {
                    return Ok(Outcome::Refused(format!(
                        "`{change}` would change only its own shell"
                    )));
                }
                for bullet in &mut step.execute {
                    if let Kind::Command(command) = &mut bullet.kind {
                        command.script.clone_from(&script);
                    }
                }
                change = self.new_change(Stage::Execute, &step.execute, &step.rollback, "modified");
                change.description +=
                    &format!("\n(modified from: {})", proposed.unwrap_or_default());
                self.replacement = Some(script);
            }
            refusal => return Ok(without_approval(&refusal)),
        }
        for (_, list) in step.lists() {
            self.note_approval(list);
        }
        self.change = Some(change);
        Ok(Outcome::Passed)
    }

    /// A list that the step's gate does not cover gets a gate of its own, if it has a risky command.
    pub(super) fn guarded(&mut self, stage: Stage, bullets: &[Bullet]) -> Result<Outcome> {
        let shown = self.shown(bullets);
        self.behind_a_gate(stage, &shown, |it| it.bullets(stage, bullets))
    }

    /// Does the work, after an approval of what is shown if any of that is risky.
    pub(super) fn behind_a_gate(
        &mut self,
        stage: Stage,
        shown: &[Bullet],
        work: impl FnOnce(&mut Self) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let risks: Vec<_> = shown.iter().filter_map(Bullet::risk).collect();
        if risks.is_empty() {
            return work(self);
        }
        let why = format!(
            "The {} is risky: {}.",
            stage.title().to_lowercase(),
            risks.join("; ")
        );
        match self.approve([vec![why], listed("It will", shown)].concat(), None)? {
            (Answer::Yes, approval) => {
                self.note_approval(shown);
                let change = self.further_change(stage, shown, approval);
                self.logged(Some(&change), work)
            }
            (refusal, _) => Ok(without_approval(&refusal)),
        }
    }
}
