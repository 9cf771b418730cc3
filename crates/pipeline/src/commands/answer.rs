//! `answer`: recording the answer to one of the planner's questions.

use std::fs::File;

use base::error::{Error, Result};
use base::text::quote;
use bober::{Bober, timestamp};
use serde_json::Value;
use system::terminal;

use crate::json::items;
use crate::plan::{Catalog, Spec, amend, answered_question};

#[derive(clap::Args)]
pub struct Arguments {
    /// The spec's id
    spec: String,
    /// The question's id, such as Q1
    question: String,
    /// Your answer
    #[arg(allow_hyphen_values = true)]
    text: String,
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let bober = Bober::here();
    // This keeps all answers that are given at the same moment. With no folder, there is no spec.
    let _lock = File::open(bober.path("specs")).and_then(|folder| folder.lock().map(|()| folder));
    let catalog = Catalog::open(&bober);
    let spec = catalog.spec(&arguments.spec)?;
    let id = question_id(spec, &arguments.question)?;
    let text = arguments.text.trim();
    if text.is_empty() {
        let error = Error::input("the answer is empty");
        return Err(error.help("give it as the last argument, in quotes"));
    }
    let open = spec.open_questions().into_iter().map(|open| open.id);
    let open: Vec<_> = open.filter(|open| *open != id).collect();
    amend(&bober, &spec.file, &spec.json, |json| {
        record(json, &id, text);
        if open.is_empty() && spec.status() == "needs-clarification" {
            json["status"] = "ready".into();
        }
    })?;
    let spec = quote(&spec.id);
    terminal::say(match open.as_slice() {
        [] => format!("Every question is answered. To go on: skill-pipeline run --spec {spec}"),
        open => format!("{id} is answered. Still open: {}", open.join(", ")),
    });
    Ok(0)
}

/// The id as the spec spells it.
fn question_id(spec: &Spec, typed: &str) -> Result<String> {
    let ids: Vec<_> = spec.questions().into_iter().map(|one| one.id).collect();
    let wanted = typed.trim().to_lowercase();
    if let Some(id) = ids.iter().find(|id| id.to_lowercase() == wanted) {
        return Ok(id.clone());
    }
    let help = match ids.as_slice() {
        [] => "it has none".to_owned(),
        ids => format!("it has {}", ids.join(", ")),
    };
    Err(Error::input(format!("{} has no question {typed}", spec.path())).help(help))
}

/// An earlier answer to the question is replaced, and keeps whatever other keys it has.
fn record(spec: &mut Value, id: &str, text: &str) {
    let mut answers = items(&spec["resolvedClarifications"]).to_vec();
    let wanted = Some(id.to_lowercase());
    let earlier = answers
        .iter()
        .position(|one| answered_question(one) == wanted);
    let mut answer = match earlier {
        Some(at) => answers.remove(at),
        None => Value::from_iter([("questionId", id)]),
    };
    answer["answer"] = text.into();
    answer["resolvedAt"] = timestamp().into();
    answer["resolvedBy"] = "user".into();
    answers.push(answer);
    spec["resolvedClarifications"] = answers.into();
}
