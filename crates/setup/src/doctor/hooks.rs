//! Whether the hooks are registered, and whether they refuse a probe: a harmless unsigned change.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use base::error::{Error, Result};
use checkout::{Project, home};
use format::Policy;
use git::Git;
use system::disk;
use system::process::{self, Finished};

use crate::git_hooks::{COMMIT_MSG, Hook, PRE_PUSH};
use crate::programs::{GIT_HOOK, SENTINEL};
use crate::{ToolCall, files, hook_lists, json_file, managers, others, settings};

const PROBE: &str = ".claude/skills/skill-patch-doctor-probe/SKILL.md";
const WRITE: ToolCall = ToolCall::Write {
    file_path: PROBE,
    content: "probe",
};
/// It is long, since a hook's first run may have to search the whole history.
const DEADLINE: Duration = Duration::from_secs(600);
const REINSTALL: &str = "if a program is missing, install it again; then run: skill-patch init";

pub fn require_claude_settings(project: &Project) -> Result<()> {
    let on_error = project.policy()?.settings.on_error;
    let own = settings::files_of(&project.site);
    for file in own.iter().chain(&settings::user_file()) {
        let found = settings::load(file)?;
        if found
            .get("disableAllHooks")
            .is_some_and(|is_set| *is_set == true)
        {
            let error = Error::input(format!("{} sets disableAllHooks", file.display()));
            return Err(error.help("remove that setting"));
        }
        if own.contains(file) && !settings::is_registered(&found, on_error) {
            return Err(lacks_hooks(project, file));
        }
    }
    Ok(())
}

fn lacks_hooks(project: &Project, file: &Path) -> Error {
    let message = format!(
        "{} lacks some of the hooks, or has outdated ones",
        file.display()
    );
    Error::input(message)
        .help(match home::is_store(&project.site) {
            true => "skill-patch init --user",
            false => "skill-patch init",
        })
        .help("if that drafts a proposal, commit and push it, and have the Owner sign it")
}

pub fn probe_claude(project: &Project) -> Result<()> {
    let root = &project.site.root;
    // The client drops a broken file too, and the check of the settings has named it.
    let files = settings::files_of(&project.site);
    let all = Vec::from_iter(files.iter().flat_map(|file| settings::load(file)));
    let script = all
        .iter()
        .flat_map(hook_lists::ours)
        .find(|ours| ours.event == "PreToolUse" && ours.matcher.to_string().contains("Write"))
        .and_then(|ours| hook_lists::command_of(ours.hook));
    let Some(script) = script else {
        let error = Error::input("no Claude Code hook is registered for writes");
        return Err(error.help("skill-patch init"));
    };
    let mut command = process::shell(script);
    command.env("CLAUDE_PROJECT_DIR", root);
    let key = format!("env.{}", settings::BIN_VARIABLE);
    let folder = all.last().and_then(|own| json_file::at(own, &key));
    if let Some(folder) = folder.and_then(|folder| folder.as_str()) {
        command.env(settings::BIN_VARIABLE, folder);
    }
    require_denial(project, command, SENTINEL)
}

pub fn probe_other_clients(project: &Project) -> Result<()> {
    let on_error = project.policy()?.settings.on_error;
    for hooks in others::wanted(project) {
        if !hooks.is_whole(on_error)? {
            return Err(lacks_hooks(project, &hooks.path));
        }
        hooks.require_switched_on()?;
        let sentinel = format!("the {SENTINEL} that {} finds", hooks.client().name());
        require_denial(project, process::shell(&hooks.command()?), &sentinel)?;
    }
    Ok(())
}

fn require_denial(project: &Project, command: Command, sentinel: &str) -> Result<()> {
    let answer = fire(project, command, &WRITE.event_in(&project.site.root)?)?;
    if answer.succeeded() && answer.stdout.contains("\"deny\"") {
        return Ok(());
    }
    let message = format!("{sentinel} is missing, or let an unsigned write through");
    Err(Error::input(message).help(REINSTALL))
}

/// Stages an unsigned skill in an index of its own.
pub fn probe_commit(project: &Project) -> Result<()> {
    let scratch = disk::scratch()?;
    let index = scratch.path().join("index");
    if project.head.is_some() {
        git_with(project, &index, &["read-tree", "HEAD"]).run()?;
    }
    if !project.is_rooted() {
        // With no policy in the commit, the hook would have nothing to refuse.
        let add = git_with(project, &index, &["add", "--force"]);
        add.on(&[Policy::SIGNERS.parent()]).run()?;
    }
    let blob = git_with(project, &index, &["hash-object", "-w", "--stdin"]).ask("probe")?;
    let entry = format!("100644 {}\t{PROBE}\n", blob.trim());
    git_with(project, &index, &["update-index", "--index-info"]).ask(entry)?;
    let message = scratch.path().join("message");
    files::write(&message, "test: probe\n")?;
    let mut command = as_registered(project, &COMMIT_MSG)?;
    command.arg(&message).env("GIT_INDEX_FILE", &index);
    // On a branch that is not guarded, the hook lets the commit through with a note.
    let answer = fire(project, command, "")?;
    let is_refused = !answer.succeeded() && answer.stderr.contains("[unsigned_change]");
    require_hook(is_refused || answer.stderr.contains("is not signed yet"))
}

fn git_with(project: &Project, index: &Path, arguments: &[&str]) -> Git {
    project.repo.command(arguments).env("GIT_INDEX_FILE", index)
}

/// Gives the hook a line that names no ref, which only our program refuses in these words.
pub fn probe_push(project: &Project) -> Result<()> {
    let answer = fire(project, as_registered(project, &PRE_PUSH)?, "probe\n")?;
    require_hook(!answer.succeeded() && answer.stderr.contains("is not what git gives"))
}

/// Runs a git hook as it is registered, and stops before the user's own part.
fn as_registered(project: &Project, hook: &Hook) -> Result<Command> {
    let mut command = process::shell(&managers::script_of(&project.site, hook)?);
    command.arg(hook.name);
    Ok(command)
}

fn require_hook(has_run: bool) -> Result<()> {
    if has_run {
        return Ok(());
    }
    let message = format!("a git hook does not run {GIT_HOOK}, or that is missing");
    Err(Error::input(message).help(REINSTALL))
}

/// Runs a hook without a trace in the audit log, and without the variable that opens a new skill.
fn fire(project: &Project, mut command: Command, input: &str) -> Result<Finished> {
    command
        .current_dir(&project.site.root)
        .env("CEO_AUDIT_LOG_PATH", "/dev/null")
        .env_remove("CEO_SKILL_BOOTSTRAP");
    process::run(command, input, DEADLINE)
}
