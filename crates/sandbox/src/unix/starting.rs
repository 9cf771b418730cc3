//! One command in one view, from start to end.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{self, Receiver};

use base::error::{Error, Result};
use base::limits::SMALL_FILE_BYTES;
use checkout::Project;
use git::Site;
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use system::{disk, process, terminal, variable, view};

use crate::launch::{Launch, Outcome, no_sandbox, set};
use crate::unix::cover::{self, Cover, Covers};
use crate::unix::files::written;
use crate::unix::keeper::{Event, Keeper, Watch, all_covers};
use crate::unix::mounts::Namespace;
use crate::unix::session::{Session, Spec, Viewed};
use crate::unix::steps::{self, Step};
use crate::unix::{SUBSTITUTES, bubblewrap, guards, keys, repository, seatbelt};

/// Whether this program runs in a view of a work tree.
pub fn is_inside(site: &Site) -> bool {
    let session = variable(view::VARIABLE).and_then(|folder| Session::open(folder.as_ref()).ok());
    session.is_some_and(|session| {
        let mut all = session.spec.viewed.iter();
        all.any(|viewed| viewed.root == site.root)
            && !crate::unix::files::is_writable(&session.folder)
    })
}

/// Clears up after a view that was cut off in the repository of this folder, if one was.
pub fn recover_here() -> Result<()> {
    if let Ok(site) = Project::site_here() {
        repository::recover(&site)?.iter().for_each(terminal::warn);
    }
    Ok(())
}

impl Launch<'_> {
    pub fn run(&mut self) -> Result<Outcome> {
        let projects = Vec::from_iter(self.worked_in.into_iter().chain(self.beside.clone()));
        let viewed = projects.iter().enumerate().map(|(number, project)| Viewed {
            root: project.site.root.clone(),
            git_dir: project.site.git_dir.clone(),
            is_worked_in: number == 0 && self.worked_in.is_some(),
        });
        let spec = Spec {
            viewed: viewed.collect(),
            opening: std::mem::take(&mut self.opening),
            ..Spec::default()
        };
        let mut session = match Session::create(spec) {
            Ok(session) => session,
            Err(cause) => return Ok(no_sandbox(cause)),
        };
        // It clears up once its input closes, which it also does if we are killed.
        let ender = Step::End.command(&session)?.spawn();
        let ender = ender.map_err(|error| disk::failed("run", "/bin/sh".as_ref(), &error))?;
        let outcome = self.in_session(&mut session, &projects);
        if let Ok(ended) = ender.wait_with_output() {
            let said = String::from_utf8_lossy(&ended.stderr);
            said.lines().for_each(terminal::tell);
        }
        outcome
    }

    fn in_session(&self, session: &mut Session, projects: &[&Project]) -> Result<Outcome> {
        let mut variables = self.variables.clone();
        variables.push((view::VARIABLE, Some(session.folder.clone().into())));
        if let Some(project) = self.worked_in {
            // The view has no unapproved description to hide, and its hooks cannot write the settings.
            sentinel::listing::hide_only(&project.site, &BTreeSet::new())?;
            keys::tell_once(project)?;
        }
        // The keys come first, so that none is among the files that are copied.
        let hiding = keys::hide(session, projects)?;
        session.spec.fixed.extend(hiding.covers);
        session.note_secrets();
        variables.extend(hiding.variables);
        let (mut shown, mut presences) = (Vec::new(), Vec::<File>::new());
        for (number, project) in projects.iter().enumerate() {
            let entered = repository::enter(session, number, project)?;
            shown.push(entered.shown);
            presences.extend(entered.presence);
            variables.extend(entered.variables);
        }
        let mut fixed = guards::covers(session, projects)?;
        for path in self.read_only.iter().filter(|path| path.exists()) {
            cover::add(&mut fixed, path, Cover::ReadOnly);
        }
        let watch = Watch::new(session, shown, guards::logs(&fixed, projects))?;
        fixed.append(&mut session.spec.fixed);
        session.spec.fixed = cover::outermost(fixed);
        session.save_spec();
        let here = self
            .folder
            .map_or_else(std::env::current_dir, |folder| Ok(folder.to_owned()));
        session.save(
            steps::FOLDER,
            &here.map_err(|error| disk::failed("find", ".".as_ref(), &error))?,
        );

        let covers = all_covers(session, &watch.shown);
        let sandbox = match SUBSTITUTES {
            true => bubblewrap::command(session),
            false => seatbelt::command(session, &covers),
        };
        let mut sandbox = match sandbox {
            Ok(sandbox) => sandbox,
            Err(cause) => return Ok(no_sandbox(cause)),
        };
        sandbox.args(Step::Start.words(session)?).args(self.command);
        set(&mut sandbox, variables);
        self.supervise(session, sandbox, covers, watch)
    }

    fn supervise(
        &self,
        session: &Session,
        sandbox: Command,
        covers: Covers,
        watch: Watch,
    ) -> Result<Outcome> {
        let signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM]);
        let mut signals = signals.map_err(|error| Error::input(error.to_string()))?;
        let (outer, events) = match spawn(session, sandbox) {
            Ok(started) => started,
            Err(cause) => return Ok(no_sandbox(cause)),
        };
        let Ok(Event::Called(mut starter)) = events.recv() else {
            return Ok(no_sandbox(complaint(session)));
        };
        let inner = process_behind(&starter).unwrap_or(outer);
        let mut namespace = None;
        if SUBSTITUTES {
            let covered = Namespace::of(inner.as_raw_nonzero().get())
                .and_then(|new| namespace.insert(new).cover(session, &covers));
            if let Err(cause) = covered {
                return Ok(no_sandbox(cause));
            }
        }
        let mut failure = Vec::new();
        let told = starter
            .write_all(b"!")
            .and_then(|()| starter.read_to_end(&mut failure));
        let program = Path::new(
            self.command
                .first()
                .map_or("".as_ref(), OsString::as_os_str),
        );
        told.map_err(|error| disk::failed("run", program, &error))?;
        if let Some(code) = failure.first_chunk() {
            let error = io::Error::from_raw_os_error(i32::from_ne_bytes(*code));
            return Err(disk::failed("run", program, &error));
        }
        let handle = signals.handle();
        std::thread::spawn(move || signals.forever().for_each(|signal| pass_on(signal, inner)));
        let status = Keeper::new(session, namespace, covers).keep(watch, &events, outer);
        handle.close();
        Ok(Outcome::Ran(process::exit_code(status?)))
    }
}

