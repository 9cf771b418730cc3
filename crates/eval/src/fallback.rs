//! The keyword scorer: the share of each rubric item's words that a response uses. It needs no model.

use std::collections::HashSet;

use serde_json::json;

use super::judge::{Grade, Rubric};
use super::round;

const STOP_WORDS: &str =
    "all and any are each every for from has have its least one that the this was were will with";

/// Runs that start with a letter and go on with letters, digits, `_` or `-`.
fn tokens(text: &str) -> HashSet<String> {
    let lower = text.to_lowercase();
    let runs = lower.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    runs.map(|run| {
        run.trim_start_matches(|c: char| !c.is_ascii_alphabetic())
            .to_owned()
    })
    .collect()
}

pub fn grade(rubric: &Rubric, response: &str) -> Grade {
    let used = tokens(response);
    let mut matched = 0;
    let mut total = 0;
    let mut earned = 0.0;
    let mut breakdown = Vec::new();
    for item in &rubric.items {
        let mut keywords = tokens(&item.description);
        keywords.retain(|word| word.len() >= 3 && !STOP_WORDS.split(' ').any(|stop| stop == word));
        let found = keywords.intersection(&used).count();
        let fraction = if keywords.is_empty() {
            0.5
        } else {
            found as f64 / keywords.len() as f64
        };
        matched += found;
        total += keywords.len();
        earned += fraction * item.weight;
        breakdown.push(json!({
            "id": item.id, "matched": found, "total_keywords": keywords.len(), "fraction": round(fraction, 4),
            "weight": item.weight, "contribution": round(fraction * item.weight, 4),
        }));
    }
    let weights: f64 = rubric.items.iter().map(|item| item.weight).sum();
    let share = if rubric.is_all_or_nothing() {
        f64::from(matched == total)
    } else {
        earned / weights
    };
    Grade {
        score: round(share * 10.0, 3),
        reasoning: format!(
            "deterministic keyword-match fallback; {matched} of {total} keywords matched"
        ),
        refused: false,
        flags: vec!["fallback".to_owned()],
        breakdown,
    }
}
