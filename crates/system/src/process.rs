//! Running another program under a deadline, and ending it with everything that it started.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::{Duration, Instant};

use base::error::{Error, Result};
use base::limits;
use base::text::excerpt;
use signal_hook::consts::SIGINT;

use crate::disk;
pub use crate::platform::shell;
use crate::platform::{self, Group};

/// Between asking a program to stop and making it.
const GRACE: Duration = Duration::from_secs(2);

/// How soon a wait notices Ctrl-C.
const TICK: Duration = Duration::from_millis(50);

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Turns the first Ctrl-C into a flag, so that children are ended and results kept. A second one ends us at once.
pub fn catch_interrupts() {
    // A signal that cannot be caught ends the program, as it would have without this.
    let _ = signal_hook::flag::register_conditional_default(SIGINT, Arc::clone(&INTERRUPTED));
    for signal in platform::INTERRUPTS {
        let _ = signal_hook::flag::register(*signal, Arc::clone(&INTERRUPTED));
    }
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// Sleeps, unless interrupted.
pub fn pause(length: Duration) {
    let start = Instant::now();
    while !is_interrupted() && start.elapsed() < length {
        std::thread::sleep(length.saturating_sub(start.elapsed()).min(TICK));
    }
}

/// Waits for work that cannot itself be interrupted. After Ctrl-C it is left to end with the program.
pub fn until_interrupted<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(work()));
    loop {
        match receiver.recv_timeout(TICK) {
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
        let streams = [&self.stdout, &self.stderr];
        streams
            .map(|stream| last_lines(stream, lines))
            .concat()
            .join("\n")
    }
}

/// They are led by "…" where there were more.
fn last_lines(text: &str, count: usize) -> Vec<String> {
    let mut backwards = text.trim_end().lines().rev();
    let last = backwards.by_ref().take(count);
    let mut kept = Vec::from_iter(last.map(|line| excerpt(line, 1_000)));
    kept.extend(backwards.next().map(|_| "…".to_owned()));
    kept.reverse();
    kept
}

/// As a shell gives it: 128 and the signal's number, for a program that a signal ended.
fn code_of(status: ExitStatus) -> i32 {
    let by_signal = platform::signal_of(status).map(|signal| 128 + signal);
    status.code().or(by_signal).unwrap_or(1)
}

/// Runs the user's own command at their terminal, and returns its exit code as ours.
pub fn in_foreground(words: &[OsString], prepare: impl FnOnce(&mut Command)) -> Result<ExitCode> {
    let [program, arguments @ ..] = words else {
        return Err(Error::input("there is no command to run"));
    };
    // Ctrl-C is for the command. We stay, to clear up after it.
    let _ = signal_hook::flag::register(SIGINT, Arc::default());
    let mut command = Command::new(program);
    prepare(command.args(arguments));
    let status = command.status();
    let status = status.map_err(|error| disk::failed("run", Path::new(program), &error))?;
    Ok(exit_code(status))
}

pub fn exit_code(status: ExitStatus) -> ExitCode {
    ExitCode::from(u8::try_from(code_of(status)).unwrap_or(1))
}

/// Runs a program in the background, in a process group of its own.
pub fn run(mut command: Command, input: &str, deadline: Duration) -> Result<Finished> {
    let finished = supervise(&mut command, input, deadline);
    finished.map_err(|error| disk::failed("run", Path::new(command.get_program()), &error))
}

/// Its streams are files and not pipes, so a server that it leaves running holds nobody up.
fn supervise(command: &mut Command, input: &str, deadline: Duration) -> io::Result<Finished> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command
        .stdin(stdin)
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);
    Ok(Finished {
        ending: wait(Group::start(command)?, [&stdout, &stderr], deadline)?,
        stdout: contents(stdout)?,
        stderr: contents(stderr)?,
    })
}

fn wait(mut group: Group, outputs: [&File; 2], deadline: Duration) -> io::Result<Ending> {
    let (shortest, longest) = (Duration::from_millis(1), Duration::from_millis(25));
    let start = Instant::now();
    let ending = loop {
        match group.leader.try_wait()? {
            Some(status) => return Ok(Ending::Exited(code_of(status))),
            None if is_interrupted() => break Ending::Interrupted,
            None if start.elapsed() > deadline => break Ending::TimedOut,
            None if group.wants_terminal() => break Ending::WantedTerminal,
            None if outputs.into_iter().any(is_flooded) => break Ending::TooMuchOutput,
            None => std::thread::sleep((start.elapsed() / 10).clamp(shortest, longest)),
        }
    };
    let grace = match ending {
        Ending::TooMuchOutput => Duration::ZERO,
        _ => GRACE,
    };
    end_group(group, grace)?;
    Ok(ending)
}

fn end_group(mut group: Group, grace: Duration) -> io::Result<ExitStatus> {
    let asked = Instant::now();
    group.ask_to_end();
    while group.leader.try_wait()?.is_none() && asked.elapsed() < grace {
        std::thread::sleep(Duration::from_millis(10));
    }
    group.kill();
    group.leader.wait()
}

fn is_flooded(output: &File) -> bool {
    let found = output.metadata();
    found.is_ok_and(|found| found.len() > limits::FILE_BYTES as u64)
}

fn contents(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(limits::FILE_BYTES as u64)
        .read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
