//! The shell is `cmd`, and a program is ended with its tree of processes.

use std::io;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};

pub const HAS_POSIX_SHELL: bool = false;

pub(crate) const INTERRUPTS: &[i32] = &[SIGINT, SIGTERM];

/// With `/S`, `cmd` takes off the outer quotes and leaves the rest as it is.
pub fn shell(script: &str) -> Command {
    let mut command = Command::new("cmd");
    command.raw_arg(format!("/D /S /C \"{script}\""));
    command
}

pub(crate) fn signal_of(_status: ExitStatus) -> Option<i32> {
    None
}

pub(crate) fn call(_socket: &Path, _patience: Duration) -> io::Result<usize> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) struct Group {
    pub leader: Child,
}

impl Group {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        /// Keeps Ctrl-C from it, so that we can end it in order.
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        let leader = command.creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()?;
        Ok(Self { leader })
    }

    /// A program with no window cannot be asked, so this ends it.
    pub fn ask_to_end(&self) {
        let id = self.leader.id().to_string();
        let ending = ["/T", "/F", "/PID", &id];
        // This fails once the tree is gone, which is what we are after.
        let _ = Command::new("taskkill").args(ending).output();
    }

    pub fn kill(&mut self) {
        let _ = self.leader.kill();
    }

    pub fn wants_terminal(&self) -> bool {
        false
    }
}
