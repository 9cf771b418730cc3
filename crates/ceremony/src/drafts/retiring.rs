//! Retiring a proposal. Anyone may drop a draft, and only signers withdraw what signers approved.

use base::error::{Error, Result};
use base::limits::PROPOSAL_BYTES;
use checkout::Project;
use format::{ProposalId, ProposalName, Status};
use gate::Snapshot;
use owner::proposals::{Event, Store, already_promoted};
use system::disk::{self, Batch};
use system::terminal;

use crate::draft::{Draft, Source};
use crate::folder::{files_of, remember_numbers};

/// Removes the files of a proposal that does not count. Returns whether it was such a one.
pub fn drop_draft(project: &Project, name: &ProposalName, reason: Option<&str>) -> Result<bool> {
    let store = Store::open(project)?;
    let record = store.signed_record(name);
    let signed = store.trust.zip(record);
    let counts = signed.is_some_and(|(trust, record)| trust.counted().contains(&record.id));
    if counts || store.status(name) != Status::Draft {
        return Ok(false);
    }
    if record.is_some_and(|record| !record.statement.bans.is_empty()) {
        let message = format!("{} bans a text, and a ban cannot be withdrawn", name.id());
        let help = "to bring the text back, change it and sign that: skill-patch sign";
        return Err(Error::refused(message).help(help));
    }
    if name.id() != ProposalId::ROOT {
        // With no root to go by, a signed proposal would pass for a draft.
        project.trust()?;
    }
    // A draft that cannot be read can be dropped too.
    let header = store.header_of(name).unwrap_or_default();
    let _lock = project.lock()?;
    remember_numbers(project)?;
    keep_if_not_committed(project, name)?;
    let mut batch = Batch::new(&project.site.root);
    // Its text goes last. While that is there, running this again finds it.
    for path in files_of(project, name) {
        batch.set(&path, None);
    }
    batch.commit()?;
    project.forget_written(name);
    let slug = header.slug().unwrap_or_default();
    Event::Retired { reason }.log(project, name.id(), slug)?;
    Ok(true)
}

/// `propose --worktree` puts the files back, so a draft may be the only copy of someone's work.
fn keep_if_not_committed(project: &Project, name: &ProposalName) -> Result<()> {
    let path = name.text_path();
    // One that cannot be read holds nobody's work.
    let Ok(bytes) = disk::read(&project.site.root.join(&path), PROPOSAL_BYTES) else {
        return Ok(());
    };
    if !project.committed()?.has(&path)? {
        let copy = project.site.state(&format!("retired-{}", path.file_name()));
        disk::replace(&copy, &bytes, 0o600)?;
        terminal::tell(format!(
            "no commit has it, so a copy is kept: {}",
            copy.display()
        ));
    }
    Ok(())
}

impl Draft {
    /// Withdraws a signed proposal that is not live. `None` if it is retired already.
    pub fn retiring(
        project: &Project,
        name: &ProposalName,
        reason: Option<&str>,
    ) -> Result<Option<Self>> {
        let store = Store::open(project)?;
        let handle = store.handle(name);
        let record = match (store.status(name), store.signed_record(name)) {
            (Status::Promoted, _) => return Err(already_promoted(&handle)),
            (Status::Retired, _) | (_, None) => return Ok(None),
            (_, Some(record)) => record,
        };
        let mut notes = Vec::new();
        for later in store.waiting() {
            if store.built_on(later).contains(&record.id) {
                let later = store.title(later);
                let note = format!("{later}, which builds on {handle} and holds its text");
                notes.push(("leaves", note));
            }
        }
        let rationale = reason.map_or_else(|| format!("Withdraws {}.", name.id()), str::to_owned);
        Ok(Some(Self {
            source: Source::Approved,
            rationale: Some(rationale),
            retires: [record.id].into(),
            notes,
            ..Self::default()
        }))
    }
}
