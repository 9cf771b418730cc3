//! `run`: the steps in order, until one does not succeed.

use std::path::{Path, PathBuf};
use std::time::Duration;

use base::error::{Error, Result};
use base::limits;
use base::text::{count, quote};
use system::real_path;
use system::terminal::{self, BOLD, GREEN, Page, YELLOW};

use super::document::{Runbook, Step};
use super::executor::{Attempt, Executor};
use super::incident::{Incident, Progress};
use super::procedure::{Outcome, Stage, Status};
use super::{check, source, values};
use bober::Bober;
use bober::checkpoint::{Answer, Asker, Question};
use bober::config::Config;
use system::process;

#[derive(clap::Args)]
pub struct Arguments {
    /// The runbook, or the name of a playbook in .bober/playbooks
    file: PathBuf,
    /// The folder of .bober/incidents to log in [default: a new one]
    #[arg(long, value_name = "ID")]
    incident: Option<String>,
    /// How long to wait for an answer, before it is no [default: pipeline.approvalTimeoutMs, or a day]
    #[arg(long, value_name = "SECONDS")]
    approval_timeout: Option<u64>,
    /// The deadline of each command
    #[arg(long, default_value_t = 600, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
    /// A parameter's value; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
    /// How long a postcondition may take to become true, unless it says so itself
    #[arg(long, default_value_t = 0, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(..=limits::LONGEST_WAIT.as_secs()))]
    settle: u64,
    /// Show what would run and what needs an approval; run and write nothing
    #[arg(long, conflicts_with = "resume")]
    dry_run: bool,
    /// Go on from where the last run stopped
    #[arg(long)]
    resume: bool,
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let bober = Bober::here();
    let path = source::locate(&bober, &arguments.file);
    let (runbook, problems) = super::document::parse(&source::read_approved(&path)?);
    check::page(&path, &problems).tell();
    if problems.errors() > 0 {
        let message = format!(
            "{} has {}, so nothing was run",
            path.display(),
            count(problems.errors(), "error")
        );
        return Err(Error::input(message).help("correct it, then run it again"));
    }
    let config = Config::load_checkpoints(&bober)?;
    let mut values = values::given(&arguments.set, &runbook)?;
    check::introduce(&runbook).print();
    if arguments.dry_run {
        values::add_defaults(&mut values, &runbook);
        check::plan(&runbook, &values)?
            .line("")
            .line("This was a dry run: nothing was run or written.")
            .print();
        return Ok(0);
    }
    if !arguments.resume {
        values::complete(&mut values, &runbook)?;
    }
    let incident = choose_incident(arguments, &bober, &runbook)?;
    let _lock = incident.lock()?;
    incident.keep_from_git()?;
    let again = format!(
        "skill-runbook run {} --incident {} --resume",
        quote(&path.to_string_lossy()),
        incident.id
    );
    let mut progress = starting_point(&incident, &runbook, arguments.resume, &again)?;
    if arguments.resume {
        let has_acted = progress.in_doubt || !progress.done.is_empty();
        values = values::resumed(values, &progress.parameters, has_acted)?;
        values::complete(&mut values, &runbook)?;
    }
    for (name, value) in &values {
        terminal::say(format!("  {name} = {}", quote(value)));
    }
    progress.parameters = values;
    let asker = Asker {
        bober,
        run_id: bober::new_run_id(),
        program: "skill-runbook",
        timeout: config.approval_timeout(arguments.approval_timeout),
        uses_terminal: !config.uses("risky-action", "disk"),
        asked: 0,
    };
    let deadline = Duration::from_secs(arguments.timeout);
    let approves_all = config.pipeline.allow_autopilot_risky_actions;
    process::catch_interrupts();
    walk(
        &mut Executor {
            runbook: runbook.name.clone(),
            incident,
            progress,
            asker,
            deadline,
            settle: Duration::from_secs(arguments.settle),
            approves_all,
            results: runbook.results(),
        },
        &runbook,
        &again,
    )
}

