//! `promote --ready`: promotes whatever may be. The signatures are given, so anyone can run it.

use base::error::Result;
use checkout::Project;
use format::ProposalName;
use owner::proposals::{Dossier, Store};
use system::terminal;

use crate::commands::promote::{self, Options};
use crate::ui::evidence;
use crate::ui::exit::Exit;
use crate::ui::lifecycle::{locked, outlook};

/// One proposal's failure does not hold the others back.
pub fn promote_all(commit: bool) -> Result<Exit> {
    let (project, _lock) = locked()?;
    project.trust()?;
    let store = Store::open(&project)?;
    let waiting = store.waiting();
    if waiting.is_empty() {
        terminal::tell("nothing is in shadow");
    }
    let mut passed = true;
    for record in waiting.into_iter().filter_map(|id| store.record(id)) {
        // The promotion before this one has changed the files, and may have moved HEAD.
        if let Err(error) = promote_if_ready(&project.reopen()?, &record.name(), commit) {
            terminal::error(&error);
            passed = false;
        }
    }
    Ok(Exit::no_unless(passed))
}

fn promote_if_ready(project: &Project, name: &ProposalName, commit: bool) -> Result<()> {
    let store = Store::open(project)?;
    let dossier = Dossier::read(&store, name)?;
    let id = &dossier.handle;
    if dossier.waits_until(project.now).is_some() || !dossier.built_on.is_empty() {
        terminal::tell(format!("{id} waits: {}", outlook(project, &dossier)));
        return Ok(());
    }
    dossier.require_sound(project)?;
    if let Err(lacking) = evidence::require_results(project, &dossier) {
        terminal::tell(format!("{id} waits: {}", lacking.message));
        return Ok(());
    }
    promote::promote(
        &store,
        &dossier,
        &Options {
            commit,
            is_forced: false,
        },
    )
}
