//! Rule 6 at the doors: the ledgers that came before, and what the files have lost or brought since.

use std::collections::BTreeSet;

use base::error::Result;
use format::StatementId;
use ledger::{Entry, Ids, Ledger, Trust};

use crate::root::Rooted;
use crate::signatures::entries_of;
use crate::{Case, Records, Violation, ledger_of, roots_in};

/// The other ledgers of a case.
pub struct Earlier {
    base: Option<Ledger>,
    default_branch: Option<Ledger>,
    /// The files' own records, with those of the history. It is empty if the history adds nothing.
    pub history: Ledger,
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

    pub fn base_under(&self, root: StatementId) -> Option<Trust> {
        under(root, self.base.as_ref())
    }

    pub fn tell_of_default_branch(&self, trust: &mut Trust) {
        if let Some(default_branch) = under(trust.root(), self.default_branch.as_ref()) {
            trust.hear(&default_branch);
        }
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

pub fn violations(case: &Case, rooted: &Rooted, earlier: &Earlier) -> Vec<Violation> {
    let Rooted { pin, trust, base } = rooted;
    let mut losses = BTreeSet::new();
    if let Some(whole) = under(trust.root(), Some(&earlier.history)) {
        losses.extend(trust.losses_in_history(&whole, *pin));
    }
    if let Some(base) = base {
        losses.extend(trust.losses(base));
    }
    let mut violations = Vec::from_iter(losses.into_iter().map(Violation::Lost));
    if case.base.is_some() {
        violations.extend(brought(case, rooted, earlier));
    }
    violations
}

/// What a range may not bring, since a false date would make it look old.
fn brought(case: &Case, rooted: &Rooted, earlier: &Earlier) -> Vec<Violation> {
    let Rooted { trust, base, .. } = rooted;
    let received = under(
        trust.root(),
        earlier.default_branch.as_ref().filter(|_| case.is_push),
    );
    let before = Vec::from_iter(base.iter().chain(&received));

    let mut roots =
        &(&roots_in(trust.ledger()) | &roots_in(&earlier.history)) - &earlier.base_roots();
    roots.remove(&trust.root());
    let removed = trust.by_removed_keys(&before).into_iter();
    let removed = removed.map(|(statement, key)| Violation::RemovedKey { statement, key });
    let expired = trust
        .by_expired_keys(&before, case.now)
        .into_iter()
        .map(Violation::ExpiredKey);
    roots
        .into_iter()
        .map(Violation::SecondRoot)
        .chain(removed)
        .chain(expired)
        .collect()
}