fn choose_incident(arguments: &Arguments, bober: &Bober, runbook: &Runbook) -> Result<Incident> {
    if let Some(id) = &arguments.incident {
        return Incident::named(bober, id, runbook);
    }
    match Incident::latest(bober, runbook)? {
        // A run that was cut short in a step keeps its incident, where starting afresh is refused.
        Some((incident, last)) if arguments.resume || (last.in_doubt && !last.has_ended) => {
            Ok(incident)
        }
        None if arguments.resume => Err(nothing_to_resume(runbook)),
        _ => Incident::create(bober, runbook),
    }
}

fn nothing_to_resume(runbook: &Runbook) -> Error {
    Error::input(format!("there is no run of {} to resume", runbook.name))
        .help("start one: leave out --resume")
}

fn starting_point(
    incident: &Incident,
    runbook: &Runbook,
    resume: bool,
    again: &str,
) -> Result<Progress> {
    let last = match incident.progress()? {
        Some(last) if resume => last,
        Some(last) if last.in_doubt && !last.has_ended => {
            let step = last.done.len() + 1;
            return Err(Error::refused(format!(
                "the run in {} was cut short, and step {step} may have run",
                incident.id
            ))
            .help(format!("go on from there: {again}"))
            .help("or start afresh in another incident: --incident NEW-ID"));
        }
        None if resume => return Err(nothing_to_resume(runbook)),
        _ => return Ok(Progress::new(real_path(Path::new(".")))),
    };
    let digest = |at: usize| runbook.steps.get(at).map(Progress::digest);
    match last
        .done
        .iter()
        .enumerate()
        .find(|(at, done)| digest(*at) != Some(**done))
    {
        Some((at, _)) => Err(Error::refused(format!(
            "step {} has changed since it ran in {}",
            at + 1,
            incident.id
        ))
        .help("put the finished steps back as they were, or start afresh: --incident NEW-ID")),
        None => Ok(last),
    }
}

fn walk(run: &mut Executor, runbook: &Runbook, again: &str) -> Result<u8> {
    let name = &runbook.name;
    let total = runbook.steps.len();
    let first = run.progress.done.len();
    terminal::say(format!(
        "Logs: {}/incidents/{}",
        bober::FOLDER,
        run.incident.id
    ));
    run.incident.describe()?;
    let mut stop = None;
    if first < total {
        run.incident.event(
            "runbook_started",
            "system",
            &format!("{name} from step {} of {total}", first + 1),
        )?;
        run.progress.has_ended = false;
        run.progress.is_complete = false;
        run.incident.save(&mut run.progress)?;
    }
    for step in runbook.steps.iter().skip(first) {
        Page::default()
            .line("")
            .styled(
                BOLD,
                format!("Step {} of {total}: {}", step.number, step.title),
            )
            .print();
        for remark in &step.remarks {
            terminal::say(format!("  {remark}"));
        }
        stop = take(run, step)?;
        if stop.is_some() {
            break;
        }
    }
    let was_complete = std::mem::replace(&mut run.progress.is_complete, stop.is_none());
    run.progress.has_ended = !process::is_interrupted();
    run.incident.save(&mut run.progress)?;
    if let Some(stop) = stop {
        let kind = if process::is_interrupted() {
            "runbook_interrupted"
        } else {
            "runbook_stopped"
        };
        run.incident.event(kind, "system", &stop.message)?;
        terminal::error(&stop.help(format!("to go on from this step: {again}")));
        return Ok(1);
    }
    let skipped = run.progress.skipped.len();
    let mut summary = format!(
        "{name} is complete: {} succeeded",
        count(total - skipped, "step")
    );
    summary.extend((skipped > 0).then(|| format!(", {skipped} skipped")));
    if !was_complete {
        run.incident
            .event("runbook_completed", "system", &summary)?;
    }
    Page::default()
        .line("")
        .styled(if skipped == 0 { GREEN } else { YELLOW }, summary)
        .print();
    Ok(u8::from(skipped > 0))
}

