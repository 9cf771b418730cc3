//! Running one benchmark against one version of a skill.

use std::time::Instant;

use base::error::Result;
use model::{Masked, Request};
use serde_json::{Value, json};

use super::file::{Benchmark, Scenario};
use super::outcome::{AGGREGATION, About, Judged, Outcome, Overall, Scored, Tally};
use super::score::{Attempt, score};
use crate::events::FALLBACK;
use crate::examiner::Examiner;
use crate::judge::Judgement;
use crate::lab::Lab;
use crate::memory::Caching;
use crate::numbers::{mean, round};
use crate::schema::object_schema;
use crate::settings::JudgeMode;

const INSTRUCTIONS: &str = "Do the task in the message as the skill above directs. Answer with one JSON object and nothing \
else: {\"issues\": [{\"tag\": \"a-short-kebab-case-name\", \"severity\": \"LOW, MEDIUM, HIGH or CRITICAL\", \"suggestion\": \
\"the fix\"}]}. If nothing is wrong, answer {\"issues\": []}.";
/// How far the pass rate and the judge may differ, both from 0 to 1.
const TOLERANCE: f64 = 0.2;

pub fn run(
    examiner: &Examiner,
    benchmark: &Benchmark,
    skill: &str,
    caching: Caching,
) -> Result<Outcome> {
    let (lab, schema) = (examiner.lab, schema());
    let system = Masked::of(&format!("<skill>\n{skill}\n</skill>\n\n{INSTRUCTIONS}"));
    let attempts = examiner.repeat(&benchmark.scenarios, |scenario, repetition| {
        let start = Instant::now();
        let request = Request {
            system: &system,
            prompt: &scenario.prompt(),
            schema: &schema,
        };
        let key = (lab.model.identity(), &system, request.prompt, repetition);
        let answer = examiner.memory.recall(caching, &key, || {
            examiner.require_funds()?;
            lab.model.ask(&request)
        });
        Attempt {
            elapsed_ms: start.elapsed().as_millis(),
            ..score(&answer, scenario, &benchmark.scoring)
        }
    })?;
    let each = Vec::from_iter(benchmark.scenarios.iter().zip(attempts));
    let scenarios = lab.model.for_each(&each, |(scenario, attempts)| {
        aggregate(lab, scenario, attempts)
    })?;
    let tally = Tally::of(&scenarios);
    let health = benchmark.scoring.health_thresholds.health(tally.rate());
    Ok(Outcome {
        benchmark: About {
            skill: benchmark.skill.clone(),
            version: benchmark.benchmark_version.unwrap_or(1),
            owner: benchmark.owner.clone(),
            scenario_count: scenarios.len(),
        },
        model: lab.model.name.clone(),
        repetitions: lab.settings.repetitions,
        overall: Overall { tally, health },
        judge: (lab.mode != JudgeMode::Fixture).then(|| judged(lab, &scenarios, tally)),
        scenarios,
        timestamp: system::now(),
    })
}

fn schema() -> Value {
    let issue = object_schema(json!({
        "tag": {"type": "string"},
        "severity": {"type": "string", "enum": ["LOW", "MEDIUM", "HIGH", "CRITICAL"]},
        "suggestion": {"type": "string"},
    }));
    object_schema(json!({"issues": {"type": "array", "items": issue}}))
}

/// A scenario counts by its worst answer, and that is the one that the judge grades.
fn aggregate(lab: &Lab, scenario: &Scenario, attempts: &[Attempt]) -> Scored {
    let answered = Vec::from_iter(attempts.iter().filter(|attempt| attempt.loss().is_none()));
    let worst = answered.iter().min_by(|a, b| a.score.total_cmp(&b.score));
    let passes = attempts.iter().filter(|attempt| attempt.passed).count();
    let to_judge = worst.filter(|worst| worst.error.is_none() && lab.mode != JudgeMode::Fixture);
    Scored {
        id: scenario.id.clone(),
        name: scenario.name.clone(),
        control: scenario.is_control(),
        category: scenario.category.clone(),
        aggregated_score: worst.map(|worst| worst.score),
        aggregation: AGGREGATION,
        flaky: passes > 0 && passes < answered.len(),
        all_runs_passed: passes == attempts.len(),
        passed: worst.is_some_and(|worst| worst.passed),
        raw_scores: answered.iter().map(|attempt| attempt.score).collect(),
        raw_runs: attempts.to_vec(),
        version: scenario.version,
        validated_by: scenario.validated_by.clone(),
        judge: to_judge.map(|worst| {
            let rubric = lab.rubric.clone().unwrap_or_else(|| scenario.rubric());
            lab.judge.grade(&scenario.prompt(), &rubric, &worst.answer)
        }),
    }
}

fn judged(lab: &Lab, scenarios: &[Scored], tally: Tally) -> Judged {
    let all = scenarios.iter().filter_map(|scored| scored.judge.as_ref());
    let graded = Vec::from_iter(all.clone().filter(|judgement| judgement.is_graded()));
    let forward = mean(graded.iter().map(|judgement| judgement.forward.score));
    let reverse = mean(graded.iter().map(|judgement| judgement.reverse.score));
    let is_by_keywords = all.clone().any(Judgement::is_by_keywords);
    // With a grade missing, the two figures would be of different scenarios.
    let is_whole = graded.len() == scenarios.len();
    let was_compared = lab.mode == JudgeMode::Both && !is_by_keywords && is_whole;
    let figures = tally.rate().zip(forward).filter(|_| was_compared);
    Judged {
        adapter: if is_by_keywords {
            FALLBACK
        } else {
            lab.judge.name()
        },
        forward: forward.map(|grade| round(grade, 3)),
        reverse: reverse.map(|grade| round(grade, 3)),
        recommend_human_review: all
            .clone()
            .any(|judgement| judgement.recommend_human_review),
        fallback_reason: all
            .clone()
            .find_map(|judgement| judgement.fallback_reason.clone()),
        was_compared,
        disagrees: figures.is_some_and(|(rate, grade)| disagree(rate, grade)),
    }
}

pub fn disagree(rate: f64, grade: f64) -> bool {
    (rate - grade / 10.0).abs() > TOLERANCE
}
