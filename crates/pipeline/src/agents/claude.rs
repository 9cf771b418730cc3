//! Claude Code as an agent: `claude -p` with the narrowest tools, held inside the worktree.

use std::path::{Path, PathBuf};
use std::process::Command;

use base::error::Result;
use base::text::{compact_json, quote};
use bober::config;
use model::claude::{NO_READS_OUTSIDE, NO_WRITES_OUTSIDE};
use serde_json::{Value, json};
use system::disk;

use super::agent::{Agent, WRITING, rule_for, tool_of};
use super::role::{DOCUMENT_ENDINGS, Role};
use super::vetting::{Bounds, GIT};
use crate::words::PROGRAM;

const READING: [&str; 3] = ["Read", "Glob", "Grep"];

/// No flag here turns hooks or project settings off, so the sentinel watches these agents like any
/// other. `scratch` is a folder that the agent cannot read, and must last as long as it runs.
pub fn command(agent: &Agent, scratch: &Path) -> Result<Command> {
    let (own, usual) = (agent.role.settings(agent.config), agent.role.defaults());
    let model = own.model.as_deref().unwrap_or(usual.model);
    let turns = own.max_turns_per_sprint.or(own.max_turns);
    let mode = own.permission_mode.as_deref().unwrap_or("dontAsk");
    let mut tools = [&READING, tools(agent.role)].concat();
    tools.extend(own.allowed_tools.iter().map(|rule| tool_of(rule)));

    let mut command = Command::new("claude");
    command.args(["-p", "--output-format=json"]);
    command.args(["--no-session-persistence", "--strict-mcp-config"]);
    command.arg(format!("--model={model}"));
    command.arg(format!("--max-turns={}", turns.unwrap_or(usual.turns)));
    command.arg(format!("--permission-mode={mode}"));
    if let Some(budget) = agent.budget_usd {
        command.arg(format!("--max-budget-usd={budget:.6}"));
    }
    command.arg(format!("--tools={}", tools.join(",")));
    for rule in allowed_uses(agent).iter().chain(&own.allowed_tools) {
        command.arg(format!("--allowedTools={rule}"));
    }
    if agent.role == Role::Generator {
        let denied = [config::FILE, ".bober/**"].map(edit);
        command.args(denied.map(|rule| format!("--disallowedTools={rule}")));
    }
    command
        .arg("--settings")
        .arg(write_settings(agent, scratch)?);
    command.envs(agent.workspace.python_path(&agent.workspace.root)?);
    Ok(command)
}

/// The tools that a role is offered beyond reading.
fn tools(role: Role) -> &'static [&'static str] {
    match role {
        Role::Curator | Role::Evaluator => &[],
        Role::Planner | Role::Documenter => &["Write", "Edit"],
        Role::Generator => &["Write", "Edit", "Bash", "Skill"],
    }
}

/// Any other use of those tools is denied.
fn allowed_uses(agent: &Agent) -> Vec<String> {
    match agent.role {
        Role::Curator | Role::Evaluator => Vec::new(),
        Role::Planner => vec![edit(".bober/specs/**"), edit(".bober/contracts/**")],
        Role::Documenter => DOCUMENT_ENDINGS
            .map(|end| edit(&format!("**/*{end}")))
            .into(),
        Role::Generator => {
            let git = GIT.map(|verb| format!("git {verb}"));
            // A bracket would end the rule.
            let checks = agent
                .checks
                .iter()
                .filter(|check| !check.contains(['(', ')']));
            let rules = git
                .iter()
                .chain(checks)
                .map(|start| format!("Bash({start}:*)"));
            rules.chain([edit("**"), "Skill".to_owned()]).collect()
        }
    }
}

fn edit(pattern: &str) -> String {
    format!("Edit(./{pattern})")
}

/// Whether the user has given the role more than we do, for one of these tools.
fn is_widened(tools: &[&str], settings: &config::Role) -> bool {
    settings.permission_mode.is_some() || rule_for(tools, settings).is_some()
}

/// Writes the settings that keep the agent in the worktree, and gives their path.
fn write_settings(agent: &Agent, folder: &Path) -> Result<PathBuf> {
    let own = agent.role.settings(agent.config);
    let bounds = Bounds {
        worktree: agent.workspace.root.clone(),
        checks: agent.checks.clone(),
        allows_more: is_widened(&["Bash"], own),
    };
    let bounds_file = folder.join("bounds.json");
    disk::replace(&bounds_file, compact_json(&bounds).as_bytes(), 0o600)?;
    let program = std::env::current_exe().map(|own| own.with_file_name(PROGRAM));
    let program = program.map_err(|error| disk::failed("find", Path::new(PROGRAM), &error))?;
    let [program, bounds_file] = [program, bounds_file].map(|path| quote(&path.to_string_lossy()));
    let vet = format!("{program} vet {bounds_file} || exit 2");

    // The client may need the rest of the local settings to log in. Their hooks are in the worktree.
    let mut settings = Value::Object(agent.workspace.local_settings()?);
    let hook = json!({"type": "command", "command": vet});
    settings["hooks"] = json!({"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]});
    settings["disableAllHooks"] = false.into();
    settings["permissions"] = Value::from_iter([
        (NO_READS_OUTSIDE, !is_widened(&READING, own)),
        (NO_WRITES_OUTSIDE, !is_widened(&WRITING, own)),
    ]);
    let file = folder.join("settings.json");
    disk::replace(&file, compact_json(&settings).as_bytes(), 0o600)?;
    Ok(file)
}
