//! `eval`: measures a proposal's shadow beside the live skill, or one version of a skill.

mod all;
mod benchmarks;
mod cases;
mod measure;
mod progress;
mod record;
mod report;
mod suggest;
mod table;
mod target;

use std::path::PathBuf;

use base::error::Result;
use clap::ValueEnum;
use serde_json::json;
use system::terminal;

use self::measure::Lab;
use self::target::Target;
use crate::commands::judge;
use crate::ui::exit::Exit;
use eval::judge::Choice;
use model::Limits;

#[derive(Clone, Copy, PartialEq, ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum JudgeMode {
    /// Tags, keywords and severities only
    Fixture,
    /// Also a judge's grades
    Llm,
    /// Also a judge's grades, held against the pass rate
    Both,
    /// Also the keyword scorer's grades
    Fallback,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skill-patch eval SP-001 --markdown
  skill-patch eval --all
  skill-patch eval --skill review --suggest
  skill-patch eval --skill review --adapter local --write-lessons
  skill-patch eval SP-001 --judge-mode both --judge-adapter auto")]
pub struct Arguments {
    /// A proposal, or the path of one benchmark or one file of evals
    #[arg(value_name = "SP-NNN|FILE", required_unless_present_any = ["skill", "all"])]
    subject: Option<String>,
    /// Score this skill as it stands
    #[arg(long)]
    skill: Option<String>,
    /// Measure every proposal that is in shadow
    #[arg(long, conflicts_with_all = ["subject", "skill"])]
    all: bool,
    /// Have the model draft evals for the skill, as a proposal
    #[arg(long, requires = "skill", conflicts_with_all = ["subject", "all", "markdown"])]
    suggest: bool,
    /// Let Claude Code run commands on this machine. The text must be signed
    #[arg(long)]
    allow_shell: bool,
    /// Measure the live skill again, even if its results are cached
    #[arg(long)]
    no_cache: bool,
    #[command(flatten)]
    model: model::Choice,
    #[command(flatten)]
    limits: Limits,
    /// How often each case is run
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    repetitions: u8,
    /// Fail if any case does
    #[arg(long)]
    strict: bool,
    /// Fail below this pass rate, from 0 to 1
    #[arg(long, value_parser = share)]
    floor: Option<f64>,
    /// Refuse a run whose rough estimate is higher, and stop tasks once they have cost more
    #[arg(long, default_value_t = 1.0)]
    cost_cap_usd: f64,
    /// Lift the cost cap
    #[arg(long)]
    allow_expensive: bool,
    /// Exit 0 if no model is configured
    #[arg(long)]
    skip_if_no_key: bool,
    /// Write a lesson for each failed scenario, under .claude/lessons
    #[arg(long)]
    write_lessons: bool,
    /// Who grades a benchmark's answers
    #[arg(long, value_enum, default_value = "fixture", ignore_case = true)]
    judge_mode: JudgeMode,
    /// The judge, which must be of another provider. It also grades tasks [default: gemini]
    #[arg(long, value_enum, ignore_case = true)]
    judge_adapter: Option<Choice>,
    /// The judge's model name
    #[arg(long)]
    judge_model: Option<String>,
    /// One rubric for every answer [default: one made from each scenario]
    #[arg(long, value_name = "FILE")]
    judge_rubric_file: Option<PathBuf>,
    /// Print Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Print JSON
    #[arg(long, alias = "output-json")]
    json: bool,
}

fn share(given: &str) -> std::result::Result<f64, &'static str> {
    given
        .parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("give a number from 0 to 1")
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    if arguments.suggest {
        return suggest::run(arguments);
    }
    if arguments.all {
        return all::run(arguments);
    }
    let target = Target::gather(arguments.subject.as_deref(), arguments.skill.as_deref())?;
    let Some(lab) = open_lab(arguments)? else {
        return Ok(Exit::Done);
    };
    let report = lab.measure(&target)?;
    // Printing comes first, so that paid-for results survive a failure to store them.
    if arguments.json {
        terminal::json(&report.to_json());
    } else {
        report.page(&target.title, arguments.markdown).print();
    }
    record::keep(&lab, &target, &report)?;
    Ok(Exit::no_unless(report.faults().is_empty()))
}

/// `None` if there is no model and that is allowed.
fn open_lab(arguments: &Arguments) -> Result<Option<Lab<'_>>> {
    match Lab::open(arguments)? {
        Err(error) if arguments.skip_if_no_key => {
            judge::skip(&error.message, json!({}), arguments.json);
            Ok(None)
        }
        lab => lab.map(Some),
    }
}
