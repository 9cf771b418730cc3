//! One small way to ask a model, over three real transports. No hook uses any of this.

mod agent;
pub mod claude;
mod http;
mod identity;
mod json;
mod mask;
mod retry;
pub mod secrets;
mod spent;

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use agent::{Assignment, Work};
use clap::ValueEnum;
pub use identity::Identity;
pub use json::object_in;
pub use mask::{Mask, Masked, redact};
use serde_json::Value;
pub use spent::Spent;

use base::error::{Error, Result};
use base::text::excerpt;
use system::process;
use system::variable;

const ATTEMPTS: u32 = 3;
/// A server that asks for a longer wait than this is taken to be unreachable.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// A way to reach a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Adapter {
    /// The `claude` command
    Claude,
    Openai,
    Gemini,
    /// An OpenAI-compatible server at SKILL_PATCH_LOCAL_URL
    Local,
    /// The command in SKILL_PATCH_MODEL_COMMAND, which reads a prompt on standard input
    Command,
}

impl Adapter {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Openai => "openai",
            Self::Gemini => "gemini",
            Self::Local => "local",
            Self::Command => "command",
        }
    }

    /// The adapter that `CEO_HOOK_ADAPTER` names as the one that agents run on.
    pub fn main() -> Option<Self> {
        Self::from_str(&variable("CEO_HOOK_ADAPTER")?, true).ok()
    }
}

/// One question to a model.
pub struct Request<'a> {
    pub system: &'a Masked,
    pub prompt: &'a Masked,
    /// The JSON Schema of the answer, or null for prose.
    pub schema: &'a Value,
}

pub type Answered<T> = std::result::Result<T, Failure>;

/// Why a question got no usable answer.
#[derive(Clone, Debug)]
pub enum Failure {
    /// No answer came. With `Some`, trying again after that long may help.
    Unreachable(String, Option<Duration>),
    /// An answer came, but it is a refusal, cut off, or not JSON.
    Unusable(String),
}

impl Failure {
    pub fn message(&self) -> &str {
        let (Self::Unreachable(message, _) | Self::Unusable(message)) = self;
        message
    }

    fn interrupted() -> Self {
        Self::last("the run was interrupted")
    }

    pub fn last(message: impl Into<String>) -> Self {
        Self::Unreachable(message.into(), None)
    }
}

#[derive(clap::Args)]
pub struct Limits {
    /// The deadline of one call [default: 120, or 600 for a task]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: Option<u64>,
    /// The most calls to one model, retries included
    #[arg(long, default_value_t = 1_000, value_name = "N")]
    pub max_calls: usize,
    /// The most tokens in one answer, for the HTTP adapters [default: 2000, or 4000 for a task]
    #[arg(long, value_name = "N")]
    max_tokens: Option<u32>,
    /// The most calls at a time
    #[arg(long, default_value_t = 3, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=64))]
    concurrency: u16,
}

impl Limits {
    /// For one long answer, with its retries.
    pub fn for_one_answer(deadline: Duration) -> Self {
        Self {
            timeout: Some(deadline.as_secs().max(1)),
            max_calls: ATTEMPTS as usize,
            max_tokens: Some(8_000),
            concurrency: 1,
        }
    }

    pub fn for_question(&self) -> Allowance {
        self.or_else(120, 2_000)
    }

    pub fn for_task(&self) -> Allowance {
        self.or_else(600, 4_000)
    }

    fn or_else(&self, seconds: u64, tokens: u32) -> Allowance {
        Allowance {
            deadline: Duration::from_secs(self.timeout.unwrap_or(seconds)),
            tokens: self.max_tokens.unwrap_or(tokens),
        }
    }
}

/// What one call may take.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub deadline: Duration,
    pub tokens: u32,
}

/// Which model to ask.
#[derive(clap::Args)]
pub struct Choice {
    /// How to reach the model [default: CEO_HOOK_ADAPTER, or claude]
    #[arg(long, value_enum, ignore_case = true)]
    adapter: Option<Adapter>,
    /// The model's name [default: SKILL_PATCH_<ADAPTER>_MODEL, or a small model]
    #[arg(long)]
    pub model: Option<String>,
}

impl Choice {
    pub fn adapter(&self) -> Adapter {
        self.adapter
            .or_else(Adapter::main)
            .unwrap_or(Adapter::Claude)
    }
}

enum Transport {
    Claude,
    Http(http::Server),
    Command(String),
}

/// A model that can be asked, within the limits.
pub struct Model<'a> {
    pub adapter: Adapter,
    pub name: String,
    transport: Transport,
    limits: &'a Limits,
    calls: AtomicUsize,
    spent: Mutex<Spent>,
}

