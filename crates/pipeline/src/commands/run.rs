//! `run`: choosing a plan or having one made, and handing it to the driver.

use base::error::{Error, Result};
use base::text::quote;
use bober::Bober;
use system::terminal::{self, Page};

use crate::agents::Role;
use crate::json::{items, text, text_or_field};
use crate::machine::{Phase, Rules, Run};
use crate::plan::{Catalog, Choice, Plan, Question, Spec, triage};
use crate::run::history::{Entry, Escalation};
use crate::run::{Supervisor, planning, prepare};
use crate::sprints::{Driver, drive};

const STOPPED: u8 = 1;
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

fn dollars(given: &str) -> Result<f64> {
    match given.trim().trim_start_matches('$').parse::<f64>() {
        Ok(amount) if amount.is_finite() && amount > 0.0 => Ok(amount),
        _ => Err(Error::input("give an amount above 0, like 2.50")),
    }
}

impl Arguments {
    fn task(&self) -> Option<&str> {
        let task = self.task.as_deref().map(str::trim);
        task.filter(|task| !task.is_empty())
    }

    /// The roles that the command is sure to need.
    fn roles(&self, rules: &Rules) -> Vec<Role> {
        if self.plan_only {
            return Vec::new();
        }
        let mut roles = vec![Role::Generator, Role::Evaluator];
        roles.extend(rules.curates.then_some(Role::Curator));
        roles.extend(rules.documents.then_some(Role::Documenter));
        roles
    }
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let agent_command = arguments.agent_command.clone();
    let mut supervisor = Supervisor::open(Bober::here(), agent_command, arguments.max_cost_usd)?;
    let rules = Rules::of(&supervisor.config);
    let roles = arguments.roles(&rules);
    let catalog = Catalog::open(&supervisor.bober);
    catalog.unreadable.values().for_each(terminal::warn);
    let spec = match choose(&supervisor, &catalog, arguments)? {
        Choice::Nothing => return nothing_to_do(&catalog),
        Choice::Blocked(specs) => return Ok(stop_for_answers(&specs)),
        Choice::TakeUp(spec) if spec.is_abandoned() => {
            let (id, file) = (&spec.id, spec.path());
            let help = format!("to take it up again, set its status to \"ready\" in {file}");
            return Err(Error::refused(format!("{id} is abandoned")).help(help));
        }
        Choice::TakeUp(spec) if spec.is_over() && !supervisor.journal.has_open_run(&spec.id) => {
            let hint = "To have a task planned again, add --new.";
            terminal::say(format!("{} is complete. {hint}", spec.id));
            return Ok(0);
        }
        Choice::TakeUp(spec) if spec.is_blocked() => return Ok(stop_for_answers(&[spec])),
        Choice::TakeUp(spec) => {
            terminal::say(format!("Going on with {}: {}", spec.id, spec.title()));
            if arguments.task().is_some_and(|task| !spec.is_for(task)) {
                terminal::say("To have the task planned by itself instead, add --new.");
            }
            supervisor.journal.planning = None;
            prepare(&mut supervisor, arguments.task(), &roles)?;
            spec.clone()
        }
        Choice::Plan(task) => {
            prepare(&mut supervisor, Some(&task), &roles)?;
            planning::create(&mut supervisor, &catalog, &task)?
        }
    };
    let spec = planning::complete(&mut supervisor, spec)?;
    if spec.is_blocked() {
        supervisor.log(&Entry::QuestionsAsked(Escalation {
            spec_id: spec.id.clone(),
            reason: "needs-clarification",
        }))?;
        return Ok(stop_for_answers(&[&spec]));
    }
    take_up(supervisor, &spec, rules, arguments)
}

/// Work that was cut short comes before the usual triage, unless something else is asked for.
fn choose<'a>(
    supervisor: &Supervisor,
    catalog: &'a Catalog,
    arguments: &Arguments,
) -> Result<Choice<'a>> {
    if let Some(id) = &arguments.spec {
        return catalog.spec(id).map(Choice::TakeUp);
    }
    let journal = &supervisor.journal;
    let being_planned = journal.planning.as_ref().map(|one| one.task.as_str());
    let being_built = catalog
        .specs
        .iter()
        .filter(|spec| journal.has_open_run(&spec.id) && !spec.is_abandoned())
        .max_by_key(|spec| spec.created());
    Ok(match (arguments.task(), being_planned, being_built) {
        (Some(task), ..) if arguments.new || being_planned == Some(task) => {
            Choice::Plan(task.into())
        }
        (None, Some(task), _) => Choice::Plan(task.into()),
        (None, None, Some(spec)) => Choice::TakeUp(spec),
        (task, ..) => triage(&catalog.specs, task),
    })
}

