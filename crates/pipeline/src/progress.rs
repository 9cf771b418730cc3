//! Bringing the spec, the contracts and `progress.md` into line with a run. Doing it twice changes nothing more.

use base::error::Result;
use base::limits::DOCUMENT_BYTES;
use base::text::markdown;
use serde_json::{Value, json};
use system::disk;

use super::briefs::result_file;
use super::catalog::amend;
use super::documents::{Contract, contract_status, field, items};
use super::plan::Plan;
use super::state::{Phase, Rules, Run};
use super::supervisor::Supervisor;
use bober::config::Config;
use bober::{Bober, read_json, stem, timestamp};

const PROGRESS: &str = "progress.md";

pub fn status(contract: &Contract, run: &Run) -> String {
    let status = match run.sprint(contract).phase {
        Phase::Passed | Phase::Done if !contract.is_done() => "completed",
        // An agent wrote that.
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

/// With `only`, the other contracts are left as they are.
pub fn write(
    supervisor: &Supervisor,
    plan: &Plan,
    run: &Run,
    rules: &Rules,
    only: Option<&Contract>,
) -> Result<()> {
    for contract in only.map_or(plan.sprints.as_slice(), std::slice::from_ref) {
        amend(&supervisor.bober, &contract.file, &contract.json, |json| {
            update(&supervisor.bober, contract, run, json)
        })?;
    }
    let is_complete = run
        .sprints
        .values()
        .all(|sprint| sprint.phase == Phase::Done);
    amend(
        &supervisor.bober,
        &plan.spec.file,
        &plan.spec.json,
        |json| {
            json["status"] = json!(if is_complete {
                "completed"
            } else {
                "in-progress"
            });
            if is_complete {
                stamp(json, "completedAt");
            }
        },
    )?;
    write_section(supervisor, plan, &section(plan, run, rules, is_complete))
}

fn stamp(json: &mut Value, key: &str) {
    if json[key].is_null() {
        json[key] = json!(timestamp());
    }
}

fn update(bober: &Bober, contract: &Contract, run: &Run, json: &mut Value) {
    let sprint = run.sprint(contract);
    let status = status(contract, run);
    // A plan is revised by dropping the contract that failed.
    let is_dropped = Contract::new(contract.file.clone(), json.clone()).is_dropped();
    if contract_status(json) != status && !(is_dropped && sprint.phase == Phase::Failed) {
        json["status"] = json!(status);
    }
    if sprint.tries == 0 {
        return;
    }
    stamp(json, "startedAt");
    if status == "completed" {
        stamp(json, "completedAt");
    }
    let is_judged = !matches!(sprint.phase, Phase::Generating | Phase::Evaluating);
    let id = contract.result_id(sprint.iteration);
    let mut history = items(&json["iterationHistory"]).to_vec();
    let is_listed = history.iter().any(|entry| entry["evalId"] == id);
    let path = bober.path(&result_file(contract, sprint.iteration));
    if is_judged
        && !is_listed
        && let Ok(result) = read_json::<Value>(&path)
    {
        history.push(json!({
            "iteration": sprint.iteration, "evalId": id, "result": result["overallResult"],
            "timestamp": result["timestamp"],
        }));
        (json["iterationHistory"], json["lastEvalId"]) = (json!(history), json!(id));
    }
}

fn section(plan: &Plan, run: &Run, rules: &Rules, is_complete: bool) -> String {
    let spec = &plan.spec;
    let done = run.completed();
    let total = plan.sprints.len();
    let state = if is_complete {
        format!("completed ({done}/{total} sprints)")
    } else {
        "in-progress".to_owned()
    };
    let row = |(contract, number): (&Contract, usize)| {
        let note = match run.sprint(contract) {
            sprint if sprint.iteration == 0 => String::new(),
            sprint if sprint.phase.has_passed() => {
                format!(" -- Passed on iteration {}", sprint.iteration)
            }
            sprint => format!(" -- Iteration {}", sprint.iteration),
        };
        format!(
            "{number}. [{}] {}{note}\n",
            markdown(&status(contract, run)),
            markdown(&contract.title())
        )
    };
    let title = markdown(&spec.title());
    let id = markdown(&spec.id);
    let created =
        markdown(&field(&spec.json, &["createdAt"]).unwrap_or_else(|| "unknown".to_owned()));
    let rows: String = plan.sprints.iter().zip(1..).map(row).collect();
    format!(
        "## Plan: {title}\n- Spec: {id}\n- Created: {created}\n- Status: {state}\n- Last updated: {}\n\n\
         ### Sprint Breakdown\n{rows}\n### Pipeline Statistics\n- Total iterations used: {} / {}\n\
         - Sprints completed: {done} / {total}\n- Agents called: {}\n",
        timestamp(),
        run.used,
        run.budget(rules),
        run.agents,
    )
}

/// People and other tools write in this file too, so only what lies between this plan's marks is replaced.
fn write_section(supervisor: &Supervisor, plan: &Plan, section: &str) -> Result<()> {
    let path = supervisor.bober.path(PROGRESS);
    let old = if path.exists() {
        disk::read_text(&path, DOCUMENT_BYTES)?
    } else {
        heading(&supervisor.config)
    };
    let [start, end] =
        ["start", "end"].map(|it| format!("<!-- skill-pipeline {it} {} -->", stem(&plan.spec.id)));
    let around = old
        .rsplit_once(&start)
        .and_then(|(before, rest)| Some((before.to_owned(), rest.split_once(&end)?.1)));
    let (before, after) = around.unwrap_or_else(|| (format!("{}\n\n", old.trim_end()), "\n"));
    supervisor
        .bober
        .write(PROGRESS, &format!("{before}{start}\n{section}{end}{after}"))
}

fn heading(config: &Config) -> String {
    let name = markdown(config.project.name.as_deref().unwrap_or("unnamed"));
    let preset = markdown(config.project.preset.as_deref().unwrap_or("custom"));
    let mode = config.mode();
    let now = timestamp();
    format!(
        "# Bober Progress\n\nProject: {name}\nMode: {mode}\nPreset: {preset}\nInitialized: {now}\n"
    )
}
