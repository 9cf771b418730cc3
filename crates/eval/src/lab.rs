//! Choosing the model that works and the judge that grades.

use base::error::{Error, Result};
use model::{Adapter, Model, Spent};
use system::{is_switched_off, now, terminal};

use crate::judge::{Choice, Judge, Rubric};
use crate::settings::{JudgeMode, Settings};

/// The models and settings of one `eval` command, which may measure several targets.
pub struct Lab<'a> {
    pub(crate) settings: &'a Settings,
    /// That of the settings, unless judges are switched off.
    pub(crate) mode: JudgeMode,
    pub(crate) model: Model,
    pub(crate) judge: Judge,
    pub(crate) rubric: Option<Rubric>,
}

impl<'a> Lab<'a> {
    pub fn open(settings: &'a Settings) -> Result<Self> {
        let (mode, adapter) = choose_judge(settings);
        let judge = Judge::new(adapter, settings.judge_model.as_deref(), &settings.limits);
        let model = settings.model.open(&settings.limits);
        // The collision has an exit code of its own, even if the model is not configured.
        if matches!(mode, JudgeMode::Llm | JudgeMode::Both) {
            judge.require_other_than(settings.model.adapter(), model.as_ref().ok())?;
        }
        let rubric = settings.judge_rubric_file.as_deref().map(Rubric::read);
        Ok(Self {
            settings,
            mode,
            judge,
            rubric: rubric.transpose()?,
            model: model?,
        })
    }

    /// The judge if one was asked for, and otherwise the model that did the task.
    pub(crate) fn grader_of_tasks(&self) -> Result<&Model> {
        let Self { model, judge, .. } = self;
        judge.require_other_than(model.adapter, Some(model))?;
        Ok(judge.model()?.unwrap_or(model))
    }

    /// The models that are sent anything, in words.
    pub fn readers(&self) -> String {
        let judge = self.judge.model().ok().flatten();
        let models = std::iter::once(&self.model).chain(judge);
        let names = models.map(|model| match model.adapter {
            Adapter::Command => "the model behind your command".to_owned(),
            adapter => format!("{} ({})", model.name, adapter.name()),
        });
        Vec::from_iter(names).join(" and ")
    }

    pub fn model_name(&self) -> &str {
        &self.model.name
    }

    /// In dollars. Where a service names no price, its tokens are taken at a small model's.
    pub(crate) fn price_of(&self, spent: Spent) -> f64 {
        let is_free = matches!(self.model.adapter, Adapter::Local | Adapter::Command);
        let millionths = spent.input_tokens as f64 * 0.25 + spent.output_tokens as f64 * 1.25;
        let guess = if is_free { 0.0 } else { millionths / 1e6 };
        spent.usd.unwrap_or(guess)
    }

    pub(crate) fn spent(&self) -> Spent {
        let mut spent = self.model.spent();
        if let Ok(Some(judge)) = self.judge.model() {
            spent += judge.spent();
        }
        spent
    }
}

fn choose_judge(settings: &Settings) -> (JudgeMode, Option<Adapter>) {
    let mode = settings.judge_mode;
    if is_switched_off() {
        if mode != JudgeMode::Fixture {
            terminal::warn(&Error::input("CEO_SOTA_DISABLE=1, so no judge is used"));
        }
        return (JudgeMode::Fixture, None);
    }
    let choice = match mode {
        JudgeMode::Llm | JudgeMode::Both => settings.judge_adapter.or(Some(Choice::Gemini)),
        JudgeMode::Fixture => settings.judge_adapter,
        JudgeMode::Fallback => None,
    };
    if choice.is_none() && settings.judge_model.is_some() {
        let warning = Error::input("no judge is chosen, so --judge-model has no effect");
        terminal::warn(&warning.help("add --judge-adapter"));
    }
    (mode, choice.and_then(|choice| choice.adapter(now())))
}
