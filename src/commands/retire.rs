//! `retire`: drops a draft, or has a signer withdraw a proposal that waits.

use base::error::Result;
use ceremony::{Draft, checked_reason, drop_draft, proposal_named};
use checkout::Project;
use format::ProposalName;
use owner::proposals::Store;
use system::terminal;

use crate::ui::ceremony::{Flags, hold, option, resume};
use crate::ui::exit::Exit;
use crate::ui::lifecycle::ProposalArgument;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skill-patch retire SP-001")]
pub struct Arguments {
    #[command(flatten)]
    proposal: ProposalArgument,
    /// Why, for the record
    #[arg(long)]
    reason: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let reason = arguments
        .reason
        .as_deref()
        .map(checked_reason)
        .transpose()?;
    if !resume(&arguments.flags)? {
        let project = Project::here()?;
        let name = proposal_named(&project, arguments.proposal.as_given())?;
        retire(&project, &name, reason.as_deref(), &arguments.flags)?;
    }
    Ok(Exit::Done)
}

/// The same for the inbox, which asks for no reason.
pub fn retire_proposal(name: &ProposalName, flags: &Flags) -> Result<()> {
    retire(&Project::here()?, name, None, flags)
}

fn retire(
    project: &Project,
    name: &ProposalName,
    reason: Option<&str>,
    flags: &Flags,
) -> Result<()> {
    if !drop_draft(project, name, reason)?
        && let Some(draft) = Draft::retiring(project, name, reason)?
    {
        let mut words = vec![format!(
            "skill-patch retire {}",
            Store::open(project)?.handle(name)
        )];
        words.extend(reason.map(|reason| option("--reason", reason)));
        return hold(project, draft, flags, &words.join(" ")).map(drop);
    }
    terminal::say(format!("{} is retired", name.id()));
    Ok(())
}
