//! Finding out whether a query makes an agent load a skill.

use base::error::Result;
use base::frontmatter;
use format::suite::Trigger;
use model::{Adapter, Answered, Failure, Mask, Masked, Model, Request};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::runs::{Grade, Graded, Runs};
use crate::exam::Exam;
use crate::examiner::Examiner;
use crate::schema::object_schema;
use crate::version::Version;

const PROMPT: &str = "You are a coding agent with the one skill that is described below. \
You load a skill only when its description fits the user's message. Do not do what the message asks. \
Answer with one JSON object and nothing else: {\"load_skill\": true or false}.";

#[derive(Serialize)]
struct Listed<'a> {
    name: &'a str,
    description: Option<String>,
}

#[derive(Deserialize)]
struct Reply {
    load_skill: bool,
}

pub fn run_all(examiner: &Examiner, exam: &Exam, version: &Version) -> Result<Vec<Runs>> {
    let (model, triggers) = (&examiner.lab.model, &exam.suite.triggers);
    let results = examiner.repeat(triggers, |trigger, repetition| {
        let skill = [&version.name, version.listing()];
        let key = (skill, model.identity(), PROMPT, trigger, repetition);
        examiner.memory.recall(exam.caching(version), &key, || {
            examiner.require_funds()?;
            Ok(graded(trigger, loads(model, version, &trigger.query)?))
        })
    })?;
    let runs = results.into_iter().zip(triggers);
    let runs = runs.map(|(runs, trigger)| Runs::of(runs, |share| is_met(trigger, share).into()));
    Ok(runs.collect())
}

/// A query triggers if the skill loads in at least half of its runs, so a tie counts as loading.
fn is_met(trigger: &Trigger, share_right: f64) -> bool {
    share_right > 0.5 || (share_right == 0.5 && trigger.should_trigger)
}

fn graded(trigger: &Trigger, has_loaded: bool) -> Graded {
    let text = match trigger.should_trigger {
        true => "The skill loads",
        false => "The skill does not load",
    };
    let evidence = match has_loaded {
        true => "it was loaded",
        false => "it was not loaded",
    };
    Graded {
        answer: String::new(),
        expectations: vec![Grade {
            text: text.to_owned(),
            passed: has_loaded == trigger.should_trigger,
            evidence: evidence.to_owned(),
            is_disputed: false,
        }],
    }
}

/// Claude Code is watched as it chooses. Any other model is asked what it would do.
fn loads(model: &Model, version: &Version, query: &str) -> Answered<bool> {
    let (name, query) = (&version.name, Masked::of(query));
    if model.adapter == Adapter::Claude {
        let scratch = version.masked(&mut Mask::default()).for_trigger()?;
        return model.client_loads(scratch.path(), name, &query);
    }
    if version.is_only_typed() {
        return Ok(false);
    }
    let description = frontmatter::heading(version.text()).description;
    let listed = Masked::of_json(&Listed { name, description });
    let reply = model.ask(&Request {
        system: &Masked::from_iter([Masked::of(&format!("{PROMPT}\n\n")), listed]),
        prompt: &query,
        schema: &object_schema(json!({"load_skill": {"type": "boolean"}})),
    })?;
    let choice = Reply::deserialize(reply).map(|reply| reply.load_skill);
    choice.map_err(|_| Failure::last("the model did not say whether it loads the skill"))
}
