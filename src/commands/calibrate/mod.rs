//! `calibrate`: how well the judge agrees with people's grades, and which state that supports.

mod grade;

use std::path::PathBuf;

use base::error::{Error, Kind, Mistake, Result};
use base::limits;
use base::text::{count, excerpt, quote};
use checkout::{Project, audit};
use format::EvalMode;
use system::terminal::{self, BOLD, Page};
use system::{disk, now};

use crate::ui::exit::Exit;
use eval::calibration::{self, Disagreement, Grades, PRELIMINARY, Usage};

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
    /// Exit 2 with fewer pairs than this
    #[arg(long, default_value_t = PRELIMINARY)]
    min_n: usize,
    /// Resamples for the interval
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(100..=1_000_000))]
    bootstrap_iterations: u32,
    /// The seed of the resampling
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let path = &arguments.grades;
    let name = arguments.grades.display();
    let text = path
        .exists()
        .then(|| disk::read_text(path, limits::FILE_BYTES))
        .transpose();
    let text = text.map_err(|error| error.with_kind(Mistake::Malformed))?;
    let text = text.unwrap_or_default();
    let grades = Grades::parse(&text);
    if arguments.grade {
        return grade::run(path, &text, &grades);
    }
    for (line, why) in grades.skipped.iter().take(limits::PRINTED_FINDINGS) {
        terminal::warn(&Error::input(format!("{name}:{line} is left out: {why}")));
    }
    let usage = Usage::of(audit::events(Project::site_here().ok().as_ref()), now());
    let report = calibration::report(
        &grades,
        usage,
        arguments.bootstrap_iterations as usize,
        arguments.seed,
    );
    if arguments.json {
        terminal::json(&report);
    } else {
        let mut page = Page::default();
        page.line(format!(
            "{}, {}: {}",
            count(report.n_pairs, "pair"),
            count(report.n_refusals, "refusal"),
            report.status
        ));
        if let (Some(kappa), Some([low, high])) =
            (report.kappa_linear_weighted, report.kappa_interval)
        {
            page.line(format!(
                "weighted kappa {kappa:.3} (95% interval {low:.3} to {high:.3})"
            ));
        }
        list_disagreements(&mut page, &report.differing_grades);
        let (usage, runs) = (
            &report.usage,
            count(report.usage.compared_runs, "compared run"),
        );
        page.line(format!(
            "last 30 days: {} with the pass rate in {runs}; the judge was unreachable {}",
            count(usage.disagreements, "disagreement"),
            count(usage.judge_unreachable, "time")
        ));
        page.styled(
            BOLD,
            format!("the evidence supports: {}", report.supported_state.name()),
        );
        let next = match report.supported_state {
            EvalMode::Advisory => EvalMode::Gated.name(),
            _ => EvalMode::Enforced.name(),
        };
        for need in &report.missing {
            page.line(format!("  {next} needs {need}"));
        }
        page.print();
    }
    if report.n_pairs < arguments.min_n {
        let has = if path.exists() {
            format!("has {}", count(report.n_pairs, "pair"))
        } else {
            "does not exist".to_owned()
        };
        return Err(Error::input(format!("{name} {has}, and a figure needs {} pairs", arguments.min_n))
            .help(format!("grade what the judge has graded: skill-patch calibrate --grades {} --grade", quote(&name.to_string())))
            .help(r#"or add a line for each answer that a person graded: {"id": "a", "human": 8, "judge_fwd": 7}"#));
    }
    Ok(Exit::Done)
}

fn list_disagreements(page: &mut Page, all: &[Disagreement]) {
    const SHOWN: usize = 20;
    if !all.is_empty() {
        page.line(format!(
            "the grades differ on {}:",
            count(all.len(), "answer")
        ));
    }
    let shown = |grade: Option<usize>| grade.map_or("refused".to_owned(), |it| it.to_string());
    for it in all.iter().take(SHOWN) {
        let (id, person, judge) = (excerpt(&it.id, 60), shown(it.human), shown(it.judge));
        page.line(format!(
            "  {id} (line {}): person {person}, judge {judge}",
            it.line
        ));
    }
    if all.len() > SHOWN {
        page.line(format!(
            "  and {} more, which --json lists",
            all.len() - SHOWN
        ));
    }
}

pub fn exit_for(kind: Kind) -> Exit {
    match kind {
        Kind::Mistake(Mistake::Malformed) => Exit::UnfitJudge,
        _ => Exit::Failed,
    }
}
