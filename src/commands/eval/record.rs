//! What a measurement leaves behind: events in the log, a result beside the proposal, and lessons.

use std::path::Path;

use base::error::{Error, Result};
use base::text;
use checkout::{Project, Site, audit};
use format::EvalMode;
use format::ProposalName;
use serde_json::json;
use system::terminal;

use super::JudgeMode;
use super::benchmarks::Comparison;
use super::measure::Lab;
use super::report::{DISAGREEMENT, Report};
use super::target::Target;
use crate::commands::judge;
use eval::lessons;
use eval::run::Outcome;
use owner::results::{self, Binding, Conclusion, Source, State, StoredResult};

pub fn keep(lab: &Lab, target: &Target, report: &Report) -> Result<()> {
    let site = lab.site.as_ref();
    for outcome in report
        .benchmarks
        .iter()
        .flat_map(|it| &it.versions)
        .flatten()
    {
        log(site, outcome, lab.mode)?;
    }
    if let Some((project, name, binding)) = &target.proposal {
        store(project, name, binding, report)?;
    }
    if let (true, Some(benchmarks)) = (lab.arguments.write_lessons, &report.benchmarks) {
        write_lessons(
            target,
            benchmarks,
            site.map_or(Path::new(""), |it| &it.root),
        )?;
    }
    Ok(())
}

fn store(project: &Project, name: &ProposalName, binding: &Binding, report: &Report) -> Result<()> {
    let mut reasons = report.faults();
    let mut judged = report.benchmarks.iter().flat_map(Comparison::judged);
    let is_lifted = reasons.is_empty() && judged.all(|it| it.is_some_and(|it| it.was_compared));
    let earlier = results::load(project, name, Some(binding));
    let is_fresh = |it: &StoredResult| it.source == Source::Eval && it.state != State::Stale;
    if report.is_inconclusive() && earlier.iter().any(is_fresh) {
        terminal::tell("the earlier result is kept, since this run lacks answers");
        return Ok(());
    }
    let stands = !is_lifted && earlier.iter().any(|it| it.held_by_judge);
    let held_by_judge = (report.judge_disagrees() || stands) && report.mode != EvalMode::Advisory;
    if held_by_judge && !reasons.iter().any(|it| it == DISAGREEMENT) {
        let hold = Error::refused(format!("{DISAGREEMENT}, which holds the promotion back"));
        let help = "to lift it: a passing --judge-mode both run whose judge agrees, or a waiver";
        terminal::warn(&hold.help(help));
        reasons.push(DISAGREEMENT.to_owned());
    }
    let conclusion = Conclusion {
        passed: reasons.is_empty(),
        held_by_judge,
        summary: report.summary(&reasons),
    };
    results::save(
        project,
        name,
        Source::Eval,
        binding.clone(),
        conclusion,
        report.to_json(),
    )
}

fn write_lessons(target: &Target, comparison: &Comparison, root: &Path) -> Result<()> {
    let mut outcomes = comparison.subject().iter();
    for exam in &target.exams {
        let mut written = Vec::new();
        for (benchmark, outcome) in exam.benchmarks.iter().zip(&mut outcomes) {
            for (scenario, scored) in benchmark.scenarios.iter().zip(&outcome.scenarios) {
                // A call that failed teaches nothing about the skill.
                let was_wrong = scored
                    .raw_runs
                    .iter()
                    .any(|it| !it.passed && it.error.is_none());
                if !scored.passed && was_wrong {
                    let path = lessons::write(root, text::file_name(&exam.skill), scenario)?;
                    written.push(text::quote(&path.to_string_lossy()));
                }
            }
        }
        if !written.is_empty() {
            let count = text::count(written.len(), "lesson");
            let (skill, files) = (text::quote(&exam.skill), written.join(" "));
            terminal::tell(format!(
                "wrote {count}; to propose: skill-patch propose --skill {skill} --lessons {files}"
            ));
        }
    }
    Ok(())
}

/// The Python runner's events. Its `_bps` figures are thousandths.
fn log(site: Option<&Site>, outcome: &Outcome, mode: JudgeMode) -> Result<()> {
    let overall = &outcome.overall;
    let thousandths = |share: f64| (share * 1_000.0).round() as u32;
    let mut event = json!({
        "benchmark_id": outcome.id(), "skill": outcome.benchmark["skill"], "pass_count": overall.passed,
        "fail_count": overall.total - overall.passed, "pass_rate_bps": thousandths(overall.score),
        "flaky_count": outcome.scenarios.iter().filter(|scenario| scenario.flaky).count(),
        "aggregation": outcome.scenarios.first().map(|scenario| scenario.aggregation), "judge_mode": mode,
    });
    if let Some(judged) = &outcome.judge {
        event["judge_adapter"] = json!(judged.adapter);
        judge::log_fallback(site, judged.fallback_reason.as_deref())?;
        if let Some((forward, reverse)) = judged.forward.zip(judged.reverse) {
            event["judge_score_forward_bps"] = json!(thousandths(forward / 10.0));
            event["judge_score_reverse_bps"] = json!(thousandths(reverse / 10.0));
            event["judge_delta_bps"] = json!(thousandths((forward - reverse).abs() / 10.0));
            if judged.disagrees {
                log_disagreement(site, outcome, forward / 10.0);
            }
        }
    }
    audit::record(site, "benchmark_run", event)
}

fn log_disagreement(site: Option<&Site>, outcome: &Outcome, judge: f64) {
    let (id, fixture) = (outcome.id(), outcome.overall.score);
    let delta = (fixture - judge).abs();
    let preview = format!("benchmark={id} fixture={fixture:.3} judge={judge:.3} delta={delta:.3}");
    let code = "benchmark_judge_disagreement";
    audit::veto(site, "run_skill_benchmark", code, &preview, "", "");
}
