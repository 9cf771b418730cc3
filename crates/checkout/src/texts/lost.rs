//! Finding the records and proposals that a revert has dropped, so that they can be brought back.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::error::Result;
use base::limits;
use format::{Proposal, Record, RepoPathBuf, StatementId};
use gate::{Snapshot, Violation};
use git::CommitId;
use ledger::Loss;

use super::Texts;
use crate::Project;

impl Project {
    /// The records that counted in the history and that the work tree has lost or weakened, and the
    /// proposals of those and of others that are altered, as history has them.
    pub fn lost_records(&self) -> Result<BTreeMap<RepoPathBuf, Vec<u8>>> {
        let (live, verdict) = (self.live()?, self.verdict()?);
        let tips = self.all_tips()?;
        let texts = Texts {
            repo: Some(&self.repo),
            files: &live,
            verdict,
            tips: &tips,
        };
        let history = self.history()?.records_beside(&self.repo, &live)?;
        let mut files = BTreeMap::new();
        for violation in &verdict.violations {
            let record = match violation {
                Violation::Lost(Loss::Statement(id) | Loss::Mark(id)) => {
                    let Some(record) = fullest(&history, *id) else {
                        continue;
                    };
                    files.insert(record.name().record_path(), record.to_bytes());
                    record
                }
                Violation::AlteredProposal(name) => {
                    let mut records = verdict.records.all();
                    let Some(record) = records.find(|record| record.name() == *name) else {
                        continue;
                    };
                    record
                }
                _ => continue,
            };
            if let Some((_, bytes)) = texts.proposal_of(record)? {
                files.insert(record.name().text_path(), bytes);
            }
        }
        Ok(files)
    }
}

/// The version of a record that has the most. Of equals it is the first.
pub(crate) fn fullest(versions: &[Arc<Record>], id: StatementId) -> Option<&Record> {
    let own = versions.iter().rev().filter(|record| record.id == id);
    let fullest = own.max_by_key(|record| {
        let on_file = record
            .signed_file
            .as_ref()
            .map_or(0, |file| file.signatures.len());
        (record.is_promoted, record.signatures.len() + on_file)
    });
    fullest.map(AsRef::as_ref)
}

impl Texts<'_> {
    /// The first commit that holds the file which a record's statement names, and that file.
    pub(crate) fn proposal_of(self, record: &Record) -> Result<Option<(CommitId, Vec<u8>)>> {
        let Some(repo) = self.repo.filter(|_| !self.tips.is_empty()) else {
            return Ok(None);
        };
        let path = record.name().text_path();
        for commit in repo.commits(self.tips, &[], &[&path])?.into_iter().rev() {
            let files = repo.tree_of(Some(commit))?;
            if let Some(entry) = files.entry(&path)?
                && let Some(bytes) = files.small_file(&path, &entry, limits::PROPOSAL_BYTES)?
                && Proposal::is_of(&bytes, record.id, &record.statement)
            {
                return Ok(Some((commit, bytes)));
            }
        }
        Ok(None)
    }
}
