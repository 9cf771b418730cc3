//! The state of a run and of its sprints, as it is saved, and the settings that steer it.

use std::collections::BTreeMap;

use bober::config::{Config, is};
use git::CommitId;
use serde::{Deserialize, Serialize};

/// The settings that steer the machine.
pub struct Rules {
    /// The most tries for one sprint.
    pub tries: u32,
    /// The most tries for all sprints together.
    pub budget: u32,
    pub needs_approval: bool,
    pub asks_halfway: bool,
    pub curates: bool,
    pub documents: bool,
    /// The place of the one sprint to run.
    pub only: Option<usize>,
}

impl Rules {
    pub fn of(config: &Config) -> Self {
        let is_careful = config.is_brownfield() || is(config.pipeline.mode.as_ref(), "careful");
        Self {
            tries: config.evaluator.max_iterations.unwrap_or(3).max(1),
            budget: config.pipeline.max_iterations.unwrap_or(20),
            needs_approval: config.pipeline.require_approval.unwrap_or(is_careful),
            asks_halfway: !config.uses("halfway", "noop"),
            curates: config.curator.enabled != Some(false),
            documents: config.documenter.enabled != Some(false),
            only: None,
        }
    }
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
    /// It stands before a try.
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
    /// The number of the last try. It counts on from run to run, so no result is overwritten.
    pub iteration: u32,
    /// How many tries it has had in this run.
    pub tries: u32,
    pub work: Work,
    /// A required check failed when they last ran.
    pub fails_checks: bool,
    /// The commit that the sprint started from.
    pub base: Option<CommitId>,
    /// The commit that its first try in this run started from.
    pub run_base: Option<CommitId>,
    /// The commit that its last try started from.
    pub try_base: Option<CommitId>,
    /// The tries that a person has granted beyond the usual ones, and what they said with them.
    #[serde(default)]
    pub extra_tries: u32,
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
    /// How many tries it has used, and how many agents it has called.
    pub used: u32,
    pub agents: u32,
    pub passed_halfway: bool,
    pub sprints: BTreeMap<String, Sprint>,
    /// Where the run last saw its branch. A run that worked in the user's checkout saved none.
    pub tip: Option<CommitId>,
    /// The commit whose files define the checks.
    pub checks_from: Option<CommitId>,
}
