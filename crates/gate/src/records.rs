//! The records among some files. Nothing in them is believed yet.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::error::Result;
use base::limits;
use format::{FOLDER, Proposal, Record, RepoPathBuf, StatementId};
use ledger::Trust;

use crate::{Snapshot, Violation};

#[derive(Clone, Default)]
pub struct Records {
    /// A record's name follows from its statement, so there is one for each.
    pub by_id: BTreeMap<StatementId, Arc<Record>>,
    /// What each source has brought, by its name.
    pub sources: BTreeMap<String, Records>,
    /// The files that are named like records and are none, each with the reason.
    junk: Vec<(RepoPathBuf, String)>,
}

impl Records {
    pub fn read(files: &dyn Snapshot) -> Result<Self> {
        let mut records = Self::default();
        for (path, entry) in files.list(FOLDER)? {
            if Record::belongs_at(&path) {
                match files.record(&path, &entry)? {
                    Ok(record) => records.insert(record),
                    Err(why) => records.junk.push((path, why)),
                }
            }
        }
        Ok(records)
    }

    /// Puts a record in its place: among the repository's own, or those of its source.
    pub fn insert(&mut self, record: Arc<Record>) {
        let place = match &record.source {
            Some(source) => self.sources.entry(source.clone()).or_default(),
            None => self,
        };
        place.by_id.insert(record.id, record);
    }

    /// The version that these hold of a record.
    pub fn twin_of(&self, record: &Record) -> Option<&Record> {
        let place = match &record.source {
            Some(source) => self.sources.get(source)?,
            None => self,
        };
        place.by_id.get(&record.id).map(AsRef::as_ref)
    }

    /// The records of all sources.
    pub fn brought(&self) -> impl Iterator<Item = &Arc<Record>> {
        self.sources.values().flat_map(Self::all)
    }

    /// The repository's own records.
    pub fn all(&self) -> impl Iterator<Item = &Arc<Record>> + Clone {
        self.by_id.values()
    }

    pub(crate) fn unreadable(&self) -> impl Iterator<Item = Violation> {
        let junk = self.junk.iter().cloned();
        junk.map(|(path, why)| Violation::BadRecord { path, why })
    }

    /// People read a proposal to learn what was signed, so it must be the one that was.
    pub(crate) fn altered_proposals(
        &self,
        trust: &Trust,
        files: &dyn Snapshot,
    ) -> Result<Vec<Violation>> {
        let entries = files.list(FOLDER)?;
        let mut violations = Vec::new();
        for record in self
            .all()
            .filter(|record| trust.counted().contains(&record.id))
        {
            let path = record.name().text_path();
            let bytes = match entries.get(&path) {
                Some(entry) => files.small_file(&path, entry, limits::PROPOSAL_BYTES)?,
                None => None,
            };
            if !bytes.is_some_and(|bytes| Proposal::is_of(&bytes, record.id, &record.statement)) {
                violations.push(Violation::AlteredProposal(record.name()));
            }
        }
        Ok(violations)
    }
}
