//! `panel`: the deterministic checks once, then one reviewer for each lens.

use std::path::PathBuf;

use base::error::Result;
use eval::panel::{self, Change, Reconciled};
use model::Limits;
use system::terminal::{self, GREEN, PLAIN, Page, RED, YELLOW};

use crate::ui::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skill-patch panel SP-001
  git diff | skill-patch panel --diff - --lens security --lens 'tone=Is it polite?'
  skill-patch panel --reconcile verdicts.json --json")]
pub struct Arguments {
    #[command(flatten)]
    subject: Subject,
    /// A lens: correctness, security, regression, quality, simplicity, or NAME=FOCUS; may be repeated [default: all]
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    lens: Vec<String>,
    #[command(flatten)]
    model: model::Choice,
    #[command(flatten)]
    limits: Limits,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Subject {
    /// The proposal to review
    #[arg(value_name = "SP-NNN")]
    id: Option<String>,
    /// Review any unified diff instead
    #[arg(long, value_name = "FILE")]
    diff: Option<PathBuf>,
    /// Only count the votes in a JSON array of verdicts
    #[arg(long, value_name = "FILE")]
    reconcile: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let subject = &arguments.subject;
    if let Some(path) = &subject.reconcile {
        return Ok(print(&panel::reconcile_file(path)?, arguments.json));
    }
    let change = match &subject.diff {
        Some(path) => Change::of_diff(path)?,
        None => Change::of_proposal(subject.id.as_deref().unwrap_or(""))?,
    };
    let result = change.review(&arguments.model.open(&arguments.limits)?, &arguments.lens)?;
    // Printing comes first, so that paid-for results survive a failure to store them.
    let exit = print(&result, arguments.json);
    change.keep(&result, &arguments.lens)?;
    Ok(exit)
}

fn print(result: &Reconciled, json: bool) -> Exit {
    match json {
        true => terminal::json(result),
        false => page(result).print(),
    }
    Exit::no_unless(result.passed)
}

fn page(result: &Reconciled) -> Page {
    let mut page = Page::default();
    for fault in result.deterministic.iter().flat_map(|scan| &scan.findings) {
        page.styled(RED, format!("fail  scan: {fault}"));
    }
    for vote in &result.votes {
        let (style, word) = match (vote.is_unanswered, *vote.passed) {
            (true, _) => (YELLOW, "none"),
            (_, true) => (GREEN, "pass"),
            (_, false) => (RED, "fail"),
        };
        let (lens, summary) = (&vote.evaluator, &*vote.summary);
        page.styled(style, format!("{word}  {lens}: {summary}"));
        if !*vote.passed {
            page.quoted(PLAIN, &vote.feedback);
        }
    }
    page.line("");
    match result.passed {
        true => page.styled(GREEN, format!("Passed. {}", result.summary)),
        false => page.styled(RED, format!("Failed. {}", result.summary)),
    };
    page
}
