//! Bringing the spec, the contracts and `progress.md` into line with a run. Doing it twice changes
//! nothing more.

use base::error::Result;
use base::limits::DOCUMENT_BYTES;
use base::text::markdown;
use bober::config::Config;
use bober::{stem, timestamp};
use serde::Serialize;
use serde_json::Value;
use system::disk;

use super::driver::Driver;
use crate::json::{items, text, to_json};
use crate::machine::{Phase, Run};
use crate::plan::{Contract, amend};

const PROGRESS: &str = "progress.md";

/// A try in a contract's `iterationHistory`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Try<'a> {
    iteration: u32,
    eval_id: &'a str,
    result: &'a Value,
    timestamp: &'a Value,
}

/// Contracts other than these are left as they are.
pub fn write(driver: &Driver, contracts: &[Contract]) -> Result<()> {
    let (bober, spec) = (&driver.supervisor.bober, &driver.plan.spec);
    for contract in contracts {
        amend(bober, &contract.file, &contract.json, |json| {
            update(driver, contract, json)
        })?;
    }
    let mut sprints = driver.run.sprints.values();
    let is_complete = sprints.all(|sprint| sprint.phase == Phase::Done);
    amend(bober, &spec.file, &spec.json, |json| {
        json["status"] = "in-progress".into();
        if is_complete {
            json["status"] = "completed".into();
            stamp(json, "completedAt");
        }
    })?;
    write_section(driver, &section(driver, is_complete))
}

/// The status that a contract's file is to have.
fn status(contract: &Contract, run: &Run) -> String {
    let status = match run.sprint(contract).phase {
        Phase::Passed | Phase::Done if !contract.is_done() => "completed",
        // It says that it is done only because an agent wrote that.
        Phase::Waiting | Phase::Approved | Phase::Claimed if contract.is_done() => "proposed",
        Phase::Waiting | Phase::Approved | Phase::Claimed | Phase::Passed | Phase::Done => {
            return contract.status();
        }
        Phase::Failed => "needs-rework",
        _ if !run.is_open => "needs-rework",
        Phase::Evaluating => "evaluating",
        Phase::Started | Phase::Ready | Phase::Generating => "in-progress",
    };
    status.to_owned()
}

fn stamp(json: &mut Value, key: &str) {
    if json[key].is_null() {
        json[key] = timestamp().into();
    }
}

fn update(driver: &Driver, contract: &Contract, json: &mut Value) {
    let (sprint, status) = (driver.run.sprint(contract), status(contract, &driver.run));
    let on_disk = Contract::new(contract.file.clone(), json.clone());
    // A plan is revised by dropping the contract that failed.
    let is_revised = on_disk.is_dropped() && sprint.phase == Phase::Failed;
    if on_disk.status() != status && !is_revised {
        json["status"] = status.as_str().into();
    }
    if sprint.tries == 0 {
        return;
    }
    stamp(json, "startedAt");
    if status == "completed" {
        stamp(json, "completedAt");
    }
    let is_judged = !matches!(sprint.phase, Phase::Generating | Phase::Evaluating);
    let (iteration, id) = (sprint.iteration, contract.result_id(sprint.iteration));
    let result = driver.supervisor.saved(&contract.result_file(iteration));
    let mut history = items(&json["iterationHistory"]).to_vec();
    if is_judged && !result.is_null() && !history.iter().any(|one| one["evalId"] == id) {
        history.push(to_json(&Try {
            iteration,
            eval_id: &id,
            result: &result["overallResult"],
            timestamp: &result["timestamp"],
        }));
        json["iterationHistory"] = history.into();
        json["lastEvalId"] = id.into();
    }
}

fn section(driver: &Driver, is_complete: bool) -> String {
    let (plan, run) = (&driver.plan, &driver.run);
    let (done, total) = (run.completed(), plan.sprints.len());
    let state = if is_complete {
        format!("completed ({done}/{total} sprints)")
    } else {
        "in-progress".to_owned()
    };
    let mut rows = String::new();
    for (contract, number) in plan.sprints.iter().zip(1..) {
        let sprint = run.sprint(contract);
        let note = match sprint.iteration {
            0 => String::new(),
            last if sprint.phase.has_passed() => format!(" -- Passed on iteration {last}"),
            last => format!(" -- Iteration {last}"),
        };
        let (status, title) = (
            markdown(&status(contract, run)),
            markdown(&contract.title()),
        );
        rows += &format!("{number}. [{status}] {title}{note}\n");
    }
    let (title, id) = (markdown(&plan.spec.title()), markdown(&plan.spec.id));
    let created = text(&plan.spec.json["createdAt"]);
    let (created, now) = (
        markdown(created.as_deref().unwrap_or("unknown")),
        timestamp(),
    );
    let (used, budget, agents) = (run.used, run.budget(&driver.rules), run.agents);
    format!(
        "## Plan: {title}\n- Spec: {id}\n- Created: {created}\n- Status: {state}\n- Last updated: {now}\n\n\
         ### Sprint Breakdown\n{rows}\n\
         ### Pipeline Statistics\n- Total iterations used: {used} / {budget}\n\
         - Sprints completed: {done} / {total}\n- Agents called: {agents}\n"
    )
}

/// People and other tools write in this file too, so only what lies between this plan's marks is
/// replaced.
fn write_section(driver: &Driver, section: &str) -> Result<()> {
    let bober = &driver.supervisor.bober;
    let old = match bober.path(PROGRESS) {
        path if path.exists() => disk::read_text(&path, DOCUMENT_BYTES)?,
        _ => heading(&driver.supervisor.config),
    };
    let id = stem(&driver.plan.spec.id);
    let [start, end] = ["start", "end"].map(|side| format!("<!-- skill-pipeline {side} {id} -->"));
    let new = if let Some((before, rest)) = old.rsplit_once(&start)
        && let Some((_, after)) = rest.split_once(&end)
    {
        format!("{before}{start}\n{section}{end}{after}")
    } else {
        format!("{}\n\n{start}\n{section}{end}\n", old.trim_end())
    };
    bober.write(PROGRESS, &new)
}

fn heading(config: &Config) -> String {
    let name = markdown(config.project.name.as_deref().unwrap_or("unnamed"));
    let preset = markdown(config.project.preset.as_deref().unwrap_or("custom"));
    let (mode, now) = (config.mode(), timestamp());
    format!(
        "# Bober Progress\n\nProject: {name}\nMode: {mode}\nPreset: {preset}\nInitialized: {now}\n"
    )
}