/// The terminal sends Ctrl-C and Ctrl-\ to the command itself, if we are in its foreground.
fn pass_on(signal: i32, command: Pid) {
    let is_typed = || {
        let foreground = File::open("/dev/tty").map(rustix::termios::tcgetpgrp);
        matches!(foreground, Ok(Ok(group)) if group == rustix::process::getpgrp())
    };
    if let Some(named) = Signal::from_named_raw(signal)
        && (matches!(signal, SIGHUP | SIGTERM) || !is_typed())
    {
        // It may have ended just now.
        let _ = kill_process(command, named);
    }
}

fn spawn(session: &Session, mut sandbox: Command) -> Result<(Pid, Receiver<Event>)> {
    let socket = session.file(view::SOCKET);
    let listener = written(&socket, UnixListener::bind(&socket))?;
    let child = sandbox.spawn();
    let mut child =
        child.map_err(|error| disk::failed("run", sandbox.get_program().as_ref(), &error))?;
    // The sandbox could start too many calls for us to hold.
    let ((ended, events), pid) = (mpsc::sync_channel(16), Pid::from_child(&child));
    let called = ended.clone();
    std::thread::spawn(move || ended.send(Event::Ended(child.wait())));
    std::thread::spawn(move || {
        let mut callers = listener.incoming().flatten();
        callers.try_for_each(|caller| called.send(Event::Called(caller)))
    });
    Ok((pid, events))
}

/// Why the sandbox ended before it started anything.
fn complaint(session: &Session) -> Error {
    let said = disk::read_text(&session.file(bubblewrap::COMPLAINTS), SMALL_FILE_BYTES);
    let said = said.unwrap_or_default();
    let first = said
        .lines()
        .next()
        .unwrap_or("its program ended, and gave no reason");
    let help = "a container must allow user namespaces and a new /proc, \
        and Ubuntu needs its AppArmor profile bwrap-userns-restrict";
    Error {
        help: Vec::from_iter(SUBSTITUTES.then(|| help.to_owned())),
        ..Error::refused(first)
    }
}

#[cfg(target_os = "linux")]
fn process_behind(stream: &UnixStream) -> Option<Pid> {
    let peer = rustix::net::sockopt::socket_peercred(stream);
    peer.ok().map(|peer| peer.pid)
}

/// The sandbox's program becomes the command.
#[cfg(not(target_os = "linux"))]
fn process_behind(_: &UnixStream) -> Option<Pid> {
    None
}
