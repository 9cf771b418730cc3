//! `try`: runs a command in a view where a shadow is the live skill.

use std::ffi::OsString;
use std::process::ExitCode;

use base::error::Result;
use checkout::Project;
use format::Unit;
use owner::launch::{Kept, Trial, own_skills_beside, shadow_on_trial};
use owner::proposals::{Dossier, Store};
use sandbox::{Launch, Opening, Outcome};
use sentinel::opened;
use setup::settings;
use system::terminal::tell;

use crate::ui::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skill-patch try SP-001 -- claude")]
pub struct Arguments {
    /// The proposal's id, or its file name where two share an id
    #[arg(value_name = "SP-NNN")]
    proposal: String,
    /// The command for which its shadow is live
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    sandbox::recover_here()?;
    let project = Project::here()?;
    sandbox::require_outside(&project.site)?;
    let store = Store::open(&project)?;
    let dossier = Dossier::read(&store, &store.find(&arguments.proposal)?)?;
    let (units, shadow) = (&dossier.stored.units, shadow_on_trial(&project, &dossier)?);
    let slugs = Vec::from_iter(units.iter().map(Unit::slug)).join(",");
    let diff = dossier.stored.proposal.sha.to_string();
    let own_skills = own_skills_beside(&project)?;
    let mut launch = Launch {
        command: &arguments.command,
        variables: vec![
            (opened::TRY, Some(slugs.into())),
            (opened::TRIED_PROPOSAL, Some(diff.into())),
        ],
        beside: own_skills.iter().collect(),
        ..Launch::default()
    };
    let has_sandbox = sandbox::probe()
        .map_err(sandbox::warn_of_hooks_alone)
        .is_ok();
    if !has_sandbox || !sandbox::SUBSTITUTES {
        let trial = Trial::begin(&project, &dossier.stored.units, shadow, settings::LOCAL)?;
        return in_worktree(trial, &project, &dossier, launch, has_sandbox).map(Exit::PassedOn);
    }
    tell(format!("{} is live until this command ends", dossier.id()));
    launch.worked_in = Some(&project);
    launch.opening = Opening::Trial(units.clone(), shadow.clone());
    match launch.run()? {
        Outcome::Ran(code) => Ok(Exit::PassedOn(code)),
        Outcome::NoSandbox(why) => Err(why),
    }
}

/// Where nothing can be put in the place of a file, the shadow needs a work tree of its own.
fn in_worktree(
    trial: Trial,
    project: &Project,
    dossier: &Dossier,
    launch: Launch,
    has_sandbox: bool,
) -> Result<ExitCode> {
    let place = trial.tree.display().to_string();
    tell(format!("{} is live in {place}", dossier.id()));
    let code = trial.project().and_then(|copy| {
        let mut launch = Launch {
            folder: Some(&trial.tree),
            ..launch
        };
        launch
            .beside
            .extend([Some(project), copy.as_ref()].into_iter().flatten());
        launch
            .variables
            .push(("PWD", Some(trial.tree.clone().into())));
        launch.variables.push(("CLAUDE_PROJECT_DIR", None));
        match has_sandbox {
            true => launch.run_with_what_there_is(),
            false => launch.run_with_hooks_alone(),
        }
    });
    if let Some(Kept { branch }) = trial.end(dossier.id())? {
        tell(format!(
            "your work is kept in {place}; when you are done: git worktree remove --force {place}"
        ));
        if let Some(branch) = branch {
            tell(format!("your commits are on the branch {branch}"));
        }
    }
    code
}
