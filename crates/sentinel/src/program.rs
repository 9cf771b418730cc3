//! One run of the hook: it reads an event, asks that event's door, and answers in time.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, Once};
use std::time::Duration;

use base::error::{Error, Kind};
use base::limits;
use checkout::{Project, audit};
use format::clients::Client;
use setup::settings::BIN_VARIABLE;
use system::{commands, watchdog};

use crate::answer::{Answer, Denial, Stop, Warning};
use crate::changes::{command, mcp, write};
use crate::clients::{self, Tone};
use crate::event::{Action, Event};
use crate::loads::{by_name, by_path, notices, prompt, reload};
use crate::places::{Locator, own_sites};

const HOOK: &str = "skill-patch-sentinel";

/// The check and its deadline race, and only the first of them answers.
static ANSWERED: Once = Once::new();

pub fn main() -> ExitCode {
    if std::env::args_os().len() > 1 {
        print(std::io::stdout(), &usage());
        return ExitCode::SUCCESS;
    }
    let (event, readable) = clients::read();
    let event = Arc::new(event);
    system::view::catch_up();
    if let Some(deadline) = deadline_for(&event.action) {
        deny_at(deadline, Arc::clone(&event));
        if !is_brief(&event) {
            watchdog::start();
        }
    }
    let checked = readable.and_then(|()| checkout::guarded(|| Ok(ask_door(&event))));
    let answer = checked.unwrap_or_else(|error| Err(error.into()));
    ANSWERED.call_once_force(|_| give(&event, answer));
    ExitCode::SUCCESS
}

/// Hooks that 0.3 registered, and that users have committed, look for their client's name here.
fn usage() -> String {
    let clients = Client::ALL.map(Client::name).join(", ");
    let usage = "A client runs this program with an event on standard input; `skill-patch init` registers it.";
    let version = env!("CARGO_PKG_VERSION");
    format!("{HOOK} {version}\n{usage}\nIt knows: {clients}.")
}

fn ask_door(event: &Event) -> Answer {
    match &event.action {
        Action::Nothing => Ok(None),
        Action::Write(changes) => write::check(event, changes).map(|()| None),
        Action::OtherTool { name, arguments } => mcp::check(event, name, arguments).map(|()| None),
        Action::Run(command) => command::check(event, command),
        Action::Search(path) => by_path::search(&Locator::new(event), &event.path(path)),
        Action::Read(paths) => by_path::read(event, paths),
        Action::Load(name) => by_name::load(event, name),
        Action::Delegate { kind, prompt } => by_name::delegate(event, kind.as_deref(), prompt),
        Action::Prompt(sent) => prompt::check(event, sent),
        Action::Start { is_new_process } => notices::at_start(event, *is_new_process),
        Action::Ran(command) => notices::after_command(event, command),
        Action::ReloadSkills(file) => reload::skills(event, &event.path(file)),
        Action::ReloadSettings(file) => reload::settings(event, &event.path(file)),
    }
}

/// `None` where there is nothing to deny.
fn deadline_for(action: &Action) -> Option<Duration> {
    match action {
        Action::Nothing | Action::Start { .. } | Action::Ran(_) => None,
        Action::Run(_) => Some(limits::COMMAND_DEADLINE),
        _ => Some(limits::SENTINEL_DEADLINE),
    }
}

/// Whether a call names only a few short paths, with no pattern or expansion. Finding out what
/// those are is quick. Opening a repository, or a file that is to be edited, starts the watchdog.
fn is_brief(event: &Event) -> bool {
    const SHORT: usize = 512;
    let is_plain = |text: &str| text.len() <= SHORT && !text.contains(['*', '?', '[', '{', '$']);
    event.folder.as_os_str().len() <= SHORT
        && match &event.action {
            Action::Run(command) => is_plain(command),
            Action::Read(paths) => matches!(&paths[..], [path] if path.len() <= SHORT),
            Action::Write(changes) => matches!(&changes[..], [one] if one.path.len() <= SHORT),
            _ => false,
        }
}

/// The client lets a call through when its hook times out, and an agent can make a check slow. So each door
/// answers in time, with a denial if need be.
fn deny_at(deadline: Duration, event: Arc<Event>) {
    watchdog::hold(move || {
        std::thread::sleep(deadline);
        let mut error = Error::refused("checking the skills took too long")
            .help("let the check finish once: skill-patch status");
        if let Action::Run(_) = event.action {
            error = error.help("or split the command, so that each part names fewer files");
        }
        ANSWERED.call_once_force(|_| give(&event, Err(error.into())));
        std::process::exit(0);
    });
}

fn give(event: &Event, answer: Answer) {
    let settled = answer.or_else(|stop| match stop {
        Stop::Denied(denial) => Err(denial),
        Stop::Failed(error) => after_failure(event, error).map(Some),
    });
    let (tone, text) = match settled {
        Ok(None) => return,
        Ok(Some(Warning::ForAll(text))) => (Tone::Warn, text),
        Ok(Some(Warning::ForUser(text))) => (Tone::WarnUser, text),
        Err(denial) => (Tone::Deny, log(event, denial)),
    };
    let text = commands::for_reader(&text, path_of_client);
    print(std::io::stdout(), &clients::reply(event, tone, &text));
}

/// Our PATH, without what a hook may have added to find us: a folder at its start, and two at its end.
fn path_of_client() -> Vec<PathBuf> {
    let mut folders = commands::lasting_path();
    folders.truncate(folders.len().saturating_sub(2));
    let added = usize::from(system::variable(BIN_VARIABLE).is_some());
    folders.into_iter().skip(added).collect()
}

/// A check that could not be made denies the call, unless the fault is ours and the policy lets it through.
fn after_failure(event: &Event, error: Error) -> Result<Warning, Denial> {
    if error.kind != Kind::Ours {
        return Err(Denial::new("check_failed", &error));
    }
    if !checkout::fails_open(own_sites(event).first(), HOOK, &error) {
        let error = error.note("the policy sets on_error = \"deny\"");
        return Err(Denial::new(
            "on_error_deny",
            &error.help("skill-patch doctor"),
        ));
    }
    let warning = format!("skill-patch could not check this call, and let it through: {error}");
    print(std::io::stderr(), &format!("warning: {warning}"));
    Ok(Warning::ForUser(warning))
}

/// Logs a denial in the repository that it is about, and returns what to tell the client.
fn log(event: &Event, denial: Denial) -> String {
    let own = own_sites(event);
    let mut reason = denial.reason;
    if let Some(site) = denial
        .site
        .as_ref()
        .filter(|site| !own.contains(site) && !reason.contains(" --user"))
    {
        reason += &format!("\nThese commands are to be run in {}.", site.root.display());
    }
    let site = denial.site.as_ref().or(own.first());
    let site = site.filter(|site| Project::may_be_at(site));
    audit::veto(
        site,
        HOOK,
        denial.rule,
        &reason,
        &event.tool,
        &event.session,
    );
    reason
}

fn print(mut stream: impl Write, text: &str) {
    // If the client has gone, there is nobody to tell.
    let _ = writeln!(stream, "{text}");
}
