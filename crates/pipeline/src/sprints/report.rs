//! What a run prints of its tries and sprints, and the summary at its end.

use base::error::Error;
use base::text::{count, excerpt};
use bober::FOLDER;
use system::terminal::{GREEN, PLAIN, Page, RED};

use super::driver::Driver;
use super::lessons;
use super::outcome::Outcome;
use crate::json::{items, text, texts};
use crate::machine::{Phase, Rules, Stop};
use crate::plan::Contract;
use crate::words::{banner, some_of};

pub fn verdict(contract: &Contract, iteration: u32, outcome: &Outcome) -> Page {
    let mut page = Page::default();
    for lens in items(&outcome.lens_verdicts) {
        let [name, summary] =
            ["lens", "summary"].map(|key| excerpt(&text(&lens[key]).unwrap_or_default(), 300));
        let (name, summary) = (format!("  Lens {name}: "), format!("  {summary}"));
        let vote = match lens["passed"].as_bool() {
            Some(true) => (GREEN, "pass"),
            _ => (RED, "fail"),
        };
        page.parts(&[(PLAIN, &name), vote, (PLAIN, &summary)]);
    }
    if !outcome.passed {
        let (title, failed) = (contract.title(), &outcome.failed_criteria);
        page.styled(RED, format!("=== {title} iteration {iteration} FAILED ==="));
        page.quoted(PLAIN, &outcome.summary);
        if !failed.is_empty() {
            page.line(format!("  Failed criteria: {}", failed.join(", ")));
        }
    }
    page
}

/// For the sprint at this place, which has passed.
pub fn milestone(Driver { plan, run, .. }: &Driver, at: usize) -> Page {
    let (done, total) = (run.completed(), plan.sprints.len());
    let bar = "=".repeat(20 * done / total);
    let mut page = Page::default();
    page.styled(GREEN, format!("=== Sprint {}/{total} PASSED ===", at + 1));
    page.line(format!(
        "Progress: [{bar:20}] {done}/{total} sprints complete"
    ));
    let mut sprints = plan.sprints.iter();
    if let Some(next) = sprints.find(|one| run.sprint(one).phase == Phase::Waiting) {
        page.line(format!("Next: {}", next.title()));
    } else if done == total {
        page.styled(GREEN, "=== PLAN COMPLETE ===");
    }
    page
}

/// What went wrong, unless the run is complete.
pub fn reason(stop: &Stop, rules: &Rules) -> Option<Error> {
    let message = match stop {
        Stop::Complete => return None,
        Stop::BudgetSpent => {
            let budget = count(rules.budget as usize, "iteration");
            let help = "go on with a new budget of pipeline.maxIterations: skill-pipeline run";
            return Some(Error::refused(format!("the budget of {budget} is spent")).help(help));
        }
        Stop::Blocked { failed, dependant } => {
            format!("{failed} is out of tries, and {dependant} depends on it")
        }
        Stop::SomeFailed => "not every sprint passed".to_owned(),
    };
    let help = "mend the work or narrow the contract, then give it new tries: skill-pipeline run";
    Some(Error::refused(message).help(help))
}

/// A line for each sprint, and more for one whose last try failed.
pub fn results(driver: &Driver) -> Vec<String> {
    let mut lines = Vec::new();
    for (contract, number) in driver.plan.sprints.iter().zip(1..) {
        let (sprint, title) = (driver.run.sprint(contract), contract.title());
        let is_failing = sprint.tries > 0 && matches!(sprint.phase, Phase::Ready | Phase::Failed);
        let mark = match sprint.phase {
            Phase::Passed | Phase::Done => "PASS",
            _ if is_failing => "FAIL",
            _ => "PENDING",
        };
        lines.push(match sprint.iteration {
            0 => format!("{number}. [{mark}] {title}"),
            last => format!("{number}. [{mark}] {title}, iteration {last}"),
        });
        let file = contract.result_file(sprint.iteration);
        let result = driver.supervisor.saved(&file);
        let changed = some_of(&texts(&result["changedChecks"]));
        if !changed.is_empty() {
            lines.push(format!(
                "     Changed checks and tests, for you to read: {changed}"
            ));
        }
        if is_failing {
            lines.extend(text(&result["summary"]).map(|summary| format!("     {summary}")));
            lines.push(format!("     See {FOLDER}/{file}"));
        }
    }
    lines
}

pub fn summary(driver: &Driver, stop: Option<&Error>) -> Page {
    let (plan, run) = (&driver.plan, &driver.run);
    let (done, total) = (run.completed(), plan.sprints.len());
    let mut page = banner(match stop {
        Some(_) => "PIPELINE STOPPED",
        None if done == total => "PIPELINE COMPLETE",
        None => "SPRINT COMPLETE",
    });
    let (title, sprints) = (plan.spec.title(), count(total, "sprint"));
    page.line(format!("{title}: {done} of {sprints} passed"));
    if let Some(error) = stop {
        page.line(format!("Stopped because {}", error.message));
    }
    results(driver).iter().fold(page.line(""), Page::line);
    let used = count(run.used as usize, "iteration");
    let agents = count(run.agents as usize, "agent");
    page.line("").line(format!("Used {used} and {agents}."));
    if let Some(cost) = driver.supervisor.funds.spent {
        page.line(format!("The agents of this command cost ${cost:.2}."));
    }
    let branch = &run.branch;
    page.line(format!(
        "The work is on the branch {branch}, for you to review and merge."
    ));
    if run.is_open {
        page.line("To go on from where it stopped: skill-pipeline run");
    }
    if let Some(command) = lessons::command(&driver.supervisor, &plan.spec.id) {
        let offer =
            "Failed evaluations left lessons. To put them to the Owner as a change to a skill:";
        page.line(offer).line(format!("  {command}"));
    }
    page
}
