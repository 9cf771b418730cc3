//! What comes before any agent: the worktree, the settings and the prerequisites.

use base::error::{Error, Result};
use bober::config::{self, Config};
use system::{process, terminal};

use super::checking::require;
use super::history::{Entry, Words};
use super::supervisor::Supervisor;
use crate::agents::{Role, require_usable};
use crate::checks::Check;

const PREREQUISITES: &str = "scripts/check-prereqs.sh";

/// Refuses whatever would waste the agents' time, and writes the settings if there are none.
pub fn prepare(supervisor: &mut Supervisor, task: Option<&str>, roles: &[Role]) -> Result<()> {
    for role in roles {
        require_usable(*role, &supervisor.config)?;
    }
    process::catch_interrupts();
    supervisor.workspace.open(&supervisor.config)?;
    supervisor.remember_litter()?;
    if !supervisor.workspace.users().uncommitted()?.is_empty() {
        terminal::say(
            "Your uncommitted changes stay yours: the agents see only what is committed.",
        );
    }
    let checks = supervisor.checks();
    require_commands(&checks, &supervisor.config)?;
    supervisor.settings.write_if_missing(&supervisor.bober)?;
    if checks.is_empty() {
        let message = "this project has no checks yet, so the evaluator alone decides";
        let help = format!("set commands.test or commands.build in {}", config::FILE);
        terminal::warn(&Error::input(message).help(help));
    }
    for folder in ["specs", "contracts", "handoffs", "eval-results"] {
        supervisor.bober.place(&format!("{folder}/any"))?;
    }
    if supervisor.workspace.folder().join(PREREQUISITES).exists() {
        let check = Check::new("prerequisites", Some(&format!("bash {PREREQUISITES}")));
        // It comes before any installing, which may need what it looks for.
        let checked = supervisor.clean_tree()?.run(&check)?;
        checked.print();
        let help = "supply what it names, and run it again";
        require(&checked, "a prerequisite is missing", help)?;
    }
    let task = task.map(Words::of);
    supervisor.log(&Entry::Started { task })
}

/// A required check with no command would fail every try.
fn require_commands(checks: &[Check], config: &Config) -> Result<()> {
    for check in checks {
        // In a new project, a first sprint may bring the manifest that a command is detected from.
        let may_get_one = check.is_detectable && !config.is_brownfield();
        if check.required && check.command.is_none() && !may_get_one {
            let error = Error::input(format!("the required check {} has no command", check.name));
            let help = "give its strategy a \"command\", or make it optional";
            return Err(error.help(help).in_file(config::FILE));
        }
    }
    Ok(())
}
