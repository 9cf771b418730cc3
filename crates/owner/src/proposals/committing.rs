//! The commit of a promotion: its files, and its message with the trailer.

use base::error::Result;
use base::text::{count, visible};
use checkout::Project;
use format::{FOLDER, ProposalName, Record, TRAILER, Unit};
use gate::Snapshot;

use super::store::Store;
use super::stored::Stored;
use crate::results;
use crate::staging::{self, Committed, Writes};
use format::Status;

/// The commit of a proposal that is live. Earlier ones of its units that are not committed yet are
/// part of it, since it would not count without them.
pub struct Promotion {
    pub message: String,
    /// What differs from HEAD.
    pub files: Writes,
    names: Vec<ProposalName>,
}

impl Promotion {
    pub fn of(store: &Store, stored: &Stored) -> Result<Self> {
        let project = store.project;
        let (live, head) = (project.live()?, project.repo.tree_of(project.head)?);
        let records = uncommitted_with(store, stored)?;
        let names = Vec::from_iter(records.iter().map(|record| record.name()));
        let mut files = Writes::new();
        for record in &records {
            for unit in store.changed_by(&record.statement) {
                // The approved text, so that an edit made since does not ride along.
                let approved = store.base(&unit)?;
                let committed = project.layout().content(&unit, &head)?;
                for (path, _, new) in committed.changes(&approved) {
                    files.insert(path.to_owned(), new.cloned());
                }
            }
        }
        for (path, entry) in live.list(FOLDER)? {
            let goes_along = ProposalName::of_path(&path).is_some_and(|name| names.contains(&name))
                || results::is_of(stored.proposal.id(), path.file_name())
                || path.file_name() == ".gitattributes" && !head.has(&path)?;
            if goes_along && head.entry(&path)?.as_ref() != Some(&entry) {
                let file = live.file(&path, &entry)?;
                files.insert(path, Some(file));
            }
        }
        // The ceremony replaces the file of a draft that it signs.
        for path in head.list(FOLDER)?.into_keys() {
            if let Some(draft) = ProposalName::of_path(&path)
                && names.iter().any(|name| name.id() == draft.id())
                && !store.names.contains(&draft)
                && !head.has(&draft.record_path())?
            {
                files.insert(path, None);
            }
        }
        Ok(Self {
            message: message_for(store, &records, &stored.units),
            files,
            names,
        })
    }

    /// Whether HEAD has the proposal's record as it is now.
    pub fn is_committed(&self) -> bool {
        self.names.is_empty()
    }

    pub fn commit(&self, project: &Project) -> Result<Committed> {
        let live = project.live()?;
        let mut on_disk = Writes::new();
        let files = self.files.iter();
        for (path, file) in files.filter(|(path, _)| !path.is_within(FOLDER)) {
            let found = live.entry(path)?.map(|entry| live.file(path, &entry));
            if found.transpose()? == *file {
                on_disk.insert(path.clone(), file.clone());
            }
        }
        let committed = staging::commit_promotion(project, &self.files, &on_disk, &self.message)?;
        if committed == Committed::Yes {
            for name in &self.names {
                project.forget_written(name);
            }
        }
        Ok(committed)
    }
}

impl Store<'_> {
    /// The proposals that have waited and are live, and whose mark HEAD lacks.
    pub fn promoted_since_head(&self) -> Result<Vec<ProposalName>> {
        let changed = self.project.changed()?;
        let waited = self
            .signed
            .values()
            .filter(|record| record.statement.ready.is_some());
        let mut names = Vec::from_iter(waited.map(|record| record.name()));
        names.retain(|name| {
            changed.contains(&name.record_path()) && self.status(name) == Status::Promoted
        });
        Ok(names)
    }
}

/// A proposal's record, and each that it needs and that HEAD does not have as it is now: what it
/// replaces, the policy, and so on. The oldest comes first.
fn uncommitted_with<'a>(store: &Store<'a>, stored: &Stored) -> Result<Vec<&'a Record>> {
    let project = store.project;
    let (live, head) = (project.live()?, project.repo.tree_of(project.head)?);
    let mut found: Vec<&Record> = Vec::new();
    let mut next = Vec::from_iter(stored.record.iter().map(|record| record.id));
    while let Some(id) = next.pop() {
        let Some(record @ Record { statement, .. }) = store.record(id) else {
            continue;
        };
        let path = record.name().record_path();
        if found.iter().all(|known| known.id != id) && live.entry(&path)? != head.entry(&path)? {
            next.extend(statement.replaced().map(|(_, old)| old));
            next.extend(&statement.under);
            // The text that is committed is that of each unit's head, which may be a later one.
            next.extend(statement.changes.keys().flat_map(|unit| store.heads(unit)));
            found.push(record);
        }
    }
    found.sort_by_key(|record| record.statement.name.id());
    Ok(found)
}

fn message_for(store: &Store, records: &[&Record], units: &[Unit]) -> String {
    let (mut numbers, mut trailers) = (Vec::new(), String::new());
    for Record { id, statement, .. } in records {
        if store.trust.is_some_and(|trust| trust.is_in_force(*id)) && !statement.is_root() {
            numbers.push(statement.name.id().to_string());
            trailers += &format!("{TRAILER}: {}\n", statement.diff);
        }
    }
    let first = visible(units.first().map_or("", Unit::slug));
    let subject = match units.len() {
        0 | 1 => first.into_owned(),
        all => format!("{first} and {}", count(all - 1, "other")),
    };
    format!("Promote {} to {subject}\n\n{trailers}", numbers.join(", "))
}
