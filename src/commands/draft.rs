//! `draft`: opens one skill for editing and loading, inside one command.

use std::ffi::OsString;

use base::error::Result;
use base::text::quote;
use checkout::Project;
use owner::launch::{Opened, own_skills_beside};
use sandbox::{Launch, Opening};
use sentinel::opened;
use system::terminal;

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
    sandbox::recover_here()?;
    let project = Project::here()?;
    sandbox::require_outside(&project.site)?;
    let Opened {
        unit,
        folder,
        is_new,
    } = Opened::skill(&project, &arguments.skill)?;
    let kind = if is_new { "the new skill " } else { "" };
    terminal::tell(format!(
        "{kind}{unit} may be written and loaded until this command ends"
    ));

    let own_skills = own_skills_beside(&project)?;
    let named = project.site.root.join(unit.path());
    let mut launch = Launch {
        command: &arguments.command,
        variables: vec![(opened::DRAFT, Some(named.into())), (opened::TRY, None)],
        worked_in: Some(&project),
        opening: Opening::Draft(folder),
        beside: own_skills.iter().collect(),
        ..Launch::default()
    };
    let code = launch.run_with_what_there_is()?;
    let is_approved = Project::here().and_then(|now| now.is_surely_approved(unit.path()));
    if !is_approved.unwrap_or(false) {
        let path = quote(&project.spelled_from_here(unit.path()));
        terminal::tell(format!(
            "the edits stay, and do not load until they are signed: skill-patch sign {path}"
        ));
    }
    Ok(Exit::PassedOn(code))
}
