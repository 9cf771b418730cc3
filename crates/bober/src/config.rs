//! `bober.config.json`. It is only read, so sections that are not ours are passed over.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use base::error::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use crate::folder::FILE;
use crate::folder::{Bober, read_json};

/// The one setting that lets a risky step run without an approval.
pub const ESCAPE_HATCH: &str = "allowAutopilotRiskyActions";

/// The settings of runbooks and the pipeline.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Config {
    pub project: Project,
    pub planner: Role,
    pub curator: Role,
    pub generator: Role,
    pub evaluator: Role,
    pub documenter: Role,
    pub sprint: Sprint,
    pub pipeline: Pipeline,
    pub commands: BTreeMap<String, Option<String>>,
}

/// What the agents are told of the project.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Project {
    pub name: Option<String>,
    pub mode: Option<String>,
    /// Some settings give the mode under this name.
    r#type: Option<String>,
    pub preset: Option<String>,
}

/// The settings of any role. Those from `branch_pattern` on are each for one.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Role {
    pub enabled: Option<bool>,
    pub command: Option<String>,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub max_turns: Option<u32>,
    pub timeout_ms: Option<u64>,
    pub allowed_tools: Vec<String>,
    pub permission_mode: Option<String>,
    pub branch_pattern: Option<String>,
    pub max_turns_per_sprint: Option<u32>,
    pub max_clarifications: Option<u32>,
    pub max_iterations: Option<u32>,
    pub strategies: Option<Vec<Strategy>>,
    pub panel: Panel,
    pub docs_dir: Option<String>,
    docs_mode: Option<String>,
}

impl Role {
    pub fn commits_docs(&self) -> bool {
        self.docs_mode.is_none() || is(self.docs_mode.as_ref(), "committed")
    }
}

/// One of the checks that a sprint must pass.
#[derive(Clone, Default, Deserialize)]
pub struct Strategy {
    pub r#type: String,
    pub required: bool,
    pub command: Option<String>,
    pub plugin: Option<String>,
    pub label: Option<String>,
    #[serde(default)]
    pub config: Value,
}

/// Whether several evaluators judge a sprint, each through a lens of its own.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Panel {
    pub enabled: bool,
    pub lenses: Vec<String>,
    pub max_concurrent: Option<u16>,
}

/// How many sprints a plan may have, and how large each is to be.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Sprint {
    pub max_sprints: Option<usize>,
    pub sprint_size: Option<String>,
}

/// How a run goes, and how its checkpoints are answered. Runbooks read this section too.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Pipeline {
    pub max_iterations: Option<u32>,
    pub require_approval: Option<bool>,
    pub context_reset: Option<String>,
    pub mode: Option<String>,
    checkpoint_mechanism: Option<String>,
    checkpoint_overrides: BTreeMap<String, String>,
    approval_timeout_ms: Option<u64>,
    pub allow_autopilot_risky_actions: bool,
    pub agent_command: Option<String>,
    pub lesson_skill: Option<String>,
    pub worktree_folder: Option<PathBuf>,
    pub copy_to_worktree: Vec<String>,
}

/// The one section of the settings that checkpoints need.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Checkpoints {
    pipeline: Pipeline,
}

/// Whether a setting has this value, in any letter case.
pub fn is(setting: Option<&String>, value: &str) -> bool {
    setting.is_some_and(|setting| setting.eq_ignore_ascii_case(value))
}

fn read_settings<T: Default + DeserializeOwned>(bober: &Bober) -> Result<T> {
    Config::path(bober).map_or_else(|| Ok(T::default()), |path| read_json(&path))
}

impl Config {
    pub fn path(bober: &Bober) -> Option<PathBuf> {
        [bober.root.join(FILE), bober.path("config.json")]
            .into_iter()
            .find(|path| path.exists())
    }

    pub fn load(bober: &Bober) -> Result<Self> {
        read_settings(bober)
    }

    /// Only the section that a runbook needs, so that a fault in another does not hold up an incident.
    pub fn load_checkpoints(bober: &Bober) -> Result<Self> {
        let Checkpoints { pipeline } = read_settings(bober)?;
        Ok(Self {
            pipeline,
            ..Self::default()
        })
    }

    pub fn is_brownfield(&self) -> bool {
        let mode = self.project.mode.as_ref();
        is(mode.or(self.project.r#type.as_ref()), "brownfield")
    }

    pub fn mode(&self) -> &'static str {
        if self.is_brownfield() {
            "brownfield"
        } else {
            "greenfield"
        }
    }

    pub fn command(&self, key: &str) -> Option<&str> {
        self.commands
            .get(key)?
            .as_deref()
            .filter(|command| !command.trim().is_empty())
    }

    /// Whether a checkpoint is set to this mechanism.
    pub fn uses(&self, checkpoint: &str, mechanism: &str) -> bool {
        let own = self.pipeline.checkpoint_overrides.get(checkpoint);
        let general = self.pipeline.checkpoint_mechanism.as_ref();
        is(own.or(general), mechanism)
    }

    pub fn approval_timeout(&self, seconds: Option<u64>) -> Duration {
        let configured =
            Duration::from_millis(self.pipeline.approval_timeout_ms.unwrap_or(86_400_000));
        seconds.map_or(configured, Duration::from_secs)
    }
}
