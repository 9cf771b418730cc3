//! A bullet's command: its script, what it must print, and whether it may change something.

use base::error::Result;
use shell::own_state::{self, Purpose};

use crate::conditions::expectation::Expectation;
use crate::conditions::placeholder::{self, Values};

/// A script for bash, and what is asked of it.
#[derive(Clone, Debug)]
pub struct Command {
    pub script: String,
    pub expectation: Expectation,
    /// Why it may change something.
    pub risk: Option<String>,
}

/// Until a script's placeholders have values, a word stands in for each, so that `<name>` is not read as a redirection.
fn with_stand_ins(script: &str) -> String {
    let words: Values = placeholder::evident_in(script)
        .into_iter()
        .map(|name| (name.clone(), name.replace(' ', "-")))
        .collect();
    // This is only a forecast: the script is judged again with its real values.
    placeholder::fill_script(script, &words).unwrap_or_else(|_| script.to_owned())
}

impl Command {
    /// A command as it is written.
    pub fn new(script: &str, expectation: Expectation) -> Self {
        Self {
            script: script.to_owned(),
            expectation,
            risk: shell::risk(&with_stand_ins(script)),
        }
    }

    /// A command that will run just as it is.
    pub fn exactly(script: String, expectation: Expectation) -> Self {
        Self {
            risk: shell::risk(&script),
            script,
            expectation,
        }
    }

    /// The names that it cannot run without.
    pub fn needs(&self) -> Vec<String> {
        let in_script = placeholder::evident_in(&self.script);
        [in_script, self.expectation.needs()].concat()
    }

    /// Every name that it would take a value for.
    pub fn mentions(&self) -> Vec<String> {
        let in_script = placeholder::names_in(&self.script);
        let in_wording = placeholder::names_in(&self.expectation.wording);
        [in_script, in_wording, self.expectation.needs()].concat()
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
        let is_read = !self.expectation.wording.is_empty();
        let purpose = if is_read { Purpose::Output } else { purpose };
        own_state::unused_change(&with_stand_ins(&self.script), purpose)
    }

    /// The command as a person is shown it.
    pub fn line(&self) -> String {
        match self.expectation.wording.as_str() {
            "" => format!("$ {}", self.script),
            wording => format!("$ {}  — {wording}", self.script),
        }
    }
}
