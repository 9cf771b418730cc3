//! `apply`: checks a proposal's signatures, and starts its shadow.

use std::path::PathBuf;

use base::error::Result;
use checkout::Project;
use format::Status;
use owner::proposals::{self, Dossier, Store};
use system::terminal;

use crate::commands::promote;
use crate::ui::exit::Exit;
use crate::ui::lifecycle::{ProposalArgument, confirm, locked, outlook};

#[derive(clap::Args)]
#[command(after_help = "Example:
  gpg --armor --detach-sign .claude/proposals/SP-001-review-2027-01-04-3fa9c1d2.md
  skill-patch apply SP-001 --confirm \"I have read SP-001\"")]
pub struct Arguments {
    #[command(flatten)]
    proposal: ProposalArgument,
    /// A detached signature; may be repeated [default: the .asc beside the proposal]
    #[arg(long, value_name = "FILE")]
    signature: Vec<PathBuf>,
    /// The phrase "I have read SP-NNN"
    #[arg(long, value_name = "PHRASE")]
    confirm: Option<String>,
    /// Make it live, once its wait is over
    #[arg(long)]
    promote: bool,
    /// Commit the promotion
    #[arg(long, requires = "promote")]
    commit: bool,
    /// Write the shadow files again, as every `apply` does. This never skips the wait
    #[arg(long)]
    force_recover: bool,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let (project, _lock) = locked()?;
    let store = Store::open(&project)?;
    let name = store.find(arguments.proposal.as_given())?;
    let dossier = Dossier::read(&store, &name)?;
    confirm(
        dossier.id(),
        Some(arguments.confirm.as_deref().unwrap_or_default()),
    )?;

    if arguments.promote {
        if !dossier.stored.status.is_final() {
            proposals::signatures_in(&store, &dossier, &arguments.signature)?;
        }
        let options = promote::Options {
            commit: arguments.commit,
            is_forced: arguments.force_recover,
        };
        return promote::promote(&store, &dossier, &options).map(|()| Exit::Done);
    }

    proposals::apply(&store, &dossier, &arguments.signature)?;
    let project = project.reopen()?;
    let dossier = Dossier::open(&project, &name)?;
    if dossier.stored.status != Status::Shadow {
        return Err(dossier
            .too_few_signatures()
            .note("the signatures so far are kept in its record"));
    }
    announce(&project, &dossier).map(|()| Exit::Done)
}

/// Says that a proposal is in shadow, and writes its shadow files.
fn announce(project: &Project, dossier: &Dossier) -> Result<()> {
    const SHOWN: usize = 5;
    let shadows = dossier.shadows(project)?;
    terminal::say(format!(
        "{} is in shadow, and {}",
        dossier.id(),
        outlook(project, dossier)
    ));
    let here = std::env::current_dir().unwrap_or_default();
    for path in shadows.iter().take(SHOWN) {
        terminal::say(format!(
            "  {}",
            path.strip_prefix(&here).unwrap_or(path).display()
        ));
    }
    if shadows.len() > SHOWN {
        terminal::say(format!("  and {} more", shadows.len() - SHOWN));
    }
    Ok(())
}
