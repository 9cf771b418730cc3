//! The jobs that need a process of their own. Each is `skill-patch run --step NAME --view FOLDER`.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::str::FromStr;
use std::sync::Arc;

use base::error::{Error, Result};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use system::{disk, real_path, terminal, variable, view};

use crate::unix::files::own_program;
use crate::unix::session::Session;
use crate::unix::{bubblewrap, mounts, repository};

/// What a step prints if it must be done again.
pub(crate) const LATER: &str = "later";
/// The session's file that names the folder in which the command starts.
pub(crate) const FOLDER: &str = "folder";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// Inside the sandbox: waits for the covers, and then becomes the command.
    Start,
    /// Inside too: waits until the view is in step.
    Wait,
    /// Only a process with one thread can join a sandbox's namespaces.
    Mount,
    /// These two run git, and so need a PATH of their own.
    FollowGit,
    FollowDisk,
    /// It outlasts a kill.
    End,
}

impl FromStr for Step {
    type Err = String;

    fn from_str(name: &str) -> std::result::Result<Self, String> {
        let mut all = [
            Self::Start,
            Self::Wait,
            Self::Mount,
            Self::FollowGit,
            Self::FollowDisk,
            Self::End,
        ]
        .into_iter();
        let step = all.find(|step| format!("{step:?}") == name);
        step.ok_or_else(|| "there is no such step".to_owned())
    }
}

impl Step {
    pub(crate) fn words(self, session: &Session) -> Result<Vec<OsString>> {
        let mut words = vec![own_program()?.into_os_string()];
        words.extend(["run", "--step", &format!("{self:?}"), "--view"].map(OsString::from));
        words.extend([session.folder.clone().into(), "--".into()]);
        words.extend((self != Self::Start).then(|| "-".into()));
        Ok(words)
    }

    /// For a step that runs outside. No signal from the terminal reaches it.
    pub(crate) fn command(self, session: &Session) -> Result<Command> {
        let words = self.words(session)?;
        let mut command = match self {
            Self::End => {
                let mut waiting = Command::new("/bin/sh");
                waiting
                    .args(["-c", r#"trap '' HUP TERM; read -r _; exec "$@""#, "sh"])
                    .args(words);
                waiting
                    .stdin(Stdio::piped())
                    .stdout(Stdio::null())
                    .stderr(Stdio::piped());
                waiting
            }
            _ => {
                let mut direct = Command::new(&words[0]);
                direct.args(&words[1..]);
                direct
            }
        };
        let mut path = vec![session.file("tools"), "/usr/bin".into(), "/bin".into()];
        if matches!(self, Self::FollowGit | Self::FollowDisk) {
            path.insert(0, session.file("confined"));
            bubblewrap::confine_git(session, &path[0])?;
        }
        let path = std::env::join_paths(path).map_err(|error| Error::input(error.to_string()))?;
        command.env("PATH", path).current_dir("/").process_group(0);
        Ok(command)
    }

    pub fn take(self, folder: &Path, command: &[OsString]) -> Result<()> {
        let session = Session::open(folder)?;
        match self {
            Self::Start => start(&session, command),
            Self::Wait => {
                view::catch_up();
                Ok(())
            }
            Self::Mount => mounts::lay_listed(&session),
            Self::FollowGit | Self::FollowDisk => {
                for number in 0..session.spec.viewed.len() {
                    if !repository::catch_up(&session, number, self == Self::FollowDisk)? {
                        terminal::say(LATER);
                    }
                }
                Ok(())
            }
            Self::End => std::thread::scope(|scope| {
                let mut worked_in = session
                    .spec
                    .viewed
                    .iter()
                    .filter(|viewed| viewed.is_worked_in);
                // The copy is large, and git is not needed to remove it.
                scope.spawn(|| std::fs::remove_dir_all(session.file("text")));
                worked_in.try_for_each(|viewed| {
                    repository::recover(&viewed.site())?
                        .iter()
                        .for_each(terminal::warn);
                    Ok(())
                })
            })
            .and(session.remove()),
        }
    }
}

/// It returns only if the command cannot be run, and has then told the keeper why.
fn start(session: &Session, words: &[OsString]) -> Result<()> {
    let socket = session.file(view::SOCKET);
    let failed = |error| disk::failed("reach", &socket, &error);
    let mut keeper = UnixStream::connect(&socket).map_err(failed)?;
    // If the covers could not be laid, the keeper hangs up, and says why itself.
    if keeper.read_exact(&mut [0]).is_err() {
        return Ok(());
    }
    let [program, arguments @ ..] = words else {
        return Ok(());
    };
    // These are ignored for bubblewrap's sake. One that is caught has its default again in a new program.
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::default()).map_err(failed)?;
    }
    let folder: PathBuf = session.load(FOLDER)?;
    let mut command = Command::new(program);
    if variable("PWD").is_none_or(|named| real_path(named.as_ref()) != folder) {
        command.env("PWD", &folder);
    }
    let error = command.args(arguments).current_dir(folder).exec();
    let code = error.raw_os_error().unwrap_or_default();
    keeper.write_all(&code.to_ne_bytes()).map_err(failed)
}
