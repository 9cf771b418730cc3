//! Asking a model within the limits, whichever transport leads to it.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use base::error::Result;
use serde_json::Value;
use system::process;

use crate::adapter::{Adapter, required};
use crate::chat::CUT_OFF;
use crate::failure::{Answered, Failure, failed};
use crate::http::Server;
use crate::identity::Identity;
use crate::limits::{ATTEMPTS, Allowance, Limits, in_parallel};
use crate::mask::Masked;
use crate::request::{Assignment, Call, Request, Work};
use crate::spent::Spent;
use crate::{claude, json};

/// A server that asks for a longer wait than this is taken to be unreachable.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// Which model to ask.
#[derive(clap::Args)]
pub struct Choice {
    /// How to reach the model [default: CEO_HOOK_ADAPTER, or claude]
    #[arg(long, value_enum, ignore_case = true)]
    adapter: Option<Adapter>,
    /// The model's name [default: SKILL_PATCH_<ADAPTER>_MODEL, or a small model]
    #[arg(long)]
    model: Option<String>,
}

impl Choice {
    pub fn adapter(&self) -> Adapter {
        let named = self.adapter.or_else(Adapter::main);
        named.unwrap_or(Adapter::Claude)
    }

    pub fn open(&self, limits: &Limits) -> Result<Model> {
        Model::new(self.adapter(), self.model.as_deref(), limits)
    }
}

enum Transport {
    Claude,
    Http(Server),
    Command(String),
}

/// A model that can be asked, within the limits.
pub struct Model {
    pub adapter: Adapter,
    pub name: String,
    transport: Transport,
    limits: Limits,
    calls: AtomicUsize,
    spent: Mutex<Spent>,
}

impl Model {
    /// Fails, with every way to configure a model, if this adapter lacks what it needs.
    pub fn new(adapter: Adapter, name: Option<&str>, limits: &Limits) -> Result<Self> {
        let transport = match adapter {
            Adapter::Claude => claude::find().map(|()| Transport::Claude),
            Adapter::Command => required("SKILL_PATCH_MODEL_COMMAND").map(Transport::Command),
            _ => Server::of(adapter).map(Transport::Http),
        };
        Ok(Self {
            adapter,
            name: name.map_or_else(|| adapter.usual_model(), str::to_owned),
            transport: transport.map_err(|lack| lack.report(adapter))?,
            limits: *limits,
            calls: AtomicUsize::new(0),
            spent: Mutex::default(),
        })
    }

    pub fn identity(&self) -> Identity {
        match &self.transport {
            Transport::Claude => Identity::at(&claude::address(), &self.name),
            Transport::Http(server) => Identity::at(&server.url, &self.name),
            Transport::Command(script) => Identity::of_command(script, &self.name),
        }
    }

    /// What its calls have cost so far.
    pub fn spent(&self) -> Spent {
        *self.meter()
    }

    fn meter(&self) -> MutexGuard<'_, Spent> {
        self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The JSON object that the model answers with.
    pub fn ask(&self, request: &Request) -> Answered<Value> {
        self.with_retries(self.limits.for_question(), |call| {
            let text = match &self.transport {
                Transport::Claude => return claude::ask(request, call),
                Transport::Http(server) => server.ask(request, call)?,
                Transport::Command(script) => output_of(process::shell(script), request, call)?,
            };
            json::object_in(&text)
        })
    }

    pub fn work_on(&self, assignment: &Assignment) -> Answered<Work> {
        let request = Request {
            system: assignment.briefing,
            prompt: assignment.prompt,
            schema: &Value::Null,
        };
        self.with_retries(self.limits.for_task(), |call| {
            let answer = match &self.transport {
                Transport::Claude => return claude::work_on(assignment, call),
                Transport::Http(server) => server.ask(&request, call)?,
                Transport::Command(script) => {
                    let mut command = process::shell(script);
                    command.current_dir(assignment.folder);
                    output_of(
                        system::view::confined(command, ".".as_ref()),
                        &request,
                        call,
                    )?
                }
            };
            let steps = Vec::new();
            Ok(Work { steps, answer })
        })
    }

    /// Whether Claude Code, given this query in this folder, starts by loading the skill.
    pub fn client_loads(&self, folder: &Path, skill: &str, query: &Masked) -> Answered<bool> {
        self.with_retries(self.limits.for_task(), |call| {
            claude::loads(folder, skill, query, call)
        })
    }

    /// Does a job for each item, as many at a time as the limits allow, and keeps their order.
    pub fn for_each<T: Sync, R: Send>(
        &self,
        items: &[T],
        job: impl Fn(&T) -> R + Sync,
    ) -> Result<Vec<R>> {
        in_parallel(self.limits.concurrency.into(), items, job)
    }

    fn with_retries<T>(
        &self,
        mut allowance: Allowance,
        send: impl Fn(&mut Call) -> Answered<T>,
    ) -> Answered<T> {
        let mut attempt = 1;
        loop {
            let mut call = self.next_call(allowance)?;
            let answer = send(&mut call);
            *self.meter() += call.spent;
            match answer {
                Err(Failure::Unreachable(_, Some(wait)))
                    if attempt < ATTEMPTS && wait <= LONGEST_WAIT =>
                {
                    process::pause(wait.max(Duration::from_secs(attempt.into())));
                    attempt += 1;
                }
                Err(Failure::Unusable(why)) if why == CUT_OFF && allowance.may_grow => {
                    allowance = allowance.with_room_to_reason();
                }
                answer => return answer,
            }
        }
    }

    /// A transport needs a `Call`, so none gets past the cap or Ctrl-C.
    fn next_call(&self, allowance: Allowance) -> Answered<Call<'_>> {
        if process::is_interrupted() {
            return Err(Failure::interrupted());
        }
        let cap = self.limits.max_calls;
        if self.calls.fetch_add(1, Ordering::Relaxed) >= cap {
            let message = format!("the cap of {cap} calls is reached (--max-calls)");
            return Err(Failure::last(message));
        }
        Ok(Call {
            model: &self.name,
            allowance,
            spent: Spent::one_call(0, 0, None),
        })
    }
}

/// What the user's own model command prints.
fn output_of(command: Command, request: &Request, call: &Call) -> Answered<String> {
    let input = format!("{}\n\n{}\n", request.system, request.prompt);
    let finished = process::run(command, &input, call.allowance.deadline)?;
    if !finished.succeeded() {
        return Err(failed("the command", &finished));
    }
    Ok(finished.stdout)
}
