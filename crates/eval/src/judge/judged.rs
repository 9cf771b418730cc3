//! The answers that a judge has graded in this clone, kept so that a person can grade them too.

use base::error::Result;
use base::limits;
use base::text::{compact_json, cut};
use checkout::Project;
use format::Digest;
use serde::{Deserialize, Serialize};
use system::disk;

use super::judgement::Judgement;
use super::payload::Payload;
use super::rubric::Rubric;

const FOLDER: &str = "judged";
/// Ten times what the strictest mode needs. Later answers are not kept.
const MOST: usize = 1_000;

/// An answer and the judge's grades of it. Its texts are those that the judge saw, with secrets taken out.
#[derive(Serialize, Deserialize)]
pub struct JudgedAnswer {
    pub id: String,
    pub task: String,
    pub rubric: Rubric,
    pub response: String,
    pub(crate) judge: String,
    pub(crate) judge_fwd: f64,
    pub(crate) judge_rev: f64,
    pub(crate) refused_judge: bool,
}

impl JudgedAnswer {
    pub(super) fn new(judge: &str, payload: Payload, judgement: &Judgement) -> Self {
        let (task, response) = (payload.task_context, payload.response);
        let digest = Digest::of(compact_json(&(judge, [&task, &response], payload.rubric)));
        Self {
            id: cut(&digest.to_string(), 12, ""),
            task,
            rubric: payload.rubric.clone(),
            response,
            judge: judge.to_owned(),
            judge_fwd: judgement.forward.score,
            judge_rev: judgement.reverse.score,
            refused_judge: judgement.forward.refused,
        }
    }

    pub(super) fn keep(&self) -> Result<()> {
        let folder = Project::site_here()?.shared_state(FOLDER);
        if disk::names_in(&folder).len() >= MOST {
            return Ok(());
        }
        disk::replace(&folder.join(&self.id), compact_json(self).as_bytes(), 0o666)
    }

    /// In the order of their ids, which says nothing of their grades.
    pub fn all() -> Result<Vec<Self>> {
        let folder = Project::site_here()?.shared_state(FOLDER);
        let mut all = Vec::new();
        for name in disk::names_in(&folder) {
            // A damaged answer is only one fewer to grade.
            if let Ok(bytes) = disk::read(&folder.join(name), limits::DOCUMENT_BYTES)
                && let Ok(answer) = serde_json::from_slice(&bytes)
            {
                all.push(answer);
            }
        }
        Ok(all)
    }
}
