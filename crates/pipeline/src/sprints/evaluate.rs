//! The step that evaluates a try: first the checks, then the evaluators.

use base::error::Result;
use bober::config::Panel;
use bober::timestamp;
use eval::panel::{self, Lens};
use serde::Serialize;
use system::now;

use super::driver::{Driver, Step};
use super::outcome::{Fault, Opinion, Outcome, conclude};
use super::trial::{Trial, check_try};
use super::{briefs, lessons, report};
use crate::agents::{Reply, Role};
use crate::checks::Checked;
use crate::json::text;
use crate::machine::{Event, Work};
use crate::plan::Contract;
use crate::run::history::Entry;
use crate::words::some_of;

/// A file in `.bober/eval-results`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ResultFile<'a> {
    eval_id: String,
    contract_id: &'a str,
    spec_id: &'a str,
    timestamp: String,
    iteration: u32,
    changed_checks: &'a [String],
    #[serde(flatten)]
    outcome: &'a Outcome<'a>,
}

pub fn evaluate(driver: &mut Driver, contract: &Contract) -> Result<Step> {
    let (trial, opinion) = examine(driver, contract)?;
    let outcome = conclude(contract, &trial.results, &opinion);
    if outcome.passed && trial.are_accepted {
        driver.fix_checks_at(driver.supervisor.workspace.head()?)?;
    }
    let (supervisor, iteration) = (&driver.supervisor, driver.run.sprint(contract).iteration);
    let file = ResultFile {
        eval_id: contract.result_id(iteration),
        contract_id: &contract.id,
        spec_id: &driver.plan.spec.id,
        timestamp: timestamp(),
        iteration,
        changed_checks: &trial.changed,
        outcome: &outcome,
    };
    supervisor
        .bober
        .save(&contract.result_file(iteration), &file)?;
    for words in &outcome.lessons {
        lessons::write(supervisor, file.spec_id, &file.eval_id, words)?;
    }
    report::verdict(contract, iteration, &outcome).print();

    let result = outcome.overall_result;
    let completed = Entry::TryCompleted { iteration, result };
    if outcome.passed {
        let entries = [completed, Entry::SprintCompleted { iteration }];
        return Ok(Step::new(Event::Passed, entries));
    }
    let checked = &trial.results;
    let event = Event::TryFailed {
        is_rejected: outcome.is_rejected,
        fails_checks: (!checked.is_empty()).then(|| checked.iter().any(Checked::blocks)),
    };
    let failed = Entry::TryFailed {
        iteration,
        failed_criteria: outcome.failed_criteria,
    };
    Ok(Step::new(event, [completed, failed]))
}

fn examine(driver: &mut Driver, contract: &Contract) -> Result<(Trial, Opinion)> {
    if let Some(fault) = fault(driver, contract)? {
        return Ok((Trial::default(), Opinion::NotAsked(fault)));
    }
    let trial = check_try(driver, contract)?;
    // Only the checks show which ignored files are output, so this comes after them.
    let ignored = driver.supervisor.workspace.claim_ignored_sources()?;
    let opinion = match ignored.as_slice() {
        [] => ask_evaluators(driver, contract, &trial)?,
        paths => Opinion::NotAsked(Fault::Ignored(some_of(paths))),
    };
    Ok((trial, opinion))
}

fn fault(driver: &Driver, contract: &Contract) -> Result<Option<Fault>> {
    let (supervisor, sprint) = (&driver.supervisor, driver.run.sprint(contract));
    let uncommitted = supervisor.workspace.uncommitted()?;
    if !uncommitted.is_empty() {
        return Ok(Some(Fault::Uncommitted(some_of(&uncommitted))));
    }
    if sprint.work == Work::Unjudged {
        return Ok(None);
    }
    let report = supervisor.saved(&contract.report_file(sprint.iteration));
    let failure = text(&report["failure"]);
    Ok(Some(failure.map_or(Fault::NoCommit, Fault::Crashed)))
}

fn ask_evaluators(driver: &mut Driver, contract: &Contract, trial: &Trial) -> Result<Opinion> {
    let lenses = lenses(&driver.supervisor.config.evaluator.panel);
    let briefs = briefs::evaluators(driver, contract, trial, &lenses)?;
    let mut asked = driver.supervisor.consult_all(Role::Evaluator, &briefs)?;
    match asked.changed {
        Some(changed) => Ok(Opinion::Void(changed)),
        None if lenses.is_empty() => Ok(Opinion::One(asked.replies.remove(0))),
        None => count_votes(&lenses, asked.replies),
    }
}

/// It takes two lenses to make a panel.
fn lenses(panel: &Panel) -> Vec<Lens> {
    let lenses = Lens::choose(&panel.lenses, &[].into());
    // With no names, every built-in lens is chosen.
    if panel.enabled && !panel.lenses.is_empty() && lenses.len() >= 2 {
        lenses
    } else {
        Vec::new()
    }
}

fn count_votes(lenses: &[Lens], replies: Vec<Reply>) -> Result<Opinion> {
    let answers = replies.iter().flatten();
    let against = answers.filter(|answer| answer["passed"] == false).count();
    let mut verdicts = Vec::new();
    for (lens, reply) in lenses.iter().zip(replies) {
        verdicts.push(lens.verdict(reply.map_err(|why| why.to_string())));
    }
    let reconciled = panel::reconcile(&verdicts, now())?;
    Ok(Opinion::Panel {
        has_quorum: reconciled.passed || 2 * against >= lenses.len(),
        reconciled,
    })
}