/// Takes one step. Gives the reason to stop, if there is one.
fn take(run: &mut Executor, step: &Step) -> Result<Option<Error>> {
    let label = format!("{} step {}", run.runbook, step.number);
    let was_in_doubt = run.progress.in_doubt;
    let start = match was_in_doubt
        .then(|| ask_about_repeating(run, step, &label))
        .transpose()?
    {
        None | Some(Answer::Yes) => Stage::Precondition,
        Some(Answer::Skip) => Stage::Postcondition,
        Some(refusal) => {
            return Ok(Some(Error::refused(format!(
                "{label} was not repeated: {}",
                refusal.describe()
            ))));
        }
    };
    let mut attempt = Attempt::new(run, step);
    let (end, outcome) = attempt.follow(start)?;
    let report: Vec<_> = attempt
        .report
        .iter()
        .flat_map(|part| part.lines())
        .map(str::to_owned)
        .collect();
    let goes_on = end.status == Status::Success || outcome == Outcome::Skipped;
    // An earlier attempt's doubt stands until a check clears it.
    run.progress.in_doubt =
        end.is_indeterminate || (was_in_doubt && !goes_on && !end.rollback_triggered);
    run.progress
        .done
        .extend(goes_on.then(|| Progress::digest(step)));
    run.progress
        .skipped
        .extend((outcome == Outcome::Skipped).then_some(step.number));
    if start == Stage::Postcondition && end.status == Status::Success {
        run.incident.confirm_pending(step.number)?;
    }
    run.incident.step(step.number, &end)?;
    run.incident.save(&mut run.progress)?;
    if outcome == Outcome::Skipped {
        run.incident.event(
            "runbook_step_skipped",
            "human",
            &format!("{label} does not apply"),
        )?;
    }
    if goes_on {
        return Ok(None);
    }
    let verb = if outcome == Outcome::Interrupted {
        "was interrupted"
    } else {
        "stopped the run"
    };
    let stop = Error {
        notes: report,
        ..Error::refused(format!("{label} {verb}: {}", end.status.name()))
    };
    if end.escalates() && outcome != Outcome::Interrupted {
        escalate(run, &stop)?;
    }
    Ok(Some(stop))
}

fn ask_about_repeating(run: &mut Executor, step: &Step, label: &str) -> Result<Answer> {
    let mut about = vec![format!("{label} may have run already, wholly or in part:")];
    about.extend(
        step.execute
            .iter()
            .flat_map(|bullet| bullet.lines())
            .map(|line| format!("  {line}")),
    );
    about
        .iter()
        .fold(&mut Page::default(), |page, line| {
            page.styled(YELLOW, format!("  {line}"))
        })
        .print();
    let question = "Run it again?";
    let skip = Some("it ran: go to its postcondition");
    let answer = run.asker.ask(&Question {
        choices: &[],
        kind: "resume",
        about,
        question,
        command: None,
        skip,
        is_grave: true,
    })?;
    run.incident.event(
        "runbook_resumed",
        "human",
        &format!("{label} may have run; repeating it: {}", answer.describe()),
    )?;
    Ok(answer)
}

/// The second tier. Whatever the answer, no further step runs: each assumes that this one held.
fn escalate(run: &mut Executor, stop: &Error) -> Result<()> {
    run.incident
        .event("runbook_escalated", "system", &stop.message)?;
    let mut about = [
        vec![format!("{} ({})", stop.message, run.incident.id)],
        stop.notes.clone(),
    ]
    .concat();
    about.push(
        "The system is in a state that the runbook does not describe, and a person must take over."
            .to_owned(),
    );
    about
        .iter()
        .fold(Page::default().line(""), |page, line| {
            page.styled(YELLOW, format!("  {line}"))
        })
        .print();
    let answer = run.asker.ask(&Question {
        kind: "escalation",
        about,
        question: "Will you take over?",
        ..Question::default()
    })?;
    let summary = if answer == Answer::Yes {
        "a person took over".to_owned()
    } else {
        answer.describe()
    };
    run.incident
        .event("runbook_escalation_ended", "human", &summary)
}