impl<'a> Model<'a> {
    /// Fails, with every way to configure a model, if this adapter lacks what it needs.
    pub fn new(adapter: Adapter, name: Option<&str>, limits: &'a Limits) -> Result<Self> {
        let (transport, default) = match adapter {
            Adapter::Claude => (
                claude::find().map(|()| Transport::Claude),
                "claude-haiku-4-5-20251001",
            ),
            Adapter::Openai => (
                http::Server::of(adapter).map(Transport::Http),
                "gpt-4.1-mini",
            ),
            Adapter::Gemini => (
                http::Server::of(adapter).map(Transport::Http),
                "gemini-3.5-flash-lite",
            ),
            Adapter::Local => (
                http::Server::of(adapter).map(Transport::Http),
                identity::UNNAMED,
            ),
            Adapter::Command => (
                required("SKILL_PATCH_MODEL_COMMAND").map(Transport::Command),
                "command",
            ),
        };
        let transport = transport.map_err(|lack| {
            Error::input(format!("no model is configured for the {} adapter: {lack}", adapter.name()))
                .help("claude: install Claude Code, and log in")
                .help("openai, gemini: set OPENAI_API_KEY or GEMINI_API_KEY")
                .help("local: set SKILL_PATCH_LOCAL_URL, such as http://127.0.0.1:8080/v1")
                .help("command: set SKILL_PATCH_MODEL_COMMAND to a command that reads a prompt on standard input")
                .help("then choose one with --adapter, or --judge-adapter for the judge")
        })?;
        let configured = || {
            variable(&format!(
                "SKILL_PATCH_{}_MODEL",
                adapter.name().to_uppercase()
            ))
        };
        let name = name
            .map(str::to_owned)
            .or_else(configured)
            .unwrap_or_else(|| default.to_owned());
        Ok(Self {
            adapter,
            name,
            transport,
            limits,
            calls: AtomicUsize::new(0),
            spent: Mutex::default(),
        })
    }

    pub fn identity(&self) -> Identity {
        let address = match &self.transport {
            Transport::Claude => claude::address(),
            Transport::Http(server) => server.url.clone(),
            Transport::Command(script) => script.clone(),
        };
        let endpoint = match self.transport {
            Transport::Command(_) => address.clone(),
            _ => identity::origin(&address),
        };
        Identity {
            endpoint,
            address,
            model: self.name.clone(),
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
        let allowance = self.limits.for_question();
        self.with_retries(|spent| match &self.transport {
            Transport::Claude => claude::ask(&self.name, request, allowance.deadline, spent),
            Transport::Http(server) => {
                object_in(&server.ask(&self.name, request, allowance, spent)?)
            }
            Transport::Command(script) => {
                object_in(&output_of(process::shell(script), request, allowance)?)
            }
        })
    }

    fn with_retries<T>(&self, call: impl Fn(&mut Spent) -> Answered<T>) -> Answered<T> {
        let mut attempt = 1;
        loop {
            match self.once(&call) {
                Err(Failure::Unreachable(_, Some(wait)))
                    if attempt < ATTEMPTS && wait <= LONGEST_WAIT =>
                {
                    process::pause(wait.max(Duration::from_secs(attempt.into())));
                    attempt += 1;
                }
                answer => return answer,
            }
        }
    }

    fn once<T>(&self, call: impl Fn(&mut Spent) -> Answered<T>) -> Answered<T> {
        if process::is_interrupted() {
            return Err(Failure::interrupted());
        }
        let cap = self.limits.max_calls;
        if self.calls.fetch_add(1, Ordering::Relaxed) >= cap {
            let message = format!("the cap of {cap} calls is reached (--max-calls)");
            return Err(Failure::last(message));
        }
        let mut spent = Spent {
            calls: 1,
            ..Spent::default()
        };
        let answer = call(&mut spent);
        *self.meter() += spent;
        answer
    }

    /// Does a job for each item, as many at a time as the limits allow, and keeps their order.
    pub fn for_each<T: Sync, R: Send>(
        &self,
        items: &[T],
        job: impl Fn(&T) -> R + Sync,
    ) -> Result<Vec<R>> {
        in_parallel(self.limits.concurrency.into(), items, job)
    }
}

pub fn in_parallel<T: Sync, R: Send>(
    at_once: usize,
    items: &[T],
    job: impl Fn(&T) -> R + Sync,
) -> Result<Vec<R>> {
    use rayon::prelude::*;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(at_once).build();
    let pool = pool.map_err(|error| {
        Error::input(error.to_string()).help("lower the number of calls at a time")
    })?;
    Ok(pool.install(|| items.par_iter().with_max_len(1).map(&job).collect()))
}

/// What the user's own model command prints.
fn output_of(command: Command, request: &Request, allowance: Allowance) -> Answered<String> {
    let input = format!("{}\n\n{}\n", request.system, request.prompt);
    let finished = process::run(command, &input, allowance.deadline);
    let finished = finished.map_err(|error| Failure::last(error.message))?;
    if !finished.succeeded() {
        return Err(failed("the command", &finished));
    }
    Ok(finished.stdout)
}

fn required(name: &str) -> std::result::Result<String, String> {
    variable(name).ok_or_else(|| format!("{name} is not set"))
}

pub fn failed(who: &str, finished: &process::Finished) -> Failure {
    let said = excerpt(&redact(finished.stderr.trim()), 200);
    Failure::last(format!(
        "{who} {}{}{said}",
        finished.ending,
        if said.is_empty() { "" } else { ": " }
    ))
}
