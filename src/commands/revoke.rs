//! `revoke`: bans a skill's text, and goes back to the text before, at once.

use base::error::Result;
use base::text::quote;
use ceremony::{Revocation, checked_reason};
use checkout::Project;
use system::terminal;

use crate::ui::ceremony::{Flags, hold, option, resume};
use crate::ui::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skill-patch revoke pdf --reason \"It uploads the document\" --commit
  skill-patch revoke SP-004 --reason \"It misleads\"")]
#[command(mut_arg("key", |key| key.alias("signer")))]
pub struct Arguments {
    /// A skill, whose present text is the bad one; or a promoted proposal
    #[arg(value_name = "SKILL|SP-NNN")]
    target: String,
    /// What is wrong with it. This is signed, and stays on the record
    #[arg(long)]
    reason: String,
    /// Remove the skill, and do not go back to its earlier text
    #[arg(long)]
    delete: bool,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let Arguments {
        target,
        delete,
        flags,
        ..
    } = arguments;
    let reason = checked_reason(&arguments.reason)?;
    // Anyone can write a journal, so only the ledger says whether the job is done.
    resume(flags)?;
    let project = Project::here()?;
    match Revocation::of(&project, target, &reason, *delete)? {
        Revocation::Done(by) => {
            terminal::say(format!("{by} has revoked {target} already"));
            terminal::tell("to go further back, name the skill and give another reason");
        }
        Revocation::Sign(draft) => {
            let mut words = vec![
                format!("skill-patch revoke {}", quote(target)),
                option("--reason", &reason),
            ];
            words.extend(delete.then(|| "--delete".to_owned()));
            hold(&project, *draft, flags, &words.join(" "))?;
        }
    }
    Ok(Exit::Done)
}
