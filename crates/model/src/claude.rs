//! The `claude` command as a model: no tools, hooks, skills or project files.

use std::process::Command;
use std::time::Duration;

use serde_json::Value;
use system::variable;

use super::{Answered, Failure, Request, Spent, failed, redact};
use system::process;

/// The permissions that keep the client's file tools in its folder, from its release 2.1.314.
pub const NO_READS_OUTSIDE: &str = "blockReadsOutsideWorkingDirectories";
pub const NO_WRITES_OUTSIDE: &str = "blockWritesOutsideWorkingDirectories";

const FLAGS: [&str; 9] = [
    "-p",
    "--output-format",
    "json",
    "--tools",
    "",
    "--safe-mode",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
];

pub fn find() -> Result<(), String> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path).any(|folder| folder.join("claude").is_file());
    if !found {
        return Err("there is no `claude` on PATH".to_owned());
    }
    Ok(())
}

pub fn address() -> String {
    variable("ANTHROPIC_BASE_URL").unwrap_or_else(|| "https://api.anthropic.com".to_owned())
}

pub fn ask(
    model: &str,
    request: &Request,
    deadline: Duration,
    spent: &mut Spent,
) -> Answered<Value> {
    let folder = tempfile::tempdir().map_err(|error| Failure::last(error.to_string()))?;
    // The client inlines the local file that any `@path` in a prompt names, whatever its flags say.
    let prompt = request.prompt.replace('@', "\\u0040");
    let system = format!(
        "{}\n\nIn the message, \\u0040 stands for the at sign.",
        request.system
    );
    std::fs::write(folder.path().join("system"), system)
        .map_err(|error| Failure::last(error.to_string()))?;
    let mut command = Command::new("claude");
    command
        .args(FLAGS)
        .arg(format!("--model={model}"))
        .args(["--system-prompt-file", "system"]);
    command
        .args(["--json-schema", &request.schema.to_string()])
        .current_dir(folder.path());
    let finished =
        process::run(command, &prompt, deadline).map_err(|error| Failure::last(error.message))?;
    let session = Session::of(&finished)?;
    *spent = session.spent();
    let result = &session.result;
    let answer = &result["structured_output"];
    if answer.is_object() && finished.succeeded() {
        return Ok(answer.clone());
    }
    // It exits 0 with no `structured_output` when the model never gives one.
    if session.has_answered || result["subtype"] == "error_max_structured_output_retries" {
        let message = format!("claude gave no structured answer: {}", session.gist());
        return Err(Failure::Unusable(message));
    }
    Err(session.failure())
}

/// What the client printed with `--output-format json`.
pub struct Session {
    /// The messages that led to the result. It prints them only when it is verbose.
    pub messages: Vec<Value>,
    pub result: Value,
    has_answered: bool,
}

impl Session {
    pub fn of(finished: &process::Finished) -> Answered<Self> {
        let mut messages = match serde_json::from_str(&finished.stdout) {
            Ok(Value::Array(messages)) => messages,
            Ok(result @ Value::Object(_)) => vec![result],
            _ => Vec::new(),
        };
        let is_result = |it: &Value| it["type"] == "result" || it["type"].is_null();
        let place = messages.iter().rposition(is_result);
        let result = messages.remove(place.ok_or_else(|| failed("claude", finished))?);
        // A prompt that a hook blocks still ends in "success", after no turn.
        let has_answered =
            finished.succeeded() && result["is_error"] != true && result["num_turns"] != 0;
        Ok(Self {
            messages,
            result,
            has_answered,
        })
    }

    /// The model's last message.
    pub fn text(&self) -> Answered<String> {
        match self.result["result"].as_str() {
            Some(text) if self.has_answered => Ok(text.to_owned()),
            _ => Err(self.failure()),
        }
    }

    pub fn ran_out_of_turns(&self) -> bool {
        self.result["subtype"] == "error_max_turns"
    }

    pub fn spent(&self) -> Spent {
        let tokens = |key: &str| self.result["usage"][key].as_u64().unwrap_or_default();
        let inputs = [
            "input_tokens",
            "cache_creation_input_tokens",
            "cache_read_input_tokens",
        ];
        Spent {
            calls: 1,
            input_tokens: inputs.map(tokens).into_iter().fold(0, u64::saturating_add),
            output_tokens: tokens("output_tokens"),
            usd: self.result["total_cost_usd"].as_f64(),
        }
    }

    fn failure(&self) -> Failure {
        Failure::last(format!("claude: {}", self.gist()))
    }

    fn gist(&self) -> String {
        let said = self.result["result"].as_str();
        let said = said.or(self.result["subtype"].as_str()).unwrap_or_default();
        base::text::excerpt(&redact(said), 200)
    }
}
