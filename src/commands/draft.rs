//! `draft`: opens one skill for editing and loading, inside one command.

use std::ffi::OsString;

use base::error::{Error, Result};
use base::text::quote;
use checkout::{Project, audit};
use format::Unit;
use sentinel::opened;
use serde_json::json;
use system::terminal;

use system::process;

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
    let (unit, is_new) = match project.skill_named(&arguments.skill)? {
        Some(unit) => (unit, false),
        None => (project.new_skill(&arguments.skill)?, true),
    };
    let skills = project.skills()?;
    let holds_others = skills
        .iter()
        .any(|it| it.is_within(unit.path()) && *it != unit.path());
    if unit == Unit::Policy || holds_others || project.layout().skill_folders.has(unit.path()) {
        let error = Error::refused(format!("{unit} is not one skill"));
        return Err(error.help("name one by its slug, or by its own folder"));
    }
    let fields = json!({"skill_slug": unit.slug()});
    audit::record(Some(&project.site), "skill_draft_opened", fields)?;
    let kind = if is_new { "the new skill " } else { "" };
    terminal::tell(format!(
        "{kind}{unit} may be written and loaded until this command ends"
    ));

    let folder = project.site.root.join(unit.path());
    let code = process::in_foreground(&arguments.command, |command| {
        command.env(opened::DRAFT, folder).env_remove(opened::TRY);
    })?;
    let is_approved = Project::here().and_then(|it| it.is_surely_approved(unit.path()));
    if !is_approved.unwrap_or(false) {
        let path = quote(&project.spelled_from_here(unit.path()));
        terminal::tell(format!(
            "the edits stay, and do not load until they are signed: skill-patch sign {path}"
        ));
    }
    Ok(Exit::PassedOn(code))
}
