//! The program that signs. It is the one with which git would sign a commit.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use base::error::{Error, Kind, Result, Violation};
use base::text::{excerpt, quote};
use system::terminal;

/// Gpg or ssh-keygen, or what the user has put in its place.
#[derive(Clone)]
pub(crate) struct Program {
    path: String,
    /// What names it, unless it is the usual one.
    setting: Option<Setting>,
}

/// One of git's settings.
#[derive(Clone)]
pub(crate) struct Setting {
    name: String,
    pub value: String,
    is_of_repository: bool,
}

/// The last of the settings whose names match a regular expression, as git reads it here.
pub(crate) fn setting(pattern: &str) -> Option<Setting> {
    let question = [
        "config",
        "-z",
        "--show-scope",
        "--path",
        "--get-regexp",
        pattern,
    ];
    // Git fails if no such setting is there.
    let answer = git::ask_git(Path::new("."), &question, "").ok()?;
    let mut fields = answer.split_terminator('\0').rev();
    let (name, value) = fields.next()?.split_once('\n')?;
    let is_of_repository = matches!(fields.next()?, "local" | "worktree");
    (!value.is_empty()).then(|| Setting {
        name: name.to_owned(),
        value: value.to_owned(),
        is_of_repository,
    })
}

impl Program {
    pub fn gpg() -> Self {
        Self::named_by(r"^gpg\.(openpgp\.)?program$", "gpg")
    }

    pub fn ssh() -> Self {
        Self::named_by(r"^gpg\.ssh\.program$", "ssh-keygen")
    }

    fn named_by(pattern: &str, usual: &str) -> Self {
        let setting = setting(pattern);
        let path = setting.as_ref().map_or(usual, |named| &named.value);
        Self {
            path: path.to_owned(),
            setting,
        }
    }

    /// Such a program may hold keys that nothing lists, as a password manager does.
    pub fn is_users_own(&self) -> bool {
        self.setting.is_some()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.path);
        command.args(arguments);
        command
    }

    /// An agent can write a repository's settings, so the signer hears of a program from there.
    pub fn announce(&self) {
        if let Some(Setting { name, value, .. }) =
            self.setting.as_ref().filter(|named| named.is_of_repository)
        {
            let program = quote(value);
            terminal::tell(format!(
                "signing with {program}, which {name} names in this repository"
            ));
        }
    }

    /// It stays at our terminal, where it may ask for a passphrase.
    pub fn run(&self, command: Command, input: &[u8], deadline: Duration) -> Result<Output> {
        let input = input.to_vec();
        self.within(deadline, move || output_of(command, &input))
    }

    /// Waits for a job that runs this program, and leaves one behind that hangs.
    pub fn within<T: Send + 'static>(
        &self,
        deadline: Duration,
        job: impl FnOnce() -> std::io::Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(job()));
        let Ok(output) = receiver.recv_timeout(deadline) else {
            let (path, seconds) = (&self.path, deadline.as_secs());
            let message = format!("{path} gave no answer in {seconds} seconds");
            let help = "stop what hangs, and try again: gpgconf --kill all";
            return Err(Error::new(Violation::Signature, message).help(help));
        };
        output.map_err(|_| self.is_missing())
    }

    fn is_missing(&self) -> Error {
        let path = &self.path;
        Error::new(Kind::Ours, format!("{path} cannot be run")).help(match &self.setting {
            Some(Setting { name, .. }) => format!("install it, or correct git's setting {name}"),
            None if path == "gpg" => "install GnuPG, and put gpg on PATH".to_owned(),
            None => "install OpenSSH 8.2 or later, and put ssh-keygen on PATH".to_owned(),
        })
    }

    /// The report on a run that made no signature, with the last that the program said.
    pub fn did_not_sign(&self, key: &str, output: &Output) -> Error {
        let message = format!("{} did not sign with {key}", self.path);
        let said = String::from_utf8_lossy(&output.stderr);
        let lines = Vec::from_iter(said.lines().filter(|line| !line.starts_with("[GNUPG:]")));
        let last = lines.iter().skip(lines.len().saturating_sub(3));
        last.map(|line| excerpt(line, 200))
            .fold(Error::new(Violation::Signature, message), Error::note)
    }
}

fn output_of(mut command: Command, input: &[u8]) -> std::io::Result<Output> {
    if !input.is_empty() {
        command.stdin(Stdio::piped());
    }
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    // A program that stops reading has failed, and says why.
    let _ = child.stdin.take().map(|mut pipe| pipe.write_all(input));
    child.wait_with_output()
}
