//! A skill's benchmark file, in the Python tool's format. Unknown keys are ignored.

use base::error::{Error, Result};
use base::{frontmatter, text};
use serde::Deserialize;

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

#[derive(Debug, Deserialize)]
#[serde(default)]
pub struct Scoring {
    pub pass_threshold: f64,
    pub tag_weight: f64,
    pub suggestion_weight: f64,
    pub severity_weight: f64,
    pub health_thresholds: Health,
}

impl Default for Scoring {
    fn default() -> Self {
        let health_thresholds = Health::default();
        Self {
            pass_threshold: 0.7,
            tag_weight: 0.5,
            suggestion_weight: 0.3,
            severity_weight: 0.2,
            health_thresholds,
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(default)]
pub struct Health {
    critical: f64,
    warning: f64,
    healthy: f64,
}

impl Default for Health {
    fn default() -> Self {
        Self {
            critical: 0.4,
            warning: 0.6,
            healthy: 0.8,
        }
    }
}

impl Health {
    pub fn of(&self, score: f64) -> &'static str {
        match score {
            _ if score < self.critical => "CRITICAL",
            _ if score < self.warning => "WARNING",
            _ if score >= self.healthy => "HEALTHY",
            _ => "OK",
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
    /// Input that only looks wrong. Most shipped controls say so by `CTRL` in their id alone.
    pub fn is_control(&self) -> bool {
        self.control.unwrap_or_else(|| {
            self.id
                .split(['-', '_'])
                .any(|part| part.eq_ignore_ascii_case("CTRL"))
        })
    }

    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }

    pub fn prompt(&self) -> String {
        let whole = self.input.content.as_deref().unwrap_or_default().trim_end();
        let content = text::cut(whole, LONGEST_INPUT, "\n[the rest is cut off]");
        let fence = text::fence_for(&content);
        let language = self.input.language.as_deref().unwrap_or("text");
        format!(
            "{}\n\n{fence}{language}\n{content}\n{fence}",
            self.prompt_template
                .as_deref()
                .unwrap_or_default()
                .trim_end()
        )
    }
}

impl Benchmark {
    pub fn parse(path: &str, bytes: &[u8]) -> Result<Self> {
        Self::read(bytes).map_err(|error| {
            if error.help.is_empty() {
                error.help("correct the benchmark")
            } else {
                error
            }
            .in_file(path)
        })
    }

    fn read(bytes: &[u8]) -> Result<Self> {
        let source = text::decode(bytes)?;
        let benchmark: Self = frontmatter::yaml(source)?;
        let last_line_with =
            |word: &str| text::line_at(source.as_bytes(), source.rfind(word).unwrap_or_default());
        let refuse = |word: &str, why: String| {
            Err(Error::input(format!(
                "line {}: {why}",
                last_line_with(word)
            )))
        };
        if !(1..=MOST_SCENARIOS).contains(&benchmark.scenarios.len()) {
            return refuse(
                "scenarios:",
                format!("a benchmark has 1 to {MOST_SCENARIOS} scenarios"),
            );
        }
        // At zero, an answer that scored nothing would pass.
        if benchmark.scoring.pass_threshold.partial_cmp(&0.0) != Some(std::cmp::Ordering::Greater) {
            return refuse(
                "pass_threshold",
                "pass_threshold must be above 0".to_owned(),
            );
        }
        let Scoring {
            tag_weight,
            suggestion_weight,
            severity_weight,
            ..
        } = benchmark.scoring;
        let weights = [
            ("tag_weight", tag_weight),
            ("suggestion_weight", suggestion_weight),
            ("severity_weight", severity_weight),
        ];
        if let Some((key, _)) = weights
            .iter()
            .find(|(_, weight)| !(0.0..f64::INFINITY).contains(weight))
        {
            return refuse(key, format!("{key} must be a number from 0 up"));
        }
        if let Some(scenario) = benchmark
            .scenarios
            .iter()
            .find(|it| it.expected == Expected::default() && !it.is_control())
        {
            return refuse(
                &scenario.id,
                format!(
                    "{} has nothing under `expected`, so it could never pass",
                    scenario.id
                ),
            );
        }
        let mut ids = std::collections::HashSet::new();
        match benchmark
            .scenarios
            .iter()
            .find(|scenario| !ids.insert(&scenario.id))
        {
            Some(twice) => refuse(&twice.id, format!("two scenarios have the id {}", twice.id)),
            None => Ok(benchmark),
        }
    }
}
