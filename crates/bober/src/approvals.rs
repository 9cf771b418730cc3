//! The files in `.bober/approvals`, through which a checkpoint is answered from another terminal.

use base::text::compact_json;
use chrono::{DateTime, Utc};
use format::Digest;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use system::variable;

use crate::folder::{Bober, read_json};
use crate::question::{Answer, Question};

/// A question that waits for its answer, in `ID.pending.json`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Request {
    pub checkpoint_id: String,
    pub run_id: Option<String>,
    /// Only our own programs name themselves.
    pub asked_by: Option<String>,
    pub artifact: Artifact,
    pub prompt: String,
    pub requested_at: String,
    pub timeout_at: Option<DateTime<Utc>>,
}

/// The kind of a request, and the answers that it offers besides yes and no.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Artifact {
    pub r#type: String,
    pub command: Option<String>,
    pub skip: Option<String>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub choices: Map<String, Value>,
    /// What else agent-bober says of its own requests.
    #[serde(flatten)]
    pub others: Map<String, Value>,
}

/// A yes, in `ID.approved.json`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Approval {
    pub approved_at: Option<String>,
    pub approver_id: Option<String>,
    /// That of the request, as the person saw it.
    pub digest: Option<String>,
    /// The command to run in place of the one proposed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edit_delta: Option<Value>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skip: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choice: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// A no, in `ID.rejected.json`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Rejection {
    pub rejected_at: String,
    pub rejecter_id: String,
    pub feedback: String,
}

/// What is left of a request that nobody answered, in `ID.timeout.json`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Timeout<'a> {
    pub checkpoint_id: &'a str,
    pub timed_out_at: String,
}

pub fn file(id: &str, state: &str) -> String {
    format!("approvals/{id}.{state}.json")
}

/// Whoever answers here.
pub fn person() -> String {
    let name = variable("USER").or_else(|| variable("LOGNAME"));
    name.unwrap_or_else(|| "unknown".to_owned())
}

/// A file that cannot be read may be half written. It counts as no answer, and is looked at again.
fn read_if_whole<T: DeserializeOwned>(bober: &Bober, id: &str, state: &str) -> Option<T> {
    read_json(&bober.path(&file(id, state))).ok()
}

impl Rejection {
    pub fn read(bober: &Bober, id: &str) -> Option<Self> {
        let json: Value = read_if_whole(bober, id, "rejected")?;
        // It is a no even if its fields make no sense.
        Some(Self::deserialize(json).unwrap_or_default())
    }
}

impl Approval {
    pub fn read(bober: &Bober, id: &str) -> Option<Self> {
        let approval: Self = read_if_whole(bober, id, "approved")?;
        (approval.approved_at.is_some() || approval.approver_id.is_some()).then_some(approval)
    }

    /// An approval that asks for what the question does not offer is a no.
    fn answer_to(&self, question: &Question) -> Answer {
        let new_command = self.edit_delta.as_ref().map(Value::as_str);
        match (new_command, self.skip, &self.choice) {
            (None, false, None) => Answer::Yes,
            (None, false, Some(word)) => question
                .choice(word, self.note.as_deref().unwrap_or(""))
                .unwrap_or_else(|| Answer::No("this checkpoint has no such choice".into())),
            (None, true, _) if question.skip.is_some() => Answer::Skip,
            (Some(Some(new)), false, _) if question.command.is_some() && !new.trim().is_empty() => {
                Answer::Modified(new.trim().to_owned())
            }
            _ => {
                Answer::No("the approval asks for a change that this checkpoint cannot make".into())
            }
        }
    }
}

impl Request {
    /// Names all that a request shows, so that an approval holds for that and nothing else.
    pub fn digest(&self) -> String {
        let shown = (&self.checkpoint_id, &self.prompt, &self.artifact);
        Digest::of(compact_json(&shown)).to_string()
    }

    /// The answer on the disk, and who gave it. A rejection wins over an approval, even while it is half written.
    pub fn answer(&self, bober: &Bober, question: &Question) -> Option<(Answer, String)> {
        let id = &self.checkpoint_id;
        if bober.path(&file(id, "rejected")).exists() {
            let rejection = Rejection::read(bober, id)?;
            return Some((Answer::No(rejection.feedback), rejection.rejecter_id));
        }
        let approval = Approval::read(bober, id)?;
        // agent-bober's approvals name no digest, so for them the request must still be as it was posted.
        let seen = match &approval.digest {
            Some(digest) => Some(digest.clone()),
            None => read_if_whole::<Self>(bober, id, "pending").map(|posted| posted.digest()),
        };
        let answer = match seen == Some(self.digest()) {
            true => approval.answer_to(question),
            false => Answer::No("the approval is for another request".into()),
        };
        Some((answer, approval.approver_id.unwrap_or_default()))
    }
}
