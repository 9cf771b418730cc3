//! Running one bullet's command, and saying how it went.

use std::time::{Duration, Instant};

use base::limits;
use base::text::excerpt;
use shell::pipes;
use system::disk;
use system::terminal::{DIM, GREEN, Page, RED};

use super::bullet::Command;
use super::procedure::Outcome;
use super::wait::{Verdict, Watch};
use super::words::spoken;
use model::redact;
use system::process::{self, Ending, Finished};

/// How long a look that hangs may outlast the wait that it belongs to.
const GRACE: Duration = Duration::from_secs(10);

/// Where and how a step's command runs.
pub struct Environment<'a> {
    pub folder: &'a std::path::Path,
    pub incident: &'a str,
    pub deadline: Duration,
    pub is_condition: bool,
    pub since_action: Duration,
}

/// Whether the first word of a command names something that bash can run. The command itself is not run.
pub fn is_installed(command: &Command) -> bool {
    let program = command.script.split(' ').next().unwrap_or_default();
    let mut bash = std::process::Command::new("bash");
    bash.args(["-c", r#"type -t -- "$0""#, program]);
    process::run(bash, "", GRACE).is_ok_and(|it| matches!(it.stdout.trim(), "file" | "builtin"))
}

/// One run of a command.
struct Look {
    finished: Finished,
    has_failed_part: bool,
    /// Why it did not pass.
    fault: Option<String>,
}

fn look(command: &Command, setting: &Environment, deadline: Duration) -> base::error::Result<Look> {
    let scratch = disk::scratch()?;
    let failures = scratch.path().join("failures");
    // After `cd missing; rm *`, it is too late to fail. A condition may go on to read `$?`.
    let stop_at_failure = if setting.is_condition { "+e" } else { "-e" };
    let mut bash = std::process::Command::new("bash");
    bash.args([
        stop_at_failure,
        "-c",
        "--",
        &pipes::watched(&command.script, &failures),
    ])
    .current_dir(setting.folder)
    .env("INCIDENT_ID", setting.incident);
    let finished = process::run(bash, "", deadline)?;
    let codes = disk::read_if_there(&failures, limits::SMALL_FILE_BYTES)?.unwrap_or_default();
    let codes = String::from_utf8_lossy(&codes);
    let fault = match finished.ending {
        Ending::Exited(_) if !codes.is_empty() => {
            let code = codes.lines().next().unwrap_or_default();
            Some(format!(
                "failed in an earlier part of its pipe, which exited with {code}; if that part may fail, write (PART || true)"
            ))
        }
        Ending::Exited(0) => command.expectation.judge(&finished.stdout).err(),
        Ending::TimedOut if deadline < setting.deadline => {
            Some("gave no answer before its wait was over".to_owned())
        }
        Ending::TimedOut => Some(format!(
            "ran past its deadline of {} s (--timeout)",
            deadline.as_secs()
        )),
        ending => Some(ending.to_string()),
    };
    Ok(Look {
        finished,
        has_failed_part: !codes.is_empty(),
        fault,
    })
}

/// Looks until the wait is decided, and says so whenever the condition turns.
fn watch(command: &Command, setting: &Environment) -> base::error::Result<Look> {
    let wait = command.expectation.wait;
    let mut watch = Watch::new(wait, setting.since_action);
    let mut was_true = None;
    let mut began = Duration::ZERO;
    let start = Instant::now();
    loop {
        let deadline = match wait.is_once() {
            true => setting.deadline,
            false => setting.deadline.min(watch.left(began) + wait.hold + GRACE),
        };
        let seen = look(command, setting, deadline)?;
        let is_true = seen.fault.is_none();
        let verdict = watch.saw(is_true, began, start.elapsed());
        let is_over = process::is_interrupted()
            || (is_true && command.expectation.is_literally(&seen.finished.stdout));
        let (Verdict::LookAgainIn(pause), false) = (verdict, is_over) else {
            return Ok(seen);
        };
        if was_true.replace(is_true) != Some(is_true) {
            let left = spoken(watch.left(start.elapsed()));
            let news = match &seen.fault {
                Some(why) => format!("    not yet, with {left} to go: {why}"),
                None => format!(
                    "    true now ({}), and must stay so for {left}",
                    excerpt(seen.finished.stdout.trim(), 60)
                ),
            };
            Page::default().styled(DIM, news.replace(" ()", "")).print();
        }
        process::pause(pause);
        if process::is_interrupted() {
            return Ok(seen);
        }
        began = start.elapsed();
    }
}

/// Gives what the command printed, or else how it failed.
pub fn run(command: &Command, setting: &Environment) -> Result<String, Outcome> {
    let Look {
        finished,
        has_failed_part,
        fault,
    } = watch(command, setting).map_err(|error| Outcome::Failed(error.message))?;
    let mut page = Page::default();
    page.quoted(DIM, &finished.tail(200));
    let was_waiting = process::is_interrupted() && !command.expectation.wait.is_once();
    if was_waiting || finished.ending == Ending::Interrupted {
        page.styled(RED, format!("    {}", Ending::Interrupted))
            .print();
        return Err(Outcome::Interrupted);
    }
    let Some(why) = fault else {
        page.styled(GREEN, "    ok").print();
        return Ok(finished.stdout.trim().to_owned());
    };
    page.styled(RED, format!("    {why}")).print();
    let printed = Some(finished.tail(5))
        .filter(|it| !it.is_empty() && (has_failed_part || !finished.succeeded()));
    let printed = printed.map(|it| format!("\n{it}")).unwrap_or_default();
    Err(Outcome::Failed(redact(&format!(
        "`{}` {why}{printed}",
        command.script
    ))))
}
