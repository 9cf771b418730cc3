//! One bullet: a command, a delay, or something for a person.

use base::error::Result;
use serde::Serialize;

use shell::own_state::Purpose;

use super::comparison::Names;
use super::document::Problems;
use super::expectation::Expectation;
use super::placeholder::{self, Values};
use super::wait::Delay;
use super::wording;

/// A bullet's text, with that of the bullets nested under it.
#[derive(Clone)]
pub struct Draft {
    pub line: usize,
    pub text: String,
    pub details: Vec<String>,
}

/// One item of a step's list.
#[derive(Clone, Serialize)]
pub struct Bullet {
    #[serde(skip)]
    pub line: usize,
    pub text: String,
    /// Always prose, since they hang on their parent's "If…".
    pub details: Vec<String>,
    pub kind: Kind,
}

#[derive(Clone, Serialize)]
pub enum Kind {
    Command(Command),
    Delay(Delay),
    /// A person confirms it, or has it run as this command.
    Offer(Command),
    Prose,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Command {
    pub script: String,
    pub expectation: Expectation,
    /// Why it may change something.
    pub risk: Option<String>,
}

/// Until a script's placeholders have values, a word stands in for each.
fn worded(script: &str) -> String {
    let names = placeholder::evident_in(script).into_iter();
    let words: Values = names
        .map(|name| (name.clone(), name.replace(' ', "-")))
        .collect();
    placeholder::fill_script(script, &words).unwrap_or_else(|_| script.to_owned())
}

impl Command {
    /// A command as it is written.
    pub fn new(script: &str, expectation: Expectation) -> Self {
        Self {
            script: script.to_owned(),
            expectation,
            risk: shell::risk(&worded(script)),
        }
    }

    /// A command that will run just as it is.
    pub fn exactly(script: String, expectation: Expectation) -> Self {
        let risk = shell::risk(&script);
        Self {
            script,
            expectation,
            risk,
        }
    }

    /// The names that it cannot run without.
    pub fn needs(&self) -> Vec<String> {
        [
            placeholder::evident_in(&self.script),
            self.expectation.needs(),
        ]
        .concat()
    }

    /// Every name that it would take a value for.
    pub fn mentions(&self) -> Vec<String> {
        let texts = [&self.script, &self.expectation.wording];
        let found = texts.into_iter().flat_map(|it| placeholder::find(it));
        found
            .map(|it| it.name)
            .chain(self.expectation.needs())
            .collect()
    }

    /// With the values that are known so far, for showing.
    pub fn filled(&self, values: &Values) -> Result<Self> {
        let script = placeholder::fill_script(&self.script, values)?;
        Ok(Self::new(&script, self.expectation.filled(values)))
    }

    /// With its values, and judged as it then is.
    pub fn ready(&self, values: &Values) -> Result<Self> {
        let script = placeholder::fill_script(&self.script, values)?;
        Ok(Self::exactly(script, self.expectation.filled(values)))
    }

    /// The part that changes only this command's own shell, such as `cd`, if nothing uses that.
    pub fn unused_change(&self, purpose: Purpose) -> Option<String> {
        let purpose = if self.expectation.wording.is_empty() {
            purpose
        } else {
            Purpose::Output
        };
        shell::own_state::unused_change(&worded(&self.script), purpose)
    }

    pub fn line(&self) -> String {
        match self.expectation.wording.as_str() {
            "" => format!("$ {}", self.script),
            wording => format!("$ {}  — {wording}", self.script),
        }
    }
}

impl Bullet {
    /// What is nested under a command follows it as prose, so that a person is asked about it.
    pub fn read(draft: Draft, names: &Names, problems: &mut Problems) -> Vec<Self> {
        let Draft {
            line,
            text,
            details,
        } = draft;
        let Some(command) = wording::plain_command(&text, names) else {
            let kind = kind_of(line, &text, !details.is_empty(), names, problems);
            return vec![Self {
                line,
                text,
                details,
                kind,
            }];
        };
        if details
            .iter()
            .any(|it| wording::plain_command(it, names).is_some())
        {
            let message = "a command is nested under this one, and would not run";
            problems.error(line, message, "indent the two alike");
        } else if wording::resembles_sentence(&text) {
            let message = "this looks like a sentence but is a command, which bash will run";
            let help = "if a person is to confirm it, word it without `— value is`";
            problems.warning(line, message, help);
        }
        let bullet = |text, kind| Self {
            line,
            text,
            details: Vec::new(),
            kind,
        };
        let prose = details.into_iter().map(|text| bullet(text, Kind::Prose));
        [bullet(text, Kind::Command(command))]
            .into_iter()
            .chain(prose)
            .collect()
    }

    /// The command that runs without a person.
    pub fn command(&self) -> Option<&Command> {
        match &self.kind {
            Kind::Command(command) => Some(command),
            _ => None,
        }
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

    /// With the values that are known so far. A command that cannot take them is no longer offered.
    pub fn filled(&self, values: &Values) -> Result<Self> {
        let fill = |text: &String| placeholder::fill_text(text, values, str::to_owned);
        let kind = match &self.kind {
            Kind::Command(command) => Kind::Command(command.filled(values)?),
            Kind::Offer(command) => command.filled(values).map_or(Kind::Prose, Kind::Offer),
            other => other.clone(),
        };
        let details = self.details.iter().map(fill).collect();
        Ok(Self {
            line: self.line,
            text: fill(&self.text),
            details,
            kind,
        })
    }

    /// The bullet as a person is shown it.
    pub fn lines(&self) -> Vec<String> {
        let first = match &self.kind {
            Kind::Command(command) => command.line(),
            _ => format!("• {}", self.text),
        };
        [first]
            .into_iter()
            .chain(self.details.iter().map(|detail| format!("    - {detail}")))
            .collect()
    }
}

/// The kind of a bullet that is no plain command. One with nested bullets is a person's as a whole.
fn kind_of(
    line: usize,
    text: &str,
    has_details: bool,
    names: &Names,
    problems: &mut Problems,
) -> Kind {
    const MISTAKABLE: &str = "this looks like a command but is prose, which a person must confirm";
    const FORMS: &str = "to have it run, write - `COMMAND`, or - `COMMAND` — value is X, or - `COMMAND` — value < 5 within 2 minutes";
    if text.is_empty() {
        problems.error(line, "this bullet is empty", "fill it in, or remove it");
    }
    match wording::worded_command(text, names) {
        Some(Ok(command)) if !has_details => return Kind::Command(command),
        Some(Ok(_)) => {
            problems.warning(line, MISTAKABLE, "to have it run, nest no bullets under it")
        }
        Some(Err(why)) => problems.warning(line, format!("{MISTAKABLE}: {why}"), FORMS),
        None if text.starts_with('`') || wording::resembles_command(text) => {
            problems.warning(
                line,
                "this looks like a command, but will not run unless a person says so",
                FORMS,
            );
        }
        None => {}
    }
    if has_details {
        return Kind::Prose;
    }
    let offer = || wording::bare_command(text, names).map(Kind::Offer);
    Delay::read(text)
        .map(Kind::Delay)
        .or_else(offer)
        .unwrap_or(Kind::Prose)
}
