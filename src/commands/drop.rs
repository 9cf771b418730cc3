//! `drop`: stops following a source, or one of its skills.

use base::error::Result;
use base::text::quote;
use checkout::Project;

use crate::ui::ceremony::{Flags, hold, resume};
use crate::ui::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skill-patch drop pdf --commit
  skill-patch drop acme-skills --delete --commit")]
pub struct Arguments {
    /// A source's name, or a skill that follows one. What is live stays, as your own text
    #[arg(value_name = "SOURCE|SKILL")]
    target: String,
    /// Remove the skills too
    #[arg(long)]
    delete: bool,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(
    Arguments {
        target,
        delete,
        flags,
    }: &Arguments,
) -> Result<Exit> {
    if !resume(flags)? {
        let project = Project::here()?;
        let draft = sources::dropping(&project, target, *delete)?;
        let delete = if *delete { " --delete" } else { "" };
        let command = format!("skill-patch drop {}{delete}", quote(target));
        hold(&project, draft, flags, &command)?;
    }
    Ok(Exit::Done)
}
