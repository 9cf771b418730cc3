//! The planner's questions, and `answer`.

use std::fs::File;

use base::error::{Error, Result};
use base::text::quote;
use serde_json::{Value, json};
use system::terminal::{self, Page};

use super::catalog::{Catalog, amend};
use super::documents::{Spec, answered_question, field, items, text_of};
use super::report;
use bober::{Bober, timestamp};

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

pub fn questions(spec: &Spec) -> Page {
    let mut page = report::banner("PLAN BLOCKED: NEEDS CLARIFICATION");
    let open = spec.open_questions();
    page.line(format!("Spec: {}", spec.id))
        .line(format!("Title: {}", spec.title()));
    if let Some(score) = field(&spec.json, &["ambiguityScore"]) {
        page.line(format!("Ambiguity score: {score}/10"));
    }
    for (id, question) in &open {
        let text = |json: &Value, key| text_of(json, &[key]).unwrap_or_default();
        let category = field(question, &["category"])
            .map(|it| format!(" [{it}]"))
            .unwrap_or_default();
        page.line("")
            .line(format!("  {id}{category}: {}", text(question, "question")));
        for option in items(&question["options"]) {
            let label = field(option, &["label"]).map_or("-".to_owned(), |label| label + ")");
            page.line(format!("    {label} {}", text(option, "description")));
        }
        if let Some(suggested) = field(question, &["recommendation"]) {
            page.line(format!("    Suggested: {suggested}"));
        }
    }
    page.line("").line(match open.first() {
        Some((id, _)) => format!(
            "To answer: skill-pipeline answer {} {} 'Your answer'",
            quote(&spec.id),
            quote(id)
        ),
        None => format!(
            "It asks no question. Read {}, and set its status to \"ready\".",
            spec.path()
        ),
    });
    page
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let bober = Bober::here();
    // So that answers given at the same moment are all kept.
    let _lock = File::open(bober.path("specs")).and_then(|folder| folder.lock().map(|()| folder));
    let catalog = Catalog::open(&bober);
    let spec = catalog.spec(&arguments.spec)?;
    let text = arguments.text.trim();
    let ids: Vec<_> = spec.questions().into_iter().map(|(id, _)| id).collect();
    let Some(id) = ids
        .iter()
        .find(|id| id.to_lowercase() == arguments.question.trim().to_lowercase())
    else {
        let help = if ids.is_empty() {
            "it has none".to_owned()
        } else {
            format!("it has {}", ids.join(", "))
        };
        return Err(Error::input(format!(
            "{} has no question {}",
            spec.path(),
            arguments.question
        ))
        .help(help));
    };
    if text.is_empty() {
        return Err(
            Error::input("the answer is empty").help("give it as the last argument, in quotes")
        );
    }
    let open: Vec<_> = spec
        .open_questions()
        .into_iter()
        .map(|(open, _)| open)
        .filter(|open| open != id)
        .collect();
    amend(&bober, &spec.file, &spec.json, |json| {
        let mut answers = items(&json["resolvedClarifications"]).to_vec();
        let earlier = answers
            .iter()
            .position(|answer| answered_question(answer) == Some(id.to_lowercase()));
        let mut answer = earlier.map_or_else(|| json!({"questionId": id}), |at| answers.remove(at));
        answer["answer"] = json!(text);
        answer["resolvedAt"] = json!(timestamp());
        answer["resolvedBy"] = json!("user");
        answers.push(answer);
        json["resolvedClarifications"] = json!(answers);
        (open.is_empty() && spec.status() == "needs-clarification")
            .then(|| json["status"] = json!("ready"));
    })?;
    terminal::say(match open.as_slice() {
        [] => format!(
            "Every question is answered. To go on: skill-pipeline run --spec {}",
            quote(&spec.id)
        ),
        open => format!("{id} is answered. Still open: {}", open.join(", ")),
    });
    Ok(0)
}
