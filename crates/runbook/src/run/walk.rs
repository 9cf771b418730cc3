//! The steps in order, until one does not succeed.

use base::error::{Error, Result};
use base::text::count;
use bober::FOLDER;
use bober::checkpoint::{Answer, Question};
use chrono::Utc;
use system::process;
use system::terminal::{self, BOLD, GREEN, PLAIN, Page, YELLOW};

use super::attempt::Attempt;
use super::context::{Run, show};
use super::logs::Event;
use super::procedure::{End, Outcome, Stage, Status};
use super::progress;
use crate::reading::bullet::indented;
use crate::reading::step::Step;

/// Takes the steps that are left, and gives the exit code. `again` is the command that resumes this run.
pub fn walk(run: &mut Run, steps: &[Step], again: &str) -> Result<u8> {
    terminal::say(format!("Logs: {FOLDER}/incidents/{}", run.incident.id));
    run.incident.describe()?;
    let (done, total) = (run.progress.done.len(), steps.len());
    if done < total {
        let summary = format!("{} from step {} of {total}", run.incident.runbook, done + 1);
        run.incident.log(Event::RunbookStarted, &summary)?;
        run.progress.has_ended = false;
        run.progress.is_complete = false;
        run.save()?;
    }
    for step in steps.iter().skip(done) {
        let heading = format!("Step {} of {total}: {}", step.number, step.title);
        Page::default().line("").styled(BOLD, heading).print();
        show(PLAIN, &step.remarks);
        if let Some(reason) = take(run, step)? {
            return stop(
                run,
                reason.help(format!("to go on from this step: {again}")),
            );
        }
    }
    complete(run, total)
}

fn stop(run: &mut Run, reason: Error) -> Result<u8> {
    run.progress.has_ended = !process::is_interrupted();
    run.save()?;
    let event = match run.progress.has_ended {
        true => Event::RunbookStopped,
        false => Event::RunbookInterrupted,
    };
    run.incident.log(event, &reason.message)?;
    terminal::error(&reason);
    Ok(1)
}

fn complete(run: &mut Run, total: usize) -> Result<u8> {
    let was_complete = std::mem::replace(&mut run.progress.is_complete, true);
    run.progress.has_ended = !process::is_interrupted();
    run.save()?;
    let skipped = run.progress.skipped.len();
    let succeeded = count(total.saturating_sub(skipped), "step");
    let mut summary = format!(
        "{} is complete: {succeeded} succeeded",
        run.incident.runbook
    );
    summary.extend((skipped > 0).then(|| format!(", {skipped} skipped")));
    if !was_complete {
        run.incident.log(Event::RunbookCompleted, &summary)?;
    }
    let style = if skipped == 0 { GREEN } else { YELLOW };
    Page::default().line("").styled(style, summary).print();
    Ok(u8::from(skipped > 0))
}

/// Takes one step. Gives the reason to stop, if there is one.
fn take(run: &mut Run, step: &Step) -> Result<Option<Error>> {
    let label = run.incident.label(step.number);
    let was_in_doubt = run.progress.in_doubt;
    let answer = was_in_doubt.then(|| ask_about_repeating(run, step));
    let start = match answer.transpose()? {
        None | Some(Answer::Yes) => Stage::Precondition,
        Some(Answer::Skip) => {
            // An action that was cut short ended at an unknown time, so waits count from here.
            let acted_at = run.progress.acted_at.entry(step.number);
            acted_at.or_insert_with(Utc::now);
            Stage::Postcondition
        }
        Some(refusal) => {
            let message = format!("{label} was not repeated: {}", refusal.describe());
            return Ok(Some(Error::refused(message)));
        }
    };
    let (end, faults) = Attempt::new(run, step).follow(start)?;
    if start == Stage::Postcondition && end.status() == Status::Success {
        run.incident.confirm_pending(step.number)?;
    }
    record(run, step, &end, was_in_doubt)?;
    if end.goes_on() {
        return Ok(None);
    }
    let verb = match end.outcome {
        Outcome::Interrupted => "was interrupted",
        _ => "stopped the run",
    };
    let mut reason = Error::refused(format!("{label} {verb}: {}", end.status()));
    reason.notes = faults.join("\n").lines().map(str::to_owned).collect();
    if end.escalates() {
        escalate(run, &reason)?;
    }
    Ok(Some(reason))
}

fn record(run: &mut Run, step: &Step, end: &End, was_in_doubt: bool) -> Result<()> {
    // An earlier attempt's doubt stands until a check clears it.
    let is_cleared = end.goes_on() || end.rollback_triggered();
    run.progress.in_doubt = end.is_indeterminate() || (was_in_doubt && !is_cleared);
    if end.goes_on() {
        run.progress.done.push(progress::digest(step));
    }
    run.incident.log_step(step.number, end)?;
    if end.outcome == Outcome::Skipped {
        run.progress.skipped.push(step.number);
        let summary = format!("{} does not apply", run.incident.label(step.number));
        run.incident.log(Event::RunbookStepSkipped, &summary)?;
    }
    run.save()
}

fn ask_about_repeating(run: &mut Run, step: &Step) -> Result<Answer> {
    let label = run.incident.label(step.number);
    let mut about = vec![format!("{label} may have run already, wholly or in part:")];
    about.extend(indented(&step.execute));
    show(YELLOW, &about);
    let answer = run.asker.ask(&Question {
        kind: "resume",
        about,
        question: "Run it again?",
        skip: Some("it ran: go to its postcondition"),
        is_grave: true,
        ..Question::default()
    })?;
    let summary = format!("{label} may have run; repeating it: {}", answer.describe());
    run.incident.log(Event::RunbookResumed, &summary)?;
    Ok(answer)
}

/// Asks a person to take over. Whatever the answer, no further step runs: each assumes that this one held.
fn escalate(run: &mut Run, reason: &Error) -> Result<()> {
    const WHY: &str =
        "The system is in a state that the runbook does not describe, and a person must take over.";
    run.incident.log(Event::RunbookEscalated, &reason.message)?;
    let heading = format!("{} ({})", reason.message, run.incident.id);
    let about = [vec![heading], reason.notes.clone(), vec![WHY.to_owned()]].concat();
    terminal::say("");
    show(YELLOW, &about);
    let answer = run.asker.ask(&Question {
        kind: "escalation",
        about,
        question: "Will you take over?",
        ..Question::default()
    })?;
    let summary = match answer {
        Answer::Yes => "a person took over".to_owned(),
        other => other.describe(),
    };
    run.incident.log(Event::RunbookEscalationEnded, &summary)
}
