//! Having the planner write a spec, and the contracts that one lacks.

use std::collections::BTreeSet;

use base::error::{Error, Result};
use base::text::slug;
use bober::{Bober, timestamp};
use serde::Serialize;
use serde_json::Value;
use system::now;
use system::terminal::{self, Page};

use super::history::{Entry, Words};
use super::journal::Planning;
use super::supervisor::Supervisor;
use crate::agents::{Brief, Reply, Role, require_usable};
use crate::checks::Check;
use crate::json::text;
use crate::plan::{Catalog, Contract, Spec, amend};
use crate::words::{banner, first_free};

/// From this score up, a new spec waits for a person.
const TOO_AMBIGUOUS: f64 = 7.0;

/// What the planner is told.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Facts<'a> {
    task: &'a str,
    spec_id: &'a str,
    spec: Option<&'a Value>,
    now: String,
    project: Option<&'a str>,
    mode: &'a str,
    preset: Option<&'a str>,
    max_sprints: usize,
    sprint_size: &'a str,
    max_clarifications: u32,
    checks: Vec<Check>,
    principles: Option<&'a str>,
    existing_specs: Vec<&'a String>,
}

/// The planner's brief for the spec with this id, which may exist already.
pub fn brief(supervisor: &Supervisor, catalog: &Catalog, task: &str, spec_id: &str) -> Brief {
    let config = &supervisor.config;
    let size = if config.is_brownfield() {
        "small"
    } else {
        "medium"
    };
    let existing = catalog.specs.iter().find(|spec| spec.id == spec_id);
    let facts = Facts {
        task,
        spec_id,
        spec: existing.map(|spec| &spec.json),
        now: timestamp(),
        project: config.project.name.as_deref(),
        mode: config.mode(),
        preset: config.project.preset.as_deref(),
        max_sprints: config.sprint.max_sprints.unwrap_or(10),
        sprint_size: config.sprint.sprint_size.as_deref().unwrap_or(size),
        max_clarifications: config.planner.max_clarifications.unwrap_or(5),
        checks: supervisor.checks(),
        principles: supervisor.settings.principles.as_deref(),
        existing_specs: catalog.specs.iter().map(|spec| &spec.id).collect(),
    };
    Brief::new(include_str!("../prompts/planner.md"), &facts).with("SPEC", spec_id)
}

/// Has a task planned. The files that the planner wrote count, whatever it answers.
pub fn create(supervisor: &mut Supervisor, before: &Catalog, task: &str) -> Result<Spec> {
    let earlier = begin(supervisor, before, task)?;
    let id = match before.specs.iter().find(|spec| !earlier.contains(&spec.id)) {
        Some(begun) => begun.id.clone(),
        None => new_id(&supervisor.bober, task),
    };
    let reply = ask(supervisor, before, task, &id)?;
    let after = Catalog::open(&supervisor.bober);
    let named = reply.iter().find_map(|reply| text(&reply["specId"]));
    let new = after
        .specs
        .iter()
        .filter(|spec| !earlier.contains(&spec.id));
    let written = new.max_by_key(|spec| (Some(&spec.id) == named.as_ref(), spec.created()));
    let Some(spec) = written else {
        supervisor.journal.planning = None;
        let reason = "the planner wrote no spec";
        supervisor.log(&Entry::NothingPlanned { reason })?;
        let mut error = failure("the planner wrote no spec that can be read", &reply);
        for (file, why) in &after.unreadable {
            if !before.unreadable.contains_key(file) {
                error = error.note(&why.message);
            }
        }
        return Err(error.help("run it again"));
    };
    let score = spec.json["ambiguityScore"].as_f64();
    amend(&supervisor.bober, &spec.file, &spec.json, |json| {
        json["task"] = task.into();
        if spec.is_blocked() || score >= Some(TOO_AMBIGUOUS) {
            json["status"] = "needs-clarification".into();
        }
    })?;
    supervisor.journal.planning = None;
    supervisor.journal.runs.remove(&spec.id);
    let amended = Catalog::open(&supervisor.bober);
    announce(supervisor, &amended, amended.spec(&spec.id)?)
}

/// Notes the task in the journal, and gives the ids of the specs that were there before it. A spec
/// that a killed run's planner began for the same task is not among them.
fn begin(supervisor: &mut Supervisor, catalog: &Catalog, task: &str) -> Result<BTreeSet<String>> {
    let earlier = match supervisor.journal.planning.take() {
        Some(planning) if planning.task == task => planning.earlier_specs,
        _ => catalog.specs.iter().map(|spec| spec.id.clone()).collect(),
    };
    supervisor.journal.planning = Some(Planning {
        task: task.to_owned(),
        earlier_specs: earlier.clone(),
    });
    let task = Words::of(task);
    supervisor.log(&Entry::PlanningStarted { task })?;
    Ok(earlier)
}

fn new_id(bober: &Bober, task: &str) -> String {
    let id = format!("spec-{}-{}", now().format("%Y%m%d"), slug(task, 5, 40));
    first_free(&id, |id| bober.path(&format!("specs/{id}.json")).exists())
}

/// Has the contracts written that a spec lacks, as one does after its questions are answered.
pub fn complete(supervisor: &mut Supervisor, spec: Spec) -> Result<Spec> {
    let before = Catalog::open(&supervisor.bober);
    if spec.is_blocked() || before.missing_from(&spec)?.is_none() {
        return Ok(spec);
    }
    let reply = ask(supervisor, &before, &spec.task(), &spec.id)?;
    let after = Catalog::open(&supervisor.bober);
    let spec = after.spec(&spec.id)?;
    let lacking = match after.missing_from(spec)? {
        _ if spec.is_blocked() => return Ok(spec.clone()),
        None => return announce(supervisor, &after, spec),
        Some(ids) if ids.is_empty() => "any contract".to_owned(),
        Some(ids) => ids.join(", "),
    };
    let message = format!("the planner did not write {lacking} for {}", spec.id);
    let help = format!("run it again, or correct `sprints` in {}", spec.path());
    Err(failure(&message, &reply).help(help))
}

fn ask(supervisor: &mut Supervisor, catalog: &Catalog, task: &str, id: &str) -> Result<Reply> {
    require_usable(Role::Planner, &supervisor.config)?;
    banner("PLANNING").print();
    let reply = supervisor.consult(Role::Planner, brief(supervisor, catalog, task, id))?;
    if let Err(why) = &reply {
        terminal::say(format!("  The planner failed: {why}"));
    }
    Ok(reply)
}

/// An error that also tells how the planner failed, if it did.
fn failure(message: &str, reply: &Reply) -> Error {
    match reply {
        Ok(_) => Error::refused(message),
        Err(why) => Error::refused(message).note(why.to_string()),
    }
}

fn announce(supervisor: &mut Supervisor, catalog: &Catalog, spec: &Spec) -> Result<Spec> {
    let sprints = catalog.contracts_of(spec);
    supervisor.log(&Entry::PlanCreated {
        spec_id: spec.id.clone(),
        sprint_count: sprints.len(),
    })?;
    if !spec.is_blocked() {
        overview("PLAN CREATED", spec, sprints).print();
    }
    Ok(spec.clone())
}

/// A page that names a spec and lists its sprints.
pub fn overview(heading: &str, spec: &Spec, sprints: &[Contract]) -> Page {
    let mut page = banner(heading);
    page.line(format!("Spec: {}", spec.id));
    page.line(format!("Title: {}", spec.title()));
    for (contract, number) in sprints.iter().zip(1..) {
        page.line(format!("{number}. {}", contract.title()));
    }
    page
}
