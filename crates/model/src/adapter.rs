//! The ways to reach a model, and what each needs.

use base::error::Error;
use clap::ValueEnum;
use system::variable;

use crate::identity::UNNAMED;

/// A way to reach a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Adapter {
    /// The `claude` command
    Claude,
    Openai,
    Gemini,
    /// An OpenAI-compatible server at SKILL_PATCH_LOCAL_URL
    Local,
    /// The command in SKILL_PATCH_MODEL_COMMAND, which reads a prompt on standard input
    Command,
}

impl Adapter {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Openai => "openai",
            Self::Gemini => "gemini",
            Self::Local => "local",
            Self::Command => "command",
        }
    }

    /// The adapter that `CEO_HOOK_ADAPTER` names as the one that agents run on.
    pub fn main() -> Option<Self> {
        // The variable may name a client for which we have no adapter.
        Self::from_str(&variable("CEO_HOOK_ADAPTER")?, true).ok()
    }

    /// The model to ask if the command line names none.
    pub(crate) fn usual_model(self) -> String {
        let small = match self {
            Self::Claude => "claude-haiku-5-5",
            Self::Openai => "gpt-6-luna",
            Self::Gemini => "gemini-3.5-flash-lite",
            Self::Local => UNNAMED,
            Self::Command => "command",
        };
        let setting = format!("SKILL_PATCH_{}_MODEL", self.name().to_uppercase());
        variable(&setting).unwrap_or_else(|| small.to_owned())
    }
}

/// What an adapter needs, and this machine does not have.
#[derive(Debug, thiserror::Error)]
pub enum Lack {
    #[error("{0} is not set")]
    Variable(&'static str),
    #[error("there is no `claude` on PATH")]
    Claude,
}

impl Lack {
    pub(crate) fn report(self, adapter: Adapter) -> Error {
        let name = adapter.name();
        Error::input(format!("no model is configured for the {name} adapter: {self}"))
            .help("claude: install Claude Code, and log in")
            .help("openai, gemini: set OPENAI_API_KEY or GEMINI_API_KEY")
            .help("local: set SKILL_PATCH_LOCAL_URL, such as http://127.0.0.1:8080/v1")
            .help("command: set SKILL_PATCH_MODEL_COMMAND to a command that reads a prompt on standard input")
            .help("then choose one with --adapter, or --judge-adapter for the judge")
    }
}

pub fn required(name: &'static str) -> Result<String, Lack> {
    variable(name).ok_or(Lack::Variable(name))
}
