//! `judge`: grades one response against a rubric.

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::limits;
use checkout::{Project, Site, audit};
use serde_json::{Value, json};
use system::terminal::{self, BOLD, Page, YELLOW};
use system::{disk, now};

use crate::ui::exit::Exit;
use eval::judge::{Choice, Grader, REVIEW_DELTA, Rubric};
use model::{Adapter, Limits, Model};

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
    #[arg(long, alias = "model")]
    judge_model: Option<String>,
    /// The task that the response answers
    #[arg(long, default_value = "")]
    task_context: String,
    /// A name to repeat in the output
    #[arg(long, default_value = "")]
    benchmark: String,
    /// Ask for a person's review when the two passes differ by more
    #[arg(long, default_value_t = REVIEW_DELTA)]
    review_delta: f64,
    #[command(flatten)]
    limits: Limits,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn read_rubric(path: &Path) -> Result<Rubric> {
    Rubric::parse(&disk::read_text(path, limits::SMALL_FILE_BYTES)?)
        .map_err(|error| error.in_file(path.display()))
}

/// Says that nothing was done, and why.
pub fn skip(reason: &str, mut fields: Value, json: bool) -> Exit {
    terminal::warn(&Error::input(format!("skipped: {reason}")));
    fields["skipped"] = json!(true);
    fields["reason"] = json!(reason);
    if json {
        terminal::json(&fields);
    }
    Exit::Done
}

pub fn log_fallback(site: Option<&Site>, reason: Option<&str>) -> Result<()> {
    reason.map_or(Ok(()), |reason| {
        audit::record(site, "judge_unreachable", json!({"reason_preview": reason}))
    })
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let adapter = arguments.judge_adapter.adapter(now());
    if system::is_switched_off() {
        let fields = json!({"benchmark": arguments.benchmark, "judge_adapter": adapter.map_or("fallback", Adapter::name)});
        return Ok(skip("CEO_SOTA_DISABLE=1", fields, arguments.json));
    }
    let mut grader = Grader::new(adapter, arguments.judge_model.as_deref(), &arguments.limits);
    if let Some(main) = Adapter::main() {
        let judged = Model::new(main, None, &arguments.limits).ok();
        grader.require_other_than(main, judged.as_ref())?;
    }
    grader.review_delta = arguments.review_delta;
    let rubric = read_rubric(&arguments.rubric_file)?;
    let response = disk::read_text(&arguments.response_file, limits::FILE_BYTES)?;
    system::process::catch_interrupts();
    let judgement = grader.grade(&arguments.task_context, &rubric, &response);
    if let Some(reason) = &judgement.fallback_reason {
        let help = grader
            .model
            .and_then(Result::err)
            .map(|error| error.help)
            .unwrap_or_default();
        terminal::warn(&Error {
            help,
            ..Error::input(format!("the keyword scorer stood in, because {reason}"))
        });
        log_fallback(Project::site_here().ok().as_ref(), Some(reason))?;
    }
    if arguments.json {
        let mut document = json!(judgement);
        document["benchmark"] = json!(arguments.benchmark);
        terminal::json(&document);
        return Ok(Exit::Done);
    }
    let mut page = Page::default();
    let (forward, judge) = (&judgement.forward, judgement.judge_adapter);
    if forward.refused {
        page.styled(BOLD, format!("no grade from {judge}"));
    } else {
        page.styled(BOLD, format!("{} of 10, by {judge}", forward.score));
    }
    page.line(&forward.reasoning);
    if !judgement.is_graded() {
        page.styled(YELLOW, "a person should look: a pass gave no grade");
    } else if judgement.recommend_human_review {
        page.styled(
            YELLOW,
            format!(
                "a person should look: the second pass gave {}",
                judgement.reverse.score
            ),
        );
    }
    page.print();
    Ok(Exit::Done)
}
