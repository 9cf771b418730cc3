//! Running one bullet's command, and saying how it went.

use std::time::{Duration, Instant};

use base::error::Result;
use base::limits;
use base::text::excerpt;
use model::redact;
use shell::pipes;
use system::disk;
use system::process::{self, Ending, Finished};
use system::terminal::{DIM, GREEN, Page, RED};

use super::context::{Run, show};
use super::procedure::{Outcome, Stage};
use crate::conditions::errors::Shortfall;
use crate::conditions::wait::{Verdict, Watch};
use crate::conditions::words::spoken;
use crate::reading::command::Command;

/// How long a look that hangs may outlast the wait that it belongs to.
const GRACE: Duration = Duration::from_secs(10);

/// One run of a command.
struct Look {
    finished: Finished,
    fault: Option<Fault>,
}

/// Why a look did not pass.
#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error(
        "failed in an earlier part of its pipe, which exited with {0}; if that part may fail, write (PART || true)"
    )]
    Pipe(String),
    #[error("gave no answer before its wait was over")]
    WaitIsOver,
    #[error("ran past its deadline of {} s (--timeout)", .0.as_secs())]
    Deadline(Duration),
    #[error("{0}")]
    Ended(Ending),
    #[error(transparent)]
    Output(Shortfall),
}

/// Whether the first word of a command names something that bash can run. The command itself is not run.
pub fn is_installed(command: &Command) -> bool {
    let program = command.script.split(' ').take(1);
    let mut bash = std::process::Command::new("bash");
    bash.args(["-c", r#"type -t -- "$0""#]).args(program);
    let answer = process::run(bash, "", GRACE);
    answer.is_ok_and(|finished| matches!(finished.stdout.trim(), "file" | "builtin"))
}

/// Gives what the command printed, or else how it failed.
pub fn run(command: &Command, stage: Stage, run: &Run) -> std::result::Result<String, Outcome> {
    let Look { finished, fault } = watch(command, stage, run)?;
    Page::default().quoted(DIM, &finished.tail(200)).print();
    let was_waiting = process::is_interrupted() && !command.expectation.wait.is_once();
    if was_waiting || finished.ending == Ending::Interrupted {
        show(RED, &[format!("  {}", Ending::Interrupted)]);
        return Err(Outcome::Interrupted);
    }
    let Some(fault) = fault else {
        show(GREEN, &["  ok"]);
        return Ok(finished.stdout.trim().to_owned());
    };
    show(RED, &[format!("  {fault}")]);
    let mut why = format!("`{}` {fault}", command.script);
    let tail = finished.tail(5);
    // A shortfall quotes the output itself.
    if !tail.is_empty() && !matches!(fault, Fault::Output(_)) {
        why += &format!("\n{tail}");
    }
    Err(Outcome::Failed(redact(&why)))
}

/// Looks until the wait is decided, and says so whenever the condition turns.
fn watch(command: &Command, stage: Stage, run: &Run) -> Result<Look> {
    let wait = command.expectation.wait;
    let mut watch = Watch::new(wait, run.progress.since_action(None));
    let mut was_true = None;
    let mut began = Duration::ZERO;
    let start = Instant::now();
    loop {
        let deadline = match wait.is_once() {
            true => run.deadline,
            false => run.deadline.min(watch.left(began) + wait.hold + GRACE),
        };
        let seen = look(command, stage, run, deadline)?;
        let is_true = seen.fault.is_none();
        let verdict = watch.saw(is_true, began, start.elapsed());
        // In `value is up for 5 minutes`, the output can show that the words are a text and no wait.
        let is_literal = is_true && command.expectation.is_literally(&seen.finished.stdout);
        let pause = match verdict {
            Verdict::LookAgainIn(pause) if !is_literal && !process::is_interrupted() => pause,
            _ => return Ok(seen),
        };
        if was_true.replace(is_true) != Some(is_true) {
            show(DIM, &[news(&seen, watch.left(start.elapsed()))]);
        }
        process::pause(pause);
        if process::is_interrupted() {
            return Ok(seen);
        }
        began = start.elapsed();
    }
}

fn news(seen: &Look, left: Duration) -> String {
    let left = spoken(left);
    match (
        &seen.fault,
        excerpt(seen.finished.stdout.trim(), 60).as_str(),
    ) {
        (Some(why), _) => format!("  not yet, with {left} to go: {why}"),
        (None, "") => format!("  true now, and must stay so for {left}"),
        (None, printed) => format!("  true now ({printed}), and must stay so for {left}"),
    }
}

fn look(command: &Command, stage: Stage, run: &Run, deadline: Duration) -> Result<Look> {
    let scratch = disk::scratch()?;
    let failures = scratch.path().join("failures");
    // After `cd missing; rm *`, it is too late to fail. A condition may go on to read `$?`.
    let stop_at_failure = if stage.is_action() { "-e" } else { "+e" };
    let mut bash = std::process::Command::new("bash");
    bash.args([stop_at_failure, "-c", "--"])
        .arg(pipes::watched(&command.script, &failures))
        .current_dir(&run.progress.folder)
        .env("INCIDENT_ID", &run.incident.id);
    let finished = process::run(bash, "", deadline)?;
    // The file is made only when a part of a pipe fails.
    let codes = disk::read_if_there(&failures, limits::SMALL_FILE_BYTES)?.unwrap_or_default();
    let fault = match (
        finished.ending,
        String::from_utf8_lossy(&codes).lines().next(),
    ) {
        (Ending::Exited(_), Some(code)) => Some(Fault::Pipe(code.to_owned())),
        (Ending::Exited(0), None) => {
            let verdict = command.expectation.judge(&finished.stdout);
            verdict.err().map(Fault::Output)
        }
        (Ending::TimedOut, _) if deadline < run.deadline => Some(Fault::WaitIsOver),
        (Ending::TimedOut, _) => Some(Fault::Deadline(deadline)),
        (ending, _) => Some(Fault::Ended(ending)),
    };
    Ok(Look { finished, fault })
}
