//! Installing and running checks. What they create is remembered as litter, so that no generator
//! is blamed for the same files.

use std::path::Path;

use base::error::{Error, Result};

use super::supervisor::{Supervisor, refuse_if_interrupted};
use crate::checks::{Check, Checked, CleanTree, Place, detect};

const MISSING_FILES: &str = "if it works for you, the run's worktree lacks something: set commands.install or pipeline.copyToWorktree";

impl Supervisor {
    pub fn clean_tree(&self) -> Result<CleanTree> {
        CleanTree::open(&self.workspace, &self.config)
    }

    /// Installs, and runs the checks. If installing fails, that is the one result.
    pub fn check_in(&mut self, tree: CleanTree, checks: &[Check]) -> Result<Vec<Checked>> {
        if let Some(installer) = self.installer() {
            let installed = tree.run(&installer)?;
            refuse_if_interrupted()?;
            if installed.blocks() {
                installed.print();
                return Ok(vec![installed]);
            }
        }
        let mut results = Vec::new();
        for check in checks {
            let checked = tree.run(check)?;
            refuse_if_interrupted()?;
            checked.print();
            results.push(checked);
        }
        self.workspace.litter.extend(tree.made()?);
        self.remember_litter().map(|()| results)
    }

    /// With no command of the user's, the detected one is tried where their own copies cannot serve.
    fn installer(&self) -> Option<Check> {
        if let Some(command) = self.config.command("install") {
            return Some(Check::new("install", Some(command)));
        }
        let (theirs, ours) = (&self.bober.root, &self.workspace.folder());
        if theirs.join("node_modules").exists() && package_in(theirs) == package_in(ours) {
            return None;
        }
        let command = detect::in_folder(ours).remove("install")?;
        Some(Check {
            required: false,
            ..Check::new("install", Some(&command))
        })
    }

    /// Installs in the agents' worktree, so that they can run the checks themselves. It gets no
    /// secrets, since it could copy them to where an agent reads.
    pub fn install(&mut self) -> Result<()> {
        let check = Check::new("install", self.config.command("install"));
        if check.command.is_none() {
            return Ok(());
        }
        let before = self.hold()?;
        let checked = Place::new(&self.workspace, &self.workspace)?.run(&check)?;
        let made = self.workspace.made()?;
        self.workspace.litter.extend(made);
        self.remember_litter()?;
        let why = "changes by the installation";
        self.workspace.set_aside(before, why)?;
        self.release()?;
        refuse_if_interrupted()?;
        checked.print();
        require(&checked, "installing failed", "mend that, and run it again")
    }

    /// Runs one check that the run cannot go on without.
    pub fn require(&mut self, check: Check, problem: &str, help: &str) -> Result<()> {
        for checked in self.check_in(self.clean_tree()?, &[check])? {
            require(&checked, problem, help)?;
        }
        Ok(())
    }
}

/// A folder's `package.json`, if it has one that can be read.
fn package_in(folder: &Path) -> Option<Vec<u8>> {
    std::fs::read(folder.join("package.json")).ok()
}

/// Stops the run if a required check has failed.
pub fn require(checked: &Checked, problem: &str, help: &str) -> Result<()> {
    if !checked.blocks() {
        return Ok(());
    }
    let command = checked.command.as_deref().unwrap_or("");
    let error = Error::refused(format!("{problem}: `{command}` {}", checked.details));
    Err(error.help(help).help(MISSING_FILES))
}
