//! A sprint that is out of tries: asking what to do, and doing it.

use base::error::{Error, Result};
use serde_json::json;
use system::terminal::Page;

use super::actions::ActionResult;
use super::briefs;
use super::catalog::Catalog;
use super::documents::Contract;
use super::driver::Driver;
use super::machine::Event;
use super::report;
use bober::checkpoint::{Answer, Question};
use bober::keyboard;

const CHECKPOINT: &str = "out-of-tries";
const RETRY: &str = "retry";
const REPLAN: &str = "replan";

impl Driver {
    pub fn give_up(&mut self, contract: &Contract, at: usize) -> Result<ActionResult> {
        report::banner(&format!("{} is out of tries", contract.title())).print();
        let escalated = self.line(
            "human-escalation",
            "failed",
            contract,
            json!({"reason": "tries"}),
        );
        let answer = self.ask_what_to_do()?;
        let retry = |instructions| Event::GrantedTries {
            tries: self.rules.tries,
            instructions,
        };
        match &answer {
            Answer::Yes => return Ok((retry(None), vec![escalated])),
            Answer::Chose(RETRY, note) => return Ok((retry(note.clone()), vec![escalated])),
            Answer::Interrupted => return Err(Error::refused(answer.describe())),
            _ => {}
        }
        let workspace = &self.supervisor.workspace;
        workspace.set_aside(&workspace.head()?, "uncommitted changes by the generator")?;
        let is_skipped = answer == Answer::Skip;
        let mut is_undone = false;
        match answer {
            Answer::Chose(_, note) => self.stopped_by_person = Some(self.replan(contract, note)?),
            Answer::No(_) => {
                let error = Error::refused(format!(
                    "{} is out of tries, and {}",
                    contract.id,
                    answer.describe()
                ));
                self.stopped_by_person =
                    Some(error.help("to give it new tries: skill-pipeline run"));
            }
            _ => is_undone = self.retreat(at, is_skipped)?,
        }
        let tries = self.run.sprint(contract).tries;
        let failed = self.line(
            "sprint-failed",
            "failed",
            contract,
            json!({"totalIterations": tries}),
        );
        Ok((
            Event::GaveUp {
                is_undone,
                is_skipped,
            },
            vec![failed, escalated],
        ))
    }

    /// A run that nobody attends does not wait for an answer.
    pub fn ask_if_attended(&mut self, question: &Question) -> Result<Answer> {
        let config = &self.supervisor.config;
        let is_on_disk = config.uses(question.kind, "disk");
        let is_expected = keyboard::is_attended() || is_on_disk || self.expects_answers;
        if !is_expected || config.uses(question.kind, "noop") {
            return Ok(Answer::TimedOut);
        }
        question
            .about
            .iter()
            .fold(&mut Page::default(), Page::line)
            .print();
        self.asker.uses_terminal = !is_on_disk;
        self.asker.ask(question)
    }

    fn ask_what_to_do(&mut self) -> Result<Answer> {
        let about = report::results(&self.supervisor, &self.plan, &self.run);
        self.ask_if_attended(&Question {
            kind: CHECKPOINT,
            about,
            question: "Give it more tries?",
            skip: Some("go on without it and whatever needs it"),
            choices: &[
                (RETRY, "more tries, with your instructions"),
                (REPLAN, "have the plan revised, as you say"),
            ],
            ..Question::default()
        })
    }

    /// Takes the sprint's commits off the branch if they would fail the checks of later sprints.
    fn retreat(&self, at: usize, is_skipped: bool) -> Result<bool> {
        let workspace = &self.supervisor.workspace;
        let commit = self.run.retreat(&self.plan, &self.rules, at, is_skipped);
        let Some(commit) = commit.filter(|it| workspace.is_behind_head(it)) else {
            return Ok(false);
        };
        workspace.set_aside(
            &commit,
            "changes that would fail the checks of later sprints",
        )?;
        Ok(true)
    }

    /// The run then stops, so that a person reads the new contracts before they are built.
    fn replan(&mut self, contract: &Contract, instructions: Option<String>) -> Result<Error> {
        let (supervisor, spec) = (&mut self.supervisor, &self.plan.spec);
        let result = briefs::result_file(contract, self.run.sprint(contract).iteration);
        let others = Catalog::open(&supervisor.bober).specs;
        let mut brief = briefs::planner(supervisor, &spec.task(), &spec.id, Some(spec), &others);
        brief.facts["revise"] = json!({
            "contractId": contract.id,
            "lastResult": supervisor.saved(&result),
            "instructions": instructions,
        });
        let (mut replies, _) = supervisor.consult(&[brief])?;
        let error = match replies.remove(0) {
            Ok(_) => Error::refused("the plan was revised, and waits for you to read it"),
            Err(why) => Error::refused(format!("the planner failed to revise the plan: {why}")),
        };
        Ok(error.help("read or edit .bober/contracts, then: skill-pipeline run"))
    }
}
