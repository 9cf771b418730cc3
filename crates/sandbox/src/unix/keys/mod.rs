//! Keeping the signers' keys from the command, while the user's other keys go on working.
//!
//! Files are hidden. An agent cannot be, since it holds the other keys too. So the command gets a
//! **relay** in its place, which passes on only what cannot use a listed key.

mod gpg;
mod shared;
mod ssh;

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::error::{Error, Result};
use base::text::quote;
use checkout::Project;
use format::{Fingerprint, Policy};
use rustix::process::getuid;

pub use self::shared::{require_key_of_its_own, tell_once};
use crate::launch::Variables;
use crate::unix::cover::Covers;
use crate::unix::files::written;
use crate::unix::session::Session;

/// What keeps the keys out of reach.
#[derive(Default)]
pub struct Hiding {
    pub covers: Covers,
    /// These lead the command to the relays.
    pub variables: Variables,
}

/// Starts the relays, which last as long as this program.
pub fn hide(session: &Session, projects: &[&Project]) -> Result<Hiding> {
    let policies = projects.iter().map(|project| project.policy());
    let policies = policies.collect::<Result<Vec<Policy>>>()?;
    let signers = policies.iter().flat_map(|policy| policy.signers.clone());
    let signers = BTreeSet::from_iter(signers);
    let mut hiding = Hiding::default();
    if !signers.iter().all(Fingerprint::is_ssh) {
        gpg::hide(session, &policies, &mut hiding)?;
    }
    ssh::hide(session, projects, signers, &mut hiding)?;
    Ok(hiding)
}

/// A key that cannot be found cannot be hidden, and the command could open the way to it.
fn require_visible(path: &Path) -> Result<()> {
    let is_closed = |step: &&Path| {
        step.metadata().is_ok_and(|found| {
            let needed = if found.is_dir() { 0o500 } else { 0o400 };
            found.uid() == getuid().as_raw() && found.mode() & needed != needed
        })
    };
    let Some(closed) = path.ancestors().find(is_closed) else {
        return Ok(());
    };
    let closed = closed.to_string_lossy();
    let error = Error::refused(format!(
        "{closed} may hold a signer's key, and cannot be read"
    ));
    Err(error.help(format!("open it: chmod u+rX {}", quote(&closed))))
}

/// Serves each connection to a new socket. One that fails just ends, and its client says so.
fn listen(
    socket: &Path,
    serve: impl Fn(UnixStream) -> std::io::Result<()> + Send + Sync + 'static,
) -> Result<()> {
    let listener = written(socket, UnixListener::bind(socket))?;
    let serve = Arc::new(serve);
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let serve = Arc::clone(&serve);
            let _ = std::thread::Builder::new().spawn(move || serve(client));
        }
    });
    Ok(())
}

/// Where a system with systemd keeps the user's sockets.
fn runtime_folder() -> PathBuf {
    format!("/run/user/{}", getuid().as_raw()).into()
}
