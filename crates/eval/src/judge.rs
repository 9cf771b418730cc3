//! A second model's grade of an answer, from 0 to 10, in two passes so that the order of sections cannot decide it.

use base::error::{Error, Mistake, Result};
use base::text;
use checkout::{Project, Site};
use chrono::{DateTime, Datelike, Utc};
use clap::ValueEnum;
use format::Digest;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use system::terminal;

use super::judged::JudgedAnswer;
use super::{fallback, object_schema, round};
use model::{Adapter, Failure, Limits, Masked, Model, Request, redact};

/// A test pins its hash. Changing it changes what every grade means, so a calibration does not carry over.
pub const PROMPT: &str = include_str!("judge-prompt.md");
pub const REVIEW_DELTA: f64 = 0.5;

/// What a judge grades an answer against.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rubric {
    #[serde(default)]
    pub version: Value,
    #[serde(default)]
    pub rubric_id: Value,
    pub scoring: Option<String>,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    #[serde(default)]
    pub id: Value,
    pub description: String,
    #[serde(default)]
    pub weight: f64,
}

impl Rubric {
    pub fn parse(source: &str) -> Result<Self> {
        let shape = r#"a rubric is {"items": [{"id": "r1", "description": "...", "weight": 1}]}"#;
        let rubric: Self = serde_json::from_str(source)
            .map_err(|error| Error::input(error.to_string()).help(shape))?;
        let total: f64 = rubric.items.iter().map(|item| item.weight).sum();
        let is_weighted =
            total > 0.0 && total.is_finite() && rubric.items.iter().all(|item| item.weight >= 0.0);
        if rubric.items.is_empty() || !(is_weighted || rubric.is_all_or_nothing()) {
            return Err(
                Error::input("it needs items, whose weights add up to more than 0").help(shape),
            );
        }
        Ok(rubric)
    }

    pub fn is_all_or_nothing(&self) -> bool {
        self.scoring
            .as_deref()
            .is_some_and(|scoring| scoring.eq_ignore_ascii_case("all_or_nothing"))
    }
}

/// All that a judge is sent. A fourth field would be another way for text to leave.
pub struct Payload<'a> {
    task_context: String,
    rubric: &'a Rubric,
    response: String,
}

impl<'a> Payload<'a> {
    pub fn new(task_context: &str, rubric: &'a Rubric, response: &str) -> Self {
        let prepare = |text: &str, limit| {
            text::cut(
                &redact(&text::cut(text, 1 << 16, "")),
                limit,
                "...[truncated]",
            )
        };
        Self {
            task_context: prepare(task_context, 4_000),
            rubric,
            response: prepare(response, 8_000),
        }
    }

    /// Each text is a JSON string, so that it cannot open a section of its own.
    pub fn render(&self, reverse: bool) -> Masked {
        let mark = if reverse { "[REVERSE-PASS] " } else { "" };
        let mut sections = [
            ("## Task\n\n", json!(format!("{mark}{}", self.task_context))),
            ("\n\n## Rubric\n\n", json!(self.rubric)),
            ("\n\n## Response\n\n", json!(self.response)),
        ];
        if reverse {
            sections.swap(1, 2);
        }
        let parts = sections
            .iter()
            .flat_map(|(heading, body)| [Masked::of(heading), Masked::of_json(body)]);
        parts.collect()
    }
}

/// The judge's score from one pass.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Grade {
    pub score: f64,
    pub reasoning: String,
    pub refused: bool,
    pub flags: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub breakdown: Vec<Value>,
}

impl Grade {
    fn refusal(why: &str) -> Self {
        Self {
            reasoning: why.to_owned(),
            refused: true,
            flags: vec!["unusable".to_owned()],
            ..Self::default()
        }
    }

    fn of(reply: &Value) -> Self {
        let refused = reply["refused"] == true;
        let score = reply["score"]
            .as_f64()
            .filter(|score| (0.0..=10.0).contains(score));
        let Some(score) = refused.then_some(0.0).or(score) else {
            return Self::refusal("the judge gave no score from 0 to 10");
        };
        let flags = reply["flags"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .map(redact)
            .collect();
        Self {
            score,
            reasoning: redact(reply["reasoning"].as_str().unwrap_or_default()),
            refused,
            flags,
            breakdown: Vec::new(),
        }
    }
}

/// Both of the judge's passes over one answer.
#[derive(Clone, Debug, Serialize)]
pub struct Judgement {
    pub judge_adapter: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub golden_prompt_hash: Option<Digest>,
    pub forward: Grade,
    pub reverse: Grade,
    pub delta: f64,
    pub recommend_human_review: bool,
    /// Why the keyword scorer stood in for the judge that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback_reason: Option<String>,
}

impl Judgement {
    fn single(judge_adapter: &'static str, grade: Grade, fallback_reason: Option<String>) -> Self {
        let forward = grade.clone();
        let reverse = grade;
        Self {
            judge_adapter,
            golden_prompt_hash: None,
            forward,
            reverse,
            delta: 0.0,
            recommend_human_review: false,
            fallback_reason,
        }
    }

