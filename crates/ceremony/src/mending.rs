//! Mending the ledger before a signature builds on it.

use std::collections::BTreeSet;

use base::error::Result;
use checkout::Project;
use checkout::history::default_records;
use format::{File, Fingerprint, Mode, Paths, Record};
use ledger::Trust;
use owner::staging::Writes;

use crate::ground::{Ground, signatures_of};

impl<'a> Ground<'a> {
    /// Brings back the records that a revert has dropped, and drops what a removed key has added.
    pub fn mended(project: &'a Project, clones: &Paths) -> Result<Self> {
        let mut ground = Self::bare(project)?;
        let mut lost = Writes::new();
        for (path, bytes) in project.lost_records()? {
            lost.insert(path, Some(File::new(Mode::Plain, bytes)));
        }
        if !clones.is_empty() || !lost.is_empty() {
            ground.files = project.without_histories(clones)?;
            ground.mend(lost)?;
        }
        let dropped = ground.without_removed_keys()?;
        if !dropped.is_empty() {
            ground.mend(dropped)?;
        }
        Ok(ground)
    }

    fn mend(&mut self, mends: Writes) -> Result<()> {
        for (path, file) in &mends {
            match file.as_ref().and_then(|file| file.bytes.as_deref()) {
                Some(bytes) => self.files.write(path, Mode::Plain, bytes),
                None => self.files.remove(path),
            }
        }
        self.mends.extend(mends);
        self.verdict = self.project.judge(&self.files)?;
        Ok(())
    }

    /// No range may bring a signature by a key that the default branch has removed.
    fn without_removed_keys(&self) -> Result<Writes> {
        let Project { repo, verifier, .. } = self.project;
        let trust = self.trust()?;
        let mut writes = Writes::new();
        if trust.removed_keys().is_empty() {
            return Ok(writes);
        }
        let Some(theirs) = default_records(repo, &repo.default_branches())? else {
            return Ok(writes);
        };
        let default_branch = Trust::new(gate::ledger_of(theirs.all(), verifier), trust.root());
        for (id, _) in trust.by_removed_keys(&[&default_branch]) {
            let Some(record) = self.record(id).filter(|own| own.statement.policy.is_none()) else {
                continue;
            };
            let name = record.name();
            let kept = match theirs.by_id.get(&id) {
                Some(held) => Some(Record::clone(held)),
                None => self.signed_by_others(record, &trust.removed_keys()),
            };
            // Without its record, a proposal that is not live yet is a draft again.
            if kept.is_none() && trust.is_in_force(id) {
                writes.extend([(name.text_path(), None), (name.signature_path(), None)]);
            }
            let kept = kept.map(|kept| File::new(Mode::Plain, kept.to_bytes()));
            writes.insert(name.record_path(), kept);
        }
        Ok(writes)
    }

    /// A record without the signatures of some keys, if any other is left.
    fn signed_by_others(&self, record: &Record, keys: &BTreeSet<Fingerprint>) -> Option<Record> {
        let mut kept = record.clone();
        kept.signed_file = None;
        // Only a check tells whose a signature is, so each is checked by itself.
        let mut alone = kept.clone();
        kept.signatures.retain(|signature| {
            alone.signatures = vec![signature.clone()];
            let ledger = self.ledger_with([&alone]);
            signatures_of(&ledger, record.id).any(|sound| !keys.contains(&sound.key))
        });
        (!kept.signatures.is_empty()).then_some(kept)
    }
}
