//! `run`: starts an agent only if everything is approved, and in a view that keeps it so.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use checkout::Project;
use format::SKILLS_FOLDER;
use owner::launch::{Guarded, objections};
use sandbox::{Launch, Opening, Outcome, Step};
use sentinel::opened;
use system::terminal::Page;

use crate::ui::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skill-patch run -- codex")]
pub struct Arguments {
    /// Start it with no sandbox, so that only the hooks guard the text, and nothing guards the keys
    #[arg(long)]
    hooks_only: bool,
    /// The agent, with its own arguments
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    internal: Internal,
}

/// What our own programs ask of this command.
#[derive(clap::Args)]
struct Internal {
    /// Exit with 0 if there is something to guard here, and a sandbox can start
    #[arg(long, hide = true)]
    probe: bool,
    /// Start an agent of the pipeline or of `eval` in this folder, with no check
    #[arg(long, hide = true)]
    agent_in: Option<PathBuf>,
    /// Take one step for the view in a folder
    #[arg(long, hide = true, requires = "view")]
    step: Option<Step>,
    #[arg(long, hide = true)]
    view: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let (command, internal) = (&arguments.command, &arguments.internal);
    if let (Some(step), Some(view)) = (internal.step, &internal.view) {
        return step.take(view, command).map(|()| Exit::Done);
    }
    if internal.probe {
        let is_of_use = !Guarded::around(None)?.is_empty()
            && (sandbox::probe().map_err(sandbox::warn_of_hooks_alone)).is_ok();
        return Ok(Exit::no_unless(is_of_use));
    }
    match &internal.agent_in {
        Some(folder) => start_agent(folder, command),
        None => check_and_start(arguments),
    }
}

fn check_and_start(arguments: &Arguments) -> Result<Exit> {
    sandbox::recover_here()?;
    let guarded = Guarded::here()?;
    let worked_in = guarded.worked_in.as_ref();
    let new_skill = worked_in.and_then(|project| Some((project, opened::new_skill(project)?)));
    for project in guarded.beside.iter().chain(worked_in) {
        require_approved(project)?;
    }
    let launch = Launch {
        command: &arguments.command,
        worked_in,
        opening: new_skill.map_or(Opening::Nothing, |(project, folder)| {
            Opening::Draft(system::real_path(&project.site.root.join(folder)))
        }),
        beside: guarded.beside.iter().collect(),
        ..Launch::default()
    };
    if arguments.hooks_only || worked_in.is_some_and(|project| sandbox::is_inside(&project.site)) {
        return launch.run_with_hooks_alone().map(Exit::PassedOn);
    }
    start(launch)
}

fn start_agent(folder: &Path, command: &[OsString]) -> Result<Exit> {
    let guarded = Guarded::around(Some(folder))?;
    // An eval's folder has no policy, and holds the one skill that is measured.
    let skills = Some(folder.join(SKILLS_FOLDER)).filter(|_| guarded.worked_in.is_none());
    start(Launch {
        command,
        folder: Some(folder),
        worked_in: guarded.worked_in.as_ref(),
        beside: guarded.beside.iter().collect(),
        read_only: Vec::from_iter(skills),
        ..Launch::default()
    })
}

fn start(mut launch: Launch) -> Result<Exit> {
    match launch.run()? {
        Outcome::Ran(code) => Ok(Exit::PassedOn(code)),
        Outcome::NoSandbox(why) => {
            Err(why.help("or go on with hooks alone: skill-patch run --hooks-only -- COMMAND"))
        }
    }
}

fn require_approved(project: &Project) -> Result<()> {
    let findings = objections(project, |finding| opened::is_bootstrapped(project, finding))?;
    if findings.is_empty() {
        return Ok(());
    }
    let mut page = Page::default();
    for finding in &findings {
        page.problem(true, &finding.to_error());
    }
    page.tell();
    let root = project.site.root.display();
    let message = format!("nothing was started, since {root} is not as approved");
    let help = "mend that, or have the Owner sign it, then run this again";
    Err(Error::refused(message).help(help))
}
