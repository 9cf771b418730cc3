//! What a judge, or the keyword scorer, made of an answer.

use format::Digest;
use model::{Adapter, Lax, redact};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::payload::PROMPT;
use crate::events::FALLBACK;
use crate::numbers::round;
use crate::schema::object_schema;

/// Two passes that differ by more than this ask for a person's review.
const REVIEW_DELTA: f64 = 0.5;

/// The score from one pass, from 0 to 10.
#[derive(Clone, Default, Serialize)]
pub struct Grade {
    pub score: f64,
    pub reasoning: String,
    pub refused: bool,
    pub flags: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub breakdown: Vec<ItemScore>,
}

/// What one item of the rubric earned from the keyword scorer.
#[derive(Clone, Serialize)]
pub struct ItemScore {
    pub id: Value,
    pub matched: usize,
    pub total_keywords: usize,
    pub fraction: f64,
    pub weight: f64,
    pub contribution: f64,
}

#[derive(Default, Deserialize)]
struct Reply {
    reasoning: Lax<String>,
    score: Lax<Option<f64>>,
    refused: Lax<bool>,
    flags: Lax<Vec<Value>>,
}

/// The shape of a judge's reply.
pub fn schema() -> Value {
    object_schema(json!({
        "reasoning": {"type": "string"},
        "score": {"type": "integer"},
        "refused": {"type": "boolean"},
        "flags": {"type": "array", "items": {"type": "string"}},
    }))
}

impl Grade {
    pub(super) fn unusable(why: &str) -> Self {
        Self {
            reasoning: why.to_owned(),
            refused: true,
            flags: vec!["unusable".to_owned()],
            ..Self::default()
        }
    }

    pub(super) fn of(reply: &Value) -> Self {
        let reply = Lax::<Reply>::of(reply);
        let score = match *reply.score {
            _ if *reply.refused => 0.0,
            Some(score @ 0.0..=10.0) => score,
            _ => return Self::unusable("the judge gave no score from 0 to 10"),
        };
        let flags = reply.flags.iter().filter_map(Value::as_str);
        Self {
            score,
            reasoning: redact(&reply.reasoning),
            refused: *reply.refused,
            flags: flags.map(redact).collect(),
            breakdown: Vec::new(),
        }
    }
}

/// Both passes over one answer.
#[derive(Serialize)]
pub struct Judgement {
    pub judge_adapter: &'static str,
    /// Of the judge's prompt. The keyword scorer has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    golden_prompt_hash: Option<Digest>,
    pub forward: Grade,
    pub reverse: Grade,
    delta: f64,
    pub recommend_human_review: bool,
    /// Why the keyword scorer stood in for the judge that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback_reason: Option<String>,
}

impl Judgement {
    pub(super) fn by_model(adapter: Adapter, forward: Grade, reverse: Grade) -> Self {
        let delta = round((forward.score - reverse.score).abs(), 3);
        Self {
            judge_adapter: adapter.name(),
            golden_prompt_hash: Some(Digest::of(PROMPT)),
            recommend_human_review: delta > REVIEW_DELTA || forward.refused || reverse.refused,
            forward,
            reverse,
            delta,
            fallback_reason: None,
        }
    }

    pub(super) fn by_keywords(grade: Grade, fallback_reason: Option<String>) -> Self {
        Self {
            judge_adapter: FALLBACK,
            golden_prompt_hash: None,
            forward: grade.clone(),
            reverse: grade,
            delta: 0.0,
            recommend_human_review: false,
            fallback_reason,
        }
    }

    pub(crate) fn is_by_keywords(&self) -> bool {
        self.golden_prompt_hash.is_none()
    }

    /// Whether both passes gave a grade. The 0 of a pass that gave none must not be averaged.
    pub fn is_graded(&self) -> bool {
        !self.forward.refused && !self.reverse.refused
    }
}
