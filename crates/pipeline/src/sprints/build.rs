//! The steps from the start of a sprint to a generator's commits.

use base::error::Result;
use serde::Serialize;
use system::terminal;

use super::briefs;
use super::driver::{Driver, Step};
use crate::agents::{Failure, Role};
use crate::checks::{self, Check, detect};
use crate::json::{text, to_json};
use crate::machine::Event;
use crate::plan::Contract;
use crate::run::history::Entry;
use crate::words::banner;

/// What stands for the report of a generator that gave none.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct NoReport<'a> {
    contract_id: &'a str,
    status: &'a str,
    failure: String,
}

pub fn start(driver: &mut Driver, contract: &Contract, at: usize) -> Result<Step> {
    let (number, total) = (at + 1, driver.plan.sprints.len());
    banner(&format!("SPRINT {number}/{total}: {}", contract.title())).print();
    driver.install_once()?;
    // A sprint that was tried before may itself have broken the build, and is the one to mend it.
    if driver.run.sprint(contract).iteration == 0
        && let Some(build) = build_check(driver)
    {
        let problem = format!("the build is broken before {} starts", contract.id);
        let branch = &driver.run.branch;
        let mend = match driver.run.completed() {
            0 => "mend it, commit".to_owned(),
            _ => format!("commit a fix to {branch}, or merge one into it"),
        };
        let help = format!("{mend}, then: skill-pipeline run");
        driver.supervisor.require(build, &problem, &help)?;
    }
    Ok(Step::new(Event::Started, [Entry::SprintStarted]))
}

/// The configured build, or else the detected one if it is among the checks.
fn build_check(driver: &Driver) -> Option<Check> {
    let config = &driver.supervisor.config;
    let detected = detect::in_folder(&driver.supervisor.workspace.folder());
    // A new project has nothing to build until its first sprint brings it.
    if !config.is_brownfield() && detected.is_empty() && driver.run.completed() == 0 {
        return None;
    }
    let checks = checks::configured(config, &detected);
    let mut commands = checks.iter().filter_map(|check| check.command.as_ref());
    let checked = commands.find(|command| detected.get("build") == Some(command));
    let command = config.command("build").or(checked.map(String::as_str))?;
    Some(Check::new("build", Some(command)))
}

/// The curator may answer with its briefing, or write the file itself.
pub fn curate(driver: &mut Driver, contract: &Contract) -> Result<Step> {
    let brief = briefs::curator(driver, contract);
    let reply = driver.supervisor.consult(Role::Curator, brief)?;
    let (bober, file) = (&driver.supervisor.bober, contract.briefing_file());
    if let Some(briefing) = reply.iter().find_map(|reply| text(&reply["briefing"])) {
        bober.write(&file, &(briefing + "\n"))?;
    }
    let briefing = bober.path(&file).exists();
    match reply {
        _ if briefing => {}
        Ok(_) => terminal::say("  Going on with no briefing: none was given"),
        Err(why) => terminal::say(format!("  Going on with no briefing: {why}")),
    }
    Ok(Step::new(Event::Curated, [Entry::Curated { briefing }]))
}

pub fn begin_try(driver: &Driver, contract: &Contract) -> Result<Step> {
    let (workspace, sprint) = (&driver.supervisor.workspace, driver.run.sprint(contract));
    let head = workspace.head()?;
    let base = sprint.base.filter(|base| workspace.is_behind_head(*base));
    let base = base.unwrap_or(head);
    let iteration = sprint.iteration.saturating_add(1);
    let started = Entry::TryStarted { iteration };
    Ok(Step::new(Event::TryBegan { base, head }, [started]))
}

pub fn generate(driver: &mut Driver, contract: &Contract) -> Result<Step> {
    let sprint = driver.run.sprint(contract);
    let tries = format!(
        "{} of {}",
        sprint.tries,
        sprint.allowed_tries(&driver.rules)
    );
    let budget = format!("{}/{}", driver.run.used, driver.run.budget(&driver.rules));
    terminal::say(format!(
        "Iteration {} of {}: try {tries}, iteration budget {budget}",
        sprint.iteration, contract.id
    ));
    let (brief, handoff) = briefs::generator(driver, contract);
    let supervisor = &mut driver.supervisor;
    supervisor.bober.save(&handoff, &brief.facts)?;
    let before = supervisor.workspace.head()?;
    let base = sprint
        .base
        .filter(|base| supervisor.workspace.is_behind_head(*base));
    let mut reply = supervisor.ask(Role::Generator, brief)?;

    let workspace = &supervisor.workspace;
    if base.is_some_and(|base| !workspace.is_behind_head(base)) {
        let why = "changes by a generator that dropped earlier commits";
        workspace.set_aside(before, why)?;
        reply = Err(Failure::DroppedCommits);
    }
    if let Some(unapproved) = supervisor.unapproved()? {
        workspace.set_aside(before, "changes by a generator that changed protected text")?;
        reply = Err(Failure::Unapproved(unapproved.message));
    }
    let report = reply.unwrap_or_else(|why| {
        terminal::say(format!("  The generator failed: {why}"));
        to_json(&NoReport {
            contract_id: &contract.id,
            status: "blocked",
            failure: why.to_string(),
        })
    });
    let file = contract.report_file(sprint.iteration);
    supervisor.bober.save(&file, &report)?;
    let changed = workspace.changed(sprint.try_base.unwrap_or(before), "HEAD")?;
    let committed = !changed.is_empty();
    Ok(Step::new(Event::Generated { committed }, []))
}
