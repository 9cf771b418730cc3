//! `judge`: grades one response against a rubric.

use std::path::PathBuf;

use base::error::{Error, Result};
use base::limits;
use eval::judge::{self, Choice, FALLBACK, Judge, Judgement, Rubric};
use model::{Adapter, Limits};
use serde::Serialize;
use system::terminal::{self, BOLD, Page, YELLOW};
use system::{disk, now, process};

use crate::ui::exit::Exit;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  skill-patch judge --response-file answer.txt --rubric-file rubric.json --judge-adapter auto"
)]
pub struct Arguments {
    /// The text to grade
    #[arg(long, value_name = "FILE")]
    response_file: PathBuf,
    /// JSON with `items` of id, description and weight
    #[arg(long, value_name = "FILE")]
    rubric_file: PathBuf,
    /// The judge, which must differ from CEO_HOOK_ADAPTER
    #[arg(long, value_enum, ignore_case = true)]
    judge_adapter: Choice,
    /// The judge's model name
    #[arg(long)]
    judge_model: Option<String>,
    /// The task that the response answers
    #[arg(long, default_value = "")]
    task_context: String,
    #[command(flatten)]
    limits: Limits,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// What `--json` prints while judges are switched off.
#[derive(Serialize)]
struct Skipped {
    judge_adapter: &'static str,
    skipped: bool,
    reason: &'static str,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let adapter = arguments.judge_adapter.adapter(now());
    if system::is_switched_off() {
        let reason = "CEO_SOTA_DISABLE=1";
        terminal::warn(&Error::input(format!("skipped: {reason}")));
        if arguments.json {
            terminal::json(&Skipped {
                judge_adapter: adapter.map_or(FALLBACK, Adapter::name),
                skipped: true,
                reason,
            });
        }
        return Ok(Exit::Done);
    }
    let judge = Judge::new(adapter, arguments.judge_model.as_deref(), &arguments.limits);
    judge.require_other_than_main(&arguments.limits)?;
    let rubric = Rubric::read(&arguments.rubric_file)?;
    let response = disk::read_text(&arguments.response_file, limits::FILE_BYTES)?;
    process::catch_interrupts();
    let judgement = judge.grade(&arguments.task_context, &rubric, &response);
    if let Some(reason) = &judgement.fallback_reason {
        let mut warning = Error::input(format!("the keyword scorer stood in, because {reason}"));
        if let Judge::Unconfigured(_, error) = judge {
            warning.help = error.help;
        }
        terminal::warn(&warning);
        judge::log_fallback(reason)?;
    }
    match arguments.json {
        true => terminal::json(&judgement),
        false => page(&judgement).print(),
    }
    Ok(Exit::Done)
}

fn page(judgement: &Judgement) -> Page {
    let mut page = Page::default();
    let (forward, judge) = (&judgement.forward, judgement.judge_adapter);
    if forward.refused {
        page.styled(BOLD, format!("no grade from {judge}"));
    } else {
        page.styled(BOLD, format!("{} of 10, by {judge}", forward.score));
    }
    page.line(&forward.reasoning);
    if judgement.recommend_human_review {
        let why = match judgement.is_graded() {
            true => format!("the second pass gave {}", judgement.reverse.score),
            false => "a pass gave no grade".to_owned(),
        };
        page.styled(YELLOW, format!("a person should look: {why}"));
    }
    page
}
