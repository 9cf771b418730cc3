//! The state of a run and of its sprints, as it is saved, and the settings that it is judged by.

use std::collections::BTreeMap;

use git::CommitId;
use serde::{Deserialize, Serialize};

/// The settings that steer the machine.
pub struct Rules {
    /// For one sprint.
    pub tries: u32,
    /// For all sprints together.
    pub budget: u32,
    pub needs_approval: bool,
    pub asks_halfway: bool,
    pub curates: bool,
    pub documents: bool,
    /// The place of the one sprint to run.
    pub only: Option<usize>,
}

/// How far one sprint has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Phase {
    #[default]
    Waiting,
    Approved,
    /// The run has taken it up.
    Claimed,
    Started,
    /// Before a try.
    Ready,
    Generating,
    Evaluating,
    Passed,
    Done,
    Failed,
}

impl Phase {
    pub fn has_passed(self) -> bool {
        matches!(self, Self::Passed | Self::Done)
    }
}

/// What a sprint's generators have committed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Work {
    #[default]
    Nothing,
    Unjudged,
    Rejected,
}

/// The state of one sprint in a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sprint {
    pub phase: Phase,
    /// Of the last try. It goes on counting from run to run, so that no result is overwritten.
    pub iteration: u32,
    /// In this run.
    pub tries: u32,
    pub work: Work,
    /// A required check failed when they last ran.
    pub fails_checks: bool,
    /// The commit that the sprint started from, that of its first try in this run, and that of its last try.
    pub base: Option<CommitId>,
    pub run_base: Option<CommitId>,
    pub try_base: Option<CommitId>,
    /// The tries that a person has granted beyond the usual ones, and what they said with them.
    #[serde(default)]
    pub extra_tries: u32,
    #[serde(default)]
    pub instructions: Option<String>,
    /// A person chose to go on without it, and without those that depend on it.
    #[serde(default)]
    pub is_skipped: bool,
}

impl Sprint {
    pub fn is_under_way(&self) -> bool {
        (Phase::Claimed..=Phase::Passed).contains(&self.phase)
    }

    pub fn allowed_tries(&self, rules: &Rules) -> u32 {
        rules.tries.saturating_add(self.extra_tries)
    }
}

/// The state of one plan's sprints.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub branch: String,
    /// It has not come to a stop of its own, so the next run is this one going on.
    pub is_open: bool,
    pub used: u32,
    pub agents: u32,
    pub passed_halfway: bool,
    pub sprints: BTreeMap<String, Sprint>,
    /// Where the run last saw its branch. A release that worked in the checkout saved none.
    #[serde(default)]
    pub tip: Option<CommitId>,
    /// The commit whose files define the checks. Earlier releases saved none.
    #[serde(default)]
    pub checks_from: Option<CommitId>,
}
