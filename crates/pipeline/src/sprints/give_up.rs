//! A sprint that is out of tries: asking what to do, and doing it.

use base::error::{Error, Result};
use bober::checkpoint::{Answer, Question};
use serde::Serialize;
use serde_json::Value;

use super::checkpoints::ask_if_attended;
use super::driver::{Driver, Step};
use super::report;
use crate::agents::Role;
use crate::json::to_json;
use crate::machine::Event;
use crate::plan::{Catalog, Contract};
use crate::run::history::Entry;
use crate::run::planning;
use crate::words::banner;

const RETRY: &str = "retry";
const REPLAN: &str = "replan";
const ESCALATED: Entry = Entry::OutOfTries { reason: "tries" };

/// What the planner is told beyond its usual brief.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Revision<'a> {
    contract_id: &'a str,
    last_result: Value,
    instructions: Option<String>,
}

pub fn give_up(driver: &mut Driver, contract: &Contract, at: usize) -> Result<Step> {
    banner(&format!("{} is out of tries", contract.title())).print();
    let question = Question {
        kind: "out-of-tries",
        about: report::results(driver),
        question: "Give it more tries?",
        skip: Some("go on without it and whatever needs it"),
        choices: &[
            (RETRY, "more tries, with your instructions"),
            (REPLAN, "have the plan revised, as you say"),
        ],
        ..Question::default()
    };
    let instructions = match ask_if_attended(driver, &question)? {
        Answer::Yes => None,
        Answer::Chose(RETRY, note) => note,
        answer => return fail(driver, contract, at, answer),
    };
    let tries = driver.rules.tries;
    let granted = Event::GrantedTries {
        tries,
        instructions,
    };
    Ok(Step::new(granted, [ESCALATED]))
}

fn fail(driver: &mut Driver, contract: &Contract, at: usize, answer: Answer) -> Result<Step> {
    let workspace = &driver.supervisor.workspace;
    workspace.set_aside(workspace.head()?, "uncommitted changes by the generator")?;
    let is_skipped = answer == Answer::Skip;
    let stop = match answer {
        Answer::Chose(_, note) => Some(replan(driver, contract, note)?),
        Answer::No(_) => {
            let message = format!("{} is out of tries, and {}", contract.id, answer.describe());
            Some(Error::refused(message).help("to give it new tries: skill-pipeline run"))
        }
        _ => None,
    };
    let is_undone = stop.is_none() && retreat(driver, at, is_skipped)?;
    let total_iterations = driver.run.sprint(contract).tries;
    Ok(Step {
        event: Event::GaveUp {
            is_undone,
            is_skipped,
        },
        entries: vec![Entry::SprintFailed { total_iterations }, ESCALATED],
        stop,
    })
}

/// Takes the sprint's commits off the branch if they would fail the checks of the sprints to come.
/// Says whether it did.
fn retreat(driver: &Driver, at: usize, is_skipped: bool) -> Result<bool> {
    let Driver {
        plan, run, rules, ..
    } = driver;
    let (workspace, sprint) = (&driver.supervisor.workspace, run.sprint(&plan.sprints[at]));
    if sprint.fails_checks
        && run.goes_on_without(plan, rules, at, is_skipped)
        && let Some(base) = sprint.run_base
        && workspace.is_behind_head(base)
    {
        workspace.set_aside(base, "changes that would fail the checks of later sprints")?;
        return Ok(true);
    }
    Ok(false)
}

/// Gives the reason to stop the run, since a person is to read the new contracts first.
fn replan(driver: &mut Driver, contract: &Contract, instructions: Option<String>) -> Result<Error> {
    let (supervisor, spec) = (&mut driver.supervisor, &driver.plan.spec);
    let iteration = driver.run.sprint(contract).iteration;
    let catalog = Catalog::open(&supervisor.bober);
    let mut brief = planning::brief(supervisor, &catalog, &spec.task(), &spec.id);
    // It gets the spec that the run began with, whatever its file says.
    brief.facts["spec"] = spec.json.clone();
    brief.facts["revise"] = to_json(&Revision {
        contract_id: &contract.id,
        last_result: supervisor.saved(&contract.result_file(iteration)),
        instructions,
    });
    let error = match supervisor.consult(Role::Planner, brief)? {
        Ok(_) => Error::refused("the plan was revised, and waits for you to read it"),
        Err(why) => Error::refused(format!("the planner failed to revise the plan: {why}")),
    };
    Ok(error.help("read or edit .bober/contracts, then: skill-pipeline run"))
}
