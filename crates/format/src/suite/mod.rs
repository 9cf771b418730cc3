//! A skill's evals, from its `evals` folder: tasks to do, and queries that should or should not
//! make an agent load it.

mod appending;
mod expectations;
mod keys;
mod parse;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use base::error::Result;
use serde::Serialize;

use crate::{Content, RepoPath, RepoPathBuf};
pub use appending::{with_both_additions, with_tasks};

pub const FOLDER: &str = "evals";
pub const TASKS_FILE: &str = "evals.json";

/// All of a skill's evals, or those of one file.
#[derive(Debug, Default, PartialEq)]
pub struct Suite {
    pub tasks: Vec<Task>,
    pub triggers: Vec<Trigger>,
    /// The file says that a model drafted it.
    pub is_model_written: bool,
    /// A sentence on each part of the files that is not run as it is written.
    pub remarks: Vec<String>,
}

/// Something for an agent to do with the skill loaded.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Task {
    pub id: String,
    pub prompt: String,
    /// Success, described in prose.
    pub expected_output: Option<String>,
    /// Input files or folders, from the skill's folder.
    pub files: Vec<String>,
    /// Input files whose text stands in the file of evals.
    pub written_out: BTreeMap<RepoPathBuf, String>,
    /// Never empty.
    pub expectations: Vec<Expectation>,
}

/// One statement about a run, which passes or fails.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Expectation {
    pub text: String,
    /// Without one, a model grades the statement.
    pub search: Option<Search>,
}

/// What the answer, or a file that the run wrote, must or must not hold.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Search {
    /// Any one of them is a find.
    pub needles: Vec<String>,
    pub ignores_case: bool,
    pub is_pattern: bool,
    pub is_wanted: bool,
}

/// A message that should, or should not, make an agent load the skill.
#[derive(Debug, PartialEq, Serialize)]
pub struct Trigger {
    pub query: String,
    pub should_trigger: bool,
}

impl Suite {
    /// All the evals among a skill's files. Other JSON files in the folder may be inputs, so one
    /// that is not named for evals counts only if it reads as trigger queries.
    pub fn of_skill(content: &Content, skill: &RepoPath) -> Result<Self> {
        let folder = skill.join(FOLDER);
        let mut all = Self::default();
        for (path, file) in &content.files {
            let name = path.file_name().to_lowercase();
            if path.parent() != folder || !name.ends_with(".json") {
                continue;
            }
            let bytes = file.bytes.as_deref().unwrap_or_default();
            let has_triggers = memchr::memmem::find(bytes, b"should_trigger").is_some();
            let parsed = Self::parse(path, bytes);
            let suite = match parsed {
                _ if name == TASKS_FILE => parsed?,
                Ok(suite) if !suite.is_empty() => suite.without_tasks(path),
                Err(error) if has_triggers => return Err(error),
                _ => continue,
            };
            all.tasks.extend(suite.tasks);
            all.triggers.extend(suite.triggers);
            all.is_model_written |= suite.is_model_written;
            all.remarks.extend(suite.remarks);
        }
        Ok(all)
    }

    fn without_tasks(mut self, path: &RepoPath) -> Self {
        if !self.tasks.is_empty() {
            self.tasks.clear();
            self.remarks = vec![format!(
                "{path}: its tasks are left out, since only those of {TASKS_FILE} are run"
            )];
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty() && self.triggers.is_empty()
    }
}

impl Task {
    /// Whether two tasks ask for the same and are graded alike, whatever they are called.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.prompt == other.prompt && {
            let id = other.id.clone();
            Self { id, ..self.clone() } == *other
        }
    }
}
