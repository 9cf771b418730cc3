//! A skill's evals, from its `evals` folder: tasks to do, and queries that should or should not
//! make an agent load it.

mod parse;
#[cfg(test)]
mod tests;

use crate::Content;
use crate::RepoPath;
use base::error::Result;
use serde::Serialize;

pub const FOLDER: &str = "evals";
pub const TASKS_FILE: &str = "evals.json";

/// All of a skill's evals, or those of one file.
#[derive(Debug, Default, PartialEq)]
pub struct Suite {
    pub tasks: Vec<Task>,
    pub triggers: Vec<Trigger>,
    /// The file says that a model drafted it.
    pub is_model_written: bool,
}

/// Something for an agent to do with the skill loaded.
#[derive(Debug, PartialEq, Serialize)]
pub struct Task {
    pub id: String,
    pub prompt: String,
    /// Success, described in prose.
    pub expected_output: Option<String>,
    /// Input files or folders, from the skill's folder.
    pub files: Vec<String>,
    /// Never empty.
    pub expectations: Vec<Expectation>,
}

/// One statement about a run, which passes or fails.
#[derive(Debug, PartialEq, Serialize)]
pub struct Expectation {
    pub text: String,
    /// Without one, a model grades the statement.
    pub search: Option<Search>,
}

/// What the answer, or a file that the run wrote, must or must not hold.
#[derive(Debug, PartialEq, Serialize)]
pub struct Search {
    pub needle: String,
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
                Ok(suite) if suite.tasks.is_empty() => suite,
                Err(error) if has_triggers => return Err(error),
                _ => continue,
            };
            all.tasks.extend(suite.tasks);
            all.triggers.extend(suite.triggers);
            all.is_model_written |= suite.is_model_written;
        }
        Ok(all)
    }

    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty() && self.triggers.is_empty()
    }
}
