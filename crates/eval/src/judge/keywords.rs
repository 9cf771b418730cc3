//! The keyword scorer: the share of each rubric item's words that a response uses. It needs no model.

use std::collections::HashSet;

use super::judgement::{Grade, ItemScore};
use super::rubric::Rubric;
use crate::events::FALLBACK;
use crate::numbers::round;

use base::text::is_among;

const STOP_WORDS: &str =
    "all and any are each every for from has have its least one that the this was were will with";

/// Runs that start with a letter and go on with letters, digits, `_` or `-`, but for short and common ones.
fn keywords(text: &str) -> HashSet<String> {
    text.to_lowercase()
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-')
        .map(|run| run.trim_start_matches(|c: char| !c.is_ascii_alphabetic()))
        .filter(|word| word.len() >= 3 && !is_among(word, STOP_WORDS))
        .map(str::to_owned)
        .collect()
}

pub fn grade(rubric: &Rubric, response: &str) -> Grade {
    let used = keywords(response);
    let (mut matched, mut total, mut earned) = (0, 0, 0.0);
    let mut breakdown = Vec::new();
    for item in &rubric.items {
        let wanted = keywords(&item.description);
        let found = wanted.intersection(&used).count();
        let fraction = match wanted.len() {
            0 => 0.5,
            all => found as f64 / all as f64,
        };
        matched += found;
        total += wanted.len();
        earned += fraction * item.weight;
        breakdown.push(ItemScore {
            id: item.id.clone(),
            matched: found,
            total_keywords: wanted.len(),
            fraction: round(fraction, 4),
            weight: item.weight,
            contribution: round(fraction * item.weight, 4),
        });
    }
    let share = match rubric.is_all_or_nothing() {
        true => f64::from(matched == total),
        false => earned / rubric.total_weight(),
    };
    Grade {
        score: round(share * 10.0, 3),
        reasoning: format!(
            "deterministic keyword-match fallback; {matched} of {total} keywords matched"
        ),
        refused: false,
        flags: vec![FALLBACK.to_owned()],
        breakdown,
    }
}
