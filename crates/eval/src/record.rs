//! What a measurement leaves behind: events in the log, and a result beside the proposal.

use base::error::{Error, Result};
use checkout::Project;
use format::{EvalMode, ProposalName};
use owner::proposals::Dossier;
use owner::results::{Conclusion, Source, StoredResult};
use system::terminal;

use crate::benchmark::Comparison;
use crate::fault::Fault;
use crate::lab::Lab;
use crate::report::Report;
use crate::shelf::Shelf;
use crate::target::Target;

/// Logs each benchmark's run, and stores the result of a proposal.
pub fn keep(lab: &Lab, target: &Target, report: &Report) -> Result<()> {
    for outcome in report.benchmarks.iter().flat_map(Comparison::outcomes) {
        outcome.log(lab.mode)?;
    }
    match &target.shelf {
        Some(shelf) => store(shelf, target.mode, report),
        None => Ok(()),
    }
}

/// Stores the result of a text that was measured before it became this proposal, unless it has one.
pub fn keep_first(project: Project, name: &ProposalName, report: &Report) -> Result<()> {
    let dossier = Dossier::open(&project, name)?;
    let contents = dossier.require_sound(&project)?;
    let shelf = Shelf::new(project, &dossier.stored.proposal, contents);
    if shelf.fresh(Source::Eval).is_some() {
        return Ok(());
    }
    store(&shelf, dossier.policy.settings.eval.mode, report)
}

fn store(shelf: &Shelf, mode: EvalMode, report: &Report) -> Result<()> {
    if report.lost_calls().next().is_some()
        && !report.is_worse()
        && shelf.keeps_earlier(Source::Eval)
    {
        return Ok(());
    }
    let held_by_judge = mode != EvalMode::Advisory && is_held_by_judge(report, &shelf.load());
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
        is_worse: Some(report.is_worse()),
        summary,
        ..Conclusion::default()
    };
    shelf.save(Source::Eval, conclusion, &report.document())
}

/// A hold outlasts later runs, or one could lift it by running again without the judge. Only a
/// passing run in which a judge saw every benchmark ends it.
fn is_held_by_judge(report: &Report, earlier: &[StoredResult]) -> bool {
    let is_lifted = report.has_passed() && report.benchmarks.iter().all(Comparison::was_judged);
    let stands = !is_lifted && earlier.iter().any(|result| result.held_by_judge);
    stands || report.benchmarks.iter().any(Comparison::judge_disagrees)
}
