//! Running another program under a deadline, and ending it with everything that it started.

use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::{Duration, Instant};

use crate::disk;
use base::error::{Error, Result};
use base::limits;
use base::text::excerpt;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGTTIN, SIGTTOU};

/// Between asking a program to stop and making it.
const GRACE: Duration = Duration::from_secs(2);

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Turns the first Ctrl-C into a flag, so that children are ended and results kept. A second one ends us at once.
pub fn catch_interrupts() {
    let _ = signal_hook::flag::register_conditional_default(SIGINT, Arc::clone(&INTERRUPTED));
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        let _ = signal_hook::flag::register(signal, Arc::clone(&INTERRUPTED));
    }
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// Sleeps, unless interrupted.
pub fn pause(length: Duration) {
    let start = Instant::now();
    while !is_interrupted() && start.elapsed() < length {
        std::thread::sleep(
            length
                .saturating_sub(start.elapsed())
                .min(Duration::from_millis(50)),
        );
    }
}

/// Waits for work that cannot itself be interrupted. After Ctrl-C it is left to end with the program.
pub fn until_interrupted<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(work()));
    loop {
        match receiver.recv_timeout(Duration::from_millis(50)) {
            Err(mpsc::RecvTimeoutError::Timeout) if !is_interrupted() => {}
            ended => return ended.ok(),
        }
    }
}

/// Why a child process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    TimedOut,
    Interrupted,
    TooMuchOutput,
    /// The system stopped it for using the terminal, of which it is in the background.
    WantedTerminal,
}

impl std::fmt::Display for Ending {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Exited(code) => write!(out, "exited with {code}"),
            Self::TimedOut => out.write_str("ran past its deadline"),
            Self::Interrupted => out.write_str("was interrupted"),
            Self::WantedTerminal => {
                out.write_str("asked at the terminal, as for a password, which it may not use")
            }
            Self::TooMuchOutput => write!(
                out,
                "printed more than {}",
                limits::describe(limits::FILE_BYTES)
            ),
        }
    }
}

/// A child process that has ended, and what it printed.
pub struct Finished {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }

    /// The last lines that it printed on each stream, where the cause of a failure usually is.
    pub fn tail(&self, lines: usize) -> String {
        let mut kept = Vec::new();
        for stream in [&self.stdout, &self.stderr] {
            let mut backwards = stream.trim_end().lines().rev();
            let last: Vec<_> = backwards
                .by_ref()
                .take(lines)
                .map(|line| excerpt(line, 1_000))
                .collect();
            kept.extend(
                backwards
                    .next()
                    .map(|_| "…".to_owned())
                    .into_iter()
                    .chain(last.into_iter().rev()),
            );
        }
        kept.join("\n")
    }
}

/// Runs the user's own command at their terminal, and returns its exit code as ours.
pub fn in_foreground(words: &[OsString], prepare: impl FnOnce(&mut Command)) -> Result<ExitCode> {
    let nothing = || Error::input("there is no command to run");
    let (program, arguments) = words.split_first().ok_or_else(nothing)?;
    // Ctrl-C is for the command. We stay, to clear up after it.
    let _ = signal_hook::flag::register(SIGINT, Arc::default());
    let mut command = Command::new(program);
    prepare(command.args(arguments));
    let status = command.status();
    let status = status.map_err(|error| disk::failed("run", Path::new(program), &error))?;
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    let code = code.and_then(|code| u8::try_from(code).ok());
    Ok(ExitCode::from(code.unwrap_or(1)))
}

pub fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

/// Its streams are files and not pipes, so a server that it leaves running holds nobody up.
pub fn run(mut command: Command, input: &str, deadline: Duration) -> Result<Finished> {
    let program = Path::new(command.get_program()).to_owned();
    let mut attempt = || {
        let mut stdin = tempfile::tempfile()?;
        let stdout = tempfile::tempfile()?;
        let stderr = tempfile::tempfile()?;
        stdin
            .write_all(input.as_bytes())
            .and_then(|()| stdin.rewind())?;
        command
            .stdin(stdin)
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?)
            .process_group(0);
        let mut watchdog = Watchdog::start()?;
        let child = command.spawn()?;
        watchdog.watch(&child);
        let ending = wait(child, [&stdout, &stderr], deadline)?;
        Ok(Finished {
            ending,
            stdout: contents(stdout)?,
            stderr: contents(stderr)?,
        })
    };
    attempt().map_err(|error| disk::failed("run", &program, &error))
}

/// Ends a child's group if we are killed outright, so that a resumed run does not work beside the old one's command.
/// It notices because its standard input closes.
struct Watchdog(Child);

impl Watchdog {
    fn start() -> std::io::Result<Self> {
        let mut command = shell(
            r#"read -r group || exit; read -r _; kill -TERM "-$group" && sleep 2 && kill -KILL "-$group""#,
        );
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .map(Self)
    }

    fn watch(&mut self, child: &Child) {
        let _ = self
            .0
            .stdin
            .as_mut()
            .map(|input| input.write_all(format!("{}\n", child.id()).as_bytes()));
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn wait(mut child: Child, outputs: [&File; 2], deadline: Duration) -> std::io::Result<Ending> {
    let start = Instant::now();
    let is_flooded = |file: &&File| {
        file.metadata()
            .is_ok_and(|found| found.len() > limits::FILE_BYTES as u64)
    };
    let ending = loop {
        match child.try_wait()? {
            Some(status) => {
                return Ok(Ending::Exited(
                    status
                        .code()
                        .or(status.signal().map(|it| 128 + it))
                        .unwrap_or(1),
                ));
            }
            None if is_interrupted() => break Ending::Interrupted,
            None if start.elapsed() > deadline => break Ending::TimedOut,
            None if wants_terminal(&child) => break Ending::WantedTerminal,
            None if outputs.iter().any(is_flooded) => break Ending::TooMuchOutput,
            None => std::thread::sleep(
                (start.elapsed() / 10).clamp(Duration::from_millis(1), Duration::from_millis(25)),
            ),
        }
    };
    let group = Pid::from_child(&child);
    let asked = Instant::now();
    let _ = kill_process_group(group, Signal::TERM)
        .and_then(|()| kill_process_group(group, Signal::CONT));
    while child.try_wait()?.is_none() && asked.elapsed() < GRACE && ending != Ending::TooMuchOutput
    {
        std::thread::sleep(Duration::from_millis(10));
    }
    let _ = kill_process_group(group, Signal::KILL);
    child.wait().map(|_| ending)
}

fn wants_terminal(child: &Child) -> bool {
    let stop = waitid(
        WaitId::Pid(Pid::from_child(child)),
        WaitIdOptions::STOPPED | WaitIdOptions::NOHANG,
    );
    let signal = stop
        .ok()
        .flatten()
        .and_then(|status| status.stopping_signal());
    matches!(signal, Some(SIGTTIN | SIGTTOU))
}

fn contents(mut file: File) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(limits::FILE_BYTES as u64)
        .read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
