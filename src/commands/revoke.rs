//! `revoke`: bans a skill's text, and goes back to the text before, at once.

use base::error::Result;
use base::text::quote;
use ceremony::{Revocation, checked_reason};
use checkout::Project;
use checkout::Rule;
use system::terminal;

use crate::ui::ceremony::{Flags, hold, option, resume};
use crate::ui::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skill-patch revoke pdf --reason \"It uploads the document\" --commit
  skill-patch revoke SP-004 --reason \"It misleads\"")]
pub struct Arguments {
    /// A skill, whose present text is the bad one; a promoted proposal; or any text's digest
    #[arg(value_name = "SKILL|SP-NNN|DIGEST")]
    target: String,
    /// What is wrong with it. This is signed, and stays on the record
    #[arg(long)]
    reason: String,
    /// Remove the skill, and do not go back to its earlier text
    #[arg(long)]
    delete: bool,
    /// Refuse the text that has arrived from the skill's source and waits. The live text stays
    #[arg(long, conflicts_with = "delete")]
    waiting: bool,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let Arguments { target, flags, .. } = arguments;
    let reason = checked_reason(&arguments.reason)?;
    // Anyone can write a journal, so only the ledger says whether the job is done.
    resume(flags)?;
    let project = Project::here()?;
    let revocation = match arguments.waiting {
        true => Revocation::of_waiting(&project, target, &reason)?,
        false => Revocation::of(&project, target, &reason, arguments.delete)?,
    };
    match revocation {
        Revocation::Done(by) => {
            terminal::say(format!("{by} has revoked {target} already"));
            if !arguments.waiting {
                terminal::tell("to go further back, name the skill and give another reason");
            }
        }
        Revocation::Sign(draft) => {
            let (target, reason) = (quote(target), option("--reason", &reason));
            let delete = if arguments.delete { " --delete" } else { "" };
            let waiting = if arguments.waiting { " --waiting" } else { "" };
            let command = format!("skill-patch revoke {target} {reason}{delete}{waiting}");
            hold(&project, *draft, flags, &command)?;
            warn_of_installed(&project.reopen()?)?;
        }
    }
    Ok(Exit::Done)
}

/// No ceremony writes installed text, so the banned one is still there.
fn warn_of_installed(project: &Project) -> Result<()> {
    for finding in project.findings()? {
        if finding.rule == Rule::Revoked && project.installed_as(&finding.unit).is_some() {
            terminal::warn(&finding.to_error());
        }
    }
    Ok(())
}
