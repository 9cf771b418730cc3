//! What a model is asked: a question, or a task to do with a skill.

use std::path::Path;

use serde_json::Value;

use crate::limits::Allowance;
use crate::mask::Masked;
use crate::spent::Spent;

/// One question to a model.
pub struct Request<'a> {
    pub system: &'a Masked,
    pub prompt: &'a Masked,
    /// The JSON Schema of the answer, or null for prose.
    pub schema: &'a Value,
}

/// A task to do with a skill. Claude Code loads the skill as it would for a user, and any other
/// model is shown the skill's text.
pub struct Assignment<'a> {
    /// A scratch folder, with the skill under `.claude/skills`.
    pub folder: &'a Path,
    pub skill: &'a str,
    pub prompt: &'a Masked,
    /// The skill and the input files as text, for a model that cannot load them.
    pub briefing: &'a Masked,
    pub may_use_shell: bool,
}

/// What a model did, apart from the files that it wrote.
pub struct Work {
    /// What it said and which tools it called on the way, in order.
    pub steps: Vec<String>,
    pub answer: String,
}

/// One try at an answer. The transport notes in `spent` what the service charged, since a try that
/// fails can cost as much as any other.
pub struct Call<'a> {
    pub model: &'a str,
    pub allowance: Allowance,
    pub spent: Spent,
}
