//! How a command ends.

use std::process::ExitCode;

use base::error::{Error, Kind, Mistake, Result, Violation};

/// Every exit code of `skill-patch`. The first three serve all commands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Done,
    /// The answer is no: something is unapproved, was found, or was rejected.
    No,
    /// There is no answer, since the input or the machine is at fault.
    Failed,
    /// The phrase is missing or wrong.
    Unconfirmed,
    /// The judge cannot be used as it is set up.
    UnfitJudge,
    TooEarly,
    NoProposal,
    NoShadow,
    AlreadyPromoted,
    /// The code of the command that `run`, `draft` or `try` started.
    PassedOn(ExitCode),
}

impl Exit {
    pub fn no_unless(has_passed: bool) -> Self {
        if has_passed { Self::Done } else { Self::No }
    }

    /// The common table: an error is no answer.
    pub fn of_error(kind: Kind) -> Self {
        match kind {
            Kind::Mistake(Mistake::SameProvider) => Self::UnfitJudge,
            _ => Self::Failed,
        }
    }

    /// The same, for a command whose way to say no is to refuse, such as `propose`.
    pub fn of_refusal(kind: Kind) -> Self {
        match kind {
            Kind::Violation(Violation::Refused) => Self::No,
            _ => Self::of_error(kind),
        }
    }

    /// The codes that the specification gives `apply`, for every command that acts on a proposal.
    pub fn as_apply(kind: Kind) -> Self {
        match kind {
            Kind::Mistake(Mistake::Input | Mistake::SameProvider)
            | Kind::Violation(Violation::Refused) => Self::No,
            Kind::Violation(Violation::Signature) | Kind::Ours => Self::Failed,
            Kind::Mistake(Mistake::Phrase) => Self::Unconfirmed,
            Kind::Violation(Violation::TooEarly) => Self::TooEarly,
            Kind::Mistake(Mistake::Malformed | Mistake::TwoDiffs) => Self::NoProposal,
            Kind::Mistake(Mistake::NoShadow) => Self::NoShadow,
            Kind::Mistake(Mistake::AlreadyPromoted) => Self::AlreadyPromoted,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Done => 0,
            Exit::No => 1,
            Exit::Failed => 2,
            Exit::Unconfirmed | Exit::UnfitJudge => 3,
            Exit::TooEarly => 4,
            Exit::NoProposal => 5,
            Exit::NoShadow => 6,
            Exit::AlreadyPromoted => 7,
            Exit::PassedOn(code) => return code,
        })
    }
}

/// Fails with the last of some failures, and tells of the others.
pub fn fail_on(mut failures: Vec<Error>) -> Result<()> {
    let last = failures.pop();
    failures.iter().for_each(system::terminal::error);
    last.map_or(Ok(()), Err)
}
