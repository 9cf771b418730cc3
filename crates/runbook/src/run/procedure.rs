//! The discipline of one step: what comes after each stage, and what is logged at its end.

use std::fmt;

use base::error::Error;
use serde::Serialize;

use self::Outcome::{Failed, Outdated, Passed, Refused, Skipped};
use self::Stage::{Execute, Gate, LastLook, Postcondition, Precondition, Recheck, Rollback};

/// One part of a step. They are listed in the order in which they come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Precondition,
    Gate,
    /// The precondition once more, if a person has been waited for since it began.
    LastLook,
    Execute,
    Postcondition,
    Rollback(Cause),
    /// A rollback held if the step's precondition is true again.
    Recheck(Cause),
}

/// The failure that a rollback follows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Execution,
    Postcondition,
}

/// How a stage went. Those that did not pass say why.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Passed,
    Failed(String),
    /// The stage was not carried out, for want of an approval.
    Refused(String),
    /// The action was not begun, since its precondition has turned false.
    Outdated(String),
    /// A person said that the step does not apply.
    Skipped,
    Interrupted,
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        Failed([vec![error.message], error.notes].concat().join(": "))
    }
}

impl Stage {
    pub fn title(self) -> &'static str {
        match self {
            Precondition => "Precondition",
            Gate => "Approval",
            LastLook => "Precondition again",
            Execute => "Execute",
            Postcondition => "Postcondition",
            Rollback(_) => "Rollback",
            Recheck(_) => "Rollback check",
        }
    }

    pub fn is_action(self) -> bool {
        matches!(self, Execute | Rollback(_))
    }

    /// `None` where the step ends.
    pub fn next(self, outcome: &Outcome, has_rollback: bool) -> Option<Self> {
        match (self, outcome) {
            (Precondition, Passed) => Some(Gate),
            (Gate, Passed) => Some(LastLook),
            (LastLook, Passed) => Some(Execute),
            (Execute, Passed) => Some(Postcondition),
            (Execute, Failed(_)) if has_rollback => Some(Rollback(Cause::Execution)),
            (Postcondition, Failed(_)) if has_rollback => Some(Rollback(Cause::Postcondition)),
            (Rollback(cause), Passed) => Some(Recheck(cause)),
            _ => None,
        }
    }
}

/// How a step ended, in the specification's words.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Success,
    PreconditionFailed,
    CheckpointRejected,
    ExecutionFailed,
    PostconditionFailedNoRollback,
    RollbackFailed,
    RecoveredViaRollback,
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}

/// What is known of a condition when its step ends.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    Pass,
    Fail,
    NotRun,
}

/// The stage at which a step ended, and how that went. All that is logged of the step follows from the two.
pub struct End {
    pub stage: Stage,
    pub outcome: Outcome,
}

impl End {
    pub fn status(&self) -> Status {
        match (self.stage, &self.outcome) {
            (Recheck(Cause::Execution), Passed) => Status::ExecutionFailed,
            (Recheck(Cause::Postcondition), Passed) => Status::RecoveredViaRollback,
            (Rollback(_) | Recheck(_), _) => Status::RollbackFailed,
            (Gate, _) | (_, Refused(_)) => Status::CheckpointRejected,
            (Precondition | LastLook, _) | (_, Outdated(_)) => Status::PreconditionFailed,
            (Execute, _) => Status::ExecutionFailed,
            (Postcondition, Passed) => Status::Success,
            (Postcondition, _) => Status::PostconditionFailedNoRollback,
        }
    }

    /// Whether the next step is taken.
    pub fn goes_on(&self) -> bool {
        self.status() == Status::Success || self.outcome == Skipped
    }

    pub fn precondition(&self) -> Check {
        match (self.stage, &self.outcome) {
            (Precondition | LastLook, Failed(_) | Skipped) | (_, Outdated(_)) => Check::Fail,
            (Precondition | LastLook, _) => Check::NotRun,
            _ => Check::Pass,
        }
    }

    pub fn postcondition(&self) -> Check {
        match (self.stage, &self.outcome) {
            (Postcondition, Passed) => Check::Pass,
            (Postcondition, Failed(_)) => Check::Fail,
            (Rollback(Cause::Postcondition) | Recheck(Cause::Postcondition), _) => Check::Fail,
            _ => Check::NotRun,
        }
    }

    pub fn rollback_triggered(&self) -> bool {
        match self.stage {
            Rollback(_) => !matches!(self.outcome, Refused(_)),
            stage => matches!(stage, Recheck(_)),
        }
    }

    /// Whether the step may have left a change that no check vouches for.
    pub fn is_indeterminate(&self) -> bool {
        let is_before_action = matches!(self.stage, Precondition | Gate | LastLook);
        !is_before_action && !matches!(self.outcome, Passed | Outdated(_))
    }

    /// Whether a person must be asked to take over. After a refusal or Ctrl-C, one has had their say already.
    pub fn escalates(&self) -> bool {
        self.is_indeterminate()
            && self.status() != Status::CheckpointRejected
            && self.outcome != Outcome::Interrupted
    }
}
