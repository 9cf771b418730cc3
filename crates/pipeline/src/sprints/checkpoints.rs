//! Asking a person during a run.

use base::error::{Error, Result};
use bober::checkpoint::{Answer, Question};
use bober::keyboard;
use system::terminal;

use super::driver::{Driver, Step};
use super::report;
use crate::json::text;
use crate::machine::Event;
use crate::plan::Contract;
use crate::run::history::{Entry, Escalation};

pub fn halfway(driver: &mut Driver) -> Result<Step> {
    let about = report::results(driver);
    require_yes(driver, "halfway", about, "Half of the plan is done. Go on?")?;
    Ok(Step::new(Event::HalfwayApproved, []))
}

pub fn before_sprint(driver: &mut Driver, contract: &Contract) -> Result<Step> {
    let mut about = vec![format!("{} ({})", contract.title(), contract.path())];
    about.extend(text(&contract.json["description"]));
    for criterion in contract.criteria() {
        about.push(format!("  - {}", criterion.description));
    }
    require_yes(driver, "pre-generator", about, "Start this sprint?")?;
    Ok(Step::new(Event::Approved, []))
}

fn require_yes(
    driver: &mut Driver,
    kind: &'static str,
    about: Vec<String>,
    question: &str,
) -> Result<()> {
    driver
        .supervisor
        .log(&Entry::CheckpointReached(Escalation {
            spec_id: driver.plan.spec.id.clone(),
            reason: kind,
        }))?;
    terminal::say("");
    let question = Question {
        kind,
        about,
        question,
        ..Question::default()
    };
    let answer = ask(driver, &question)?;
    if answer == Answer::Yes {
        return Ok(());
    }
    let message = format!("the checkpoint was not passed: {}", answer.describe());
    Err(Error::refused(message).help("change the contracts if you wish, then: skill-pipeline run"))
}

/// A run that nobody attends does not wait for an answer.
pub fn ask_if_attended(driver: &mut Driver, question: &Question) -> Result<Answer> {
    let config = &driver.supervisor.config;
    let is_attended =
        keyboard::is_attended() || driver.expects_answers || config.uses(question.kind, "disk");
    if !is_attended || config.uses(question.kind, "noop") {
        return Ok(Answer::TimedOut);
    }
    ask(driver, question)
}

fn ask(driver: &mut Driver, question: &Question) -> Result<Answer> {
    question.about.iter().for_each(terminal::say);
    driver.asker.uses_terminal = !driver.supervisor.config.uses(question.kind, "disk");
    match driver.asker.ask(question)? {
        answer @ Answer::Interrupted => Err(Error::refused(answer.describe())),
        answer => Ok(answer),
    }
}
