//! A run that is under way, and what one of its steps comes to.

use base::error::{Error, Result};
use bober::checkpoint::Asker;
use git::CommitId;
use serde_json::Value;

use crate::checks::detect;
use crate::machine::{Event, Rules, Run};
use crate::plan::Plan;
use crate::run::history::Entry;
use crate::run::{Supervisor, take_branch};
use crate::words::PROGRAM;
use crate::worktree::Committed;

/// A plan, its run, and the means to take the run's steps.
pub struct Driver {
    pub supervisor: Supervisor,
    pub plan: Plan,
    pub run: Run,
    pub rules: Rules,
    pub asker: Asker,
    /// The user gave a timeout for answers, so somebody is there to give them.
    pub expects_answers: bool,
    has_installed: bool,
}

/// What an action came to.
pub struct Step {
    pub event: Event,
    /// What the history is to say of the sprint.
    pub entries: Vec<Entry>,
    /// Why the run ends once the step is recorded, if a person has stopped it.
    pub stop: Option<Error>,
}

impl Step {
    pub fn new(event: Event, entries: impl Into<Vec<Entry>>) -> Self {
        Self {
            event,
            entries: entries.into(),
            stop: None,
        }
    }
}

impl Driver {
    /// Puts the worktree on the run's branch. `timeout` is for checkpoints, in seconds.
    pub fn new(
        mut supervisor: Supervisor,
        plan: Plan,
        mut run: Run,
        rules: Rules,
        timeout: Option<u64>,
    ) -> Result<Self> {
        let checks_from = take_branch(&mut supervisor, &plan.spec, &mut run)?;
        supervisor.refuse_unapproved()?;
        let asker = Asker {
            bober: supervisor.bober.clone(),
            run_id: bober::new_run_id(),
            program: PROGRAM,
            timeout: supervisor.config.approval_timeout(timeout),
            uses_terminal: true,
            asked: 0,
        };
        let mut driver = Self {
            supervisor,
            plan,
            run,
            rules,
            asker,
            expects_answers: timeout.is_some(),
            has_installed: false,
        };
        driver.fix_checks_at(checks_from)?;
        Ok(driver)
    }

    /// From here on, the checks are held to this commit's definitions.
    pub fn fix_checks_at(&mut self, commit: CommitId) -> Result<()> {
        let files = Committed::at(&self.supervisor.workspace, commit)?;
        self.supervisor.fixed_commands = detect::in_commit(&files)?;
        self.run.checks_from = Some(commit);
        Ok(())
    }

    /// Each command has a new worktree, also when it goes on in the middle of a sprint.
    pub fn install_once(&mut self) -> Result<()> {
        if !self.has_installed {
            self.supervisor.install()?;
            self.has_installed = true;
        }
        Ok(())
    }

    /// Saves the run in the journal, with these lines for the history.
    pub fn save(&mut self, lines: Vec<Value>) -> Result<()> {
        let (supervisor, run) = (&mut self.supervisor, &mut self.run);
        // An agent may have spoilt the worktree, and the run must be saved all the same.
        if let Ok(tip) = supervisor.workspace.tip_of(&run.branch) {
            run.tip = Some(tip);
        }
        let called = std::mem::take(&mut supervisor.called);
        run.agents = run.agents.saturating_add(called);
        let journal = &mut supervisor.journal;
        journal.runs.insert(self.plan.spec.id.clone(), run.clone());
        journal.save(&supervisor.bober, lines)
    }
}
