//! Choosing a judge, and asking it.

use base::error::{Error, Mistake, Result};
use chrono::{DateTime, Datelike, Utc};
use clap::ValueEnum;
use model::{Adapter, Answered, Failure, Limits, Masked, Model, Request};
use system::terminal;

use super::judged::JudgedAnswer;
use super::judgement::{Grade, Judgement, schema};
use super::keywords;
use super::payload::{PROMPT, Payload};
use super::rubric::Rubric;
use crate::events::FALLBACK;

/// What `--judge-adapter` takes.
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

/// Who grades answers. The keyword scorer stands in wherever no model does.
pub enum Judge {
    Model(Model),
    Unconfigured(Adapter, Error),
    /// No model was asked for.
    Keywords,
}

impl Judge {
    pub fn new(adapter: Option<Adapter>, name: Option<&str>, limits: &Limits) -> Self {
        let Some(adapter) = adapter else {
            return Self::Keywords;
        };
        match Model::new(adapter, name, limits) {
            Ok(model) => Self::Model(model),
            Err(error) => Self::Unconfigured(adapter, error),
        }
    }

    pub(crate) fn model(&self) -> Result<Option<&Model>> {
        match self {
            Self::Model(model) => Ok(Some(model)),
            Self::Unconfigured(_, error) => Err(error.clone()),
            Self::Keywords => Ok(None),
        }
    }

    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Model(model) => model.adapter.name(),
            _ => FALLBACK,
        }
    }

    /// Refuses to judge the model that agents run on, if `CEO_HOOK_ADAPTER` names it.
    pub fn require_other_than_main(&self, limits: &Limits) -> Result<()> {
        let Some(main) = Adapter::main() else {
            return Ok(());
        };
        // That model need not be configured here, and then only its adapter is known.
        self.require_other_than(main, Model::new(main, None, limits).ok().as_ref())
    }

    /// Refuses a judge from the provider whose answers it would grade, and one that reaches the
    /// very same model under another adapter's name.
    pub(crate) fn require_other_than(
        &self,
        adapter: Adapter,
        judged: Option<&Model>,
    ) -> Result<()> {
        match (self, judged) {
            (Self::Model(Model { adapter: own, .. }) | Self::Unconfigured(own, _), _)
                if *own == adapter =>
            {
                Err(collision(adapter.name()).help("choose another --judge-adapter"))
            }
            (Self::Model(judge), Some(judged)) => require_two_models(judge, judged),
            _ => Ok(()),
        }
    }

    pub fn grade(&self, task: &str, rubric: &Rubric, response: &str) -> Judgement {
        let reason = match self {
            Self::Model(model) => match two_passes(model, Payload::new(task, rubric, response)) {
                Ok(judgement) => return judgement,
                Err(failure) => Some(format!("the judge is unreachable: {failure}")),
            },
            Self::Unconfigured(_, error) => Some(error.message.clone()),
            Self::Keywords => None,
        };
        Judgement::by_keywords(keywords::grade(rubric, response), reason)
    }
}

fn collision(who: &str) -> Error {
    let message = format!("{who} would judge its own answers (cross-provider-collision)");
    Error::new(Mistake::SameProvider, message)
}

fn require_two_models(judge: &Model, judged: &Model) -> Result<()> {
    let (ours, theirs) = (judge.identity(), judged.identity());
    if ours.is_same(&theirs) {
        let error = collision(&format!("{} at {}", theirs.model, theirs.endpoint));
        return Err(error.help("name two different models, with --model and --judge-model"));
    }
    if ours.has_name_of(&theirs) {
        let message = format!(
            "the judge is also called {}, at another address",
            judge.name
        );
        let help = "a model flatters itself; choose another --judge-model";
        terminal::warn(&Error::input(message).help(help));
    }
    Ok(())
}

fn two_passes(model: &Model, payload: Payload) -> Answered<Judgement> {
    let forward = pass(model, &payload.render(false))?;
    let reverse = pass(model, &payload.render(true))?;
    let judgement = Judgement::by_model(model.adapter, forward, reverse);
    // A grade stands whether or not it can be kept, as it cannot outside a repository.
    let _ = JudgedAnswer::new(&model.name, payload, &judgement).keep();
    Ok(judgement)
}

fn pass(model: &Model, prompt: &Masked) -> Answered<Grade> {
    let reply = model.ask(&Request {
        system: &Masked::of(PROMPT),
        prompt,
        schema: &schema(),
    });
    match reply {
        Err(Failure::Unusable(why)) => Ok(Grade::unusable(&why)),
        reply => Ok(Grade::of(&reply?)),
    }
}
