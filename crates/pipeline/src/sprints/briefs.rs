//! What each agent of a sprint is told. The contract is the one that the run began with, whatever
//! its file says.

use std::collections::BTreeMap;

use base::error::Result;
use bober::config::is;
use bober::{FOLDER, parse_json, stem, timestamp};
use eval::panel::{self, Lens};
use format::RepoPathBuf;
use serde::Serialize;
use serde_json::Value;

use super::driver::Driver;
use super::outcome::UNEVALUATED;
use super::trial::Trial;
use crate::agents::Brief;
use crate::checks::{Check, Checked};
use crate::json::text;
use crate::machine::Phase;
use crate::plan::{Contract, Criterion};

/// The plan around a sprint.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Context<'a> {
    plan: String,
    spec_file: String,
    project_overview: &'a Value,
    tech_stack: &'a Value,
    resolved_clarifications: &'a Value,
    completed_sprints: Vec<OtherSprint<'a>>,
    failed_sprints: Vec<OtherSprint<'a>>,
    current_branch: &'a str,
    relevant_files: &'a Value,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct OtherSprint<'a> {
    contract_id: &'a str,
    title: String,
    summary: Option<String>,
    /// These two are carried along only with `contextReset: never`.
    #[serde(skip_serializing_if = "Option::is_none")]
    generator_report: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    evaluation: Option<Value>,
}

/// What the generator is told.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Handoff<'a> {
    handoff_id: &'a str,
    r#type: &'a str,
    contract_id: &'a str,
    spec_id: &'a str,
    timestamp: String,
    iteration: u32,
    context: Context<'a>,
    contract: &'a Value,
    briefing: Option<String>,
    config: Commands<'a>,
    checks: Vec<Check>,
    principles: Option<&'a str>,
    evaluator_feedback: Value,
    instructions_from_user: Option<String>,
}

#[derive(Serialize)]
struct Commands<'a> {
    commands: &'a BTreeMap<String, Option<String>>,
}

/// What the curator is told.
#[derive(Serialize)]
struct Sprint<'a> {
    contract: &'a Value,
    context: Context<'a>,
    principles: Option<&'a str>,
}

/// What the evaluator and the documenter are told, with what is only for one of them.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Work<'a> {
    #[serde(flatten)]
    sprint: Sprint<'a>,
    generator_report: Value,
    diff: String,
    changed_files: Vec<RepoPathBuf>,
    #[serde(flatten)]
    task: Task<'a>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Task<'a> {
    Evaluate {
        criteria: Vec<Criterion>,
        checks: &'a [Checked],
        changed_checks: &'a [String],
    },
    Document {
        record: String,
    },
}

pub fn curator(driver: &Driver, contract: &Contract) -> Brief {
    let instructions = include_str!("../prompts/curator.md");
    brief(driver, contract, instructions, &sprint(driver, contract))
}

/// Also gives the name of the file that the hand-off is to be kept in.
pub fn generator(driver: &Driver, contract: &Contract) -> (Brief, String) {
    let (supervisor, sprint) = (&driver.supervisor, driver.run.sprint(contract));
    let id = format!("handoff-{}-gen-{}", stem(&contract.id), sprint.iteration);
    let briefing = contract.briefing_file();
    let has_briefing = supervisor.bober.path(&briefing).exists();
    let commands = &supervisor.config.commands;
    let handoff = Handoff {
        handoff_id: &id,
        r#type: "to-generator",
        contract_id: &contract.id,
        spec_id: &driver.plan.spec.id,
        timestamp: timestamp(),
        iteration: sprint.iteration,
        context: context(driver, contract),
        contract: &contract.json,
        briefing: has_briefing.then(|| format!("{FOLDER}/{briefing}")),
        config: Commands { commands },
        checks: supervisor.checks(),
        principles: supervisor.settings.principles.as_deref(),
        evaluator_feedback: feedback(driver, contract, sprint.iteration),
        instructions_from_user: sprint.instructions,
    };
    let instructions = include_str!("../prompts/generator.md");
    let brief = brief(driver, contract, instructions, &handoff);
    let file = format!("handoffs/{id}.json");
    (brief.with("HANDOFF", format!("{FOLDER}/{file}")), file)
}

