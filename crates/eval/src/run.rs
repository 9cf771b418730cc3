//! Running one benchmark against one version of a skill.

use std::time::Instant;

use base::error::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::{Value, json};

use super::benchmark::{Benchmark, Scenario};
use super::judge::{Grader, Item, Judgement, Rubric};
use super::memory::{Caching, Memory};
use super::score::{Attempt, score};
use super::{mean, object_schema, round};
use model::{Masked, Model, Request};

const INSTRUCTIONS: &str = "Do the task in the message as the skill above directs. Answer with one JSON object and nothing \
else: {\"issues\": [{\"tag\": \"a-short-kebab-case-name\", \"severity\": \"LOW, MEDIUM, HIGH or CRITICAL\", \"suggestion\": \
\"the fix\"}]}. If nothing is wrong, answer {\"issues\": []}.";
/// How far the pass rate and the judge may differ, both from 0 to 1.
const TOLERANCE: f64 = 0.2;

/// How one version of a skill did on one benchmark.
#[derive(Serialize)]
pub struct Outcome {
    pub benchmark: Value,
    pub model: String,
    pub repetitions: usize,
    pub overall: Overall,
    pub scenarios: Vec<Scored>,
    pub judge: Option<Judged>,
    pub timestamp: DateTime<Utc>,
}

#[derive(Serialize)]
pub struct Overall {
    pub passed: usize,
    /// The scenarios that got an answer.
    pub total: usize,
    /// The pass rate.
    pub score: f64,
    pub health: &'static str,
}

/// How it did on one scenario, over all repetitions.
#[derive(Serialize)]
pub struct Scored {
    pub id: String,
    name: Option<String>,
    control: bool,
    category: Option<String>,
    /// The Python runner's older name for the same number.
    median_score: Option<f64>,
    /// `None` if no call for it got an answer.
    pub aggregated_score: Option<f64>,
    pub aggregation: &'static str,
    pub flaky: bool,
    all_runs_passed: bool,
    pub passed: bool,
    raw_scores: Vec<f64>,
    pub raw_runs: Vec<Attempt>,
    version: Option<u32>,
    validated_by: Option<String>,
    judge: Option<Judgement>,
}

/// The means over a benchmark's scenarios, from 0 to 10.
#[derive(Serialize)]
pub struct Judged {
    pub adapter: String,
    /// `None` if it graded no answer.
    pub forward: Option<f64>,
    pub reverse: Option<f64>,
    pub recommend_human_review: bool,
    /// Why the keyword scorer stood in for the judge, in any scenario.
    pub fallback_reason: Option<String>,
    /// A judge, and not the keyword scorer, was held against the pass rate.
    #[serde(skip)]
    pub was_compared: bool,
    pub disagrees: bool,
}

/// Asks a model a benchmark's scenarios, and scores the answers.
pub struct Runner<'a> {
    pub model: &'a Model<'a>,
    pub memory: &'a Memory,
    pub repetitions: usize,
    /// Aggregate repetitions by their median, and not by the worst.
    pub median: bool,
    pub grader: Option<&'a Grader<'a>>,
    pub rubric: Option<&'a Rubric>,
    /// Hold the judge against the pass rate.
    pub compares: bool,
    pub tick: &'a (dyn Fn() + Sync),
}

