//! The one error type: what happened, why, and the next command.

use std::fmt::{self, Display};

use crate::unseen::visible;

pub type Result<T> = std::result::Result<T, Error>;

/// Whose fault an error is. Exit codes and hooks go by this, and never by a message's wording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A failure that no agent can cause by writing a file. Only this kind may fail open.
    Ours,
    Mistake(Mistake),
    Violation(Violation),
}

/// What was asked cannot be understood, or makes no sense here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mistake {
    /// Bad arguments, or a file that cannot be read or written.
    Input,
    /// A proposal or record that is missing or cannot be understood.
    Malformed,
    /// A proposal in which a reader could take either of two diffs for the change.
    TwoDiffs,
    /// The phrase that confirms a review was not typed.
    Phrase,
    NoShadow,
    AlreadyPromoted,
    /// A judge from the provider whose answers it would grade.
    SameProvider,
}

/// What was asked is understood, and a rule forbids it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Violation {
    /// A signature is missing or does not count.
    Signature,
    /// The soak is not over.
    TooEarly,
    /// Any other rule.
    Refused,
}

impl From<Mistake> for Kind {
    fn from(mistake: Mistake) -> Self {
        Self::Mistake(mistake)
    }
}

impl From<Violation> for Kind {
    fn from(violation: Violation) -> Self {
        Self::Violation(violation)
    }
}

/// What happened, the details, and the ways out.
#[derive(Clone, Debug)]
pub struct Error {
    pub kind: Kind,
    pub message: String,
    pub notes: Vec<String>,
    pub help: Vec<String>,
}

impl Error {
    pub fn new(kind: impl Into<Kind>, message: impl Into<String>) -> Self {
        Self {
            kind: kind.into(),
            message: message.into(),
            notes: Vec::new(),
            help: Vec::new(),
        }
    }

    pub fn input(message: impl Into<String>) -> Self {
        Self::new(Mistake::Input, message)
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(Violation::Refused, message)
    }

    pub fn malformed(message: impl Into<String>) -> Self {
        Self::new(Mistake::Malformed, message)
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    pub fn with_kind(self, kind: impl Into<Kind>) -> Self {
        Self {
            kind: kind.into(),
            ..self
        }
    }

    /// Puts the file's name in front of the message.
    pub fn in_file(self, path: impl Display) -> Self {
        Self {
            message: format!("{path}: {}", self.message),
            ..self
        }
    }
}

/// Messages quote users' text, so every part is made visible here, once, on its way out.
impl Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", visible(&self.message))?;
        for note in &self.notes {
            write!(out, "\n  {}", visible(note))?;
        }
        self.help
            .iter()
            .try_for_each(|help| write!(out, "\nhelp: {}", visible(help)))
    }
}

impl std::error::Error for Error {}
