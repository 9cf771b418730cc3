//! Retiring a proposal. Anyone may drop a draft, and only signers withdraw what signers approved.

use base::error::{Error, Result};
use checkout::Project;
use format::{FOLDER, ProposalId, ProposalName, Record, RepoPathBuf, Status};
use system::disk::{self, Batch};

use crate::draft::{Draft, Source};
use owner::proposals::{Event, Store, already_promoted};

/// Removes the files of a proposal that does not count. Returns whether it was such a one.
pub fn drop_draft(project: &Project, name: &ProposalName, reason: Option<&str>) -> Result<bool> {
    let store = Store::open(project)?;
    if !is_draft(&store, name) {
        return Ok(false);
    }
    if store
        .signed_record(name)
        .is_some_and(|record| !record.statement.bans.is_empty())
    {
        return Err(Error::refused(format!(
            "{} bans a text, and a ban cannot be withdrawn",
            name.id()
        ))
        .help("to bring the text back, change it and sign that: skill-patch sign"));
    }
    if name.id() != ProposalId::ROOT {
        // With no root to go by, a signed proposal would pass for a draft.
        project.trust()?;
    }
    let header = store.header_of(name).unwrap_or_default();
    let _lock = project.lock()?;
    remember_numbers(project)?;
    let mut batch = Batch::new(&project.site.root);
    // Its text goes last. While that is there, running this again finds it.
    for path in files_beside(project, name)
        .iter()
        .chain([&name.text_path()])
    {
        batch.set(path, None);
    }
    batch.commit()?;
    project.forget_written(name);
    let slug = header.slug().unwrap_or_default();
    Event::Retired { reason }.log(project, name.id(), slug)?;
    Ok(true)
}

/// Keeps the numbers of the proposals that are here now from ever being given out again.
pub(crate) fn remember_numbers(project: &Project) -> Result<()> {
    let store = Store::open(project)?;
    store.remember_id(store.next_id()?.previous())
}

/// Every file of a proposal but its text: signatures, its record, and results.
pub(crate) fn files_beside(project: &Project, name: &ProposalName) -> Vec<RepoPathBuf> {
    let start = format!("{}.", name.stem());
    let names = disk::names_in(&project.site.root.join(FOLDER)).into_iter();
    let paths = names
        .filter(|file| file.starts_with(&start))
        .map(|file| FOLDER.join(&file));
    paths.filter(|path| *path != name.text_path()).collect()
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
                let note = format!(
                    "{}, which builds on {handle} and holds its text",
                    store.title(later)
                );
                notes.push(("leaves", note));
            }
        }
        let rationale = reason.map_or_else(|| format!("Withdraws {}.", name.id()), str::to_owned);
        Ok(Some(Self {
            source: Source::Retreat,
            rationale: Some(rationale),
            retires: [record.id].into(),
            notes,
            ..Self::default()
        }))
    }
}

/// Whether a proposal's life is still ahead of it, and no statement of its counts.
fn is_draft(store: &Store, name: &ProposalName) -> bool {
    let counts = |record: &Record| {
        store
            .trust
            .is_some_and(|trust| trust.counted().contains(&record.id))
    };
    store.status(name) == Status::Draft && !store.signed_record(name).is_some_and(counts)
}
