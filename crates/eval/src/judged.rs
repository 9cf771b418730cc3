//! The answers that a judge has graded in this clone, kept so that a person can grade them too.

use base::limits;
use checkout::Site;
use format::Digest;
use serde::{Deserialize, Serialize};
use serde_json::json;
use system::disk;

use super::judge::{Judgement, Rubric};

const FOLDER: &str = "judged";
/// Ten times what the strictest mode needs. Later answers are not kept.
const MOST: usize = 1_000;

/// Its texts are those that the judge saw, with secrets taken out.
#[derive(Serialize, Deserialize)]
pub struct JudgedAnswer {
    pub id: String,
    pub task: String,
    pub rubric: Rubric,
    pub response: String,
    pub judge: String,
    pub judge_fwd: f64,
    pub judge_rev: f64,
    pub refused_judge: bool,
}

impl JudgedAnswer {
    pub fn new(judge: &str, texts: [&str; 2], rubric: &Rubric, judgement: &Judgement) -> Self {
        let digest = Digest::of(json!([judge, texts, rubric]).to_string()).to_string();
        let [task, response] = texts.map(str::to_owned);
        Self {
            id: base::text::cut(&digest, 12, ""),
            task,
            rubric: rubric.clone(),
            response,
            judge: judge.to_owned(),
            judge_fwd: judgement.forward.score,
            judge_rev: judgement.reverse.score,
            refused_judge: judgement.forward.refused,
        }
    }

    /// A grade stands whether or not it can be kept.
    pub fn keep(&self, site: &Site) {
        let folder = site.shared_state(FOLDER);
        if disk::names_in(&folder).len() < MOST {
            let _ = disk::replace(
                &folder.join(&self.id),
                json!(self).to_string().as_bytes(),
                0o666,
            );
        }
    }

    /// In the order of their ids, which says nothing of their grades.
    pub fn all(site: &Site) -> Vec<Self> {
        let folder = site.shared_state(FOLDER);
        let names = disk::names_in(&folder);
        let read = |name: &String| {
            let bytes = disk::read(&folder.join(name), limits::DOCUMENT_BYTES).ok()?;
            serde_json::from_slice(&bytes).ok()
        };
        names.iter().filter_map(read).collect()
    }
}
