//! Carrying out what the machine says, one action at a time, and recording each before the next.

use base::error::{Error, Result};
use system::{process, terminal};

use super::driver::{Driver, Step};
use super::{build, checkpoints, document, evaluate, give_up, progress, report};
use crate::machine::{Action, Event, Next, Phase};
use crate::run::history::{About, Entry, Tally, Words};

/// Runs sprints until the run ends, and says whether all went well. It prints why not.
pub fn drive(mut driver: Driver) -> Result<bool> {
    driver.save(Vec::new())?;
    progress::write(&driver, &driver.plan.sprints)?;
    loop {
        let (action, at) = match driver.run.next(&driver.plan, &driver.rules) {
            Next::Do(action, at) => (action, at),
            Next::Stop(stop) => {
                let error = report::reason(&stop, &driver.rules);
                return end(driver, error, false);
            }
        };
        match take(&mut driver, action, at).and_then(|step| record(&mut driver, step, at)) {
            Ok(None) => {}
            Ok(stop) => return end(driver, stop, false),
            Err(error) => {
                // A build that was broken before the sprint is no part of it.
                let is_unfinished = driver.run.is_midway() && action != Action::CheckBuild;
                return end(driver, Some(error), is_unfinished);
            }
        }
    }
}

fn take(driver: &mut Driver, action: Action, at: usize) -> Result<Step> {
    let contract = &driver.plan.sprints[at].clone();
    if let Action::Generate | Action::Evaluate | Action::Document = action {
        driver.install_once()?;
    }
    match action {
        Action::AskHalfway => checkpoints::halfway(driver),
        Action::AskApproval => checkpoints::before_sprint(driver, contract),
        Action::Claim => Ok(Step::new(Event::Claimed, [])),
        Action::CheckBuild => build::start(driver, contract, at),
        Action::Curate => build::curate(driver, contract),
        Action::BeginTry => build::begin_try(driver, contract),
        Action::Generate => build::generate(driver, contract),
        Action::Evaluate => evaluate::evaluate(driver, contract),
        Action::Document => document::document(driver, contract),
        Action::Close => Ok(Step::new(Event::Closed, [])),
        Action::GiveUp => give_up::give_up(driver, contract, at),
    }
}

/// Gives the step's reason to stop the run, if it has one.
fn record(driver: &mut Driver, step: Step, at: usize) -> Result<Option<Error>> {
    let contract = &driver.plan.sprints[at].clone();
    driver.run.apply(contract, step.event);
    let about = Some(About {
        contract_id: &contract.id,
        spec_id: &driver.plan.spec.id,
    });
    let lines = step.entries.iter().map(|entry| entry.line(about)).collect();
    driver.save(lines)?;
    progress::write(driver, std::slice::from_ref(contract))?;
    if driver.run.sprint(contract).phase == Phase::Done {
        report::milestone(driver, at).print();
    }
    Ok(step.stop)
}

/// A run that breaks off in the middle of a sprint stays open, to go on at the same action.
fn end(mut driver: Driver, error: Option<Error>, is_unfinished: bool) -> Result<bool> {
    let entries = last_entries(&driver, error.as_ref());
    driver.run.is_open = is_unfinished || (process::is_interrupted() && error.is_some());
    // Once the run is closed the contracts are believed again, so they are put right first.
    let written = progress::write(&driver, &driver.plan.sprints);
    driver.run.is_open |= written.is_err();
    let saved = driver.save(entries.iter().map(|entry| entry.line(None)).collect());
    report::summary(&driver, error.as_ref()).print();
    let supervisor = &driver.supervisor;
    supervisor.settings.warn_if_changed(&supervisor.bober);
    if let Some(error) = &error {
        terminal::error(error);
    }
    written.and(saved).map(|()| error.is_none())
}

fn last_entries(driver: &Driver, error: Option<&Error>) -> Vec<Entry> {
    let is_whole = driver.run.completed() >= driver.plan.sprints.len();
    let reason = error.map(|error| error.message.as_str());
    let tally = Tally {
        spec_id: driver.plan.spec.id.clone(),
        sprints_completed: driver.run.completed(),
        reason: reason.or((!is_whole).then_some("--sprint")).map(Words::of),
    };
    match error {
        Some(_) => vec![Entry::Stopped(tally)],
        None if is_whole => vec![Entry::PlanCompleted(tally.clone()), Entry::Completed(tally)],
        None => vec![Entry::StoppedAsAsked(tally)],
    }
}
