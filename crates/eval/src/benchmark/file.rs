//! A skill's benchmark file. Unknown keys are ignored.

use std::collections::HashSet;

use base::error::{Error, Result};
use base::{frontmatter, text};
use model::{Mask, Masked};
use serde::{Deserialize, Serialize};

use crate::judge::Rubric;

const MOST_SCENARIOS: usize = 50;
const LONGEST_INPUT: usize = 4_000;

/// A skill's benchmark file: scenarios, and how to score the answers.
#[derive(Debug, Deserialize)]
pub struct Benchmark {
    pub skill: String,
    pub benchmark_version: Option<u32>,
    pub owner: Option<String>,
    pub scoring: Scoring,
    pub scenarios: Vec<Scenario>,
}

/// What each part of an answer earns, and how much is a pass.
#[derive(Debug, Deserialize)]
#[serde(default)]
pub struct Scoring {
    pub pass_threshold: f64,
    pub tag_weight: f64,
    pub suggestion_weight: f64,
    pub severity_weight: f64,
    pub health_thresholds: Thresholds,
}

impl Default for Scoring {
    fn default() -> Self {
        Self {
            pass_threshold: 0.7,
            tag_weight: 0.5,
            suggestion_weight: 0.3,
            severity_weight: 0.2,
            health_thresholds: Thresholds::default(),
        }
    }
}

/// The pass rates at which the health changes.
#[derive(Debug, Deserialize)]
#[serde(default)]
pub struct Thresholds {
    critical: f64,
    warning: f64,
    healthy: f64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            critical: 0.4,
            warning: 0.6,
            healthy: 0.8,
        }
    }
}

/// A pass rate in one word.
#[derive(PartialEq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Health {
    Unknown,
    Critical,
    Warning,
    Ok,
    Healthy,
}

impl Thresholds {
    pub fn health(&self, rate: Option<f64>) -> Health {
        match rate {
            None => Health::Unknown,
            Some(rate) if rate < self.critical => Health::Critical,
            Some(rate) if rate < self.warning => Health::Warning,
            Some(rate) if rate >= self.healthy => Health::Healthy,
            Some(_) => Health::Ok,
        }
    }
}

/// One input for the model, and what a good answer holds.
#[derive(Debug, Deserialize)]
pub struct Scenario {
    pub id: String,
    pub name: Option<String>,
    pub category: Option<String>,
    pub version: Option<u32>,
    pub validated_by: Option<String>,
    control: Option<bool>,
    #[serde(default)]
    input: Input,
    prompt_template: Option<String>,
    #[serde(default)]
    pub expected: Expected,
}

#[derive(Debug, Default, Deserialize)]
struct Input {
    language: Option<String>,
    content: Option<String>,
}

/// What a good answer says, and what it does not.
#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Expected {
    pub must_flag_tags: Vec<String>,
    pub acceptable_alternative_tags: Vec<String>,
    pub must_suggest_keywords: Vec<String>,
    pub must_identify_severity: Option<String>,
    pub must_not_flag_tags: Vec<String>,
}

impl Scenario {
    /// A control is input that only looks wrong. Many say so by `CTRL` in their id alone.
    pub fn is_control(&self) -> bool {
        let mut parts = self.id.split(['-', '_']);
        let is_so_named = parts.any(|part| part.eq_ignore_ascii_case("CTRL"));
        self.control.unwrap_or(is_so_named)
    }

    fn expects_nothing(&self) -> bool {
        self.expected == Expected::default() && !self.is_control()
    }

    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }

    /// The input is masked before it is cut, since a secret that is cut in two would not be recognised.
    pub fn prompt(&self) -> Masked {
        let mut mask = Mask::default();
        let template = self.prompt_template.as_deref().unwrap_or("").trim_end();
        let whole = self.input.content.as_deref().unwrap_or("").trim_end();
        let content = text::cut(&mask.text(whole), LONGEST_INPUT, "\n[the rest is cut off]");
        let fence = text::fence_for(&content);
        let language = self.input.language.as_deref().unwrap_or("text");
        mask.text(&format!(
            "{template}\n\n{fence}{language}\n{content}\n{fence}"
        ))
    }

    /// What a good answer does, for a judge.
    pub fn rubric(&self) -> Rubric {
        let fix = self.expected.must_suggest_keywords.join(" or ");
        let finds = ("finds", self.title().to_owned());
        let items = match (self.is_control(), fix.is_empty()) {
            (true, _) => vec![("finds", "No serious issues found".to_owned())],
            (false, true) => vec![finds],
            (false, false) => vec![finds, ("suggests", fix)],
        };
        Rubric::even(format!("auto-{}", self.id), items)
    }
}

/// Why a well-formed file could give no meaningful score.
#[derive(Debug, thiserror::Error)]
enum Flaw<'a> {
    #[error("a benchmark has 1 to {MOST_SCENARIOS} scenarios")]
    Size,
    /// At zero, an answer that scored nothing would pass.
    #[error("pass_threshold must be above 0")]
    Threshold,
    #[error("{0} must be a number from 0 up")]
    Weight(&'a str),
    #[error("{0} has nothing under `expected`, so it could never pass")]
    NothingExpected(&'a str),
    #[error("two scenarios have the id {0}")]
    Twice(&'a str),
}

impl Flaw<'_> {
    /// The last line that names what is wrong.
    fn line_in(&self, source: &str) -> usize {
        let word = match self {
            Self::Size => "scenarios:",
            Self::Threshold => "pass_threshold",
            Self::Weight(word) | Self::NothingExpected(word) | Self::Twice(word) => word,
        };
        text::line_at(source.as_bytes(), source.rfind(word).unwrap_or(0))
    }
}

impl Benchmark {
    pub fn parse(path: &str, bytes: &[u8]) -> Result<Self> {
        Self::read(bytes).map_err(|error| match error.help.is_empty() {
            true => error.help("correct the benchmark").in_file(path),
            false => error.in_file(path),
        })
    }

    fn read(bytes: &[u8]) -> Result<Self> {
        base::limits::require(bytes, base::limits::DOCUMENT_BYTES)?;
        let source = text::decode(bytes)?;
        let benchmark: Self = frontmatter::yaml(source)?;
        if let Some(flaw) = benchmark.flaw() {
            let line = flaw.line_in(source);
            return Err(Error::input(format!("line {line}: {flaw}")));
        }
        Ok(benchmark)
    }

    fn flaw(&self) -> Option<Flaw<'_>> {
        let (scenarios, scoring) = (&self.scenarios, &self.scoring);
        if !(1..=MOST_SCENARIOS).contains(&scenarios.len()) {
            return Some(Flaw::Size);
        }
        if scoring.pass_threshold.is_nan() || scoring.pass_threshold <= 0.0 {
            return Some(Flaw::Threshold);
        }
        for (key, weight) in [
            ("tag_weight", scoring.tag_weight),
            ("suggestion_weight", scoring.suggestion_weight),
            ("severity_weight", scoring.severity_weight),
        ] {
            if !(0.0..f64::INFINITY).contains(&weight) {
                return Some(Flaw::Weight(key));
            }
        }
        if let Some(scenario) = scenarios.iter().find(|scenario| scenario.expects_nothing()) {
            return Some(Flaw::NothingExpected(&scenario.id));
        }
        let mut ids = HashSet::new();
        let twice = scenarios.iter().find(|scenario| !ids.insert(&scenario.id));
        twice.map(|scenario| Flaw::Twice(&scenario.id))
    }
}
