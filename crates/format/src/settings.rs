//! The policy's settings.

use std::collections::{BTreeMap, BTreeSet};

use base::error::{Error, Result};
use base::text;
use base::version::MAY_BE_NEWER;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer, Serialize};

use crate::branches::GuardedBranches;
use crate::{Owners, Patterns, SkillFolders, Source, places};

/// What a hook answers when it fails by a fault of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnError {
    #[default]
    Allow,
    Deny,
}

/// How much the results of `eval` and `panel` count at promotion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EvalMode {
    #[default]
    Advisory,
    Gated,
    Enforced,
}

impl EvalMode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Advisory => "advisory",
            Self::Gated => "gated",
            Self::Enforced => "enforced",
        }
    }
}

fn in_any_case<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    word: D,
) -> std::result::Result<T, D::Error> {
    T::deserialize(
        String::deserialize(word)?
            .to_lowercase()
            .into_deserializer(),
    )
}

/// Policies of format 2 may say `"local"`, which is all that `true` means now.
fn yes_or_local<'de, D: Deserializer<'de>>(value: D) -> std::result::Result<bool, D::Error> {
    match toml::Value::deserialize(value)? {
        toml::Value::Boolean(answer) => Ok(answer),
        toml::Value::String(word) if word.eq_ignore_ascii_case("local") => Ok(true),
        _ => Err(serde::de::Error::custom("bootstrap must be true or false")),
    }
}

/// `[eval]`. The judgement itself never reads it, since results are unsigned.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EvalSettings {
    #[serde(deserialize_with = "in_any_case")]
    pub mode: EvalMode,
    pub lenses: Vec<String>,
    /// Custom lenses, by name.
    pub focus: BTreeMap<String, String>,
}

/// `.claude/skill-patch.toml`.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub soak_days: u16,
    pub threshold: usize,
    pub max_diff_lines: usize,
    /// Whether the two bootstrap variables may open a new skill to an agent.
    #[serde(deserialize_with = "yes_or_local")]
    pub bootstrap: bool,
    /// The oldest format of a proposal that format 2 took. Only a migration reads it.
    pub min_format: u32,
    #[serde(deserialize_with = "in_any_case")]
    pub on_error: OnError,
    pub guard_branches: GuardedBranches,
    pub skill_folders: SkillFolders,
    pub protect: Patterns,
    pub leave_out: Patterns,
    pub ignore: Patterns,
    pub scan: Patterns,
    pub eval: EvalSettings,
    pub owners: Vec<Owners>,
    /// By their names.
    pub sources: BTreeMap<String, Source>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            soak_days: 7,
            threshold: 1,
            max_diff_lines: 200,
            bootstrap: true,
            min_format: 1,
            eval: EvalSettings::default(),
            owners: Vec::new(),
            sources: BTreeMap::new(),
            on_error: OnError::Allow,
            guard_branches: GuardedBranches::default(),
            skill_folders: SkillFolders::default(),
            protect: Patterns::default(),
            leave_out: Patterns::default(),
            ignore: Patterns::of(&[
                ".DS_Store",
                "Thumbs.db",
                "desktop.ini",
                "__pycache__",
                "*.pyc",
                ".*.swp",
                "*~",
            ]),
            scan: Patterns::of(&[
                ".claude/lessons",
                ".claude/proposals",
                ".claude/commands",
                ".claude/agents",
                "CLAUDE.md",
                "AGENTS.md",
            ]),
        }
    }
}

impl Settings {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let source = text::decode(bytes).map_err(|error| error.in_file(places::SETTINGS))?;
        let settings: Self = toml::from_str(source).map_err(|error| {
            let line = text::line_at(source.as_bytes(), error.span().map_or(0, |span| span.start));
            // Serde lists the known keys after the unknown one, each in backticks.
            let mut names = error.message().split('`').skip(1).step_by(2);
            let near = names
                .next()
                .and_then(|unknown| text::nearest(unknown, names));
            let alone = source.lines().nth(line.saturating_sub(1)).unwrap_or("");
            let is_misplaced = alone.contains('=')
                && source
                    .lines()
                    .take(line)
                    .any(|above| above.starts_with('['))
                && toml::from_str::<Self>(alone).is_ok();
            let help = match near {
                _ if is_misplaced => "move that line above the first [table]".to_owned(),
                Some(near) => format!("did you mean `{near}`?"),
                None => "correct that line".to_owned(),
            };
            Error::input(format!("{}:{line}: {}", places::SETTINGS, error.message()))
                .help(help)
                .help(MAY_BE_NEWER)
        })?;
        settings.require_usable_sources()?;
        Ok(settings)
    }

    fn require_usable_sources(&self) -> Result<()> {
        let mut seen = BTreeSet::new();
        for (name, source) in &self.sources {
            let twice = source.units.keys().find(|unit| !seen.insert(*unit));
            let twice = twice.map(|unit| format!("names {unit}, which another source has too"));
            if let Some(flaw) = source.flaw(name).or(twice) {
                let error = Error::input(format!("the source \"{name}\" {flaw}"));
                return Err(error.in_file(places::SETTINGS).help("correct that table"));
            }
        }
        Ok(())
    }
}