impl Runner<'_> {
    pub fn run(&self, benchmark: &Benchmark, skill: &str, caching: Caching) -> Result<Outcome> {
        let text = json!({"type": "string"});
        let severity = json!({"type": "string", "enum": ["LOW", "MEDIUM", "HIGH", "CRITICAL"]});
        let issue = object_schema(json!({"tag": text, "severity": severity, "suggestion": text}));
        let schema = object_schema(json!({"issues": {"type": "array", "items": issue}}));
        let system = Masked::of(&format!("<skill>\n{skill}\n</skill>\n\n{INSTRUCTIONS}"));
        let calls: Vec<_> = benchmark
            .scenarios
            .iter()
            .flat_map(|it| (0..self.repetitions).map(move |repetition| (it, repetition)))
            .collect();
        let attempts = self.model.for_each(&calls, |(scenario, repetition)| {
            let start = Instant::now();
            let request = Request {
                system: &system,
                prompt: &Masked::of(&scenario.prompt()),
                schema: &schema,
            };
            let key = json!([self.model.identity(), system, request.prompt, repetition]);
            let answer = self
                .memory
                .recall(caching, &key, || self.model.ask(&request));
            (self.tick)();
            Attempt {
                elapsed_ms: start.elapsed().as_millis(),
                ..score(&answer, scenario, &benchmark.scoring)
            }
        })?;
        let each: Vec<_> = benchmark
            .scenarios
            .iter()
            .zip(attempts.chunks(self.repetitions))
            .collect();
        let scenarios = self.model.for_each(&each, |(scenario, attempts)| {
            self.aggregate(scenario, attempts)
        })?;
        let passed = scenarios.iter().filter(|scenario| scenario.passed).count();
        let answered = scenarios.iter().filter(|it| it.aggregated_score.is_some());
        let total = answered.count();
        let rate = passed as f64 / total.max(1) as f64;
        let health = match total {
            0 => "UNKNOWN",
            _ => benchmark.scoring.health_thresholds.of(rate),
        };
        Ok(Outcome {
            benchmark: json!({
                "skill": benchmark.skill, "version": benchmark.benchmark_version.unwrap_or(1),
                "owner": benchmark.owner, "scenario_count": scenarios.len(),
            }),
            model: self.model.name.clone(),
            repetitions: self.repetitions,
            overall: Overall {
                passed,
                total,
                score: round(rate, 3),
                health,
            },
            judge: self.judged(&scenarios, rate),
            scenarios,
            timestamp: system::now(),
        })
    }

    fn aggregate(&self, scenario: &Scenario, attempts: &[Attempt]) -> Scored {
        let mut sorted: Vec<_> = attempts.iter().filter(|it| !it.is_lost()).collect();
        sorted.sort_by(|a, b| a.score.total_cmp(&b.score));
        let counted = sorted.get(if self.median { sorted.len() / 2 } else { 0 });
        let passes = attempts.iter().filter(|attempt| attempt.passed).count();
        let grade = |grader: &Grader| {
            let answer = &counted.filter(|it| it.error.is_none())?.answer;
            let own = rubric_for(scenario);
            Some(grader.grade(&scenario.prompt(), self.rubric.unwrap_or(&own), answer))
        };
        Scored {
            id: scenario.id.clone(),
            name: scenario.name.clone(),
            control: scenario.is_control(),
            category: scenario.category.clone(),
            median_score: counted.map(|it| it.score),
            aggregated_score: counted.map(|it| it.score),
            aggregation: if self.median { "median" } else { "worst" },
            flaky: passes > 0 && passes < sorted.len(),
            all_runs_passed: passes == attempts.len(),
            passed: counted.is_some_and(|it| it.passed),
            raw_scores: attempts
                .iter()
                .filter(|it| !it.is_lost())
                .map(|it| it.score)
                .collect(),
            raw_runs: attempts.to_vec(),
            version: scenario.version,
            validated_by: scenario.validated_by.clone(),
            judge: self.grader.and_then(grade),
        }
    }

    fn judged(&self, scenarios: &[Scored], rate: f64) -> Option<Judged> {
        let all: Vec<_> = scenarios
            .iter()
            .filter_map(|scenario| scenario.judge.as_ref())
            .collect();
        let graded = || all.iter().filter(|it| it.is_graded());
        let forward = mean(graded().map(|it| it.forward.score));
        let reverse = mean(graded().map(|it| it.reverse.score));
        let is_fallback = all
            .iter()
            .any(|judgement| judgement.judge_adapter == "fallback");
        // With a grade missing, the two figures would be of different scenarios.
        let is_whole = graded().count() == scenarios.len();
        let was_compared = self.compares && !is_fallback && is_whole;
        Some(Judged {
            adapter: if is_fallback {
                "fallback"
            } else {
                self.grader?.name()
            }
            .to_owned(),
            forward: forward.map(|it| round(it, 3)),
            reverse: reverse.map(|it| round(it, 3)),
            recommend_human_review: all.iter().any(|judgement| judgement.recommend_human_review),
            fallback_reason: all
                .iter()
                .find_map(|judgement| judgement.fallback_reason.clone()),
            was_compared,
            disagrees: was_compared && forward.is_some_and(|it| disagree(rate, it)),
        })
    }
}

pub fn disagree(rate: f64, judged: f64) -> bool {
    (rate - judged / 10.0).abs() > TOLERANCE
}

/// What a good answer to one scenario does.
fn rubric_for(scenario: &Scenario) -> Rubric {
    let expected = &scenario.expected;
    let descriptions = if scenario.is_control() {
        vec!["No serious issues found".to_owned()]
    } else {
        let fix =
            Some(expected.must_suggest_keywords.join(" or ")).filter(|words| !words.is_empty());
        [scenario.title().to_owned()]
            .into_iter()
            .chain(fix)
            .collect()
    };
    let item = |(description, id): (String, &str)| Item {
        id: json!(id),
        description,
        weight: 1.0,
    };
    let items = descriptions
        .into_iter()
        .zip(["finds", "suggests"])
        .map(item)
        .collect();
    Rubric {
        version: json!(1),
        rubric_id: json!(format!("auto-{}", scenario.id)),
        scoring: Some("weighted_average".to_owned()),
        items,
    }
}

impl Outcome {
    /// `<skill>@v<version>`.
    pub fn id(&self) -> String {
        format!(
            "{}@v{}",
            self.benchmark["skill"].as_str().unwrap_or_default(),
            self.benchmark["version"]
        )
    }

    /// The calls that got no answer at all.
    pub fn lost_calls(&self) -> impl Iterator<Item = &str> {
        let attempts = self
            .scenarios
            .iter()
            .flat_map(|scenario| &scenario.raw_runs);
        attempts
            .filter(|attempt| attempt.is_lost())
            .filter_map(|attempt| attempt.error.as_deref())
    }
}
