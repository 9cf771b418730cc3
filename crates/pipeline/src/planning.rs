//! From a task, or from the specs that are there, to one spec with all of its contracts.

use base::error::{Error, Result};
use base::text::slug;
use serde_json::json;
use system::now;
use system::terminal;

use super::agents::Role;
use super::catalog::{Catalog, amend};
use super::documents::{Spec, field};
use super::journal::{Planning, line};
use super::plan::{self, Choice};
use super::supervisor::Supervisor;
use super::{briefs, report};

/// From this score up, a new spec waits for a person.
const TOO_AMBIGUOUS: f64 = 7.0;

/// What the user asked `run` to work on.
pub struct RunRequest<'a> {
    pub task: Option<&'a str>,
    pub spec: Option<&'a str>,
    pub is_new: bool,
}

/// Work that was cut short comes before the usual triage, unless something else is asked for.
pub fn choose<'a>(
    supervisor: &Supervisor,
    catalog: &'a Catalog,
    request: &RunRequest<'a>,
    pending: Option<&'a str>,
) -> Result<Choice<'a>> {
    let is_open = |spec: &&Spec| supervisor.journal.has_open_run(&spec.id);
    let open = catalog
        .specs
        .iter()
        .filter(is_open)
        .filter(|it| it.status() != "abandoned")
        .max_by_key(|it| it.created());
    Ok(match (request.spec, request.task, pending, open) {
        (Some(id), ..) => Choice::TakeUp(catalog.spec(id)?),
        (_, Some(task), ..) if request.is_new || pending == Some(task) => Choice::Plan(task),
        (_, None, Some(task), _) => Choice::Plan(task),
        (_, None, None, Some(spec)) => Choice::TakeUp(spec),
        _ => plan::triage(&catalog.specs, request.task),
    })
}

/// Has a task planned. The files that the planner wrote count, whatever it answers.
pub fn create(supervisor: &mut Supervisor, catalog: &Catalog, task: &str) -> Result<Spec> {
    let earlier_specs = catalog.specs.iter().map(|spec| spec.id.clone()).collect();
    let pending = supervisor
        .journal
        .planning
        .take()
        .filter(|planning| planning.task == task);
    let planning = pending.unwrap_or_else(|| Planning {
        task: task.to_owned(),
        earlier_specs,
    });
    supervisor.journal.planning = Some(planning.clone());
    supervisor.log(line("planning-started", "planning", json!({"task": task})))?;
    let is_new = |spec: &&Spec| !planning.earlier_specs.contains(&spec.id);
    let begun = catalog.specs.iter().find(is_new);
    let base = format!("spec-{}-{}", now().format("%Y%m%d"), slug(task, 5, 40));
    let names = std::iter::once(base.clone()).chain((2..).map(|number| format!("{base}-{number}")));
    let free = || {
        names
            .into_iter()
            .find(|id| !supervisor.bober.path(&format!("specs/{id}.json")).exists())
    };
    let id = begun
        .map(|spec| spec.id.clone())
        .or_else(free)
        .unwrap_or_default();

    let reply = ask(supervisor, task, &id, begun, catalog)?;
    let after = Catalog::open(&supervisor.bober);
    let named = reply
        .as_ref()
        .ok()
        .and_then(|reply| field(reply, &["specId"]));
    let written = after
        .specs
        .iter()
        .filter(is_new)
        .max_by_key(|it| (Some(&it.id) == named.as_ref(), it.created()));
    let Some(spec) = written else {
        supervisor.journal.planning = None;
        supervisor.log(line(
            "pipeline-stopped",
            "failed",
            json!({"reason": "the planner wrote no spec"}),
        ))?;
        let broken = after
            .unreadable
            .iter()
            .filter(|(file, _)| !catalog.unreadable.contains_key(*file));
        let notes = reply
            .err()
            .into_iter()
            .chain(broken.map(|(_, error)| error.message.clone()))
            .collect();
        return Err(Error {
            notes,
            ..Error::refused("the planner wrote no spec that can be read").help("run it again")
        });
    };
    let is_unclear = spec.is_blocked()
        || spec.json["ambiguityScore"]
            .as_f64()
            .is_some_and(|it| it >= TOO_AMBIGUOUS);
    amend(&supervisor.bober, &spec.file, &spec.json, |json| {
        json["task"] = json!(task);
        if is_unclear {
            json["status"] = json!("needs-clarification");
        }
    })?;
    supervisor.journal.planning = None;
    supervisor.journal.runs.remove(&spec.id);
    let sprints = after.contracts_of(&spec.id);
    supervisor.log(line(
        "plan-created",
        "planning",
        json!({"specId": spec.id, "sprintCount": sprints.len()}),
    ))?;
    if !is_unclear {
        report::plan_created(spec, sprints).print();
    }
    Catalog::open(&supervisor.bober).spec(&spec.id).cloned()
}

/// Has the contracts written that a spec lacks, as one does after its questions are answered.
pub fn complete(supervisor: &mut Supervisor, spec: &Spec) -> Result<Spec> {
    let catalog = Catalog::open(&supervisor.bober);
    if plan::missing(&catalog, spec)?.is_none() {
        return Ok(spec.clone());
    }
    let task = spec.task();
    let reply = ask(supervisor, &task, &spec.id, Some(spec), &catalog)?;
    let catalog = Catalog::open(&supervisor.bober);
    let spec = catalog.spec(&spec.id)?;
    match plan::missing(&catalog, spec)? {
        _ if spec.is_blocked() => {}
        Some(ids) => {
            let lacks = if ids.is_empty() {
                "any contract".to_owned()
            } else {
                ids.join(", ")
            };
            let error =
                Error::refused(format!("the planner did not write {lacks} for {}", spec.id));
            let help = format!("run it again, or correct `sprints` in {}", spec.path());
            return Err(Error {
                notes: reply.err().into_iter().collect(),
                ..error.help(help)
            });
        }
        None => {
            let sprints = catalog.contracts_of(&spec.id);
            supervisor.log(line(
                "plan-created",
                "planning",
                json!({"specId": spec.id, "sprintCount": sprints.len()}),
            ))?;
            report::plan_created(spec, sprints).print();
        }
    }
    Ok(spec.clone())
}

fn ask(
    supervisor: &mut Supervisor,
    task: &str,
    id: &str,
    spec: Option<&Spec>,
    catalog: &Catalog,
) -> Result<super::agents::Reply> {
    supervisor.agents().ensure(Role::Planner)?;
    report::banner("PLANNING").print();
    let (mut replies, _) =
        supervisor.consult(&[briefs::planner(supervisor, task, id, spec, &catalog.specs)])?;
    let reply = replies.remove(0);
    if let Err(why) = &reply {
        terminal::say(format!("  The planner failed: {why}"));
    }
    Ok(reply)
}
