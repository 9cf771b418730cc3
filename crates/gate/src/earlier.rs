//! The ledgers that came before the files: a range's base, the default branch, and the history.

use std::collections::BTreeSet;

use base::error::Result;
use format::{Fingerprint, StatementId};
use ledger::{Entry, Ids, Ledger, Signature, Trust};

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
    pub base_records: Option<Records>,
    base: Option<Ledger>,
    default_branch: Option<Ledger>,
    /// Every version of every record, in the files and the history. It is empty if the history
    /// adds nothing.
    versions: Vec<(StatementId, Entry)>,
}

impl Earlier {
    pub fn of(case: &Case, records: &Records) -> Result<Self> {
        let base = case.base.map(Records::read).transpose()?;
        let checked = |records: &Records| ledger_of(records.all(), case.verifier);
        Ok(Self {
            base: base.as_ref().map(checked),
            base_records: base,
            default_branch: case.default_branch.map(checked),
            versions: versions_of(case, None, records),
        })
    }

    /// The same for what one source has brought. `records` are that source's.
    pub fn of_source(&self, case: &Case, name: &str, records: &Records) -> Self {
        let checked = |all: Option<&Records>| {
            let own = all?.sources.get(name)?;
            Some(ledger_of(own.all(), case.verifier))
        };
        Self {
            base: checked(self.base_records.as_ref()),
            base_records: None,
            default_branch: checked(case.default_branch),
            versions: versions_of(case, Some(name), records),
        }
    }

    pub fn base_roots(&self) -> Ids {
        self.base.as_ref().map_or(Ids::new(), roots_in)
    }

    pub fn default_roots(&self) -> Ids {
        self.default_branch.as_ref().map_or(Ids::new(), roots_in)
    }

    pub fn history_roots(&self) -> Ids {
        roots_in(&self.strongest(&BTreeSet::new()))
    }

    /// What the whole history establishes under the root of some files.
    pub fn history_beside(&self, files: &Trust) -> Option<Trust> {
        let listed = files.keys_of(files.current());
        under(files.root(), Some(&self.strongest(&listed)))
    }

    /// Takes the strongest version of each record. Versions are not added up, or a signature from
    /// one commit and a mark from another would be owed together, though no commit ever held both.
    fn strongest(&self, listed: &BTreeSet<Fingerprint>) -> Ledger {
        let mut versions = self.versions.clone();
        let any = Ledger::from_iter(versions.iter().cloned());
        versions.sort_by_cached_key(|(id, entry)| Strength::of(*id, entry, &any, listed));
        let mut ledger = Ledger::from_iter(versions);
        // A follower's marks are its own doing, so it owes them whichever version held them.
        for (id, version) in &self.versions {
            let marks = version.arrivals.iter().filter(|(_, arrival)| arrival.live);
            if let Some(entry) = ledger.get_mut(id) {
                let marks = marks.map(|(unit, arrival)| (unit.clone(), *arrival));
                entry.arrivals.extend(marks);
            }
        }
        ledger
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

fn versions_of(case: &Case, source: Option<&str>, records: &Records) -> Vec<(StatementId, Entry)> {
    let others = case
        .history
        .iter()
        .filter(|old| old.source.as_deref() == source && records.by_id.get(&old.id) != Some(old));
    let mut versions = Vec::from_iter(others);
    if versions.is_empty() {
        return Vec::new();
    }
    versions.extend(records.all());
    entries_of(&versions, case.verifier)
}

/// How much one version of a record is owed, the weightiest first. What today's keys signed comes
/// before all else, or a removed signer could put a copy of their own in its place and drop that.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Strength {
    stands_on_listed_keys: bool,
    is_signed: bool,
    is_promoted: bool,
    signers: usize,
}

impl Strength {
    fn of(id: StatementId, entry: &Entry, ledger: &Ledger, listed: &BTreeSet<Fingerprint>) -> Self {
        let is_listed = |signature: &Signature| listed.contains(&signature.key);
        let is_signed = entry.is_signed(id, ledger, |_| true);
        let signers = entry.signatures.iter().map(|signature| &signature.signer);
        Self {
            stands_on_listed_keys: match entry.statement.bans.is_empty() {
                true => entry.is_signed(id, ledger, is_listed),
                false => entry.signatures.iter().any(is_listed),
            },
            is_signed,
            is_promoted: is_signed && entry.is_promoted,
            signers: BTreeSet::from_iter(signers).len(),
        }
    }
}
