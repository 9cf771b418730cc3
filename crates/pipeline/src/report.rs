//! What a run prints: its banners, and the summary at its end.

use base::error::Error;
use base::text::{count, excerpt};
use serde_json::Value;
use system::terminal::{BOLD, GREEN, PLAIN, Page, RED};

use super::briefs::result_file;
use super::documents::{Contract, Spec, field, items};
use super::machine::Stop;
use super::plan::Plan;
use super::state::{Phase, Rules, Run};
use super::supervisor::Supervisor;
use super::workspace::some_of;
use bober::FOLDER;

pub fn banner(title: &str) -> Page {
    let mut page = Page::default();
    page.line("").styled(BOLD, format!("=== {title} ==="));
    page
}

pub fn plan_created(spec: &Spec, sprints: &[Contract]) -> Page {
    plan(banner("PLAN CREATED"), spec, sprints)
}

pub fn plan(mut page: Page, spec: &Spec, sprints: &[Contract]) -> Page {
    page.line(format!("Spec: {}", spec.id))
        .line(format!("Title: {}", spec.title()));
    for (contract, number) in sprints.iter().zip(1..) {
        page.line(format!("{number}. {}", contract.title()));
    }
    page
}

/// A contract, for a person to approve.
pub fn contract(contract: &Contract) -> Vec<String> {
    let criteria = contract
        .criteria()
        .into_iter()
        .map(|criterion| format!("  - {}", criterion.description));
    let heading = format!("{} ({})", contract.title(), contract.path());
    [heading]
        .into_iter()
        .chain(field(&contract.json, &["description"]))
        .chain(criteria)
        .collect()
}

pub fn attempt(contract: &Contract, run: &Run, rules: &Rules) -> Page {
    let mut page = Page::default();
    let sprint = run.sprint(contract);
    let tries = format!("{} of {}", sprint.tries, sprint.allowed_tries(rules));
    let budget = format!("{}/{}", run.used, run.budget(rules));
    page.line(format!(
        "Iteration {} of {}: try {tries}, iteration budget {budget}",
        sprint.iteration, contract.id
    ));
    page
}

pub fn verdict(contract: &Contract, result: &Value, failed_criteria: &[String]) -> Page {
    let mut page = Page::default();
    for lens in items(&result["lensVerdicts"]) {
        let [name, summary] =
            ["lens", "summary"].map(|key| excerpt(&field(lens, &[key]).unwrap_or_default(), 300));
        let vote = if lens["passed"] == true {
            (GREEN, "pass")
        } else {
            (RED, "fail")
        };
        page.parts(&[
            (PLAIN, &format!("  Lens {name}: ")),
            vote,
            (PLAIN, &format!("  {summary}")),
        ]);
    }
    if result["passed"] != true {
        page.styled(
            RED,
            format!(
                "=== {} iteration {} FAILED ===",
                contract.title(),
                result["iteration"]
            ),
        );
        page.quoted(PLAIN, result["summary"].as_str().unwrap_or_default());
        if !failed_criteria.is_empty() {
            page.line(format!("  Failed criteria: {}", failed_criteria.join(", ")));
        }
    }
    page
}

pub fn milestone(plan: &Plan, run: &Run, at: usize) -> Page {
    let mut page = Page::default();
    let done = run.completed();
    let total = plan.sprints.len();
    page.styled(GREEN, format!("=== Sprint {}/{total} PASSED ===", at + 1));
    page.line(format!(
        "Progress: [{:20}] {done}/{total} sprints complete",
        "=".repeat(20 * done / total)
    ));
    match plan
        .sprints
        .iter()
        .find(|contract| run.sprint(contract).phase == Phase::Waiting)
    {
        Some(next) => page.line(format!("Next: {}", next.title())),
        None if done == total => page.styled(GREEN, "=== PLAN COMPLETE ==="),
        None => &mut page,
    };
    page
}

pub fn reason(stop: &Stop, rules: &Rules) -> Error {
    let again = "mend the work or narrow the contract, then give it new tries: skill-pipeline run";
    match stop {
        Stop::Blocked { failed, dependant } => Error::refused(format!(
            "{failed} is out of tries, and {dependant} depends on it"
        ))
        .help(again),
        Stop::BudgetSpent => Error::refused(format!(
            "the budget of {} is spent",
            count(rules.budget as usize, "iteration")
        ))
        .help("go on with a new budget of pipeline.maxIterations: skill-pipeline run"),
        Stop::SomeFailed | Stop::Complete => Error::refused("not every sprint passed").help(again),
    }
}

/// A line for each sprint, and more for one whose last try failed.
pub fn results(supervisor: &Supervisor, plan: &Plan, run: &Run) -> Vec<String> {
    let mut lines = Vec::new();
    for (contract, number) in plan.sprints.iter().zip(1..) {
        let sprint = run.sprint(contract);
        let title = contract.title();
        let is_failing = sprint.tries > 0 && matches!(sprint.phase, Phase::Ready | Phase::Failed);
        let mark = match sprint.phase {
            Phase::Passed | Phase::Done => "PASS",
            _ if is_failing => "FAIL",
            _ => "PENDING",
        };
        let iteration = (sprint.iteration > 0).then(|| format!(", iteration {}", sprint.iteration));
        lines.push(format!(
            "{number}. [{mark}] {title}{}",
            iteration.unwrap_or_default()
        ));
        let file = result_file(contract, sprint.iteration);
        let result = supervisor.saved(&file);
        let changed = Vec::from_iter(
            items(&result["changedChecks"])
                .iter()
                .filter_map(Value::as_str),
        );
        if !changed.is_empty() {
            lines.push(format!(
                "     Changed checks and tests, for you to read: {}",
                some_of(&changed)
            ));
        }
        if is_failing {
            let summary = field(&result, &["summary"]);
            lines.extend(
                summary
                    .into_iter()
                    .chain([format!("See {FOLDER}/{file}")])
                    .map(|it| format!("     {it}")),
            );
        }
    }
    lines
}

pub fn summary(
    supervisor: &Supervisor,
    plan: &Plan,
    run: &Run,
    stop: Option<&Error>,
    propose: Option<String>,
) -> Page {
    let is_whole = run.completed() == plan.sprints.len();
    let mut page = banner(match stop {
        Some(_) => "PIPELINE STOPPED",
        None if is_whole => "PIPELINE COMPLETE",
        None => "SPRINT COMPLETE",
    });
    page.line(format!(
        "{}: {} of {} passed",
        plan.spec.title(),
        run.completed(),
        count(plan.sprints.len(), "sprint")
    ));
    if let Some(error) = stop {
        page.line(format!("Stopped because {}", error.message));
    }
    results(supervisor, plan, run)
        .iter()
        .fold(page.line(""), Page::line)
        .line("");
    page.line(format!(
        "Used {} and {}.",
        count(run.used as usize, "iteration"),
        count(run.agents as usize, "agent")
    ));
    if let Some(cost) = supervisor.cost_usd {
        page.line(format!("The agents of this command cost ${cost:.2}."));
    }
    page.line(format!(
        "The work is on the branch {}, for you to review and merge.",
        run.branch
    ));
    if run.is_open {
        page.line("To go on from where it stopped: skill-pipeline run");
    }
    if let Some(command) = propose {
        page.line(
            "Failed evaluations left lessons. To put them to the Owner as a change to a skill:",
        );
        page.line(format!("  {command}"));
    }
    page
}
