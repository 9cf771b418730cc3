//! The roles, and what each gets unless the settings say otherwise.

use std::fmt;

use bober::config::{self, Config};

/// The files that a documenter may write.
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

/// A role's usual model, and its usual limits.
pub struct Defaults {
    pub model: &'static str,
    pub turns: u32,
    pub minutes: u64,
}

impl fmt::Display for Role {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Role {
    pub fn settings(self, config: &Config) -> &config::Role {
        match self {
            Self::Planner => &config.planner,
            Self::Curator => &config.curator,
            Self::Generator => &config.generator,
            Self::Evaluator => &config.evaluator,
            Self::Documenter => &config.documenter,
        }
    }

    pub fn defaults(self) -> Defaults {
        let (model, turns, minutes) = match self {
            Self::Planner => ("opus", 100, 20),
            Self::Curator => ("opus", 25, 10),
            Self::Generator => ("sonnet", 100, 60),
            Self::Evaluator => ("sonnet", 50, 20),
            Self::Documenter => ("sonnet", 50, 5),
        };
        Defaults {
            model,
            turns,
            minutes,
        }
    }

    /// The folders of `.bober` that it is there to write in.
    pub fn writes(self) -> &'static [&'static str] {
        match self {
            Self::Planner => &["specs", "contracts"],
            Self::Curator => &["briefings"],
            Self::Documenter => &["docs"],
            Self::Generator | Self::Evaluator => &[],
        }
    }
}
