//! Calling a fresh agent in a role: a configured command, `claude -p` with the narrowest tools, or a model.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use base::error::{Error, Result};
use base::text::quote;
use serde_json::{Value, json};
use system::disk;

use super::checks::Check;
use super::outage;
use super::vetting::{Bounds, GIT};
use super::workspace::Workspace;
use bober::config::{self, Config};
use model::{Adapter, Answered, Failure, Limits, Masked, Model, Request, claude};
use system::process::{self, Ending, Finished};

const READING: [&str; 3] = ["Read", "Glob", "Grep"];
const WRITING: [&str; 4] = ["Write", "Edit", "MultiEdit", "NotebookEdit"];
pub const DOCUMENT_ENDINGS: [&str; 4] = [".md", ".mdx", ".rst", ".adoc"];

/// The job that an agent is given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Planner,
    Curator,
    Generator,
    Evaluator,
    Documenter,
}

impl Role {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn settings(self, config: &Config) -> &config::Role {
        match self {
            Self::Planner => &config.planner,
            Self::Curator => &config.curator,
            Self::Generator => &config.generator,
            Self::Evaluator => &config.evaluator,
            Self::Documenter => &config.documenter,
        }
    }

    /// Its model, turns and minutes, unless they are configured.
    fn defaults(self) -> (&'static str, u32, u64) {
        match self {
            Self::Planner => ("opus", 100, 20),
            Self::Curator => ("opus", 25, 10),
            Self::Generator => ("sonnet", 100, 60),
            Self::Evaluator => ("sonnet", 50, 20),
            Self::Documenter => ("sonnet", 50, 5),
        }
    }

    /// The tools that it is offered beyond reading, and the uses of them that are allowed. Any other use is denied.
    fn powers(self, checks: &[Check]) -> (&'static [&'static str], Vec<String>) {
        let edit = |pattern: &str| format!("Edit(./{pattern})");
        match self {
            Self::Curator | Self::Evaluator => (&[], Vec::new()),
            Self::Planner => (
                &["Write", "Edit"],
                vec![edit(".bober/specs/**"), edit(".bober/contracts/**")],
            ),
            Self::Documenter => (
                &["Write", "Edit"],
                DOCUMENT_ENDINGS.map(|it| edit(&format!("**/*{it}"))).into(),
            ),
            Self::Generator => {
                // A bracket would end the rule.
                let own = checks
                    .iter()
                    .filter_map(|it| it.command.clone())
                    .filter(|it| !it.contains(['(', ')']));
                let commands = GIT.iter().map(|verb| format!("git {verb}")).chain(own);
                let rules = commands.map(|command| format!("Bash({command}:*)"));
                (
                    &["Write", "Edit", "Bash", "Skill"],
                    rules.chain([edit("**"), "Skill".to_owned()]).collect(),
                )
            }
        }
    }
}

/// One job for one agent.
pub struct Brief {
    pub role: Role,
    pub instructions: String,
    pub facts: Value,
    /// The shape of the answer, for a model that is reached without an agent.
    pub schema: Value,
    /// For a command, each without `SKILL_PIPELINE_`.
    pub variables: Vec<(&'static str, String)>,
}

/// The agent's JSON, or why there is none.
pub type Reply = std::result::Result<Value, String>;

/// What came of calling an agent.
pub struct Call {
    pub reply: Reply,
    /// The agent could not work at all, so the reply says nothing of the sprint.
    pub is_outage: bool,
    pub cost_usd: Option<f64>,
}

impl Call {
    fn of(reply: Answered<Value>, is_outage: bool, cost_usd: Option<f64>) -> Self {
        Self {
            is_outage: is_outage && reply.is_err(),
            reply: reply.map_err(|failure| failure.message().to_owned()),
            cost_usd: cost_usd.filter(|it| *it >= 0.0),
        }
    }

    fn unstarted(error: Error) -> Self {
        Self::of(Err(Failure::last(error.message)), true, None)
    }

    fn of_client(finished: &Finished) -> Self {
        match claude::Session::of(finished) {
            Ok(session) => {
                let reply = session.text().and_then(|text| model::object_in(&text));
                let has_worked = session.text().is_ok() || session.ran_out_of_turns();
                Self::of(reply, !has_worked, session.spent().usd)
            }
            // It ended by itself with no report, as it does on a bad flag or a bad installation.
            Err(failure) => Self::of(
                Err(failure),
                matches!(finished.ending, Ending::Exited(1..128)),
                None,
            ),
        }
    }

