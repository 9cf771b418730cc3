//! `run`: everything up to the first sprint.

use base::error::{Error, Result};
use base::text::quote;
use checkout::Site;
use serde_json::json;
use system::terminal;

use super::agents::Role;
use super::catalog::Catalog;
use super::detect::Commands;
use super::documents::{Contract, Spec, field};
use super::driver::Driver;
use super::journal::{self, Journal, line};
use super::plan::{Choice, Plan};
use super::planning::{self, RunRequest};
use super::prepare::{self, prepare};
use super::state::{Phase, Rules, Run};
use super::supervisor::{Supervisor, config_bytes, principles};
use super::workspace::{self, Workspace};
use super::{PROGRAM, clarify, detect, report, worktree};
use bober::Bober;
use bober::checkpoint::Asker;
use bober::config::{Config, is};

const NEEDS_CLARIFICATION: u8 = 3;

#[derive(clap::Args)]
pub struct Arguments {
    /// What to build [default: go on with the plan under way]
    task: Option<String>,
    /// Plan the task, although another plan is under way
    #[arg(long, requires = "task")]
    new: bool,
    /// Run this spec
    #[arg(long, value_name = "ID", conflicts_with = "task")]
    spec: Option<String>,
    /// Stop once the plan is written
    #[arg(long, conflicts_with = "sprint")]
    plan_only: bool,
    /// Run only the sprint with this number
    #[arg(long, value_name = "N")]
    sprint: Option<u32>,
    /// Stop once the agents of this command have cost this much
    #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
    max_cost_usd: Option<f64>,
    /// The agent for roles that have no command of their own [default: pipeline.agentCommand, or claude]
    #[arg(long, value_name = "COMMAND")]
    agent_command: Option<String>,
    /// How long to wait at a checkpoint, before the answer is no [default: pipeline.approvalTimeoutMs, or a day]
    #[arg(long, value_name = "SECONDS")]
    approval_timeout: Option<u64>,
}

fn dollars(given: &str) -> std::result::Result<f64, &'static str> {
    let amount = given.trim().trim_start_matches('$').parse::<f64>().ok();
    amount
        .filter(|it| it.is_finite() && *it > 0.0)
        .ok_or("give an amount above 0, like 2.50")
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let bober = Bober::here();
    let checkout = workspace::checkout_of(&bober)?;
    let _lock = journal::lock(&checkout)?;
    let mut supervisor = open(bober.clone(), checkout, arguments)?;
    let roles = roles(&supervisor.config, arguments);
    let catalog = Catalog::open(&bober);
    catalog.unreadable.values().for_each(terminal::warn);
    let task = arguments
        .task
        .as_deref()
        .map(str::trim)
        .filter(|task| !task.is_empty());
    let request = RunRequest {
        task,
        spec: arguments.spec.as_deref(),
        is_new: arguments.new,
    };
    let pending = supervisor
        .journal
        .planning
        .as_ref()
        .map(|planning| planning.task.clone());
    let spec = match planning::choose(&supervisor, &catalog, &request, pending.as_deref())? {
        Choice::Nothing => return nothing_to_do(&catalog),
        Choice::Blocked(specs) => return Ok(stop_for_answers(&specs)),
        Choice::TakeUp(spec) if is_finished(&supervisor, spec)? => return Ok(0),
        Choice::TakeUp(spec) if spec.is_blocked() => return Ok(stop_for_answers(&[spec])),
        Choice::TakeUp(spec) => {
            terminal::say(format!("Going on with {}: {}", spec.id, spec.title()));
            if task.is_some() && field(&spec.json, &["task"]).as_deref() != task {
                terminal::say("To have the task planned by itself instead, add --new.");
            }
            supervisor.journal.planning = None;
            prepare(&mut supervisor, task, &roles).map(|()| spec.clone())?
        }
        Choice::Plan(task) => prepare(&mut supervisor, Some(task), &roles)
            .and_then(|()| planning::create(&mut supervisor, &catalog, task))?,
    };
    let spec = if spec.is_blocked() {
        spec
    } else {
        planning::complete(&mut supervisor, &spec)?
    };
    if spec.is_blocked() {
        let details = json!({"specId": spec.id, "reason": "needs-clarification"});
        supervisor.log(line("human-escalation", "planning", details))?;
        return Ok(stop_for_answers(&[&spec]));
    }
    take_up(supervisor, &spec, arguments)
}

fn open(bober: Bober, checkout: Site, arguments: &Arguments) -> Result<Supervisor> {
    let mut config = match Config::path(&bober) {
        Some(_) => Config::load(&bober)?,
        None => bober::parse_json(detect::default_config(&bober.root).to_string().as_bytes())?,
    };
    config.pipeline.agent_command = arguments
        .agent_command
        .clone()
        .or(config.pipeline.agent_command);
    let principles = principles(&bober)?;
    let journal = Journal::open(&checkout, &bober)?;
    let workspace = Workspace {
        root: worktree::place_for(&checkout, &config),
        project: checkout.relative(&bober.root).unwrap_or_default(),
        litter: journal.litter.clone(),
        checkout,
    };
    Ok(Supervisor {
        saved_config: config_bytes(&bober),
        bober,
        config,
        principles,
        fixed_commands: Commands::new(),
        workspace,
        journal,
        called: 0,
        cost_usd: None,
        max_cost_usd: arguments.max_cost_usd,
    })
}

