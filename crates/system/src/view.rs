//! What our other programs need to know of the view that `skill-patch run` makes: how to start an
//! agent in one, and how to reach its keeper from inside.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use base::error::{Error, Result};
use format::{FOLDER, File, RepoPath};

use crate::{disk, platform, variable};

/// Inside a view, it names the folder with that view's files.
pub const VARIABLE: &str = "SKILL_PATCH_VIEW";
/// In that folder. The keeper answers a call by hanging up, once the view is in step with the disk.
pub const SOCKET: &str = "keeper";
/// The keeper files what is left here in the ledger's folder. This is no socket, since a client's
/// own sandbox may allow none.
pub const OUTBOX: &RepoPath = RepoPath::new(".claude/.skill-patch-staging/outbox");
/// Among a work tree's state, for as long as a view has changed something there.
pub const JOURNAL: &str = "view/journal";

const PATIENCE: Duration = Duration::from_secs(15);

pub fn is_inside() -> bool {
    variable(VARIABLE).is_some()
}

/// Waits for the view to show what git or the Owner has just done. With no answer, the view is
/// judged as it is.
pub fn catch_up() {
    if let Some(folder) = variable(VARIABLE) {
        let _ = platform::call(&Path::new(&folder).join(SOCKET), PATIENCE);
    }
}

/// Whether a file can get to its place only through the keeper.
pub(crate) fn is_keepers(root: &Path, path: &RepoPath) -> bool {
    path.parent() == FOLDER && is_inside() && !platform::is_writable(&root.join(FOLDER))
}

pub(crate) fn hand_over(root: &Path, path: &RepoPath, staged: &Path, file: &File) -> Result<()> {
    let outbox = root.join(OUTBOX);
    std::fs::create_dir_all(&outbox)
        .and_then(|()| std::fs::rename(staged, outbox.join(path.file_name())))
        .map_err(|error| disk::failed("write", &outbox, &error))?;
    let has_come = || std::fs::read(root.join(path)).ok().as_deref() == file.bytes.as_deref();
    if wait_until(has_come) {
        return Ok(());
    }
    let error = Error::refused(format!("{path} cannot be written under `skill-patch run`"));
    Err(error.help("have the user run this command outside it"))
}

/// Returns whether it came to pass in time.
pub fn wait_until(condition: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !condition() && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(5));
    }
    condition()
}

/// The same command, in a view that guards the folder that it starts in, and `project`. It is
/// left as it is where no policy is in force, or where no sandbox can start, which is said once.
pub fn confined(command: Command, project: &Path) -> Command {
    static IS_OF_USE: OnceLock<bool> = OnceLock::new();
    let own = std::env::current_exe().unwrap_or_default();
    let launcher = || {
        let mut launcher = Command::new(own.with_file_name("skill-patch"));
        launcher.current_dir(project).arg("run");
        launcher
    };
    let is_of_use = IS_OF_USE.get_or_init(|| {
        let mut probe = launcher();
        probe.args(["--probe", "--", "-"]).stdin(Stdio::null());
        let status = probe.status().inspect_err(|error| {
            let program = Path::new(probe.get_program());
            let warning = disk::failed("run", program, error);
            crate::terminal::warn(&warning.note("so the agents go on with hooks alone"));
        });
        status.is_ok_and(|status| status.success())
    });
    if !is_of_use {
        return command;
    }
    let mut confined = launcher();
    let folder = command.get_current_dir().unwrap_or(".".as_ref());
    confined.arg("--agent-in").arg(crate::real_path(folder));
    confined.arg("--").arg(command.get_program());
    confined.args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => confined.env(name, value),
            None => confined.env_remove(name),
        };
    }
    confined
}
