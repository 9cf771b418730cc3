//! Running one check in a worktree, and keeping the user's secrets out of what it prints.

use std::cmp::Reverse;
use std::path::PathBuf;

use base::error::Result;
use base::limits::FILE_BYTES;
use model::redact;
use scan::likely_secrets;
use system::{disk, process};

use super::check::{Check, Checked, Mark};
use crate::worktree::{Variables, Workspace};

/// So many of a check's last lines are kept.
const OUTPUT_LINES: usize = 40;

/// Where a check runs.
pub struct Place {
    folder: PathBuf,
    pub variables: Variables,
    /// The user's own, the longest first. What a check prints goes to agents, and these must not.
    secrets: Vec<String>,
}

impl Place {
    /// `tree` is the agents' worktree again, or one that was made from it.
    pub fn new(agents: &Workspace, tree: &Workspace) -> Result<Self> {
        let environment: String = std::env::vars_os()
            .map(|(name, value)| format!("{}={}\n", name.display(), value.display()))
            .collect();
        let mut secrets = likely_secrets::values("", &environment);
        for path in agents.secret_files()? {
            let bytes = disk::read(&agents.checkout.root.join(&path), FILE_BYTES)?;
            secrets.extend(likely_secrets::values(
                &path,
                &String::from_utf8_lossy(&bytes),
            ));
        }
        secrets.sort_by_key(|secret| Reverse(secret.len()));
        Ok(Self {
            folder: tree.folder(),
            variables: agents.python_path(&tree.root)?,
            secrets,
        })
    }

    pub fn run(&self, check: &Check) -> Result<Checked> {
        let Some(script) = &check.command else {
            let mark = if check.required {
                Mark::Fail
            } else {
                Mark::Skipped
            };
            return Ok(check.came_out(mark, "has no command, and none was detected".to_owned()));
        };
        let mut command = process::shell(script);
        command
            .current_dir(&self.folder)
            .envs(self.variables.clone());
        command.env("PWD", &self.folder).env("CI", "true");
        let mut finished = process::run(command, "", check.deadline)?;
        for secret in &self.secrets {
            finished.stdout = finished.stdout.replace(secret, "[REDACTED]");
            finished.stderr = finished.stderr.replace(secret, "[REDACTED]");
        }
        let mark = if finished.succeeded() {
            Mark::Pass
        } else {
            Mark::Fail
        };
        Ok(Checked {
            output: redact(&finished.tail(OUTPUT_LINES)),
            ..check.came_out(mark, finished.ending.to_string())
        })
    }
}
