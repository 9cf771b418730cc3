//! How far a run has got, which is what `--resume` goes on from.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use base::text::compact_json;
use chrono::{DateTime, Utc};
use format::Digest;
use serde::{Deserialize, Serialize};

use crate::conditions::placeholder::Values;
use crate::reading::bullet::Bullet;
use crate::reading::step::Step;

/// The state of a run. It reaches the disk before a step is executed.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    format_version: u32,
    pub updated_at: String,
    /// Where the commands run.
    pub folder: PathBuf,
    /// The digest of each step that is behind us.
    pub done: Vec<Digest>,
    pub skipped: Vec<usize>,
    /// The step after those may have changed something.
    pub in_doubt: bool,
    /// The run said why it stopped, as a killed or interrupted one does not.
    pub has_ended: bool,
    pub is_complete: bool,
    #[serde(default, skip_serializing_if = "Values::is_empty")]
    pub parameters: Values,
    /// The results that bullets have kept.
    #[serde(default, skip_serializing_if = "Values::is_empty")]
    pub kept: Values,
    /// When each step's action ended.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub acted_at: BTreeMap<usize, DateTime<Utc>>,
}

impl Progress {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            format_version: 1,
            folder,
            ..Self::default()
        }
    }

    /// Whether the run was killed or interrupted in a step that may have changed something.
    pub fn was_cut_short(&self) -> bool {
        self.in_doubt && !self.has_ended
    }

    /// The number of the first finished step that does not read as it did when it ran.
    pub fn first_changed(&self, steps: &[Step]) -> Option<usize> {
        let mut digests = steps.iter().map(digest);
        let mut done = self.done.iter();
        Some(done.position(|then| digests.next() != Some(*then))? + 1)
    }

    /// The time since a step's action, or since the last of all. Where that is not known, none has passed.
    pub fn since_action(&self, step: Option<usize>) -> Duration {
        let then = match step {
            Some(step) => self.acted_at.get(&step),
            None => self.acted_at.values().max(),
        };
        let passed = then.and_then(|then| (Utc::now() - then).to_std().ok());
        passed.unwrap_or(Duration::ZERO)
    }
}

/// What a step says, and nothing that depends on how this version classifies it.
pub fn digest(step: &Step) -> Digest {
    let lists = [&step.preconditions, &step.execute, &step.postconditions];
    let texts = lists.map(|list| list.iter().map(words_of).collect::<Vec<_>>());
    Digest::of(compact_json(&texts))
}

fn words_of(bullet: &Bullet) -> (&str, &[String]) {
    (&bullet.text, &bullet.details)
}
