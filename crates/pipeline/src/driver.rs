//! Carrying out what the machine says, one action at a time, and recording each before the next.

use base::error::{Error, Result};
use serde_json::{Value, json};
use system::terminal;

use super::documents::Contract;
use super::journal::line;
use super::machine::{Action, Event, Next, Stop};
use super::plan::Plan;
use super::state::{Phase, Rules, Run};
use super::supervisor::Supervisor;
use super::{lessons, progress, report};
use bober::checkpoint::Asker;
use system::process;

/// A run under way.
pub struct Driver {
    pub supervisor: Supervisor,
    pub plan: Plan,
    pub run: Run,
    pub rules: Rules,
    pub asker: Asker,
    pub has_installed: bool,
    /// The user gave a timeout for answers, so somebody is there to give them.
    pub expects_answers: bool,
    pub stopped_by_person: Option<Error>,
}

impl Driver {
    pub fn drive(mut self) -> Result<u8> {
        self.record(None, Vec::new())?;
        let ending = loop {
            if let Some(error) = self.stopped_by_person.take() {
                break Err(error);
            }
            match self.run.next(&self.plan, &self.rules) {
                Next::Stop(Stop::Complete) => break Ok(()),
                Next::Stop(stop) => break Err(report::reason(&stop, &self.rules)),
                Next::Do(action, at) => match self.take(action, at) {
                    Ok(()) => {}
                    Err(error) => {
                        return self.end(
                            Err(error),
                            self.run.is_midway() && action != Action::CheckBuild,
                        );
                    }
                },
            }
        };
        self.end(ending, false)
    }

    /// A run that breaks off in the middle of a sprint stays open, to go on at the same action.
    fn end(&mut self, ending: Result<()>, is_unfinished: bool) -> Result<u8> {
        let spec = self.plan.spec.id.clone();
        let completed = self.run.completed();
        let details =
            |reason| json!({"specId": spec, "sprintsCompleted": completed, "reason": reason});
        let lines = match &ending {
            Ok(()) if completed < self.plan.sprints.len() => {
                vec![line(
                    "pipeline-stopped",
                    "complete",
                    details(Some("--sprint")),
                )]
            }
            Ok(()) => ["plan-completed", "pipeline-completed"]
                .map(|it| line(it, "complete", details(None)))
                .into(),
            Err(error) => vec![line(
                "pipeline-stopped",
                "failed",
                details(Some(error.message.as_str())),
            )],
        };
        self.run.is_open = is_unfinished || (process::is_interrupted() && ending.is_err());
        // Once the run is closed the contracts are believed again, so they are put right first.
        let recorded = progress::write(&self.supervisor, &self.plan, &self.run, &self.rules, None);
        self.run.is_open |= recorded.is_err();
        let recorded = recorded.and(self.save(lines));
        let propose = lessons::command(&self.supervisor, &spec);
        report::summary(
            &self.supervisor,
            &self.plan,
            &self.run,
            ending.as_ref().err(),
            propose,
        )
        .print();
        self.supervisor.warn_if_config_changed();
        if let Err(error) = &ending {
            terminal::error(error);
        }
        recorded.map(|()| u8::from(ending.is_err()))
    }

    fn save(&mut self, lines: Vec<Value>) -> Result<()> {
        if let Ok(tip) = self.supervisor.workspace.tip_of(&self.run.branch) {
            self.run.tip = Some(tip);
        }
        self.run.agents = self
            .run
            .agents
            .saturating_add(std::mem::take(&mut self.supervisor.called));
        self.supervisor
            .journal
            .runs
            .insert(self.plan.spec.id.clone(), self.run.clone());
        self.supervisor.journal.save(&self.supervisor.bober, lines)
    }

    fn record(&mut self, changed: Option<&Contract>, lines: Vec<Value>) -> Result<()> {
        self.save(lines)?;
        progress::write(
            &self.supervisor,
            &self.plan,
            &self.run,
            &self.rules,
            changed,
        )
    }

    fn take(&mut self, action: Action, at: usize) -> Result<()> {
        let contract = &self.plan.sprints[at].clone();
        if matches!(
            action,
            Action::Generate | Action::Evaluate | Action::Document
        ) {
            self.install()?;
        }
        let (event, lines) = match action {
            Action::AskHalfway => {
                let about = report::results(&self.supervisor, &self.plan, &self.run);
                self.checkpoint(
                    "halfway",
                    about,
                    "Half of the plan is done. Go on?",
                    Event::HalfwayApproved,
                )?
            }
            Action::AskApproval => self.checkpoint(
                "pre-generator",
                report::contract(contract),
                "Start this sprint?",
                Event::Approved,
            )?,
            Action::Claim => (Event::Claimed, Vec::new()),
            Action::CheckBuild => self.start(contract, at)?,
            Action::Curate => self.curate(contract)?,
            Action::BeginTry => self.begin_try(contract)?,
            Action::Generate => self.generate(contract)?,
            Action::Evaluate => self.evaluate(contract)?,
            Action::Document => self.document(contract)?,
            Action::Close => (Event::Closed, Vec::new()),
            Action::GiveUp => self.give_up(contract, at)?,
        };
        self.run.apply(contract, event);
        self.record(Some(contract), lines)?;
        if self.run.sprint(contract).phase == Phase::Done {
            report::milestone(&self.plan, &self.run, at).print();
        }
        Ok(())
    }
}
