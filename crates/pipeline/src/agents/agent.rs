//! The agent that the settings name for a role.

use std::time::Duration;

use base::error::{Error, Result};
use bober::config::{self, Config};
use model::{Adapter, Limits, Model};

use super::role::Role;
use crate::worktree::Workspace;

/// Claude Code's tools that write files.
pub const WRITING: [&str; 4] = ["Write", "Edit", "MultiEdit", "NotebookEdit"];

/// All that it takes to start a fresh agent.
pub struct Agent<'a> {
    pub role: Role,
    pub config: &'a Config,
    pub workspace: &'a Workspace,
    /// The commands of the checks.
    pub checks: Vec<String>,
    /// What it may spend.
    pub budget_usd: Option<f64>,
}

/// What does a role's work.
pub enum Backend<'a> {
    /// A command of the user's, which reads a prompt.
    Command(&'a str),
    Claude,
    /// A model with no tools, which can only evaluate.
    Model(Adapter),
}

impl<'a> Backend<'a> {
    pub fn of(role: Role, config: &'a Config) -> Result<Self> {
        let settings = role.settings(config);
        let for_all = config.pipeline.agent_command.as_ref();
        if let Some(script) = settings.command.as_ref().or(for_all) {
            return Ok(Self::Command(script));
        }
        let provider = settings.provider.as_deref().unwrap_or("claude");
        match (provider.to_lowercase().as_str(), role) {
            ("anthropic" | "claude" | "claude-code", _) => Ok(Self::Claude),
            ("openai", Role::Evaluator) => Ok(Self::Model(Adapter::Openai)),
            ("google" | "gemini", Role::Evaluator) => Ok(Self::Model(Adapter::Gemini)),
            ("local" | "openai-compat", Role::Evaluator) => Ok(Self::Model(Adapter::Local)),
            (other, _) => {
                let message = format!("the {role} cannot run on the provider {other}");
                let help =
                    format!("set {role}.command to an agent that can, or remove {role}.provider");
                Err(Error::input(message).help(help).in_file(config::FILE))
            }
        }
    }
}

/// Finds what would fail every try, before any is spent.
pub fn require_usable(role: Role, config: &Config) -> Result<()> {
    if role == Role::Evaluator
        && let Some(rule) = rule_for(&WRITING, &config.evaluator)
    {
        let message = format!("an evaluator gets no tool that writes, such as {rule}");
        let error = Error::input(message).help("remove it from evaluator.allowedTools");
        return Err(error.in_file(config::FILE));
    }
    match Backend::of(role, config)? {
        Backend::Command(_) => Ok(()),
        Backend::Model(adapter) => {
            Model::new(adapter, None, &Limits::for_one_answer(Duration::ZERO)).map(drop)
        }
        Backend::Claude => model::claude::find().map_err(|lack| {
            let file = config::FILE;
            let otherwise =
                format!("or set pipeline.agentCommand in {file} to a command that reads a prompt");
            Error::input(format!("no agent is configured for the {role}: {lack}"))
                .help("install Claude Code, and log in")
                .help(otherwise)
        }),
    }
}

/// The first rule in a role's `allowedTools` that is for one of these tools.
pub fn rule_for<'a>(tools: &[&str], settings: &'a config::Role) -> Option<&'a String> {
    let mut rules = settings.allowed_tools.iter();
    rules.find(|rule| tools.contains(&tool_of(rule)))
}

/// The `Edit` in `Edit(src/**)`.
pub fn tool_of(rule: &str) -> &str {
    rule.split_once('(').map_or(rule, |(tool, _)| tool).trim()
}
