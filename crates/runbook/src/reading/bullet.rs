//! One bullet: a command, a delay, or something for a person.

use base::error::Result;

use super::command::Command;
use crate::conditions::placeholder::{Values, fill_text};
use crate::conditions::wait::Delay;

/// One item of a step's list.
#[derive(Clone, Debug)]
pub struct Bullet {
    pub line: usize,
    pub text: String,
    /// The bullets nested under it. They are always prose, since they hang on their parent's "If…".
    pub details: Vec<String>,
    pub kind: Kind,
}

/// Who carries a bullet out.
#[derive(Clone, Debug)]
pub enum Kind {
    Command(Command),
    Delay(Delay),
    /// Prose that could be a command. A person confirms it, or has it run.
    Offer(Command),
    /// A person does it, or confirms it.
    Prose,
}

impl Bullet {
    pub fn prose(line: usize, text: &str) -> Self {
        Self {
            line,
            text: text.to_owned(),
            details: Vec::new(),
            kind: Kind::Prose,
        }
    }

    /// The command that runs without a person.
    pub fn command(&self) -> Option<&Command> {
        self.any_command().filter(|_| !self.needs_a_person())
    }

    /// Its command, whether that runs by itself or is offered.
    pub fn any_command(&self) -> Option<&Command> {
        match &self.kind {
            Kind::Command(command) | Kind::Offer(command) => Some(command),
            _ => None,
        }
    }

    pub fn needs_a_person(&self) -> bool {
        matches!(self.kind, Kind::Offer(_) | Kind::Prose)
    }

    pub fn risk(&self) -> Option<String> {
        self.command()?.risk.clone()
    }

    /// The name that it keeps its result under.
    pub fn keeps(&self) -> Option<String> {
        self.any_command()?.expectation.keep.clone()
    }

    /// With the values that are known so far. An offer that cannot take them is prose.
    pub fn filled(&self, values: &Values) -> Result<Self> {
        let kind = match &self.kind {
            Kind::Command(command) => Kind::Command(command.filled(values)?),
            Kind::Offer(command) => command.filled(values).map_or(Kind::Prose, Kind::Offer),
            other => other.clone(),
        };
        let details = self.details.iter().map(|text| fill_text(text, values));
        Ok(Self {
            line: self.line,
            text: fill_text(&self.text, values),
            details: details.collect(),
            kind,
        })
    }

    /// The bullet as a person is shown it.
    pub fn lines(&self) -> Vec<String> {
        let first = match &self.kind {
            Kind::Command(command) => command.line(),
            _ => format!("• {}", self.text),
        };
        let details = self.details.iter().map(|detail| format!("    - {detail}"));
        [first].into_iter().chain(details).collect()
    }
}

/// A list as it is shown under its title.
pub fn indented(bullets: &[Bullet]) -> Vec<String> {
    let lines = bullets.iter().flat_map(Bullet::lines);
    lines.map(|line| format!("  {line}")).collect()
}
