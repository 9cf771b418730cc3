//! The git program. It does what changes the repository, so that the user's signing and filters
//! apply, and it answers what libgit2 cannot or would answer differently.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use base::error::{Error, Result};
use format::RepoPath;
use system::disk;

/// The commands that exit with 1 when they find nothing.
const SEARCHES: [&str; 2] = ["check-ignore", "config"];

/// One command. It runs no hook unless it is told to: any hook may run a script of the branch that
/// is checked out, even staging a file can set one off, and a key may have been unlocked by then.
pub struct Git {
    folder: PathBuf,
    arguments: Vec<String>,
    variables: Vec<(&'static str, OsString)>,
    runs_hooks: bool,
}

impl Git {
    pub fn new(folder: &Path, arguments: &[&str]) -> Self {
        Self {
            folder: folder.to_owned(),
            arguments: arguments.iter().map(|&word| word.to_owned()).collect(),
            variables: Vec::new(),
            // These run none, and must tell where the hooks really are.
            runs_hooks: matches!(arguments.first(), Some(&"config" | &"rev-parse")),
        }
    }

    /// Lets the user's hooks run. This is only for a command of ours that unlocks no key.
    pub fn with_hooks(mut self) -> Self {
        self.runs_hooks = true;
        self
    }

    /// Sets a variable, such as `GIT_INDEX_FILE`.
    pub fn env(mut self, name: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name, value.as_ref().to_owned()));
        self
    }

    /// Adds the files to act on.
    pub fn on(mut self, paths: &[&RepoPath]) -> Self {
        self.arguments.push("--".to_owned());
        self.arguments
            .extend(paths.iter().map(|path| pathspec(path)));
        self
    }

    /// Runs a command that may talk to the user. Returns what it printed.
    pub fn run(self) -> Result<String> {
        let output = self.command().stdin(Stdio::inherit()).output();
        self.printed(&output.map_err(cannot_run)?)
    }

    /// The same for more files than a command line holds. The command must be able to read them
    /// from a file.
    pub fn run_on_many(mut self, paths: &[&RepoPath]) -> Result<String> {
        let scratch = disk::scratch()?;
        let list = scratch.path().join("paths");
        let pathspecs: String = paths.iter().map(|path| pathspec(path) + "\0").collect();
        disk::replace(&list, pathspecs.as_bytes(), 0o600)?;
        self.arguments
            .push(format!("--pathspec-from-file={}", list.display()));
        self.arguments.push("--pathspec-file-nul".to_owned());
        self.run()
    }

    /// Puts a question that needs no user. A search that finds nothing has an empty answer.
    pub fn ask(self, input: impl AsRef<[u8]>) -> Result<String> {
        let output = self.output(input.as_ref())?;
        if SEARCHES.contains(&self.name()) && output.status.code() == Some(1) {
            return Ok(String::new());
        }
        self.printed(&output)
    }

    /// Runs it with no user, and leaves the exit code to the caller.
    pub fn output(&self, input: &[u8]) -> Result<Output> {
        let mut command = self.command();
        command.env("GIT_TERMINAL_PROMPT", "0");
        command.stdin(Stdio::piped());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(cannot_run)?;
        let stdin = child.stdin.take();
        // Git answers while it reads, so the two must go on side by side.
        let output = std::thread::scope(|scope| {
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output()
        });
        output.map_err(cannot_run)
    }

    pub(crate) fn command(&self) -> Command {
        system::watchdog::start();
        let mut git = Command::new("git");
        if !self.runs_hooks {
            git.args([
                "-c",
                "core.hooksPath=/dev/null",
                "-c",
                "core.fsmonitor=false",
            ]);
            // Local files could otherwise give a commit other parents, or a file other bytes.
            git.env("GIT_NO_REPLACE_OBJECTS", "1");
            git.env("GIT_GRAFT_FILE", "/dev/null/none");
        }
        git.args(&self.arguments).current_dir(&self.folder);
        // With these set, git would misread each pathspec.
        for name in [
            "GIT_LITERAL_PATHSPECS",
            "GIT_GLOB_PATHSPECS",
            "GIT_ICASE_PATHSPECS",
        ] {
            git.env_remove(name);
        }
        git.envs(self.variables.iter().cloned());
        git
    }

    /// Which of git's commands it is: `fetch`, for `-c a.b=c fetch origin`.
    fn name(&self) -> &str {
        let mut words = self.arguments.iter();
        let name = words.find(|word| !word.starts_with('-') && !word.contains('='));
        name.map_or("", String::as_str)
    }

    /// What it printed, or else its failure.
    pub(crate) fn printed(&self, output: &Output) -> Result<String> {
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        if output.status.success() {
            return Ok(printed);
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let error = Error::refused(format!("git {} failed", self.name()));
        Err(said.lines().chain(printed.lines()).fold(error, Error::note))
    }
}

/// Names exactly one file or folder to git. The option `--literal-pathspecs` would do the same,
/// but git hands it on to the user's hooks, whose own patterns then match nothing.
fn pathspec(path: &RepoPath) -> String {
    format!(":(literal){path}")
}

/// Short for [`Git::run`].
pub fn run_git(folder: &Path, arguments: &[&str]) -> Result<String> {
    Git::new(folder, arguments).run()
}

/// The same for a command that is followed by the files to act on.
pub fn run_git_on(folder: &Path, arguments: &[&str], paths: &[&RepoPath]) -> Result<String> {
    Git::new(folder, arguments).on(paths).run()
}

/// Short for [`Git::run_on_many`].
pub fn run_git_on_many(folder: &Path, arguments: &[&str], paths: &[&RepoPath]) -> Result<String> {
    Git::new(folder, arguments).run_on_many(paths)
}

/// Short for [`Git::ask`].
pub fn ask_git(folder: &Path, arguments: &[&str], input: &str) -> Result<String> {
    Git::new(folder, arguments).ask(input)
}

pub(crate) fn cannot_run(error: std::io::Error) -> Error {
    Error {
        help: vec!["install git, and put it on PATH".to_owned()],
        ..disk::failed("run", Path::new("git"), &error)
    }
}
