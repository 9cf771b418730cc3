//! The default branch's records, which every door hears.

use std::collections::HashSet;

use base::error::Result;
use format::{FOLDER, Record};
use gate::Records;
use git::{Branch, Repo};

/// The records of the default branch. A clone has it twice, as it was fetched and as it is here,
/// and a ban may be in either alone. `None` if there is no such branch, or it has no record.
pub fn default_records(repo: &Repo, branches: &[Branch]) -> Result<Option<Records>> {
    let mut all = Records::default();
    let mut seen = HashSet::new();
    for branch in branches {
        let files = repo.tree_of(Some(branch.tip))?;
        if !seen.insert(files.subtree(FOLDER)?.id()) {
            continue;
        }
        let records = Records::read(&files)?;
        for record in records.all().chain(records.brought()) {
            if all
                .twin_of(record)
                .is_none_or(|known| extends(record, known))
            {
                all.insert(record.clone());
            }
        }
    }
    Ok((!all.by_id.is_empty()).then_some(all))
}

/// Whether one version of a record has all that another has. Only then may it take its place,
/// or signatures that are junk could push out a sound one.
fn extends(record: &Record, other: &Record) -> bool {
    other
        .signatures
        .iter()
        .all(|signature| record.signatures.contains(signature))
        && (other.signed_file.is_none() || other.signed_file == record.signed_file)
        && record.is_promoted >= other.is_promoted
        && record.live_arrivals() >= other.live_arrivals()
        && record.arrivals.len() >= other.arrivals.len()
}