/// One brief, or one for each lens.
pub fn evaluators(
    driver: &Driver,
    contract: &Contract,
    trial: &Trial,
    lenses: &[Lens],
) -> Result<Vec<Brief>> {
    let task = Task::Evaluate {
        criteria: contract.criteria(),
        checks: &trial.results,
        changed_checks: &trial.changed,
    };
    let instructions = include_str!("../prompts/evaluator.md");
    let mut alone = brief(
        driver,
        contract,
        instructions,
        &work(driver, contract, task)?,
    );
    if lenses.is_empty() {
        alone.schema = parse_json(include_bytes!("../prompts/evaluator.schema.json"))?;
        return Ok(vec![alone]);
    }
    let briefs = lenses.iter().map(|lens| Brief {
        instructions: lens.instructions() + "\n",
        schema: panel::schema(),
        ..alone.clone().with("LENS", &lens.name)
    });
    Ok(briefs.collect())
}

pub fn documenter(driver: &Driver, contract: &Contract) -> Result<Brief> {
    let settings = &driver.supervisor.config.documenter;
    let folder = match &settings.docs_dir {
        _ if !settings.commits_docs() => ".bober/docs",
        Some(folder) => folder.trim_end_matches('/'),
        None => "docs/sprints",
    };
    let record = format!("{folder}/{}.md", stem(&contract.id));
    let facts = work(driver, contract, Task::Document { record })?;
    let instructions = include_str!("../prompts/documenter.md");
    Ok(brief(driver, contract, instructions, &facts))
}

fn brief(
    driver: &Driver,
    contract: &Contract,
    instructions: &str,
    facts: &impl Serialize,
) -> Brief {
    Brief::new(instructions, facts)
        .with("SPEC", &driver.plan.spec.id)
        .with("CONTRACT", &contract.id)
        .with("ITERATION", driver.run.sprint(contract).iteration.max(1))
}

fn sprint<'a>(driver: &'a Driver, contract: &'a Contract) -> Sprint<'a> {
    Sprint {
        contract: &contract.json,
        context: context(driver, contract),
        principles: driver.supervisor.settings.principles.as_deref(),
    }
}

fn context<'a>(driver: &'a Driver, contract: &'a Contract) -> Context<'a> {
    let spec = &driver.plan.spec;
    Context {
        plan: spec.title(),
        spec_file: spec.path(),
        project_overview: &spec.json["description"],
        tech_stack: &spec.json["techStack"],
        resolved_clarifications: &spec.json["resolvedClarifications"],
        completed_sprints: sprints_in(driver, Phase::Done),
        failed_sprints: sprints_in(driver, Phase::Failed),
        current_branch: &driver.run.branch,
        relevant_files: &contract.json["estimatedFiles"],
    }
}

fn sprints_in(driver: &Driver, phase: Phase) -> Vec<OtherSprint<'_>> {
    let supervisor = &driver.supervisor;
    let carries = is(supervisor.config.pipeline.context_reset.as_ref(), "never");
    let mut sprints = Vec::new();
    for contract in &driver.plan.sprints {
        let sprint = driver.run.sprint(contract);
        if sprint.phase == phase {
            let report = contract.report_file(sprint.iteration);
            let result = contract.result_file(sprint.iteration);
            sprints.push(OtherSprint {
                contract_id: &contract.id,
                title: contract.title(),
                summary: text(&contract.json["description"]),
                generator_report: carries.then(|| supervisor.saved(&report)),
                evaluation: carries.then(|| supervisor.saved(&result)["summary"].clone()),
            });
        }
    }
    sprints
}

/// The last result. If no evaluator saw that try, the last result that one gave comes with it.
fn feedback(driver: &Driver, contract: &Contract, iteration: u32) -> Value {
    let files = (1..iteration).rev().map(|one| contract.result_file(one));
    let results = files.map(|file| driver.supervisor.saved(&file));
    let mut results = results.take_while(Value::is_object);
    let mut last = results.next().unwrap_or(Value::Null);
    if last["evaluator"] == UNEVALUATED
        && let Some(earlier) = results.find(|result| result["evaluator"] != UNEVALUATED)
    {
        last["earlierEvaluation"] = earlier;
    }
    last
}

fn work<'a>(driver: &'a Driver, contract: &'a Contract, task: Task<'a>) -> Result<Work<'a>> {
    let (supervisor, state) = (&driver.supervisor, driver.run.sprint(contract));
    let base = state.base.unwrap_or(supervisor.workspace.head()?);
    let changed_files = supervisor.workspace.changed(base, "HEAD")?;
    Ok(Work {
        sprint: sprint(driver, contract),
        generator_report: supervisor.saved(&contract.report_file(state.iteration)),
        diff: supervisor.workspace.diff_since(base, &changed_files)?,
        changed_files,
        task,
    })
}
