//! What a measurement leaves behind: events in the log, a result beside the proposal, and lessons.

use std::path::PathBuf;

use base::error::{Error, Result};
use base::text::file_name;
use format::EvalMode;
use owner::results::{Conclusion, Source, State, StoredResult};
use system::terminal;

use crate::benchmark::{self, Comparison};
use crate::fault::Fault;
use crate::lab::Lab;
use crate::report::Report;
use crate::target::Target;

/// Logs each benchmark's run, and stores the result of a proposal.
pub fn keep(lab: &Lab, target: &Target, report: &Report) -> Result<()> {
    for outcome in report.benchmarks.iter().flat_map(Comparison::outcomes) {
        outcome.log(lab.mode)?;
    }
    let Some(shelf) = &target.shelf else {
        return Ok(());
    };
    let earlier = shelf.load();
    // A run that failed only for lack of answers says nothing of the shadow.
    if matches!(report.faults[..], [Fault::LostCalls { .. }]) && earlier.iter().any(is_fresh_eval) {
        terminal::tell("the earlier result is kept, since this run lacks answers");
        return Ok(());
    }
    let held_by_judge = target.mode != EvalMode::Advisory && is_held_by_judge(report, &earlier);
    let mut summary = report.summary();
    let reason = Fault::JudgeDisagrees;
    if held_by_judge && !report.faults.contains(&reason) {
        let hold = Error::refused(format!("{reason}, which holds the promotion back"));
        let help = "to lift it: a passing --judge-mode both run whose judge agrees, or a waiver";
        terminal::warn(&hold.help(help));
        summary += &format!("; {reason}");
    }
    let conclusion = Conclusion {
        passed: report.has_passed() && !held_by_judge,
        held_by_judge,
        summary,
    };
    shelf.save(Source::Eval, conclusion, &report.document())
}

fn is_fresh_eval(result: &StoredResult) -> bool {
    result.source == Source::Eval && result.state != State::Stale
}

/// A hold outlasts later runs, or one could lift it by running again without the judge. Only a
/// passing run in which a judge saw every benchmark ends it.
fn is_held_by_judge(report: &Report, earlier: &[StoredResult]) -> bool {
    let is_lifted = report.has_passed() && report.benchmarks.iter().all(Comparison::was_judged);
    let stands = !is_lifted && earlier.iter().any(|result| result.held_by_judge);
    stands || report.benchmarks.iter().any(Comparison::judge_disagrees)
}

/// Writes a lesson for each scenario that was answered wrongly. Returns each skill's folder that got
/// any, with their files.
pub fn write_lessons<'a>(
    target: &'a Target,
    report: &Report,
) -> Result<Vec<(&'a str, Vec<PathBuf>)>> {
    let mut scores = report.benchmarks.iter().flat_map(Comparison::scenarios);
    let mut written = Vec::new();
    for exam in &target.exams {
        let scenarios = exam.benchmarks.iter().flat_map(|file| &file.scenarios);
        let files = scenarios
            .zip(&mut scores)
            .filter(|(_, scored)| scored.subject().was_wrong())
            .map(|(scenario, _)| benchmark::write_lesson(file_name(&exam.skill), scenario));
        written.push((exam.skill.as_str(), files.collect::<Result<Vec<_>>>()?));
    }
    written.retain(|(_, files)| !files.is_empty());
    Ok(written)
}