fn nothing_to_do(catalog: &Catalog) -> Result<u8> {
    catalog.require_readable(|file| file.starts_with("specs/"))?;
    let state = match catalog.specs.as_slice() {
        [] => "There is no plan yet",
        _ => "All plans are complete",
    };
    terminal::say(format!(
        "{state}. To start one: skill-pipeline run 'What to build'"
    ));
    Ok(0)
}

fn take_up(
    supervisor: Supervisor,
    spec: &Spec,
    mut rules: Rules,
    arguments: &Arguments,
) -> Result<u8> {
    let saved = supervisor.journal.runs.get(&spec.id);
    let mut run = saved.map_or_else(Run::default, Run::clone);
    // A bad plan is refused before the branch is made.
    let catalog = Catalog::open(&supervisor.bober);
    let plan = Plan::of(&catalog, catalog.spec(&spec.id)?, |one| run.has_done(one))?;
    if arguments.plan_only {
        let command = format!("skill-pipeline run --spec {}", quote(&spec.id));
        let mut page = planning::overview("PLAN READY", spec, &plan.sprints);
        page.line(format!("To build it: {command}")).print();
        return Ok(0);
    }
    run.open(&plan, |contract| {
        let last = catalog.last_result_of(contract);
        last.map_or(0, |result| result.iteration)
    });
    if let Some(number) = arguments.sprint {
        let at = only_sprint(&plan, &run, number)?;
        if run.sprint(&plan.sprints[at]).phase == Phase::Done {
            terminal::say(format!("{} has passed already.", plan.sprints[at].id));
            return Ok(0);
        }
        rules.only = Some(at);
    }
    let driver = Driver::new(supervisor, plan, run, rules, arguments.approval_timeout)?;
    Ok(if drive(driver)? { 0 } else { STOPPED })
}

/// The place of the sprint with this number, if it can run alone.
fn only_sprint(plan: &Plan, run: &Run, number: u32) -> Result<usize> {
    let numbered = plan.sprints.iter().zip(1..);
    let numbers = Vec::from_iter(numbered.map(|(one, counted)| one.number().unwrap_or(counted)));
    let Some(at) = numbers.iter().position(|one| *one == number) else {
        let error = Error::input(format!("{} has no sprint {number}", plan.spec.id));
        return Err(error.help("to list them: skill-pipeline status"));
    };
    let sprints = Vec::from_iter(plan.sprints.iter().map(|one| run.sprint(one)));
    let half_done = (0..sprints.len()).find(|&other| other != at && sprints[other].is_under_way());
    let needed = plan.needs[at]
        .iter()
        .find(|&&other| sprints[other].phase != Phase::Done);
    let (other, why) = match (half_done, needed) {
        (Some(other), _) => (numbers[other], "which is half done"),
        (None, Some(&other)) => (numbers[other], "on which it depends"),
        (None, None) => return Ok(at),
    };
    let id = quote(&plan.spec.id);
    let help = format!("run that first: skill-pipeline run --spec {id} --sprint {other}");
    Err(Error::refused(format!("sprint {number} waits for sprint {other}, {why}")).help(help))
}

fn stop_for_answers(specs: &[&Spec]) -> u8 {
    for spec in specs {
        let mut page = planning::overview("PLAN BLOCKED: NEEDS CLARIFICATION", spec, &[]);
        if let Some(score) = text(&spec.json["ambiguityScore"]) {
            page.line(format!("Ambiguity score: {score}/10"));
        }
        let open = spec.open_questions();
        for question in &open {
            add_question(page.line(""), question);
        }
        let (id, file) = (quote(&spec.id), spec.path());
        page.line("")
            .line(match open.first().map(|first| quote(&first.id)) {
                Some(first) => {
                    format!("To answer: skill-pipeline answer {id} {first} 'Your answer'")
                }
                None => {
                    format!("It asks no question. Read {file}, and set its status to \"ready\".")
                }
            });
        page.print();
    }
    NEEDS_CLARIFICATION
}

fn add_question(page: &mut Page, Question { id, json }: &Question) {
    let words = text_or_field(json, &["question"]).unwrap_or_default();
    page.line(match text(&json["category"]) {
        Some(category) => format!("  {id} [{category}]: {words}"),
        None => format!("  {id}: {words}"),
    });
    for option in items(&json["options"]) {
        let label = text(&option["label"]).map_or("-".to_owned(), |label| label + ")");
        let words = text_or_field(option, &["description"]).unwrap_or_default();
        page.line(format!("    {label} {words}"));
    }
    if let Some(suggested) = text(&json["recommendation"]) {
        page.line(format!("    Suggested: {suggested}"));
    }
}
