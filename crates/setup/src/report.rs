//! What a step of `init` did, as data for the command to print.

use std::path::PathBuf;

use base::error::{Error, Result};
use format::clients::Client;

/// What one part of `init` did.
#[derive(Default)]
pub struct Report {
    pub steps: Vec<Step>,
    /// The files that it changed in the work tree, which teammates should get too.
    pub to_commit: Vec<PathBuf>,
    pub warnings: Vec<Error>,
    /// Why some hooks are not in place. The other steps go on, and then `init` fails.
    pub failures: Vec<Error>,
}

impl Report {
    /// A part that fails, as on a read-only file, does not keep the others from their work.
    pub fn add(&mut self, part: Result<Self>) {
        match part {
            Ok(part) => {
                self.steps.extend(part.steps);
                self.to_commit.extend(part.to_commit);
                self.warnings.extend(part.warnings);
                self.failures.extend(part.failures);
            }
            Err(error) => self.failures.push(error),
        }
    }
}

/// One thing for the user to know.
pub enum Step {
    /// A client's hooks are in this file.
    ClientHooks(Client, PathBuf),
    /// What the user must do before a client runs any hook.
    Caveat(&'static str),
    /// Git's hooks are in these folders and files.
    GitHooks(Vec<PathBuf>),
    /// This file keeps a formatter away from what is signed.
    Exclusion(PathBuf),
}