    fn of_command(finished: &Finished) -> Self {
        let answer = model::object_in(&finished.stdout);
        let cost = answer
            .as_ref()
            .ok()
            .and_then(|it| it["total_cost_usd"].as_f64());
        match outage::of_command(finished) {
            _ if finished.succeeded() && answer.is_ok() => Self::of(answer, false, cost),
            Some(why) => Self::of(Err(Failure::last(why)), true, cost),
            None if finished.succeeded() => Self::of(answer, false, cost),
            None => Self::of(Err(model::failed("it", finished)), false, cost),
        }
    }
}

enum Backend<'a> {
    Command(&'a str),
    Claude,
    Model(Adapter),
}

/// Starts the agent that the settings name for each role.
pub struct Agents<'a> {
    pub config: &'a Config,
    pub workspace: &'a Workspace,
    pub checks: Vec<Check>,
    /// What one agent may spend.
    pub budget_usd: Option<f64>,
}

impl Agents<'_> {
    fn backend(&self, role: Role) -> Result<Backend<'_>> {
        let settings = role.settings(self.config);
        let name = role.name();
        if let Some(script) = settings.command.as_ref().or(self
            .config
            .pipeline
            .agent_command
            .as_ref())
        {
            return Ok(Backend::Command(script));
        }
        match (
            settings
                .provider
                .as_deref()
                .unwrap_or("claude")
                .to_lowercase()
                .as_str(),
            role,
        ) {
            ("anthropic" | "claude" | "claude-code", _) => Ok(Backend::Claude),
            ("openai", Role::Evaluator) => Ok(Backend::Model(Adapter::Openai)),
            ("google" | "gemini", Role::Evaluator) => Ok(Backend::Model(Adapter::Gemini)),
            ("local" | "openai-compat", Role::Evaluator) => Ok(Backend::Model(Adapter::Local)),
            (other, _) => Err(Error::input(format!(
                "the {name} cannot run on the provider {other}"
            ))
            .help(format!(
                "set {name}.command to an agent that can, or remove {name}.provider"
            ))
            .in_file(config::FILE)),
        }
    }

    /// Finds what would fail every try, before any is spent.
    pub fn ensure(&self, role: Role) -> Result<()> {
        let allowed = &role.settings(self.config).allowed_tools;
        if let Some(rule) = allowed
            .iter()
            .find(|rule| role == Role::Evaluator && WRITING.contains(&tool_of(rule)))
        {
            let error = Error::input(format!(
                "an evaluator gets no tool that writes, such as {rule}"
            ));
            return Err(error
                .help("remove it from evaluator.allowedTools")
                .in_file(config::FILE));
        }
        match self.backend(role)? {
            Backend::Command(_) => Ok(()),
            Backend::Model(adapter) => {
                Model::new(adapter, None, &Limits::for_one_answer(Duration::ZERO)).map(drop)
            }
            Backend::Claude => claude::find().map_err(|lack| {
                Error::input(format!(
                    "no agent is configured for the {}: {lack}",
                    role.name()
                ))
                .help("install Claude Code, and log in")
                .help(format!(
                    "or set pipeline.agentCommand in {} to a command that reads a prompt",
                    config::FILE
                ))
            }),
        }
    }

    pub fn ask(&self, brief: &Brief) -> Call {
        self.start(brief).unwrap_or_else(Call::unstarted)
    }

    fn start(&self, brief: &Brief) -> Result<Call> {
        let (role, settings) = (brief.role, brief.role.settings(self.config));
        let deadline = settings.timeout_ms.map_or(
            Duration::from_secs(60 * role.defaults().2),
            Duration::from_millis,
        );
        // Claude Code inlines the file that an `@path` names. As a JSON escape, the sign means the same and does not.
        let facts = format!("{:#}", brief.facts).replace('@', "\\u0040");
        let backend = self.backend(role)?;
        let scratch = disk::scratch()?;
        let mut command = match backend {
            Backend::Command(script) => process::shell(script),
            Backend::Claude => {
                let mut command = self.claude(role);
                command
                    .arg("--settings")
                    .arg(self.settings(role, scratch.path())?);
                command.envs(self.workspace.python_path(&self.workspace.root)?);
                command
            }
            Backend::Model(adapter) => {
                let limits = Limits::for_one_answer(deadline);
                let model = Model::new(adapter, settings.model.as_deref(), &limits)?;
                let request = Request {
                    system: &Masked::of(&brief.instructions),
                    prompt: &Masked::of_json(&brief.facts),
                    schema: &brief.schema,
                };
                let reply = model.ask(&request);
                let is_outage = matches!(reply, Err(Failure::Unreachable(..)));
                return Ok(Call::of(reply, is_outage, None));
            }
        };
        command
            .current_dir(self.workspace.folder())
            .env("PWD", self.workspace.folder())
            .env_remove("CLAUDE_PROJECT_DIR")
            .env("SKILL_PIPELINE_ROLE", role.name());
        command.envs(
            brief
                .variables
                .iter()
                .map(|(name, it)| (format!("SKILL_PIPELINE_{name}"), it.replace('\0', ""))),
        );
        let prompt = format!("{}\n{facts}\n", brief.instructions);
        let finished = process::run(command, &prompt, deadline)?;
        Ok(match backend {
            Backend::Claude => Call::of_client(&finished),
            _ => Call::of_command(&finished),
        })
    }

    /// Writes the settings that keep Claude Code in the worktree, into a folder that it cannot read.
    fn settings(&self, role: Role, folder: &Path) -> Result<PathBuf> {
        let own = role.settings(self.config);
        let has_rule_for = |tools: &[&str]| {
            own.permission_mode.is_some()
                || own
                    .allowed_tools
                    .iter()
                    .any(|rule| tools.contains(&tool_of(rule)))
        };
        let bounds = Bounds {
            worktree: self.workspace.root.clone(),
            checks: self
                .checks
                .iter()
                .filter_map(|check| check.command.clone())
                .collect(),
            allows_more: has_rule_for(&["Bash"]),
        };
        let [bounds_file, settings_file] =
            ["bounds.json", "settings.json"].map(|name| folder.join(name));
        disk::replace(&bounds_file, json!(bounds).to_string().as_bytes(), 0o600)?;
        let program = std::env::current_exe()
            .map_err(|error| disk::failed("find", Path::new(super::PROGRAM), &error))?;
        let [program, bounds_file] =
            [program, bounds_file].map(|path| quote(&path.to_string_lossy()));
        let hook =
            json!({"type": "command", "command": format!("{program} vet {bounds_file} || exit 2")});

        // The client may need the rest of the local settings to log in. Their hooks are in the worktree.
        let mut settings = Value::Object(self.workspace.local_settings()?);
        settings["hooks"] = json!({"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]});
        settings["disableAllHooks"] = json!(false);
        settings["permissions"] = json!({
            claude::NO_READS_OUTSIDE: !has_rule_for(&READING),
            claude::NO_WRITES_OUTSIDE: !has_rule_for(&WRITING),
        });
        disk::replace(&settings_file, settings.to_string().as_bytes(), 0o600)?;
        Ok(settings_file)
    }

    /// No flag here turns hooks or project settings off, so the sentinel watches these agents like any other.
    fn claude(&self, role: Role) -> Command {
        let settings = role.settings(self.config);
        let (model, turns, _) = role.defaults();
        let (tools, mut rules) = role.powers(&self.checks);
        rules.extend(settings.allowed_tools.iter().cloned());
        let extra = settings.allowed_tools.iter().map(|rule| tool_of(rule));
        let tools: Vec<_> = READING
            .into_iter()
            .chain(tools.iter().copied())
            .chain(extra)
            .collect();
        let mut command = Command::new("claude");
        command.args([
            "-p",
            "--output-format=json",
            "--no-session-persistence",
            "--strict-mcp-config",
        ]);
        command.arg(format!(
            "--model={}",
            settings.model.as_deref().unwrap_or(model)
        ));
        command.arg(format!(
            "--max-turns={}",
            settings
                .max_turns_per_sprint
                .or(settings.max_turns)
                .unwrap_or(turns)
        ));
        command.arg(format!(
            "--permission-mode={}",
            settings.permission_mode.as_deref().unwrap_or("dontAsk")
        ));
        command.args(
            self.budget_usd
                .map(|it| format!("--max-budget-usd={it:.6}")),
        );
        command.arg(format!("--tools={}", tools.join(",")));
        command.args(rules.iter().map(|rule| format!("--allowedTools={rule}")));
        if role == Role::Generator {
            command.args(
                [config::FILE, ".bober/**"]
                    .map(|catalog| format!("--disallowedTools=Edit(./{catalog})")),
            );
        }
        command
    }
}

fn tool_of(rule: &str) -> &str {
    rule.split_once('(').map_or(rule, |(tool, _)| tool).trim()
}
