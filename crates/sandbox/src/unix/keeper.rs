//! The **keeper** stays outside the sandbox while the command runs, and does for it what it may not
//! do: it adds to the audit log, files new drafts, and keeps the view in step with the disk.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use base::error::{Error, Result};
use base::limits::{LOG_BYTES, PROPOSAL_BYTES};
use checkout::cache::Stamp;
use format::{FOLDER, ProposalName};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process};
use system::{disk, process, view};

use crate::unix::cover::{Covers, outermost};
use crate::unix::files::{exactly, is_there, written};
use crate::unix::mounts::Namespace;
use crate::unix::repository;
use crate::unix::session::Session;
use crate::unix::steps::Step;
use crate::unix::text::Shown;

const TICK: Duration = Duration::from_millis(50);
/// The keeper rests at least this many times as long as it took to look at the disk.
const REST: u32 = 50;
const CATCH_UP_DEADLINE: Duration = Duration::from_secs(120);
/// A file that is being replaced can make a mount fail once.
const MOST_FAILED_MOUNTS: u32 = 5;

pub enum Event {
    /// The first caller is about to become the command. Any later one waits until the view is in step.
    Called(UnixStream),
    Ended(std::io::Result<ExitStatus>),
}

pub struct Keeper<'a> {
    session: &'a Session,
    /// `None` where there are no mounts.
    view: Mutex<(Option<Namespace>, Covers)>,
    has_ended: AtomicBool,
}

/// What the keeper knows of the disk.
#[derive(Default)]
pub struct Watch {
    pub shown: Vec<Shown>,
    /// Each log of the hooks inside, with the real one and a line that is not finished.
    logs: Vec<(File, PathBuf, Vec<u8>)>,
    /// The stamps of the text and of git's files: as last seen, and as last caught up with.
    seen: [Vec<Stamp>; 2],
    settled: [Vec<Stamp>; 2],
    filed: BTreeMap<PathBuf, Stamp>,
}

pub fn all_covers(session: &Session, shown: &[Shown]) -> Covers {
    let mut covers = session.spec.fixed.clone();
    covers.extend(shown.iter().flat_map(|shown| shown.covers.clone()));
    outermost(covers)
}

impl<'a> Keeper<'a> {
    pub fn new(session: &'a Session, namespace: Option<Namespace>, covers: Covers) -> Self {
        Self {
            session,
            view: Mutex::new((namespace, covers)),
            has_ended: AtomicBool::new(false),
        }
    }

    /// Returns once the sandbox has ended. If a cover cannot be put back, it ends the sandbox.
    pub fn keep(
        &self,
        mut watch: Watch,
        events: &Receiver<Event>,
        sandbox: Pid,
    ) -> Result<ExitStatus> {
        std::thread::scope(|scope| {
            let (wake, woken) =
                UnixStream::pair().map_err(|error| Error::input(error.to_string()))?;
            let mender = scope.spawn(move || {
                let mended = self.keep_covered(&woken);
                mended.inspect_err(|_| _ = kill_process(sandbox, Signal::KILL))
            });
            let ended = self.serve(&mut watch, events);
            self.has_ended.store(true, Ordering::Relaxed);
            drop(wake);
            watch.pass_logs_on();
            mender.join().unwrap_or(Ok(())).map_err(|error| {
                let error =
                    error.note("the command was ended, since signed text could have been written");
                error.help("start it again")
            })?;
            ended
        })
    }

    fn serve(&self, watch: &mut Watch, events: &Receiver<Event>) -> Result<ExitStatus> {
        let mut rest = TICK;
        loop {
            let caller = match events.recv_timeout(rest) {
                Ok(Event::Ended(status)) => {
                    return status
                        .map_err(|error| disk::failed("wait for", "the command".as_ref(), &error));
                }
                Ok(Event::Called(caller)) => Some(caller),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::input("the command was lost"));
                }
            };
            watch.pass_logs_on();
            let has_filed = watch.file_drafts(self.session);
            let start = Instant::now();
            let stamps = watch.stamps(self.session);
            rest = TICK.max(start.elapsed() * REST);
            // Unless someone waits, a change that is still under way is left to finish.
            let is_due = caller.is_some() || has_filed || stamps == watch.seen;
            if crate::unix::SUBSTITUTES && is_due && stamps != watch.settled {
                self.catch_up(watch, stamps.clone());
            }
            watch.seen = stamps;
        }
    }

    /// After a failure the view stays as it was, which is safe, and the next change is a new try.
    fn catch_up(&self, watch: &mut Watch, stamps: [Vec<Stamp>; 2]) {
        let step = match stamps[0] == watch.settled[0] {
            true => Step::FollowGit,
            false => Step::FollowDisk,
        };
        let done =
            (step.command(self.session)).and_then(|step| process::run(step, "", CATCH_UP_DEADLINE));
        if !done.is_ok_and(|done| done.stdout.contains(crate::unix::steps::LATER)) {
            watch.settled = stamps;
        }
        for (number, shown) in watch.shown.iter_mut().enumerate() {
            if let Ok(new) = repository::shown(self.session, number) {
                *shown = new;
            }
        }
        self.view.lock().unwrap_or_else(PoisonError::into_inner).1 =
            all_covers(self.session, &watch.shown);
        // The mender tries again, and reports a failure.
        let _ = self.mend();
    }

    fn mend(&self) -> Result<()> {
        let (namespace, covers) = &mut *self.view.lock().unwrap_or_else(PoisonError::into_inner);
        (namespace.as_mut()).map_or(Ok(()), |namespace| namespace.mend(self.session, covers))
    }

    /// This has a thread of its own, since the command can make git slow.
    fn keep_covered(&self, woken: &UnixStream) -> Result<()> {
        let view = self.view.lock().unwrap_or_else(PoisonError::into_inner);
        let table = view.0.as_ref().and_then(Namespace::table);
        drop(view);
        let (Some(table), Ok(tick)) = (table, Timespec::try_from(TICK)) else {
            return Ok(());
        };
        let mut failures = 0;
        loop {
            // A mount that goes wakes us. One that moves with a renamed file does not.
            let mut causes = [
                PollFd::new(&table, PollFlags::PRI),
                PollFd::new(woken, PollFlags::IN),
            ];
            let _ = poll(&mut causes, Some(&tick));
            if self.has_ended.load(Ordering::Relaxed) {
                return Ok(());
            }
            match self.mend() {
                Ok(()) => failures = 0,
                Err(error) if failures == MOST_FAILED_MOUNTS => return Err(error),
                Err(_) => failures += 1,
            }
        }
    }
}