fn nothing_to_do(catalog: &Catalog) -> Result<u8> {
    if let Some((_, error)) = catalog
        .unreadable
        .iter()
        .find(|(file, _)| file.starts_with("specs/"))
    {
        return Err(error.clone());
    }
    let state = if catalog.specs.is_empty() {
        "There is no plan yet"
    } else {
        "All plans are complete"
    };
    terminal::say(format!(
        "{state}. To start one: skill-pipeline run 'What to build'"
    ));
    Ok(0)
}

fn stop_for_answers(specs: &[&Spec]) -> u8 {
    for spec in specs {
        clarify::questions(spec).print();
    }
    NEEDS_CLARIFICATION
}

fn is_finished(supervisor: &Supervisor, spec: &Spec) -> Result<bool> {
    if spec.status() == "abandoned" {
        let help = format!(
            "to take it up again, set its status to \"ready\" in {}",
            spec.path()
        );
        return Err(Error::refused(format!("{} is abandoned", spec.id)).help(help));
    }
    let is_finished = spec.is_over() && !supervisor.journal.has_open_run(&spec.id);
    if is_finished {
        terminal::say(format!(
            "{} is complete. To have a task planned again, add --new.",
            spec.id
        ));
    }
    Ok(is_finished)
}

fn rules(config: &Config) -> Rules {
    let is_careful = config.is_brownfield() || is(config.pipeline.mode.as_ref(), "careful");
    Rules {
        tries: config.evaluator.max_iterations.unwrap_or(3).max(1),
        budget: config.pipeline.max_iterations.unwrap_or(20),
        needs_approval: config.pipeline.require_approval.unwrap_or(is_careful),
        asks_halfway: !config.uses("halfway", "noop"),
        curates: config.curator.enabled != Some(false),
        documents: config.documenter.enabled != Some(false),
        only: None,
    }
}

/// The roles that the command is sure to need.
fn roles(config: &Config, arguments: &Arguments) -> Vec<Role> {
    if arguments.plan_only {
        return Vec::new();
    }
    let rules = rules(config);
    let mut roles = vec![Role::Generator, Role::Evaluator];
    roles.extend(rules.curates.then_some(Role::Curator));
    roles.extend(rules.documents.then_some(Role::Documenter));
    roles
}

fn take_up(mut supervisor: Supervisor, spec: &Spec, arguments: &Arguments) -> Result<u8> {
    let mut run = supervisor
        .journal
        .runs
        .get(&spec.id)
        .cloned()
        .unwrap_or_default();
    // A bad plan is refused before the branch is made.
    let catalog = Catalog::open(&supervisor.bober);
    let plan = Plan::of(&catalog, catalog.spec(&spec.id)?, |it| run.has_done(it))?;
    if arguments.plan_only {
        let page = report::banner("PLAN READY");
        let mut page = report::plan(page, spec, &plan.sprints);
        page.line(format!(
            "To build it: skill-pipeline run --spec {}",
            quote(&spec.id)
        ))
        .print();
        return Ok(0);
    }
    let last_iteration = |it: &Contract| catalog.results_of(it).last().map_or(0, |it| it.iteration);
    run.open(&plan, last_iteration);
    let only = arguments
        .sprint
        .map(|number| only_sprint(&plan, &run, number))
        .transpose()?;
    if let Some(contract) = only.map(|at| &plan.sprints[at])
        && run.sprint(contract).phase == Phase::Done
    {
        terminal::say(format!("{} has passed already.", contract.id));
        return Ok(0);
    }
    let checks_from = prepare::take_branch(&mut supervisor, spec, &mut run)?;
    supervisor.refuse_unsigned_skills()?;
    supervisor.journal.runs.insert(spec.id.clone(), run.clone());
    let asker = Asker {
        bober: supervisor.bober.clone(),
        run_id: bober::new_run_id(),
        program: PROGRAM,
        timeout: supervisor
            .config
            .approval_timeout(arguments.approval_timeout),
        uses_terminal: true,
        asked: 0,
    };
    let mut driver = Driver {
        rules: Rules {
            only,
            ..rules(&supervisor.config)
        },
        supervisor,
        plan,
        run,
        asker,
        has_installed: false,
        expects_answers: arguments.approval_timeout.is_some(),
        stopped_by_person: None,
    };
    driver.fix_checks_at(checks_from)?;
    driver.drive()
}

/// The place of the sprint with this number, if it can run alone.
fn only_sprint(plan: &Plan, run: &Run, number: u32) -> Result<usize> {
    let number_of = |at: usize| plan.sprints[at].number().unwrap_or(at as u32 + 1);
    let places = || 0..plan.sprints.len();
    let at = places()
        .find(|at| number_of(*at) == number)
        .ok_or_else(|| {
            let error = Error::input(format!("{} has no sprint {number}", plan.spec.id));
            error.help("to list them: skill-pipeline status")
        })?;
    let sprint = |at: usize| run.sprint(&plan.sprints[at]);
    let refuse = |other: usize, why: &str| {
        let (id, other) = (quote(&plan.spec.id), number_of(other));
        let help = format!("run that first: skill-pipeline run --spec {id} --sprint {other}");
        Err(Error::refused(format!("sprint {number} waits for sprint {other}, {why}")).help(help))
    };
    if let Some(other) = places().find(|it| *it != at && sprint(*it).is_under_way()) {
        return refuse(other, "which is half done");
    }
    match plan.needs[at]
        .iter()
        .find(|it| sprint(**it).phase != Phase::Done)
    {
        Some(other) => refuse(*other, "on which it depends"),
        None => Ok(at),
    }
}
