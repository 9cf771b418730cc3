//! `retire`: drops a draft, or has a signer withdraw a proposal that waits.

use base::error::Result;
use ceremony::{checked_reason, proposal_named};
use checkout::Project;

use crate::ui::ceremony::{Flags, resume, retire};
use crate::ui::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skill-patch retire SP-001")]
pub struct Arguments {
    /// The proposal's id, or its file name where two share an id
    #[arg(value_name = "SP-NNN")]
    proposal: String,
    /// Why, for the record
    #[arg(long)]
    reason: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let reason = arguments.reason.as_deref();
    let reason = reason.map(checked_reason).transpose()?;
    if !resume(&arguments.flags)? {
        let project = Project::here()?;
        let name = proposal_named(&project, &arguments.proposal)?;
        retire(&project, &name, reason.as_deref(), &arguments.flags)?;
    }
    Ok(Exit::Done)
}
