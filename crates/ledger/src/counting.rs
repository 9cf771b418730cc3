//! Rule 1: a statement counts if it satisfies the policy that it names, and all that it names counts.

use std::collections::{BTreeMap, BTreeSet};

use format::{Fingerprint, Policy, Statement, StatementId};

use crate::quorums::all_met;
use crate::{Entry, Ids, Ledger, Quorum, Signature, Trust};

impl Trust {
    /// Works out what counts. A statement that does not lead back to `root` has no effect.
    pub fn new(ledger: Ledger, root: StatementId) -> Self {
        let counted = count(&ledger, root);
        let entries = || {
            counted
                .iter()
                .filter_map(|id| Some((*id, &ledger.get(id)?.statement)))
        };
        let new_policies = || entries().filter(|(_, statement)| statement.policy.is_some());
        let policies: Ids = new_policies().map(|(id, _)| id).collect();
        let replaced: Ids = new_policies()
            .flat_map(|(_, new)| new.under.clone())
            .collect();
        let retired = counted.iter().flat_map(|id| retired_by(&ledger, *id));
        let retired = retired.collect();

        let mut trust = Self {
            current: &policies - &replaced,
            root,
            counted,
            policies,
            retired,
            ledger,
            heads: BTreeMap::new(),
            bans: BTreeSet::new(),
            disowned: Ids::new(),
            bans_at: BTreeMap::new(),
            followed: BTreeMap::new(),
        };
        trust.heads = trust.find_heads();
        trust.bans = trust
            .banning()
            .flat_map(|(_, entry)| entry.statement.bans.clone())
            .collect();
        trust
    }

    /// The statements whose bans count. Stopping text is safe, so one signer is enough, and what
    /// the statement replaces need not be here.
    pub fn banning(&self) -> impl Iterator<Item = (StatementId, &Entry)> {
        let all = self.ledger.iter().map(|(id, entry)| (*id, entry));
        all.filter(|(id, entry)| {
            !entry.statement.bans.is_empty() && self.has_one_signer(*id, entry)
        })
    }

    fn has_one_signer(&self, id: StatementId, entry: &Entry) -> bool {
        entry.satisfies(
            id,
            &self.ledger,
            |_| true,
            |policy, signers| Quorum::of_policy(policy).among(signers) > 0,
        ) && entry.authorities(id).is_subset(&self.policies)
    }
}

impl Entry {
    /// The policies that it must satisfy. A root must satisfy its own.
    pub fn authorities(&self, id: StatementId) -> Ids {
        if self.statement.is_root() {
            return [id].into();
        }
        self.statement.under.clone()
    }

    /// Whether enough signers of each of those policies made a signature that `is_taken` accepts.
    pub fn is_signed(
        &self,
        id: StatementId,
        ledger: &Ledger,
        is_taken: impl Fn(&Signature) -> bool,
    ) -> bool {
        self.satisfies(id, ledger, is_taken, |policy, signers| {
            let ways = Quorum::ways(policy, &self.statement);
            ways.iter().any(|way| all_met(way, signers))
        })
    }

    /// Whether each of those policies is workable, and `is_enough` of those who signed under it.
    fn satisfies(
        &self,
        id: StatementId,
        ledger: &Ledger,
        is_taken: impl Fn(&Signature) -> bool,
        is_enough: impl Fn(&Policy, &BTreeSet<Fingerprint>) -> bool,
    ) -> bool {
        self.authorities(id).iter().all(|under| {
            let policy = ledger.get(under).and_then(Entry::workable_policy);
            policy.is_some_and(|policy| is_enough(policy, &self.signers_under(*under, &is_taken)))
        })
    }

    /// The first quorum that it lacks, with how many of those signers it has.
    pub fn shortfall(&self, id: StatementId, ledger: &Ledger) -> Option<(usize, Quorum)> {
        self.authorities(id).into_iter().find_map(|under| {
            let signers = self.signers_under(under, |_| true);
            let policy = ledger.get(&under)?.workable_policy()?;
            Quorum::lacking(&Quorum::ways(policy, &self.statement), &signers)
        })
    }

