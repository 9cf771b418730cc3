//! `calibrate`: how well the judge agrees with people's grades, and which state that supports.

mod grade;

use std::path::{Path, PathBuf};

use base::error::{Error, Kind, Mistake, Result};
use base::limits;
use base::text::{count, excerpt, quote};
use eval::calibration::{Grades, PRELIMINARY, Pair, Report, Usage};
use format::EvalMode;
use system::now;
use system::terminal::{self, BOLD, Page};

use crate::ui::exit::Exit;

/// The differing grades that the text lists. JSON has them all.
const MOST_LISTED: usize = 20;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skill-patch calibrate --grades grades.jsonl --grade
  skill-patch calibrate --grades grades.jsonl")]
pub struct Arguments {
    /// JSON lines with id, human and judge_fwd
    #[arg(long, value_name = "FILE")]
    grades: PathBuf,
    /// Show you answers that the judge has graded and you have not, and add your grades to the file
    #[arg(long, conflicts_with = "json")]
    grade: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let path = &arguments.grades;
    let grades = Grades::read(path)?;
    if arguments.grade {
        return grade::run(path, &grades);
    }
    for (line, why) in grades.skipped.iter().take(limits::PRINTED_FINDINGS) {
        let name = path.display();
        terminal::warn(&Error::input(format!("{name}:{line} is left out: {why}")));
    }
    let report = Report::new(&grades, Usage::until(now()));
    match arguments.json {
        true => terminal::json(&report),
        false => page(&report).print(),
    }
    if report.n_pairs < PRELIMINARY {
        return Err(too_few(path, report.n_pairs));
    }
    Ok(Exit::Done)
}

fn too_few(path: &Path, pairs: usize) -> Error {
    let name = path.to_string_lossy();
    let has = match path.exists() {
        true => format!("has {}", count(pairs, "pair")),
        false => "does not exist".to_owned(),
    };
    let command = format!("skill-patch calibrate --grades {} --grade", quote(&name));
    Error::input(format!("{name} {has}, and a figure needs {PRELIMINARY} pairs"))
        .help(format!("grade what the judge has graded: {command}"))
        .help(r#"or add a line for each answer that a person graded: {"id": "a", "human": 8, "judge_fwd": 7}"#)
}

fn page(report: &Report) -> Page {
    let mut page = Page::default();
    let pairs = count(report.n_pairs, "pair");
    let refusals = count(report.n_refusals, "refusal");
    page.line(format!("{pairs}, {refusals}: {}", report.status));
    if let Some((kappa, [low, high])) = report.kappa_linear_weighted.zip(report.kappa_interval) {
        let interval = format!("95% interval {low:.3} to {high:.3}");
        page.line(format!("weighted kappa {kappa:.3} ({interval})"));
    }
    list_differing(&mut page, &report.differing_grades);
    page.line(format!(
        "last 30 days: {} with the pass rate in {}; the judge was unreachable {}",
        count(report.usage.disagreements, "disagreement"),
        count(report.usage.compared_runs, "compared run"),
        count(report.usage.judge_unreachable, "time")
    ));
    let mode = report.supported_state;
    page.styled(BOLD, format!("the evidence supports: {}", mode.name()));
    let next = match mode {
        EvalMode::Advisory => EvalMode::Gated,
        _ => EvalMode::Enforced,
    };
    for need in &report.missing {
        page.line(format!("  {} needs {need}", next.name()));
    }
    page
}

fn list_differing(page: &mut Page, all: &[Pair]) {
    if !all.is_empty() {
        let answers = count(all.len(), "answer");
        page.line(format!("the grades differ on {answers}:"));
    }
    for pair in all.iter().take(MOST_LISTED) {
        let (id, line) = (excerpt(&pair.id, 60), pair.line);
        let (person, judge) = (shown(pair.human), shown(pair.judge));
        page.line(format!(
            "  {id} (line {line}): person {person}, judge {judge}"
        ));
    }
    if let more @ 1.. = all.len().saturating_sub(MOST_LISTED) {
        page.line(format!("  and {more} more, which --json lists"));
    }
}

fn shown(grade: Option<usize>) -> String {
    grade.map_or("refused".to_owned(), |grade| grade.to_string())
}

pub fn exit_for(kind: Kind) -> Exit {
    match kind {
        Kind::Mistake(Mistake::Malformed) => Exit::UnfitJudge,
        _ => Exit::Failed,
    }
}