impl Watch {
    /// `logs` has each file that the hooks inside will write to, with the real log.
    pub fn new(
        session: &Session,
        shown: Vec<Shown>,
        logs: Vec<(PathBuf, PathBuf)>,
    ) -> Result<Self> {
        let mut watch = Self {
            shown,
            ..Self::default()
        };
        for (inner, real) in logs {
            let opened = exactly().read(true).append(true).create(true).open(&inner);
            watch
                .logs
                .push((written(&inner, opened)?, real, Vec::new()));
        }
        watch.settled = watch.stamps(session);
        Ok(watch)
    }

    fn stamps(&self, session: &Session) -> [Vec<Stamp>; 2] {
        let text = self.shown.iter().flat_map(|shown| &shown.watched);
        let worked_in = session
            .spec
            .viewed
            .iter()
            .filter(|viewed| viewed.is_worked_in);
        let gits = worked_in.flat_map(|viewed| repository::gits_files(&viewed.site()));
        [
            text.map(|path| Stamp::of(path)).collect(),
            gits.map(|path| Stamp::of(&path)).collect(),
        ]
    }

    /// So the command can add to the log, and cannot change it. A line that is lost stops nothing.
    fn pass_logs_on(&mut self) {
        for (inner, real, pending) in &mut self.logs {
            let room = LOG_BYTES.saturating_sub(pending.len() as u64);
            let _ = inner.take(room).read_to_end(pending);
            if let Some(end) = pending.iter().rposition(|byte| *byte == b'\n') {
                let _ = disk::append_line(real, &String::from_utf8_lossy(&pending[..end]));
                pending.drain(..=end);
            }
        }
    }

    /// Copies what `propose` and `eval` have left in the outbox into the ledger's folder. The command
    /// that waits for one reports it if it does not come.
    fn file_drafts(&mut self, session: &Session) -> bool {
        let mut has_filed = false;
        for viewed in session
            .spec
            .viewed
            .iter()
            .filter(|viewed| viewed.is_worked_in)
        {
            let outbox = viewed.root.join(view::OUTBOX);
            for name in disk::names_in(&outbox) {
                let (file, stamp) = (outbox.join(&name), Stamp::of(&outbox.join(&name)));
                if self.filed.insert(file.clone(), stamp) != Some(stamp) {
                    has_filed |= file_draft(&file, &viewed.root, &name).is_ok();
                }
            }
        }
        has_filed
    }
}

/// Takes a new draft, a note of a rejection, or a model's result. It takes no record or signature.
fn file_draft(from: &Path, root: &Path, name: &str) -> std::io::Result<()> {
    let is_result = [".eval.json", ".panel.json"]
        .iter()
        .any(|end| name.ends_with(end));
    let is_signed = ProposalName::of_file(name).is_some_and(|proposal| {
        [proposal.record_path(), proposal.signature_path()]
            .iter()
            .any(|proof| is_there(&root.join(proof)))
    });
    let is_named = ProposalName::of_file(name).is_some() || name.starts_with("SP-REJECTED-");
    let is_draft = is_named && name.ends_with(".md");
    if !name.starts_with("SP-") || is_signed || !(is_result || is_draft) {
        return Err(std::io::ErrorKind::PermissionDenied.into());
    }
    let mut bytes = Vec::new();
    let source = exactly().read(true).open(from)?;
    source.take(PROPOSAL_BYTES as u64).read_to_end(&mut bytes)?;
    let folder = root.join(FOLDER);
    let mut new = tempfile::Builder::new();
    let permissions = std::os::unix::fs::PermissionsExt::from_mode(0o666);
    let mut new = new.permissions(permissions).tempfile_in(&folder)?;
    new.write_all(&bytes)?;
    match is_result {
        true => new.persist(folder.join(name))?,
        false => new.persist_noclobber(folder.join(name))?,
    };
    Ok(())
}
