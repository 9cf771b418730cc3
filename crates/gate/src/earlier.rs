//! The ledgers that came before the files: a range's base, the default branch, and the history.

use std::collections::BTreeSet;

use base::error::Result;
use format::StatementId;
use ledger::{Entry, Ids, Ledger, Trust};

use crate::signatures::entries_of;
use crate::{Case, Records, ledger_of, roots_in};

/// The root that a verdict goes by.
pub struct Rooted {
    /// The root, or the later policy that a person named.
    pub pin: StatementId,
    /// What the files establish under it.
    pub trust: Trust,
    /// What a range's base establishes under it, if the base holds it.
    pub base: Option<Trust>,
}

/// The other ledgers of a case.
pub struct Earlier {
    base: Option<Ledger>,
    default_branch: Option<Ledger>,
    /// The files' own records, with those of the history. It is empty if the history adds nothing.
    history: Ledger,
}

impl Earlier {
    pub fn of(case: &Case, records: &Records) -> Result<Self> {
        let base = case.base.map(Records::read).transpose()?;
        let checked = |records: &Records| ledger_of(records.all(), case.verifier);
        Ok(Self {
            base: base.as_ref().map(checked),
            default_branch: case.default_branch.map(checked),
            history: with_history(case, records),
        })
    }

    pub fn base_roots(&self) -> Ids {
        self.base.as_ref().map_or(Ids::new(), roots_in)
    }

    pub fn default_roots(&self) -> Ids {
        self.default_branch.as_ref().map_or(Ids::new(), roots_in)
    }

    pub fn history_roots(&self) -> Ids {
        roots_in(&self.history)
    }

    pub fn history_under(&self, root: StatementId) -> Option<Trust> {
        under(root, Some(&self.history))
    }

    pub fn default_branch_under(&self, root: StatementId) -> Option<Trust> {
        under(root, self.default_branch.as_ref())
    }

    pub fn base_under(&self, root: StatementId) -> Option<Trust> {
        under(root, self.base.as_ref())
    }
}

fn under(root: StatementId, ledger: Option<&Ledger>) -> Option<Trust> {
    let ledger = ledger.filter(|ledger| ledger.contains_key(&root))?;
    Some(Trust::new(ledger.clone(), root))
}

/// Takes the strongest version of each record. Versions are not added up, or a signature from one
/// commit and a mark from another would be owed together, though no commit ever held both.
fn with_history(case: &Case, records: &Records) -> Ledger {
    let others = case
        .history
        .iter()
        .filter(|old| records.by_id.get(&old.id) != Some(old));
    let mut versions = Vec::from_iter(others);
    if versions.is_empty() {
        return Ledger::new();
    }
    versions.extend(records.all());
    let mut versions = entries_of(&versions, case.verifier);
    let any = Ledger::from_iter(versions.iter().cloned());
    versions.sort_by_cached_key(|(id, entry)| strength(*id, entry, &any));
    versions.into_iter().collect()
}

fn strength(id: StatementId, entry: &Entry, ledger: &Ledger) -> (bool, bool, usize) {
    let is_signed = entry.is_signed(id, ledger, |_| true);
    let signers = BTreeSet::from_iter(entry.signatures.iter().map(|signature| &signature.signer));
    (is_signed, is_signed && entry.is_promoted, signers.len())
}
