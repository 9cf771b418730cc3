//! `try`: runs a command in a temporary worktree where a shadow is the live skill.

use std::ffi::OsString;

use base::error::Result;
use checkout::Project;
use format::Unit;
use owner::launch::{Kept, Trial};
use owner::proposals::{Dossier, Store};
use sentinel::opened;
use setup::settings;
use system::process;
use system::terminal::tell;

use crate::ui::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skill-patch try SP-001 -- claude")]
pub struct Arguments {
    /// The proposal's id, or its file name where two share an id
    #[arg(value_name = "SP-NNN")]
    proposal: String,
    /// The command to run there
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let project = Project::here()?;
    let store = Store::open(&project)?;
    let dossier = Dossier::read(&store, &store.find(&arguments.proposal)?)?;
    let trial = Trial::begin(&project, &dossier, settings::LOCAL)?;
    let place = trial.tree.display().to_string();
    tell(format!("{} is live in {place}", dossier.id()));

    let slugs = Vec::from_iter(dossier.stored.units.iter().map(Unit::slug));
    let diff = dossier.stored.proposal.sha.to_string();
    let code = process::in_foreground(&arguments.command, |command| {
        command.current_dir(&trial.tree).env("PWD", &trial.tree);
        command.env(opened::TRY, slugs.join(","));
        command.env(opened::TRIED_PROPOSAL, diff);
        command.env_remove("CLAUDE_PROJECT_DIR");
    });
    if let Some(Kept { branch }) = trial.end()? {
        tell(format!(
            "your work is kept in {place}; when you are done: git worktree remove --force {place}"
        ));
        if let Some(branch) = branch {
            tell(format!("your commits are on the branch {branch}"));
        }
    }
    code.map(Exit::PassedOn)
}
