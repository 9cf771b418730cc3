//! `skill-patch-sentinel`: every event of every client, as JSON on standard input.

mod answer;
mod checkpoints;
mod clients;
mod command;
mod definitions;
mod edit;
mod event;
mod fields;
mod files;
mod guard;
mod input;
pub mod listing;
mod load;
mod mcp;
pub mod opened;
mod owners;
mod promotion;
mod proposing;
mod reading;
mod restoring;
mod session;
mod sites;
mod skills;
mod standing;
mod target;
mod watch;
mod write;

use std::io::Write;
use std::process::ExitCode;
use std::sync::{Arc, Once};

use base::error::{Error, Kind, Result};
use base::limits;
use checkout::{Project, audit};
use format::clients::Client;

use answer::Answer;
use event::{Action, Event};

pub use input::parse;

const HOOK: &str = "skill-patch-sentinel";

/// The check and its deadline race, and only the first of them answers.
static ANSWERED: Once = Once::new();

pub fn main() -> ExitCode {
    if std::env::args_os().len() > 1 {
        // The registered commands look for their client's name here.
        let clients = Client::ALL.map(Client::name).join(", ");
        let usage = "A client runs this program with an event on standard input; `skill-patch init` registers it.";
        let version = env!("CARGO_PKG_VERSION");
        let _ = writeln!(
            std::io::stdout(),
            "{HOOK} {version}\n{usage}\nIt knows: {clients}."
        );
        return ExitCode::SUCCESS;
    }
    let (event, readable) = input::read();
    let event = Arc::new(event);
    if matches!(
        event.action,
        Action::Load(_)
            | Action::Delegate { .. }
            | Action::Prompt(_)
            | Action::ReloadSkills(_)
            | Action::ReloadSettings(_)
    ) {
        deny_at_deadline(Arc::clone(&event));
    }
    let outcome = readable.and_then(|()| checkout::guarded(|| dispatch(&event)));
    ANSWERED.call_once_force(|_| give(&event, outcome));
    ExitCode::SUCCESS
}

/// Logs the answer if it is a denial, and prints it as the client wants it.
fn give(event: &Event, outcome: Result<Answer>) {
    let mut answer = outcome.unwrap_or_else(|error| failure(event, error));
    if let Answer::Deny {
        reason,
        site: Some(site),
        ..
    } = &mut answer
        && !event.sites().contains(site)
    {
        *reason += &format!("\nThese commands are to be run in {}.", site.root.display());
    }
    if let Answer::Deny { rule, reason, site } = &answer {
        let site = site
            .clone()
            .or_else(|| event.site())
            .filter(Project::may_be_at);
        audit::veto(
            site.as_ref(),
            HOOK,
            rule,
            reason,
            &event.tool,
            &event.session,
        );
    }
    if let Some(output) = clients::answer(event, &answer) {
        let _ = writeln!(std::io::stdout(), "{output}");
    }
}

fn dispatch(event: &Event) -> Result<Answer> {
    match &event.action {
        Action::Nothing => Ok(Answer::Silent),
        Action::Write(changes) => write::check(event, changes),
        Action::Read(paths) => files::read(event, paths),
        Action::Run(command) => command::check(event, command),
        Action::Ran(command) => watch::after_command(event, command),
        Action::Load(name) => load::by_name(event, name),
        Action::Delegate { kind, prompt } => load::subagent(event, kind.as_deref(), prompt),
        Action::OtherTool { name, arguments } => mcp::check(event, name, arguments),
        Action::Prompt(prompt) => load::prompt(event, prompt),
        Action::Start { is_new_process } => watch::start(event, *is_new_process),
        Action::ReloadSkills(file) => watch::skills_changed(event, &event.path(file)),
        Action::ReloadSettings(file) => watch::settings_changed(event, &event.path(file)),
    }
}

/// The client lets a call through when its hook times out, and an agent can make a check slow. So the doors by
/// which text reaches the model answer in time, with a denial if need be.
fn deny_at_deadline(event: Arc<Event>) {
    std::thread::spawn(move || {
        std::thread::sleep(limits::SENTINEL_DEADLINE);
        let error = Error::refused("checking the skills took too long")
            .help("let the check finish once: skill-patch status");
        ANSWERED.call_once_force(|_| give(&event, Err(error)));
        std::process::exit(0);
    });
}

fn failure(event: &Event, error: Error) -> Answer {
    if error.kind != Kind::Ours {
        return Answer::deny("check_failed", &error);
    }
    if !checkout::fails_open(event.site().as_ref(), HOOK, &error) {
        return Answer::deny(
            "on_error_deny",
            &error
                .note("the policy sets on_error = \"deny\"")
                .help("skill-patch doctor"),
        );
    }
    let warning = format!("skill-patch could not check this call, and let it through: {error}");
    let _ = writeln!(std::io::stderr(), "warning: {warning}");
    Answer::WarnUser(warning)
}
