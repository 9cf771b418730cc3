//! The lines of an incident's logs, in agent-bober's formats.

use base::text::quote;
use serde::{Deserialize, Serialize};

use super::procedure::{Check, Status};
use crate::reading::bullet::Bullet;

/// `incident.json`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Description<'a> {
    pub incident_id: &'a str,
    pub symptom: &'a str,
    pub created_at: String,
    pub status: &'a str,
}

/// What a line of the timeline tells of.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    IncidentCreated,
    RunbookStarted,
    RunbookResumed,
    RunbookResultKept,
    RunbookStepExecuted,
    RunbookStepSkipped,
    RunbookEscalated,
    RunbookEscalationEnded,
    RunbookInterrupted,
    RunbookStopped,
    RunbookCompleted,
    RiskyActionAutoApproved,
    ChangeRecorded,
    RollbackStarted,
    RollbackHalted,
    RollbackCompleted,
}

impl Event {
    pub fn source(self) -> &'static str {
        match self {
            Self::RunbookResumed | Self::RunbookStepSkipped | Self::RunbookEscalationEnded => {
                "human"
            }
            Self::ChangeRecorded => "deployer",
            _ => "system",
        }
    }
}

/// A line of `timeline.jsonl`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct EventLine<'a> {
    pub timestamp: String,
    pub event_kind: Event,
    pub source: &'a str,
    pub summary: &'a str,
}

/// A line of `runbook-execution.jsonl`. The specification fixes these seven names.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StepLine<'a> {
    pub timestamp: String,
    pub runbook_name: &'a str,
    pub step_number: usize,
    pub status: Status,
    pub precondition_result: Check,
    pub postcondition_result: Check,
    pub rollback_triggered: bool,
}

/// A line of `rollback-execution.jsonl`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RollbackLine<'a> {
    pub timestamp: String,
    pub original_change_id: &'a str,
    pub inverse_description: &'a str,
    pub status: State,
    pub duration_ms: u128,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_message: Option<&'a str>,
}

/// Something risky that was approved, as a line of `changelog.jsonl`. Later lines with its id give its later state.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub id: String,
    pub r#type: String,
    pub executed_at: String,
    pub description: String,
    pub inverse: Inverse,
    pub status: State,
    /// agent-bober's own lines have none.
    pub approval: Option<Approval>,
}

/// How far a change has got.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Pending,
    Executed,
    Failed,
    RolledBack,
    RolledBackFailed,
}

impl std::fmt::Display for State {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(out)
    }
}

/// How a change got past its gate.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Approval {
    Approved,
    Modified,
    AutoApproved,
}

/// The way to undo a change.
#[derive(Clone, Serialize, Deserialize)]
pub struct Inverse {
    pub description: String,
    /// Whoever runs this undoes the change, so there is one only if all of the rollback is commands.
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<String>,
}

impl Inverse {
    pub fn of(rollback: &[Bullet]) -> Self {
        let lines: Vec<_> = rollback.iter().flat_map(Bullet::lines).collect();
        Self {
            description: match lines.is_empty() {
                true => "No rollback is declared: a person must undo this.".to_owned(),
                false => lines.join("\n"),
            },
            command: as_one_command(rollback),
        }
    }
}

fn as_one_command(bullets: &[Bullet]) -> Option<String> {
    if let [only] = bullets {
        return Some(only.command()?.script.clone());
    }
    let mut parts = Vec::new();
    for bullet in bullets {
        parts.push(format!("bash -c {}", quote(&bullet.command()?.script)));
    }
    (!parts.is_empty()).then(|| parts.join(" && "))
}
