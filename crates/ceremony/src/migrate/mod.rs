//! Turning a repository of format 1 or 2 into format 3: what its root must say.
//!
//! The older gate is gone, so nothing is taken on its word. A unit is only listed if a signature
//! that is checked here covers its very files, or if they are those of the old root. All else is
//! shown in full, so a mistake in reading the old history makes the review longer and no weaker.

mod carrying;
pub(crate) mod confirming;
mod present;
mod revoked;
mod root;
mod shadows;
mod standing;

use base::error::{Error, Result};
use base::text::quote;
use checkout::Project;
use checkout::history::{Pin, pin};
use format::{FOLDER, ProposalName, StatementId};
use gate::{Records, Snapshot, Violation};
use git::CommitId;
use standing::Standing;

use crate::draft::Draft;

/// What a signer can do to migrate a repository.
pub enum Next {
    Sign(Box<Draft>),
    /// It has this root already.
    Nothing(StatementId),
}

/// `old_root` is a commit that the Owner had pinned in place of the first.
pub fn next(project: &Project, old_root: Option<CommitId>) -> Result<Next> {
    let verdict = project.verdict()?;
    if !verdict.violations.iter().any(calls_for_migration) {
        return Ok(Next::Nothing(project.trust()?.root()));
    }
    if let Some(name) = begun_by_another(project, &verdict.records) {
        return Ok(Next::Sign(Box::new(Draft::of_proposal(project, &name)?)));
    }
    let Some(commit) = project.head else {
        return Err(
            Error::refused("nothing is committed here").help("start with: skill-patch init")
        );
    };
    require_up_to_date(project, commit)?;
    let standing = Standing::at(project, commit, old_root)?;
    if old_root.is_none() {
        standing.require_remembered()?;
    }
    let mut draft = root::draft(&standing)?;
    // The older gate let anyone commit such files, and a root among them would be a rival.
    for name in verdict.records.all().map(|record| record.name()) {
        draft.files.insert(name.text_path(), None);
        draft.files.insert(name.record_path(), None);
    }
    Ok(Next::Sign(Box::new(draft)))
}

fn calls_for_migration(violation: &Violation) -> bool {
    matches!(
        violation,
        Violation::NotMigrated | Violation::BadMigration { .. }
    )
}

/// A migration that has some signatures, and needs more.
fn begun_by_another(project: &Project, records: &Records) -> Option<ProposalName> {
    let ledger = gate::ledger_of(records.all(), &project.verifier);
    let (id, entry) = ledger.iter().find(|(id, entry)| {
        entry.statement.is_root()
            && entry.statement.migrates.is_some()
            && !entry.signatures.is_empty()
            && !entry.is_signed(**id, &ledger, |_| true)
    })?;
    Some(entry.statement.name.ending_in(*id))
}

/// A repository is migrated once, with all that its default branch holds.
fn require_up_to_date(project: &Project, commit: CommitId) -> Result<()> {
    let repo = &project.repo;
    let mut branches = repo.default_branches().into_iter();
    let Some(ahead) = branches.find(|branch| !repo.is_ancestor(branch.tip, commit)) else {
        return Ok(());
    };
    let (name, held) = (&ahead.name, repo.tree_of(Some(ahead.tip))?.list(FOLDER)?);
    let message = match held.keys().any(|path| ProposalName::is_record(path)) {
        true => format!("{name} is migrated already, and that is done only once"),
        false => format!("this branch lacks commits of {name}, which a migration must cover"),
    };
    Err(Error::refused(message).help(format!("bring them in: git merge {}", quote(name))))
}

/// A root that the Owner has just signed must count in their clone, also where the history does
/// not lead to it. Returns whether that took a pin.
pub fn pin_if_needed(project: &Project, id: StatementId) -> Result<bool> {
    let is_needed = project.verdict()?.trust.is_none();
    if is_needed {
        let is_chosen = true;
        pin::save(&project.site, &Pin { id, is_chosen })?;
    }
    Ok(is_needed)
}
