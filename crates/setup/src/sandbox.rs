//! The throwaway home in which `demo` runs the real programs.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base::error::{Error, Result};
use base::text::quote;
use serde::Deserialize;
use system::{disk, process, real_path};

use crate::programs::{self, SENTINEL};
use crate::{ToolCall, files};

/// A home folder with one project, and none of the user's settings or keys. It goes when it is
/// dropped, and its gpg-agent stops with it.
pub struct Sandbox {
    home: tempfile::TempDir,
    project: PathBuf,
    path: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    hook_specific_output: Denial,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Denial {
    permission_decision_reason: String,
}

impl Sandbox {
    /// The project starts with these paths and texts.
    pub fn with_files(texts: &[(&str, &str)]) -> Result<Self> {
        // Ctrl-C must only end the step, so that the folder is still removed.
        process::catch_interrupts();
        // The name is short, since the path of gpg-agent's socket may not be long.
        let home = tempfile::Builder::new().prefix("sp-demo").tempdir();
        let home = home.map_err(|error| disk::failed("write to", &std::env::temp_dir(), &error))?;
        let project = real_path(&home.path().join("project"));
        for (file, text) in texts {
            files::write(&project.join(file), text)?;
        }
        let folders = [Some(programs::folder()?), system::variable("PATH")];
        let path = Vec::from_iter(folders.into_iter().flatten()).join(":");
        Ok(Self {
            home,
            project,
            path,
        })
    }

    pub fn project(&self) -> &Path {
        &self.project
    }

    pub fn write_in_home(&self, file: &str, text: &str) -> Result<()> {
        files::write(&self.home.path().join(file), text)
    }

    /// Returns what a script printed, and fails unless it ends as `succeeds` says.
    pub fn run(&self, script: &str, succeeds: bool) -> Result<String> {
        let output = self.shell(script).output();
        let output = output.map_err(|error| disk::failed("run", Path::new("sh"), &error))?;
        let printed = String::from_utf8_lossy(&output.stdout);
        if output.status.success() == succeeds && !process::is_interrupted() {
            return Ok(printed.replace(&format!("{}/", self.project.display()), ""));
        }
        let error = Error::input(format!("the demo stopped at: {script}"))
            .help("it needs git, gpg or ssh-keygen, and all our programs");
        Err(printed.lines().fold(error, Error::note))
    }

    /// The reason for which the sentinel denies a call.
    pub fn denial_of(&self, call: &ToolCall) -> Result<String> {
        let event = quote(&call.event_in(&self.project)?);
        let printed = self.run(&format!("printf %s {event} | {SENTINEL}"), true)?;
        let answer: Answer = serde_json::from_str(&printed).map_err(|_| {
            Error::input(format!(
                "the sentinel did not deny the {} call",
                call.tool()
            ))
        })?;
        Ok(answer.hook_specific_output.permission_decision_reason)
    }

    fn shell(&self, script: &str) -> Command {
        let mut shell = process::shell(&format!("exec 2>&1; {script}"));
        shell
            .current_dir(&self.project)
            .stdin(Stdio::null())
            .env_clear()
            .env("PATH", &self.path)
            .env("HOME", self.home.path())
            .env(system::platform::HOME, self.home.path())
            .env("TMPDIR", self.home.path())
            .env("GIT_CONFIG_NOSYSTEM", "1");
        shell
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let mut stop = self.shell("gpgconf --kill all; gpgconf --remove-socketdir");
        // Without gpg there is no agent to stop.
        let _ = stop.output();
    }
}
