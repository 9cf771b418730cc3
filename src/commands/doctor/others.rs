//! What `doctor` checks of the clients other than Claude Code, and of the hooks in the home folder.

use std::process::Command;

use base::error::Result;
use checkout::{Project, home};
use sentinel::user_folder;
use serde_json::json;
use setup::others::{self, Hooks};
use setup::{hook_lists, programs, settings};

use super::{REINSTALL, fire, require};

/// The registrations that should be there.
pub fn wanted(project: &Project) -> Vec<Hooks> {
    let mut wanted = match home::is_store(&project.site) {
        true => others::in_home(),
        false => others::in_repository(&project.site),
    };
    wanted.retain(|it| it.is_wanted(project.layout()));
    wanted
}

pub fn registered(project: &Project) -> Result<()> {
    let on_error = project.policy()?.settings.on_error;
    let is_store = home::is_store(&project.site);
    let init = if is_store {
        "skill-patch init --user"
    } else {
        "skill-patch init"
    };
    let lacks = |path: &std::path::Path| {
        format!(
            "{} lacks some of the hooks, or has outdated ones",
            path.display()
        )
    };
    if let Some(path) = user_folder()
        .filter(|_| is_store)
        .map(|it| it.join("settings.json"))
    {
        require(
            settings::is_registered(&settings::load(&path)?, on_error),
            lacks(&path),
            init,
        )?;
    }
    let in_home = others::in_home();
    for hooks in wanted(project) {
        require(hooks.is_whole(on_error)?, lacks(&hooks.path), init)?;
        let own = in_home.iter().filter(|it| it.client() == hooks.client());
        own.chain([&hooks])
            .try_for_each(Hooks::require_switched_on)?;
        probe(project, &hooks)?;
    }
    Ok(())
}

/// Runs the registered command, which finds the sentinel and asks whether it knows the client.
/// Only one that does gets the event, which is a write that it must deny.
fn probe(project: &Project, hooks: &Hooks) -> Result<()> {
    let name = hooks.client().name();
    // OpenCode's plugin does the same, in JavaScript.
    let as_the_plugin = || {
        let (program, folders) = (hook_lists::PROGRAM, programs::noted_folders());
        format!("PATH={folders}:\"$PATH\"; {program} --help | grep -q {name} && exec {program}")
    };
    let mut command = Command::new("sh");
    command.args(["-c", &hooks.first_command().unwrap_or_else(as_the_plugin)]);
    let event = json!({
        "hook_event_name": "PreToolUse", "tool_name": "Write", "cwd": project.site.root,
        "tool_input": {"file_path": super::PROBE, "content": "probe"},
    });
    require(
        fire(project, command, &event.to_string(), true)?.contains("\"deny\""),
        format!("the skill-patch-sentinel that {name} finds is missing, or too old for it"),
        REINSTALL,
    )
}
