//! Mending the ledger before a signature builds on it.

use std::collections::BTreeSet;

use base::error::Result;
use checkout::Project;
use checkout::history::default_records;
use format::{File, Mode, Paths, Record};
use ledger::Trust;

use crate::Writes;
use crate::ground::Ground;

impl<'a> Ground<'a> {
    /// Brings back the records that a revert has dropped, and drops what a removed key has added.
    pub fn mended(project: &'a Project, clones: &Paths) -> Result<Self> {
        let mut ground = Self::bare(project)?;
        let lost = project.lost_records()?.into_iter();
        let lost = Writes::from_iter(
            lost.map(|(path, bytes)| (path, Some(File::new(Mode::Plain, bytes)))),
        );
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
                None => self.signed_by_others(record, &trust.removed_keys())?,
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
    fn signed_by_others(
        &self,
        record: &Record,
        keys: &BTreeSet<format::Fingerprint>,
    ) -> Result<Option<Record>> {
        let mut kept = Record {
            signatures: Vec::new(),
            signed_file: None,
            ..record.clone()
        };
        for signature in &record.signatures {
            let alone = Record {
                signatures: vec![signature.clone()],
                ..kept.clone()
            };
            let ledger = self.ledger_with(&[&alone]);
            let mut sound = ledger
                .get(&record.id)
                .into_iter()
                .flat_map(|own| &own.signatures);
            if sound.any(|sound| !keys.contains(&sound.key)) {
                kept.signatures.push(signature.clone());
            }
        }
        Ok(Some(kept).filter(|kept| !kept.signatures.is_empty()))
    }
}
