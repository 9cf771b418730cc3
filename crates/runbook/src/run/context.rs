//! What the steps of one run share: its settings, its files and its values.

use std::time::Duration;

use anstyle::Style;
use base::error::{Error, Result};
use bober::checkpoint::Asker;
use system::terminal::Page;

use super::incident::Incident;
use super::progress::Progress;
use crate::conditions::placeholder::{INCIDENT, Names, Values};
use crate::reading::bullet::{Bullet, Kind};
use crate::reading::command::Command;
use crate::reading::step::Step;

/// One run of a runbook.
pub struct Run {
    pub incident: Incident,
    pub progress: Progress,
    pub asker: Asker,
    /// That of each command.
    pub deadline: Duration,
    /// The deadline of a postcondition that names no wait of its own.
    pub settle: Duration,
    pub approves_all: bool,
    /// The names that bullets keep results under.
    pub results: Names,
}

impl Run {
    pub fn save(&mut self) -> Result<()> {
        self.incident.save(&mut self.progress)
    }

    pub fn values(&self) -> Values {
        let mut values = self.progress.parameters.clone();
        values.extend(self.progress.kept.clone());
        values.insert(INCIDENT.to_owned(), self.incident.id.clone());
        values
    }

    /// The command as it will run, or why it cannot.
    pub fn prepare(&self, command: &Command, values: &Values) -> Result<Command> {
        for name in command.mentions() {
            if self.results.contains(&name) && !values.contains_key(&name) {
                let script = &command.script;
                return Err(Error::refused(format!(
                    "`{script}` needs {name}, and the bullet that keeps it has not run"
                )));
            }
        }
        command.ready(values)
    }

    /// A step as a person is shown it. A command that has all its values is judged as it will run.
    pub fn shown(&self, step: &Step) -> Step {
        let mut step = step.clone();
        for bullet in step.bullets_mut() {
            *bullet = self.shown_bullet(bullet);
        }
        step
    }

    pub fn shown_list(&self, bullets: &[Bullet]) -> Vec<Bullet> {
        let shown = bullets.iter().map(|bullet| self.shown_bullet(bullet));
        shown.collect()
    }

    /// A command that cannot take its values is shown as it is written, and fails when its turn comes.
    fn shown_bullet(&self, bullet: &Bullet) -> Bullet {
        let values = self.values();
        let mut shown = bullet.filled(&values).unwrap_or_else(|_| bullet.clone());
        if let Some(written) = bullet.command()
            && let Ok(ready) = self.prepare(written, &values)
        {
            shown.kind = Kind::Command(ready);
        }
        shown
    }
}

/// Prints lines under a step's heading.
pub fn show(style: Style, lines: &[impl AsRef<str>]) {
    let mut page = Page::default();
    for line in lines {
        page.styled(style, format!("  {}", line.as_ref()));
    }
    page.print();
}
