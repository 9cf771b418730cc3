//! `run`: settles the incident, the values and the step to begin at, and then starts the run.

use std::path::{Path, PathBuf};
use std::time::Duration;

use base::error::{Error, Result};
use base::limits;
use base::text::{count, quote};
use bober::Bober;
use bober::checkpoint::Asker;
use bober::config::Config;
use system::{process, real_path, terminal};

use super::{pages, source, values};
use crate::reading::bullet::Bullet;
use crate::reading::document::{self, Runbook};
use crate::run::approval::RISKY_ACTION;
use crate::run::context::Run;
use crate::run::incident::Incident;
use crate::run::progress::Progress;
use crate::run::walk::walk;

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
    let runbook = read_runnable(&path)?;
    let config = Config::load_checkpoints(&bober)?;
    let mut values = values::given(&arguments.set, &runbook)?;
    pages::introduction(&runbook).print();
    if arguments.dry_run {
        pages::dry_run(&runbook, &values::with_defaults(values, &runbook))?.print();
        return Ok(0);
    }
    // A new run that lacks a value leaves no incident behind. A resumed one may find the value there.
    if !arguments.resume {
        values = values::completed(values, &runbook)?;
    }
    let incident = choose_incident(arguments, &bober, &runbook.name)?;
    let _lock = incident.lock()?;
    incident.keep_from_git()?;
    let (file, id) = (quote(&path.to_string_lossy()), &incident.id);
    let again = format!("skill-runbook run {file} --incident {id} --resume");
    let mut progress;
    if arguments.resume {
        progress = resumed(&incident, &runbook)?;
        values = values::completed(values::resumed(values, &progress)?, &runbook)?;
    } else {
        progress = afresh(&incident, &again)?;
    }
    for (name, value) in &values {
        terminal::say(format!("  {name} = {}", quote(value)));
    }
    progress.parameters = values;
    let mut run = Run {
        incident,
        progress,
        asker: Asker {
            bober,
            run_id: bober::new_run_id(),
            program: "skill-runbook",
            timeout: config.approval_timeout(arguments.approval_timeout),
            uses_terminal: !config.uses(RISKY_ACTION, "disk"),
            asked: 0,
        },
        deadline: Duration::from_secs(arguments.timeout),
        settle: Duration::from_secs(arguments.settle),
        approves_all: config.pipeline.allow_autopilot_risky_actions,
        results: runbook.bullets().filter_map(Bullet::keeps).collect(),
    };
    process::catch_interrupts();
    walk(&mut run, &runbook.steps, &again)
}

fn read_runnable(path: &Path) -> Result<Runbook> {
    let (runbook, problems) = document::parse(&source::read_approved(path)?);
    pages::problems(path, &problems).tell();
    if problems.errors() > 0 {
        let errors = count(problems.errors(), "error");
        let message = format!("{} has {errors}, so nothing was run", path.display());
        return Err(Error::input(message).help("correct it, then run it again"));
    }
    Ok(runbook)
}

fn choose_incident(arguments: &Arguments, bober: &Bober, runbook: &str) -> Result<Incident> {
    if let Some(id) = &arguments.incident {
        return Incident::named(bober, id, runbook);
    }
    match Incident::latest(bober, runbook)? {
        // A run that was cut short in a step keeps its incident, where starting afresh is refused.
        Some((incident, last)) if arguments.resume || last.was_cut_short() => Ok(incident),
        None if arguments.resume => Err(nothing_to_resume(runbook)),
        _ => Incident::create(bober, runbook),
    }
}

fn nothing_to_resume(runbook: &str) -> Error {
    Error::input(format!("there is no run of {runbook} to resume"))
        .help("start one: leave out --resume")
}

fn afresh(incident: &Incident, again: &str) -> Result<Progress> {
    let Some(last) = incident.progress()?.filter(Progress::was_cut_short) else {
        return Ok(Progress::new(real_path(Path::new("."))));
    };
    let (id, step) = (&incident.id, last.done.len() + 1);
    let message = format!("the run in {id} was cut short, and step {step} may have run");
    Err(Error::refused(message)
        .help(format!("go on from there: {again}"))
        .help("or start afresh in another incident: --incident NEW-ID"))
}

fn resumed(incident: &Incident, runbook: &Runbook) -> Result<Progress> {
    let Some(last) = incident.progress()? else {
        return Err(nothing_to_resume(&runbook.name));
    };
    let Some(step) = last.first_changed(&runbook.steps) else {
        return Ok(last);
    };
    let message = format!("step {step} has changed since it ran in {}", incident.id);
    let help = "put the finished steps back as they were, or start afresh: --incident NEW-ID";
    Err(Error::refused(message).help(help))
}
