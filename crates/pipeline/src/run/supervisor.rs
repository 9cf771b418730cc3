//! What one `run` command holds from its start to its end.

use std::fs::File;

use base::error::{Error, Result};
use bober::config::Config;
use bober::{Bober, read_json};
use git::CommitId;
use serde_json::Value;
use system::{disk, process, terminal};

use super::history::Entry;
use super::journal::Journal;
use super::settings::Settings;
use crate::agents::Funds;
use crate::checks::detect::{self, Commands};
use crate::checks::{self, Check};
use crate::worktree::{Workspace, checkout_of};

/// Starts agents and checks, and sets aside what they should not have changed. A repository has
/// only one at a time.
pub struct Supervisor {
    pub bober: Bober,
    pub settings: Settings,
    /// What those settings say.
    pub config: Config,
    /// The commands that were detected in the commit that defines the checks.
    pub fixed_commands: Commands,
    pub workspace: Workspace,
    pub journal: Journal,
    /// How many agents it has called since the run last took count.
    pub called: u32,
    pub funds: Funds,
    /// Keeps a second run out of the repository and its worktrees.
    _lock: File,
}

/// However the run ends, short of being killed, it gives its branch back.
impl Drop for Supervisor {
    fn drop(&mut self) {
        if let Err(error) = self.workspace.close("changes that were left uncommitted") {
            terminal::warn(&error);
        }
    }
}

/// What was cut short by Ctrl-C has no result, and is done again by the next run.
pub fn refuse_if_interrupted() -> Result<()> {
    if process::is_interrupted() {
        return Err(Error::refused("the run was interrupted"));
    }
    Ok(())
}

impl Supervisor {
    pub fn open(bober: Bober, agent_command: Option<String>, limit: Option<f64>) -> Result<Self> {
        let checkout = checkout_of(&bober)?;
        let lock = disk::lock_file(&checkout.shared_state("pipeline.lock"))?;
        if lock.try_lock().is_err() {
            let help =
                "wait for it, or end it with Ctrl-C; to see how far it is: skill-pipeline status";
            let error = Error::refused("skill-pipeline is running in this repository already");
            return Err(error.help(help));
        }
        let settings = Settings::read(&bober)?;
        let mut config = settings.config(&bober)?;
        config.pipeline.agent_command = agent_command.or(config.pipeline.agent_command);
        let journal = Journal::open(&checkout, &bober)?;
        Ok(Self {
            workspace: Workspace::new(checkout, &bober, &config, journal.litter.clone()),
            bober,
            settings,
            config,
            fixed_commands: Commands::new(),
            journal,
            called: 0,
            funds: Funds { spent: None, limit },
            _lock: lock,
        })
    }

    /// A sprint can bring a new check with a manifest, and cannot take one away.
    pub fn checks(&self) -> Vec<Check> {
        let mut commands = detect::in_folder(&self.workspace.folder());
        commands.extend(self.fixed_commands.clone());
        checks::configured(&self.config, &commands)
    }

    /// A file of ours in `.bober`. It only informs, so one that is gone or spoilt is null.
    pub fn saved(&self, file: &str) -> Value {
        read_json(&self.bober.path(file)).unwrap_or(Value::Null)
    }

    /// Saves the journal, with a line for the history.
    pub fn log(&mut self, entry: &Entry) -> Result<()> {
        self.journal.save(&self.bober, vec![entry.line(None)])
    }

    /// Notes the head before anything but a generator runs. If the run is killed before
    /// [`Self::release`], the next one sets aside what came after it.
    pub fn hold(&mut self) -> Result<CommitId> {
        let (branch, head) = (self.workspace.branch()?, self.workspace.head()?);
        if !branch.is_empty() {
            self.journal.held.insert(branch, head);
            self.journal.save(&self.bober, Vec::new())?;
        }
        Ok(head)
    }

    pub fn release(&mut self) -> Result<()> {
        match self.journal.held.remove(&self.workspace.branch()?) {
            Some(_) => self.journal.save(&self.bober, Vec::new()),
            None => Ok(()),
        }
    }

    /// If this run is killed, the next must not keep build output and secrets as work.
    pub fn remember_litter(&mut self) -> Result<()> {
        if self.journal.litter == self.workspace.litter {
            return Ok(());
        }
        self.journal.litter.clone_from(&self.workspace.litter);
        self.journal.save(&self.bober, Vec::new())
    }
}
