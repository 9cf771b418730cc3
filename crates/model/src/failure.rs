//! Why a model gave no usable answer.

use std::time::Duration;

use base::error::Error;
use base::text::excerpt;
use system::process::Finished;

use crate::mask::redact;

/// An answer, or why there is none.
pub type Answered<T> = Result<T, Failure>;

/// Why a question got no usable answer.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", self.message())]
pub enum Failure {
    /// No answer came. With `Some`, trying again after that long may help.
    Unreachable(String, Option<Duration>),
    /// An answer came, but it is a refusal, cut off, or not JSON.
    Unusable(String),
}

impl Failure {
    /// No answer came, and another try would not help.
    pub fn last(message: impl Into<String>) -> Self {
        Self::Unreachable(message.into(), None)
    }

    pub(crate) fn interrupted() -> Self {
        Self::last("the run was interrupted")
    }

    pub fn message(&self) -> &str {
        let (Self::Unreachable(message, _) | Self::Unusable(message)) = self;
        message
    }
}

/// A fault of this machine says nothing of the model.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::last(error.message)
    }
}

/// The failure of a program that ended badly, with the start of what it complained of.
pub fn failed(who: &str, finished: &Finished) -> Failure {
    let said = gist(&finished.stderr);
    let colon = if said.is_empty() { "" } else { ": " };
    Failure::last(format!("{who} {}{colon}{said}", finished.ending))
}

/// As much of somebody else's words as a message quotes.
pub fn gist(words: &str) -> String {
    excerpt(&redact(words.trim()), 200)
}
