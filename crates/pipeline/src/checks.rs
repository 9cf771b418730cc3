//! The configured checks: which command each one is, and how it went.

use std::path::PathBuf;
use std::time::Duration;

use base::error::Result;
use base::limits;
use serde::Serialize;
use system::disk;

use super::detect::Commands;
use super::redirect::Variables;
use super::workspace::Workspace;
use bober::config::{Config, Strategy};
use model::{redact, secrets};
use system::process;

const DEADLINE: Duration = Duration::from_secs(600);
/// The built-in strategies, each with its key in `commands`.
const BUILT_IN: [(&str, &str); 4] = [
    ("build", "build"),
    ("typecheck", "typecheck"),
    ("lint", "lint"),
    ("unit-test", "test"),
];

/// A command that a sprint's work is put to, such as the tests.
#[derive(Clone)]
pub struct Check {
    pub name: String,
    pub command: Option<String>,
    pub is_required: bool,
    pub is_detectable: bool,
    deadline: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Pass,
    Fail,
    Skipped,
}

/// How one check came out.
#[derive(Serialize)]
pub struct Checked {
    pub strategy: String,
    pub required: bool,
    pub result: Mark,
    pub command: Option<String>,
    pub output: String,
    pub details: String,
}

/// Where a check runs.
pub struct Place {
    folder: PathBuf,
    pub variables: Variables,
    /// The user's own, the longest first. What a check prints goes to agents, and these must not.
    secrets: Vec<String>,
}

impl Place {
    pub fn in_worktree(agents: &Workspace, tree: &Workspace) -> Result<Self> {
        let settings = std::env::vars_os()
            .map(|(name, value)| format!("{}={}\n", name.display(), value.display()));
        let mut texts = vec![(String::new(), settings.collect::<String>())];
        for path in agents.secret_files()? {
            let bytes = disk::read(&agents.checkout.root.join(&path), limits::FILE_BYTES)?;
            texts.push((
                path.to_string(),
                String::from_utf8_lossy(&bytes).into_owned(),
            ));
        }
        let mut secrets = Vec::from_iter(
            texts
                .iter()
                .flat_map(|(path, text)| secrets::values(path, text)),
        );
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Ok(Self {
            folder: tree.folder(),
            variables: agents.python_path(&tree.root)?,
            secrets,
        })
    }

    fn hide_secrets(&self, output: &mut String) {
        for secret in &self.secrets {
            *output = output.replace(secret, "[REDACTED]");
        }
    }
}

impl Checked {
    /// A fault that the pipeline found by itself.
    pub fn failure(strategy: &str, details: String) -> Self {
        Self {
            strategy: strategy.to_owned(),
            required: true,
            result: Mark::Fail,
            command: None,
            output: String::new(),
            details,
        }
    }

    pub fn blocks(&self) -> bool {
        self.required && self.result == Mark::Fail
    }
}

/// Without `strategies`, every command that is configured is a check, or else every one that is detected.
pub fn configured(config: &Config, detected: &Commands) -> Vec<Check> {
    let Some(strategies) = config
        .evaluator
        .strategies
        .as_ref()
        .filter(|list| !list.is_empty())
    else {
        let is_configured = BUILT_IN
            .iter()
            .any(|(_, key)| config.command(key).is_some());
        let check = |(name, key): &(&str, &str)| {
            let command = if is_configured {
                config.command(key)
            } else {
                detected.get(*key).map(String::as_str)
            }?;
            Some(Check {
                is_required: *key != "lint" || config.is_brownfield(),
                ..Check::new(name, command)
            })
        };
        return BUILT_IN.iter().filter_map(check).collect();
    };
    let check = |strategy: &Strategy| {
        let kind = strategy.r#type.to_lowercase();
        let key = BUILT_IN
            .iter()
            .find(|(name, _)| *name == kind)
            .map_or(kind.as_str(), |(_, key)| key);
        let usual = || {
            config
                .command(key)
                .or(detected.get(key).map(String::as_str))
        };
        let own = strategy
            .command
            .as_deref()
            .filter(|command| !command.trim().is_empty());
        Check {
            name: strategy
                .label
                .clone()
                .unwrap_or_else(|| strategy.r#type.clone()),
            // A plugin is JavaScript for agent-bober, and the usual command would not be the same check.
            command: own
                .or_else(|| strategy.plugin.is_none().then(usual).flatten())
                .map(str::to_owned),
            is_required: strategy.required,
            is_detectable: strategy.plugin.is_none()
                && BUILT_IN.iter().any(|(_, known)| *known == key),
            deadline: strategy.config["timeout"]
                .as_u64()
                .map_or(DEADLINE, Duration::from_millis),
        }
    };
    strategies.iter().map(check).collect()
}

impl Check {
    pub fn new(name: &str, command: &str) -> Self {
        Self {
            name: name.to_owned(),
            command: Some(command.to_owned()),
            is_required: true,
            is_detectable: false,
            deadline: DEADLINE,
        }
    }

    pub fn optional(self) -> Self {
        Self {
            is_required: false,
            ..self
        }
    }

    pub fn run(&self, place: &Place) -> Result<Checked> {
        let (result, details, output) = match &self.command {
            None => {
                let result = if self.is_required {
                    Mark::Fail
                } else {
                    Mark::Skipped
                };
                (
                    result,
                    "has no command, and none was detected".to_owned(),
                    String::new(),
                )
            }
            Some(script) => {
                let mut command = process::shell(script);
                command
                    .current_dir(&place.folder)
                    .envs(place.variables.clone());
                command.env("PWD", &place.folder).env("CI", "true");
                let mut finished = process::run(command, "", self.deadline)?;
                place.hide_secrets(&mut finished.stdout);
                place.hide_secrets(&mut finished.stderr);
                let result = if finished.succeeded() {
                    Mark::Pass
                } else {
                    Mark::Fail
                };
                (
                    result,
                    finished.ending.to_string(),
                    redact(&finished.tail(40)),
                )
            }
        };
        let strategy = self.name.clone();
        let command = self.command.as_deref().map(redact);
        Ok(Checked {
            strategy,
            required: self.is_required,
            result,
            command,
            output,
            details,
        })
    }
}
