//! `promote`: makes a proposal live. The text comes from the signed proposal, never from the shadow.

use base::error::Result;
use checkout::Project;
use format::ProposalName;
use owner::proposals::{Dossier, Due, Store};
use system::terminal;

use crate::ui::evidence::sheet_of;
use crate::ui::exit::Exit;
use crate::ui::lifecycle::{locked, phrase_for, promote, promote_named, require_phrase};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skill-patch promote SP-001 --commit\n  skill-patch promote --ready --commit"
)]
#[command(group = clap::ArgGroup::new("which").required(true))]
pub struct Arguments {
    /// The proposal's id, or its file name where two share an id
    #[arg(value_name = "SP-NNN", group = "which")]
    proposal: Option<String>,
    /// Promote every proposal whose wait is over, unless it was measured as worse. This needs no key and no phrase
    #[arg(long, group = "which", conflicts_with = "confirm")]
    ready: bool,
    /// The phrase "I have read SP-NNN", in place of the prompt
    #[arg(long, value_name = "PHRASE")]
    confirm: Option<String>,
    /// Commit just this change, with its trailer
    #[arg(long)]
    commit: bool,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let Some(given) = &arguments.proposal else {
        return promote_all(arguments.commit);
    };
    let project = Project::here()?;
    let store = Store::open(&project)?;
    let name = store.find(given)?;
    let dossier = Dossier::read(&store, &name)?;
    if !dossier.stored.status.is_final() {
        let given = arguments.confirm.as_deref();
        if given.is_none() {
            // Nobody should type the phrase only to hear that it is too early.
            Due::of(&project, &dossier)?;
            sheet_of(&store, &dossier)?.tell();
        }
        require_phrase(name.id(), &phrase_for(name.id(), given))?;
    }
    promote_named(&name, arguments.commit).map(|()| Exit::Done)
}

/// One proposal's failure does not hold the others back.
fn promote_all(commit: bool) -> Result<Exit> {
    let (project, _lock) = locked()?;
    project.trust()?;
    if commit {
        commit_earlier(&project)?;
    }
    let project = project.reopen()?;
    let store = Store::open(&project)?;
    let waiting = store.waiting();
    if waiting.is_empty() {
        terminal::tell("nothing is in shadow");
    }
    let mut has_passed = true;
    for record in waiting.into_iter().filter_map(|id| store.record(id)) {
        // The promotion before this one has changed the files, and may have moved HEAD.
        if let Err(error) = promote_if_ready(&project.reopen()?, &record.name(), commit) {
            terminal::error(&error);
            has_passed = false;
        }
    }
    Ok(Exit::no_unless(has_passed))
}

/// An earlier run may have been cut short between a promotion and its commit.
fn commit_earlier(project: &Project) -> Result<()> {
    for name in Store::open(project)?.promoted_since_head()? {
        let project = project.reopen()?;
        let store = Store::open(&project)?;
        // One commit may have taken in several of them.
        if store.promoted_since_head()?.contains(&name) {
            promote(&store, &Dossier::read(&store, &name)?, true)?;
        }
    }
    Ok(())
}

fn promote_if_ready(project: &Project, name: &ProposalName, commit: bool) -> Result<()> {
    let store = Store::open(project)?;
    let dossier = Dossier::read(&store, name)?;
    if let Some(harm) = dossier.harm(project) {
        terminal::warn(&harm);
        return Ok(());
    }
    match dossier.waits_for(project)? {
        Some(why) => terminal::tell(format!("{} waits: {why}", dossier.handle)),
        None => promote(&store, &dossier, commit)?,
    }
    Ok(())
}
