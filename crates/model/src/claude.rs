//! The `claude` command as a model. For a question it has no tools, hooks, skills or project files.
//! For a task it has one skill, and tools that keep to a scratch folder.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use system::{disk, process, variable, view};

use crate::adapter::Lack;
use crate::failure::Answered;
use crate::login;
use crate::request::{Assignment, Call, Request, Work};
pub use crate::session::Session;

/// The permissions that keep the client's file tools in its folder, from its release 2.1.314.
pub const NO_READS_OUTSIDE: &str = "blockReadsOutsideWorkingDirectories";
pub const NO_WRITES_OUTSIDE: &str = "blockWritesOutsideWorkingDirectories";

const FILE_TOOLS: &str = "Skill,Read,Write,Edit,Glob,Grep";

pub fn find() -> Result<(), Lack> {
    let is_installed = std::env::var_os("PATH").is_some_and(|path| {
        std::env::split_paths(&path).any(|folder| folder.join("claude").is_file())
    });
    is_installed.then_some(()).ok_or(Lack::Claude)
}

/// The user's settings outrank their environment.
pub(crate) fn address() -> String {
    let settings = Value::Object(login::settings());
    let named = settings["env"]["ANTHROPIC_BASE_URL"]
        .as_str()
        .map(str::to_owned);
    named
        .or_else(|| variable("ANTHROPIC_BASE_URL"))
        .unwrap_or_else(|| "https://api.anthropic.com".to_owned())
}

pub(crate) fn ask(request: &Request, call: &mut Call) -> Answered<Value> {
    // The client inlines the local file that any `@path` in a prompt names, whatever its flags say.
    let prompt = request.prompt.replace('@', "\\u0040");
    let system = request.system;
    let system = format!("{system}\n\nIn the message, \\u0040 stands for the at sign.");
    let folder = disk::scratch()?;
    disk::replace(&folder.path().join("system"), system.as_bytes(), 0o666)?;
    let mut command = client(folder.path(), call);
    command
        .args(["--tools", "", "--safe-mode", "--disable-slash-commands"])
        .args(["--system-prompt-file", "system"])
        .args(["--json-schema", &request.schema.to_string()]);
    run(command, json!({}), &prompt, call)?.structured_answer()
}

pub(crate) fn work_on(assignment: &Assignment, call: &mut Call) -> Answered<Work> {
    let mut command = agent(assignment.folder, call);
    // Otherwise an `@path` in the skill would send any file of this machine to the service.
    command.env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
    let shell = if assignment.may_use_shell {
        ",Bash"
    } else {
        ""
    };
    command.args(["--tools", &format!("{FILE_TOOLS}{shell}")]);
    command.args(["--allowedTools", &format!("Skill{shell}")]);
    let typed = format!("/{} {}", assignment.skill, assignment.prompt);
    let command = view::confined(command, ".".as_ref());
    let session = run(command, bounds(assignment.may_use_shell), &typed, call)?;
    session.require_listed(assignment.skill)?;
    Ok(Work {
        answer: session.text()?,
        steps: session.steps(),
    })
}

pub(crate) fn loads(folder: &Path, skill: &str, query: &str, call: &mut Call) -> Answered<bool> {
    let mut command = agent(folder, call);
    command.args(["--tools", "Skill", "--allowedTools", "Skill"]);
    command.args(["--max-turns", "1"]);
    // The list of skills is an attachment too, so here an `@path` is escaped instead.
    let session = run(command, bounds(false), &query.replace('@', "\\@"), call)?;
    session.require_listed(skill)?;
    if !session.ran_out_of_turns() {
        session.text()?;
    }
    Ok(session.has_loaded(skill))
}

fn client(folder: &Path, call: &Call) -> Command {
    let mut command = Command::new("claude");
    command
        .args(["-p", "--output-format", "json"])
        .args(["--no-session-persistence", "--strict-mcp-config"])
        .arg(format!("--model={}", call.model))
        .current_dir(folder);
    command
}

/// The settings that keep an agent in its folder.
fn bounds(may_use_shell: bool) -> Value {
    json!({
        "disableAllHooks": true,
        "disableSkillShellExecution": !may_use_shell,
        // These two hold against any rule that allows more, such as a skill's `allowed-tools`.
        "permissions": {NO_READS_OUTSIDE: !may_use_shell, NO_WRITES_OUTSIDE: true},
    })
}

/// The user's own settings stay out, since a personal skill of the same name would win.
fn agent(folder: &Path, call: &Call) -> Command {
    let mut command = client(folder, call);
    command
        .args(["--verbose", "--setting-sources", "project"])
        .args(["--permission-mode", "acceptEdits"])
        // A CLAUDE.md above the folder, or among the inputs, would steer the agent.
        .env("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1")
        // The client's memory lies outside the folder.
        .env("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1")
        .env_remove("CLAUDE_PROJECT_DIR")
        .env("PWD", folder);
    command
}

/// The settings go in a file, since they may hold a key and anyone can read a command line.
fn run(
    mut command: Command,
    mut settings: Value,
    prompt: &str,
    call: &mut Call,
) -> Answered<Session> {
    for (key, value) in login::settings() {
        settings[key] = value;
    }
    let folder = disk::scratch()?;
    let file = folder.path().join("settings.json");
    disk::replace(&file, settings.to_string().as_bytes(), 0o600)?;
    command.arg("--settings").arg(file);
    let session = Session::of(&process::run(command, prompt, call.allowance.deadline)?)?;
    call.spent = session.spent();
    Ok(session)
}
