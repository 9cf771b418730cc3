//! What is to be started, and going on where no sandbox can start.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use base::error::{Error, Result};
use checkout::Project;
use format::{Content, Unit};
use git::Site;
use serde::{Deserialize, Serialize};
use system::{process, terminal};

use crate::is_inside;

/// Each is set, or with `None` removed.
pub type Variables = Vec<(&'static str, Option<OsString>)>;

/// What is to be started, and what it is to find.
#[derive(Default)]
pub struct Launch<'a> {
    pub command: &'a [OsString],
    /// Where it starts, unless that is here.
    pub folder: Option<&'a Path>,
    pub variables: Variables,
    pub worked_in: Option<&'a Project>,
    pub opening: Opening,
    /// The other projects whose text and keys are kept from it.
    pub beside: Vec<&'a Project>,
    /// More that it may not write.
    pub read_only: Vec<PathBuf>,
}

pub enum Outcome {
    Ran(ExitCode),
    /// Nothing was started, for this reason.
    NoSandbox(Error),
}

/// What the Owner has opened in the checkout that the command works in.
#[derive(Default, Serialize, Deserialize)]
pub enum Opening {
    #[default]
    Nothing,
    /// This skill's folder is the one on the disk, and can be written.
    Draft(PathBuf),
    /// These units have this text, in place of their approved one.
    Trial(Vec<Unit>, Content),
}

/// Starts a sandbox with nothing in it. The error says why that cannot be done here.
pub fn probe() -> Result<()> {
    let command = ["/bin/sh", "-c", ":"].map(OsString::from);
    let mut launch = Launch {
        command: &command,
        folder: Some("/".as_ref()),
        ..Launch::default()
    };
    match launch.run()? {
        Outcome::Ran(_) => Ok(()),
        Outcome::NoSandbox(why) => Err(why),
    }
}

/// Nothing can be opened from inside a view, since its mounts stay.
pub fn require_outside(site: &Site) -> Result<()> {
    if is_inside(site) {
        let error = Error::refused("this is already under `skill-patch run`, `draft` or `try`");
        return Err(error.help("end that, or use another terminal"));
    }
    Ok(())
}

pub fn warn_of_hooks_alone(why: Error) {
    terminal::warn(&why.note("so this goes on with hooks alone"));
}

pub(crate) fn no_sandbox(cause: Error) -> Outcome {
    Outcome::NoSandbox(Error {
        help: cause.help,
        ..Error::refused("no sandbox can start here").note(cause.message)
    })
}

impl Launch<'_> {
    /// Goes on with hooks alone where no sandbox can start, and says so.
    pub fn run_with_what_there_is(&mut self) -> Result<ExitCode> {
        match self.run()? {
            Outcome::Ran(code) => Ok(code),
            Outcome::NoSandbox(why) => {
                warn_of_hooks_alone(why);
                self.run_with_hooks_alone()
            }
        }
    }

    pub fn run_with_hooks_alone(&self) -> Result<ExitCode> {
        process::in_foreground(self.command, |command| {
            set(command, self.variables.clone());
            self.folder.map(|folder| command.current_dir(folder));
        })
    }
}

pub(crate) fn set(command: &mut Command, variables: Variables) {
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}
