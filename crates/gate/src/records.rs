//! The records among some files. Nothing in them is believed yet.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::error::Result;
use base::limits;
use format::{FOLDER, Proposal, ProposalName, Record, RepoPathBuf, StatementId};
use ledger::Trust;

use crate::{Snapshot, Violation};

#[derive(Clone, Default)]
pub struct Records {
    /// A record's name follows from its statement, so there is one for each.
    pub by_id: BTreeMap<StatementId, Arc<Record>>,
    /// The files that are named like records and are none, each with the reason.
    junk: Vec<(RepoPathBuf, String)>,
}

impl Records {
    pub fn read(files: &dyn Snapshot) -> Result<Self> {
        let mut records = Self::default();
        for (path, entry) in files.list(FOLDER)? {
            if ProposalName::is_record(&path) {
                match files.record(&path, &entry)? {
                    Ok(record) => _ = records.by_id.insert(record.id, record),
                    Err(why) => records.junk.push((path, why)),
                }
            }
        }
        Ok(records)
    }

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
