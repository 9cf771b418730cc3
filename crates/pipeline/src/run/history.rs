//! The lines of `.bober/history.jsonl`.

use base::text::cut;
use bober::timestamp;
use model::redact;
use serde::Serialize;
use serde_json::Value;

use crate::checks::Mark;
use crate::json::to_json;

/// Somebody else's words, cut short and with no secret in them.
#[derive(Clone, Serialize)]
pub struct Words(String);

impl Words {
    pub fn of(text: &str) -> Self {
        Self(cut(&redact(text), 200, ""))
    }
}

/// Something that happened, with the details that its line has.
#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Entry {
    Started {
        task: Option<Words>,
    },
    PlanningStarted {
        task: Words,
    },
    NothingPlanned {
        reason: &'static str,
    },
    PlanCreated {
        spec_id: String,
        sprint_count: usize,
    },
    QuestionsAsked(Escalation),
    CheckpointReached(Escalation),
    SprintStarted,
    Curated {
        briefing: bool,
    },
    TryStarted {
        iteration: u32,
    },
    TryCompleted {
        iteration: u32,
        result: Mark,
    },
    TryFailed {
        iteration: u32,
        failed_criteria: Vec<String>,
    },
    SprintCompleted {
        iteration: u32,
    },
    Documented {
        files: usize,
    },
    NotDocumented {
        reason: Words,
    },
    OutOfTries {
        reason: &'static str,
    },
    SprintFailed {
        total_iterations: u32,
    },
    StoppedAsAsked(Tally),
    Stopped(Tally),
    PlanCompleted(Tally),
    Completed(Tally),
}

/// Why a plan waits for a person.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Escalation {
    pub spec_id: String,
    pub reason: &'static str,
}

/// How far a plan has come at the end of a run.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    pub spec_id: String,
    pub sprints_completed: usize,
    pub reason: Option<Words>,
}

/// The sprint that a line is about.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct About<'a> {
    pub contract_id: &'a str,
    pub spec_id: &'a str,
}

#[derive(Serialize)]
struct Details<'a> {
    #[serde(flatten)]
    entry: &'a Entry,
    #[serde(flatten)]
    about: Option<About<'a>>,
}

/// agent-bober reads lines of two shapes, so the details stand both at the top and by themselves.
#[derive(Serialize)]
struct Line<'a> {
    event: &'a str,
    timestamp: String,
    phase: &'a str,
    #[serde(flatten)]
    at_top: &'a Details<'a>,
    #[serde(rename = "sprintId", skip_serializing_if = "Option::is_none")]
    sprint_id: Option<&'a str>,
    details: &'a Details<'a>,
}

impl Entry {
    pub fn line(&self, about: Option<About>) -> Value {
        let (event, phase) = self.event_and_phase();
        let details = Details { entry: self, about };
        to_json(&Line {
            event,
            timestamp: timestamp(),
            phase,
            at_top: &details,
            sprint_id: about.map(|about| about.contract_id),
            details: &details,
        })
    }

    fn event_and_phase(&self) -> (&'static str, &'static str) {
        match self {
            Self::Started { .. } => ("pipeline-started", "init"),
            Self::PlanningStarted { .. } => ("planning-started", "planning"),
            Self::PlanCreated { .. } => ("plan-created", "planning"),
            Self::QuestionsAsked(_) => ("human-escalation", "planning"),
            Self::CheckpointReached(_) => ("human-escalation", "init"),
            Self::SprintStarted => ("sprint-started", "init"),
            Self::Curated { .. } => ("sprint-curated", "curating"),
            Self::TryStarted { .. } => ("sprint-iteration-started", "generating"),
            Self::TryCompleted { .. } => ("sprint-iteration-completed", "evaluating"),
            Self::TryFailed { .. } => ("sprint-iteration-failed", "rework"),
            Self::SprintCompleted { .. } => ("sprint-completed", "complete"),
            Self::Documented { .. } => ("sprint-docs-completed", "complete"),
            Self::NotDocumented { .. } => ("sprint-docs-failed", "complete"),
            Self::OutOfTries { .. } => ("human-escalation", "failed"),
            Self::SprintFailed { .. } => ("sprint-failed", "failed"),
            Self::StoppedAsAsked(_) => ("pipeline-stopped", "complete"),
            Self::Stopped(_) | Self::NothingPlanned { .. } => ("pipeline-stopped", "failed"),
            Self::PlanCompleted(_) => ("plan-completed", "complete"),
            Self::Completed(_) => ("pipeline-completed", "complete"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_has_both_of_agent_bobers_shapes() {
        let about = About {
            contract_id: "c",
            spec_id: "s",
        };
        let written = |entry: Entry| {
            let mut line = entry.line(Some(about));
            line["timestamp"] = 0.into();
            line.to_string().replace('"', "")
        };
        assert_eq!(
            written(Entry::SprintStarted),
            "{event:sprint-started,timestamp:0,phase:init,contractId:c,specId:s,sprintId:c,\
             details:{contractId:c,specId:s}}"
        );
        assert_eq!(
            written(Entry::SprintFailed {
                total_iterations: 3
            }),
            "{event:sprint-failed,timestamp:0,phase:failed,totalIterations:3,contractId:c,specId:s,\
             sprintId:c,details:{totalIterations:3,contractId:c,specId:s}}"
        );
    }
}