    /// The signers whom one policy lists, and who have signed it.
    fn signers_under(
        &self,
        policy: StatementId,
        is_taken: impl Fn(&Signature) -> bool,
    ) -> BTreeSet<Fingerprint> {
        let is_plain = is_plain(&self.statement);
        self.signatures
            .iter()
            .filter(|signature| signature.policy == policy && is_taken(signature))
            .filter(|signature| is_plain || signature.on_file_since.is_none())
            .map(|signature| signature.signer.clone())
            .collect()
    }

    /// The policy that it holds. One that needs nobody would approve everything, and one that needs
    /// more signers than it has could never be changed again. Those are none.
    fn workable_policy(&self) -> Option<&Policy> {
        let policy = self.statement.policy.as_ref()?;
        let signers = self.keys.values().map(|key| &key.signer);
        let able = BTreeSet::from_iter(signers.filter(|key| policy.signers.contains(key)));
        (1..=able.len())
            .contains(&policy.settings.threshold)
            .then_some(policy)
    }
}

/// The statements that one withdraws. The owners of a path can withdraw only what they could sign.
fn retired_by(ledger: &Ledger, id: StatementId) -> Ids {
    let Some(entry) = ledger.get(&id) else {
        return Ids::new();
    };
    let mut retired = entry.statement.retires.clone();
    retired.retain(|old| {
        entry.satisfies(
            id,
            ledger,
            |_| true,
            |policy, signers| {
                let ways = ledger
                    .get(old)
                    .map(|old| Quorum::ways(policy, &old.statement));
                Quorum::of_policy(policy).is_met_by(signers)
                    || ways.iter().flatten().any(|way| all_met(way, signers))
            },
        )
    });
    retired
}

/// Whether a diff can show all that a statement does. Only then does a signature on its file count.
fn is_plain(statement: &Statement) -> bool {
    let mut changes = statement.changes.values();
    statement.policy.is_none()
        && statement.bans.is_empty()
        && statement.retires.is_empty()
        && changes.all(|change| change.replaces.len() <= 1 && !change.installed)
}

/// Starts at the root. Each statement is looked at once, when the last of those that it names
/// has been found to count.
fn count(ledger: &Ledger, root: StatementId) -> Ids {
    let mut lacking: BTreeMap<StatementId, Ids> = BTreeMap::new();
    let mut named_by: BTreeMap<StatementId, Vec<StatementId>> = BTreeMap::new();
    for (id, entry) in ledger {
        let replaced = entry.statement.replaced().map(|(_, old)| old);
        let named: Ids = replaced
            .chain(entry.statement.under.iter().copied())
            .collect();
        for old in &named {
            named_by.entry(*old).or_default().push(*id);
        }
        lacking.insert(*id, named);
    }

    let mut counted = Ids::new();
    let mut next = Vec::from_iter(
        lacking
            .get(&root)
            .filter(|named| named.is_empty())
            .map(|_| root),
    );
    while let Some(id) = next.pop() {
        if !counts(ledger, id, root) {
            continue;
        }
        counted.insert(id);
        for later in named_by.remove(&id).unwrap_or_default() {
            let named = lacking.entry(later).or_default();
            named.remove(&id);
            if named.is_empty() {
                next.push(later);
            }
        }
    }
    counted
}

/// For a statement that names only statements which count.
fn counts(ledger: &Ledger, id: StatementId, root: StatementId) -> bool {
    let Some(entry) = ledger.get(&id) else {
        return false;
    };
    let statement = &entry.statement;
    let replaces_its_own_units = statement.replaced().all(|(unit, old)| {
        ledger
            .get(&old)
            .is_some_and(|old| old.statement.changes.contains_key(unit))
    });
    statement.is_root() == (id == root)
        && (statement.policy.is_none() || entry.workable_policy().is_some())
        && replaces_its_own_units
        && entry.is_signed(id, ledger, |_| true)
}
