//! The discipline of one step: what comes after each stage, and what is logged at its end.

use serde::Serialize;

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

impl Stage {
    pub fn title(self) -> &'static str {
        match self {
            Self::Precondition => "Precondition",
            Self::Gate => "Approval",
            Self::LastLook => "Precondition again",
            Self::Execute => "Execute",
            Self::Postcondition => "Postcondition",
            Self::Rollback(_) => "Rollback",
            Self::Recheck(_) => "Rollback check",
        }
    }

    pub fn is_action(self) -> bool {
        matches!(self, Self::Execute | Self::Rollback(_))
    }
}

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
    /// The action was not begun, since its precondition no longer holds.
    Outdated(String),
    /// A person said that the step does not apply.
    Skipped,
    Interrupted,
}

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

impl Status {
    pub fn name(self) -> String {
        serde_json::json!(self)
            .as_str()
            .unwrap_or_default()
            .to_owned()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    Pass,
    Fail,
    NotRun,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct End {
    pub status: Status,
    pub precondition: Check,
    pub postcondition: Check,
    pub rollback_triggered: bool,
    /// The step may have left a change that no check vouches for.
    pub is_indeterminate: bool,
}

pub enum Next {
    Stage(Stage),
    End(End),
}

pub fn after(stage: Stage, outcome: &Outcome, has_rollback: bool) -> Next {
    use {Check::*, Outcome::*, Status::*};
    let end = |status, precondition, postcondition, rollback_triggered, is_indeterminate| {
        Next::End(End {
            status,
            precondition,
            postcondition,
            rollback_triggered,
            is_indeterminate,
        })
    };
    let checked = |cause| {
        if cause == Cause::Postcondition {
            Fail
        } else {
            NotRun
        }
    };
    match (stage, outcome) {
        (Stage::Precondition, Passed) => Next::Stage(Stage::Gate),
        (Stage::LastLook, Passed) => Next::Stage(Stage::Execute),
        (Stage::Precondition | Stage::LastLook, Failed(_) | Skipped) | (_, Outdated(_)) => {
            end(PreconditionFailed, Fail, NotRun, false, false)
        }
        (Stage::Precondition | Stage::LastLook, Refused(_)) => {
            end(CheckpointRejected, NotRun, NotRun, false, false)
        }
        (Stage::Precondition | Stage::LastLook, Interrupted) => {
            end(PreconditionFailed, NotRun, NotRun, false, false)
        }

        (Stage::Gate, Passed) => Next::Stage(Stage::LastLook),
        (Stage::Gate, _) => end(CheckpointRejected, Pass, NotRun, false, false),

        (Stage::Execute, Passed) => Next::Stage(Stage::Postcondition),
        (Stage::Execute, Refused(_)) => end(CheckpointRejected, Pass, NotRun, false, true),
        (Stage::Execute, Failed(_)) if has_rollback => {
            Next::Stage(Stage::Rollback(Cause::Execution))
        }
        (Stage::Execute, _) => end(ExecutionFailed, Pass, NotRun, false, true),

        (Stage::Postcondition, Passed) => end(Success, Pass, Pass, false, false),
        (Stage::Postcondition, Refused(_)) => end(CheckpointRejected, Pass, NotRun, false, true),
        (Stage::Postcondition, Interrupted) => {
            end(PostconditionFailedNoRollback, Pass, NotRun, false, true)
        }
        (Stage::Postcondition, _) if has_rollback => {
            Next::Stage(Stage::Rollback(Cause::Postcondition))
        }
        (Stage::Postcondition, _) => end(PostconditionFailedNoRollback, Pass, Fail, false, true),

        (Stage::Rollback(cause), Passed) => Next::Stage(Stage::Recheck(cause)),
        (Stage::Rollback(cause), Refused(_)) => {
            end(RollbackFailed, Pass, checked(cause), false, true)
        }
        (Stage::Recheck(Cause::Execution), Passed) => {
            end(ExecutionFailed, Pass, NotRun, true, false)
        }
        (Stage::Recheck(Cause::Postcondition), Passed) => {
            end(RecoveredViaRollback, Pass, Fail, true, false)
        }
        (Stage::Rollback(cause) | Stage::Recheck(cause), _) => {
            end(RollbackFailed, Pass, checked(cause), true, true)
        }
    }
}

impl End {
    /// After a refusal, a person has been asked already.
    pub fn escalates(&self) -> bool {
        self.is_indeterminate && self.status != Status::CheckpointRejected
    }
}
