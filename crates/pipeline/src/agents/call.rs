//! Giving an agent a brief, and making out what came of it.

use std::process::Command;
use std::time::Duration;

use base::error::Result;
use model::claude::Session;
use model::{Limits, Masked, Model, Request};
use serde::Serialize;
use serde_json::Value;
use system::process::{self, Ending, Finished};
use system::{disk, view};

use super::agent::{Agent, Backend};
use super::{claude, outage};
use crate::json::to_json;

/// One job for one agent. The instructions are ours, and all that others wrote is among the facts.
#[derive(Clone)]
pub struct Brief {
    pub instructions: String,
    pub facts: Value,
    /// The shape of the answer, for a model that is reached without an agent.
    pub schema: Value,
    /// For a command, each without `SKILL_PIPELINE_`.
    pub variables: Vec<(&'static str, String)>,
}

impl Brief {
    pub fn new(instructions: &str, facts: &impl Serialize) -> Self {
        Self {
            instructions: instructions.to_owned(),
            facts: to_json(facts),
            schema: Value::Null,
            variables: Vec::new(),
        }
    }

    pub fn with(mut self, variable: &'static str, value: impl ToString) -> Self {
        self.variables.push((variable, value.to_string()));
        self
    }

    pub fn contract_id(&self) -> Option<String> {
        let (_, id) = self
            .variables
            .iter()
            .find(|(name, _)| *name == "CONTRACT")?;
        Some(id.clone())
    }
}

/// The JSON that an agent answered with.
pub type Reply = std::result::Result<Value, Failure>;

/// Why an agent's work does not count.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// It could not work at all, as at a rate limit. That says nothing of the sprint.
    #[error("{0}")]
    Outage(String),
    /// It crashed, hung, or gave no JSON.
    #[error("{0}")]
    NoAnswer(String),
    #[error("it dropped commits from before this sprint, so its work was undone")]
    DroppedCommits,
    /// It changed protected text, in the way that this tells.
    #[error("its work was undone, since {0}")]
    Unapproved(String),
    /// Git did not commit its documents, and said this.
    #[error("{0}")]
    NotCommitted(String),
}

/// What came of calling an agent.
pub struct Call {
    pub reply: Reply,
    pub cost_usd: Option<f64>,
}

impl Call {
    fn new(answer: model::Answered<Value>, is_outage: bool, cost_usd: Option<f64>) -> Self {
        let kind = if is_outage {
            Failure::Outage
        } else {
            Failure::NoAnswer
        };
        Self {
            reply: answer.map_err(|failure| kind(failure.message().to_owned())),
            cost_usd: cost_usd.filter(|cost| *cost >= 0.0),
        }
    }

    fn of_client(finished: &Finished) -> Self {
        match Session::of(finished) {
            Ok(session) => {
                let has_worked = session.text().is_ok() || session.ran_out_of_turns();
                let answer = session.text().and_then(|text| model::object_in(&text));
                Self::new(answer, !has_worked, session.spent().usd)
            }
            Err(failure) => {
                // It ends by itself with no report on a bad flag or a bad installation.
                let gave_up = matches!(finished.ending, Ending::Exited(1..128));
                Self::new(Err(failure), gave_up, None)
            }
        }
    }

    fn of_command(finished: &Finished) -> Self {
        let answer = model::object_in(&finished.stdout);
        let cost = answer
            .iter()
            .find_map(|json| json["total_cost_usd"].as_f64());
        match outage::of_command(finished) {
            _ if finished.succeeded() && answer.is_ok() => Self::new(answer, false, cost),
            Some(why) => Self::new(Err(model::Failure::last(why)), true, cost),
            None if finished.succeeded() => Self::new(answer, false, cost),
            None => Self::new(Err(model::failed("it", finished)), false, cost),
        }
    }
}

/// An agent that cannot be started has had an outage.
pub fn call(agent: &Agent, brief: &Brief) -> Call {
    start(agent, brief).unwrap_or_else(|error| Call {
        reply: Err(Failure::Outage(error.message)),
        cost_usd: None,
    })
}

fn start(agent: &Agent, brief: &Brief) -> Result<Call> {
    let settings = agent.role.settings(agent.config);
    let usual = agent.role.defaults().minutes * 60_000;
    let deadline = Duration::from_millis(settings.timeout_ms.unwrap_or(usual));
    Ok(match Backend::of(agent.role, agent.config)? {
        Backend::Command(script) => {
            Call::of_command(&run(process::shell(script), agent, brief, deadline)?)
        }
        Backend::Claude => {
            let scratch = disk::scratch()?;
            let command = claude::command(agent, scratch.path())?;
            Call::of_client(&run(command, agent, brief, deadline)?)
        }
        Backend::Model(adapter) => {
            let limits = Limits::for_one_answer(deadline);
            let answer = Model::new(adapter, settings.model.as_deref(), &limits)?.ask(&Request {
                system: &Masked::of(&brief.instructions),
                prompt: &Masked::of_json(&brief.facts),
                schema: &brief.schema,
            });
            let is_outage = matches!(answer, Err(model::Failure::Unreachable(..)));
            Call::new(answer, is_outage, None)
        }
    })
}

fn run(mut command: Command, agent: &Agent, brief: &Brief, deadline: Duration) -> Result<Finished> {
    let folder = agent.workspace.folder();
    command.current_dir(&folder).env("PWD", &folder);
    command.env_remove("CLAUDE_PROJECT_DIR");
    command.env("SKILL_PIPELINE_ROLE", agent.role.to_string());
    for (name, value) in &brief.variables {
        command.env(format!("SKILL_PIPELINE_{name}"), value.replace('\0', ""));
    }
    // Claude Code inlines the file that an `@path` names. It leaves the sign's JSON escape alone.
    let facts = format!("{:#}", brief.facts).replace('@', "\\u0040");
    let prompt = format!("{}\n{facts}\n", brief.instructions);
    let command = view::confined(command, &agent.workspace.checkout.root);
    process::run(command, &prompt, deadline)
}
