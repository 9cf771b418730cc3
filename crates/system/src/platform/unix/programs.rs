//! The shell, and ending a program with all that it started.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGTTIN, SIGTTOU};

/// Whether every client runs its hooks in a POSIX shell.
pub const HAS_POSIX_SHELL: bool = true;

/// The signals that ask us to stop.
pub(crate) const INTERRUPTS: &[i32] = &[SIGINT, SIGTERM, SIGHUP];

/// A command line that a user wrote, in the system's own shell.
pub fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

/// Becomes the `skill-patch` beside this program, which then goes by `name`. Windows cannot start a
/// program under another name, and has no such function.
pub fn hand_over(name: &str) -> ExitCode {
    let own = crate::real_path(&std::env::current_exe().unwrap_or_default());
    let whole = own.with_file_name("skill-patch");
    let mut command = Command::new(&whole);
    let error = command.arg0(name).args(std::env::args_os().skip(1)).exec();
    let mut error = crate::disk::failed("run", &whole, &error);
    error.help = vec![format!("keep {name} in one folder with skill-patch")];
    crate::terminal::error(&error);
    ExitCode::from(2)
}

/// The signal that ended a program.
pub(crate) fn signal_of(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// Connects to a socket, and waits until the other side hangs up.
pub(crate) fn call(socket: &Path, patience: Duration) -> io::Result<usize> {
    let mut other = UnixStream::connect(socket)?;
    other.set_read_timeout(Some(patience))?;
    other.read(&mut [0])
}

/// A program in the background, with all that it starts.
pub(crate) struct Group {
    pub leader: Child,
    _watchdog: Watchdog,
}

impl Group {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let mut watchdog = Watchdog::start()?;
        let leader = command.process_group(0).spawn()?;
        watchdog.watch(&leader);
        Ok(Self {
            leader,
            _watchdog: watchdog,
        })
    }

    pub fn ask_to_end(&self) {
        self.send(Signal::TERM);
        self.send(Signal::CONT);
    }

    pub fn kill(&mut self) {
        self.send(Signal::KILL);
    }

    fn send(&self, signal: Signal) {
        // A signal fails once the group is gone, which is what we are after.
        let _ = kill_process_group(Pid::from_child(&self.leader), signal);
    }

    /// Whether the system has stopped it for using the terminal.
    pub fn wants_terminal(&self) -> bool {
        let options = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG;
        match waitid(WaitId::Pid(Pid::from_child(&self.leader)), options) {
            Ok(Some(status)) => matches!(status.stopping_signal(), Some(SIGTTIN | SIGTTOU)),
            _ => false,
        }
    }
}

/// Ends a child's group if we are killed outright, so that a resumed run does not work beside the old one's command.
/// It notices because its standard input closes.
struct Watchdog(Child);

impl Watchdog {
    fn start() -> io::Result<Self> {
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
        if let Some(input) = &mut self.0.stdin {
            // The command is running by now, and goes on unwatched if the watchdog is gone.
            let _ = input.write_all(format!("{}\n", child.id()).as_bytes());
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
