//! `draft`: opens one skill for editing and loading, inside one command.

use std::ffi::OsString;

use base::error::Result;
use base::text::quote;
use checkout::Project;
use owner::launch::Opened;
use sentinel::opened;
use system::{process, terminal};

use crate::ui::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skill-patch draft review -- claude")]
pub struct Arguments {
    /// The skill: its slug, or its folder. A new slug opens a new skill
    skill: String,
    /// The command in which it may be written and loaded
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let project = Project::here()?;
    let Opened { unit, is_new } = Opened::skill(&project, &arguments.skill)?;
    let kind = if is_new { "the new skill " } else { "" };
    terminal::tell(format!(
        "{kind}{unit} may be written and loaded until this command ends"
    ));

    let folder = project.site.root.join(unit.path());
    let code = process::in_foreground(&arguments.command, |command| {
        command.env(opened::DRAFT, folder).env_remove(opened::TRY);
    })?;
    let is_approved = Project::here().and_then(|now| now.is_surely_approved(unit.path()));
    if !is_approved.unwrap_or(false) {
        let path = quote(&project.spelled_from_here(unit.path()));
        terminal::tell(format!(
            "the edits stay, and do not load until they are signed: skill-patch sign {path}"
        ));
    }
    Ok(Exit::PassedOn(code))
}
