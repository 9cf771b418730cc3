//! The configured checks: which command each one is, and how it went.

use std::time::Duration;

use bober::config::{Config, Strategy};
use model::redact;
use serde::Serialize;
use system::terminal::{DIM, GREEN, PLAIN, Page, RED, YELLOW};

use super::detect::Commands;

const DEADLINE: Duration = Duration::from_secs(600);
/// The built-in strategies, each with its key in `commands`.
const BUILT_IN: [(&str, &str); 4] = [
    ("build", "build"),
    ("typecheck", "typecheck"),
    ("lint", "lint"),
    ("unit-test", "test"),
];

/// A command that a sprint's work is put to, such as the tests. Agents are told of it in this shape.
#[derive(Serialize)]
pub struct Check {
    pub name: String,
    pub command: Option<String>,
    pub required: bool,
    /// If it has no command, a manifest that comes later may suggest one.
    #[serde(skip)]
    pub is_detectable: bool,
    #[serde(skip)]
    pub deadline: Duration,
}

/// How a check, a criterion or a whole try came out.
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
    /// How it ended, such as `exited with 1`.
    pub details: String,
}

/// Without `strategies`, each configured command is a check, or else each one that is detected.
pub fn configured(config: &Config, detected: &Commands) -> Vec<Check> {
    let strategies = config.evaluator.strategies.iter().flatten();
    let mut checks = Vec::from_iter(strategies.map(|one| Check::of(one, config, detected)));
    if !checks.is_empty() {
        return checks;
    }
    let is_configured = BUILT_IN
        .iter()
        .any(|(_, key)| config.command(key).is_some());
    for (name, key) in BUILT_IN {
        let detected = detected.get(key).filter(|_| !is_configured);
        if let Some(command) = config.command(key).or(detected.map(String::as_str)) {
            checks.push(Check {
                required: key != "lint" || config.is_brownfield(),
                ..Check::new(name, Some(command))
            });
        }
    }
    checks
}

impl Check {
    /// A required check.
    pub fn new(name: &str, command: Option<&str>) -> Self {
        Self {
            name: name.to_owned(),
            command: command.map(str::to_owned),
            required: true,
            is_detectable: false,
            deadline: DEADLINE,
        }
    }

    fn of(strategy: &Strategy, config: &Config, detected: &Commands) -> Self {
        let kind = strategy.r#type.to_lowercase();
        let built_in = BUILT_IN
            .iter()
            .find(|(name, key)| *name == kind || *key == kind);
        let key = built_in.map_or(kind.as_str(), |(_, key)| key);
        let usual = config
            .command(key)
            .or(detected.get(key).map(String::as_str));
        // A plugin is JavaScript for agent-bober, and the usual command would not be the same check.
        let usual = usual.filter(|_| strategy.plugin.is_none());
        let own = strategy.command.as_deref();
        let command = own.filter(|own| !own.trim().is_empty()).or(usual);
        let timeout = strategy.config["timeout"].as_u64();
        Self {
            required: strategy.required,
            is_detectable: strategy.plugin.is_none() && built_in.is_some(),
            deadline: timeout.map_or(DEADLINE, Duration::from_millis),
            ..Self::new(strategy.label.as_ref().unwrap_or(&strategy.r#type), command)
        }
    }

    pub fn came_out(&self, result: Mark, details: String) -> Checked {
        Checked {
            strategy: self.name.clone(),
            required: self.required,
            result,
            command: self.command.as_deref().map(redact),
            output: String::new(),
            details,
        }
    }
}

impl Checked {
    /// Whether it fails the try.
    pub fn blocks(&self) -> bool {
        self.required && self.result == Mark::Fail
    }

    pub fn print(&self) {
        let (colour, ending) = match self.result {
            Mark::Pass => (GREEN, "passed".to_owned()),
            _ if self.blocks() => (RED, self.details.clone()),
            _ => (YELLOW, format!("{} (optional)", self.details)),
        };
        let name = format!("  Check {}: ", self.strategy);
        let mut page = Page::default();
        page.parts(&[(PLAIN, &name), (colour, &ending)]);
        if self.blocks() {
            page.quoted(DIM, &self.output);
        }
        page.print();
    }
}