    /// Whether both passes gave a grade. The 0 of a pass that gave none must not be averaged.
    pub fn is_graded(&self) -> bool {
        !self.forward.refused && !self.reverse.refused
    }
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Choice {
    /// By ISO week, in turn: gemini, openai, local, gemini
    Auto,
    Gemini,
    Openai,
    Local,
    Claude,
    Command,
    /// The keyword scorer, which needs no model
    Fallback,
}

impl Choice {
    pub fn adapter(self, now: DateTime<Utc>) -> Option<Adapter> {
        const ROTATION: [Adapter; 4] = [
            Adapter::Gemini,
            Adapter::Openai,
            Adapter::Local,
            Adapter::Gemini,
        ];
        Some(match self {
            Self::Auto => ROTATION[now.iso_week().week0() as usize % ROTATION.len()],
            Self::Gemini => Adapter::Gemini,
            Self::Openai => Adapter::Openai,
            Self::Local => Adapter::Local,
            Self::Claude => Adapter::Claude,
            Self::Command => Adapter::Command,
            Self::Fallback => return None,
        })
    }
}

/// The judge, or the keyword scorer where there is none.
pub struct Grader<'a> {
    adapter: Option<Adapter>,
    /// `None` asks for the keyword scorer. `Err` is a judge that is not configured.
    pub model: Option<Result<Model<'a>>>,
    pub review_delta: f64,
    /// Where to keep what it graded, for `calibrate --grade`.
    site: Option<Site>,
}

impl<'a> Grader<'a> {
    pub fn new(judge: Option<Adapter>, name: Option<&str>, limits: &'a Limits) -> Self {
        Self {
            adapter: judge,
            model: judge.map(|adapter| Model::new(adapter, name, limits)),
            review_delta: REVIEW_DELTA,
            site: Project::site_here().ok(),
        }
    }

    pub fn reachable(&self) -> Option<&Model<'a>> {
        self.model.as_ref()?.as_ref().ok()
    }

    /// Refuses a judge from the provider whose answers it would grade, and one that reaches the
    /// very same model under another adapter's name.
    pub fn require_other_than(&self, adapter: Adapter, judged: Option<&Model>) -> Result<()> {
        let refuse = |who: &str| {
            let message = format!("{who} would judge its own answers (cross-provider-collision)");
            Error::new(Mistake::SameProvider, message)
        };
        if self.adapter == Some(adapter) {
            return Err(refuse(adapter.name()).help("choose another --judge-adapter"));
        }
        let Some((judge, judged)) = self.reachable().zip(judged) else {
            return Ok(());
        };
        let (ours, theirs) = (judge.identity(), judged.identity());
        if ours.is_same(&theirs) {
            let who = format!("{} at {}", theirs.model, theirs.endpoint);
            return Err(
                refuse(&who).help("name two different models, with --model and --judge-model")
            );
        }
        if ours.has_name_of(&theirs) {
            let message = format!(
                "the judge is also called {}, at another address",
                ours.model
            );
            terminal::warn(
                &Error::input(message)
                    .help("a model flatters itself; choose another --judge-model"),
            );
        }
        Ok(())
    }

    pub fn name(&self) -> &'static str {
        self.reachable()
            .map_or("fallback", |model| model.adapter.name())
    }

    pub fn grade(&self, task: &str, rubric: &Rubric, response: &str) -> Judgement {
        let judged = match &self.model {
            Some(Ok(model)) => self
                .two_passes(model, &Payload::new(task, rubric, response))
                .map_err(Some),
            Some(Err(error)) => Err(Some(error.message.clone())),
            None => Err(None),
        };
        judged.unwrap_or_else(|why| {
            Judgement::single("fallback", fallback::grade(rubric, response), why)
        })
    }

    fn two_passes(
        &self,
        model: &Model,
        payload: &Payload,
    ) -> std::result::Result<Judgement, String> {
        let schema = object_schema(json!({
            "reasoning": {"type": "string"}, "score": {"type": "integer"}, "refused": {"type": "boolean"},
            "flags": {"type": "array", "items": {"type": "string"}},
        }));
        let pass = |reverse| match model.ask(&Request {
            system: &Masked::of(PROMPT),
            prompt: &payload.render(reverse),
            schema: &schema,
        }) {
            Ok(reply) => Ok(Grade::of(&reply)),
            Err(Failure::Unusable(why)) => Ok(Grade::refusal(&why)),
            Err(Failure::Unreachable(why, _)) => Err(format!("the judge is unreachable: {why}")),
        };
        let forward = pass(false)?;
        let reverse = pass(true)?;
        let delta = round((forward.score - reverse.score).abs(), 3);
        let judgement = Judgement {
            judge_adapter: model.adapter.name(),
            golden_prompt_hash: Some(Digest::of(PROMPT)),
            recommend_human_review: delta > self.review_delta || forward.refused || reverse.refused,
            fallback_reason: None,
            forward,
            reverse,
            delta,
        };
        if let Some(site) = &self.site {
            let texts = [payload.task_context.as_str(), &payload.response];
            JudgedAnswer::new(&model.name, texts, payload.rubric, &judgement).keep(site);
        }
        Ok(judgement)
    }
}
