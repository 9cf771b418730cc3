//! Rule 6: whatever counted before still counts, and no removed key signs anything new.
//!
//! Sets are compared. The order of commits, and their parents, play no part.

use std::collections::BTreeSet;

use format::{Fingerprint, StatementId, Time, Unit};

use crate::{Entry, Ids, Signature, Trust};

/// What a ledger lacks of an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    /// This statement counted, or its ban did.
    Statement(StatementId),
    /// This statement was marked as promoted.
    Mark(StatementId),
}

impl Trust {
    /// All that counted in `before`, and does not count here.
    pub fn losses(&self, before: &Self) -> BTreeSet<Loss> {
        let mut losses = BTreeSet::new();
        for id in &before.counted {
            if !self.counted.contains(id) {
                losses.insert(Loss::Statement(*id));
            } else if before.is_in_force(*id) && !self.is_in_force(*id) {
                losses.insert(Loss::Mark(*id));
            }
        }
        for (id, entry) in before.banning() {
            if !entry.statement.bans.is_subset(&self.bans) {
                losses.insert(Loss::Statement(id));
            }
        }
        losses
    }

    /// The same against `whole`, which holds every record of the history.
    ///
    /// A branch may hold what a signer signed before they were removed. No range may bring that,
    /// so it must be possible to drop it. A policy is never excused in this way, or its rival
    /// could excuse it. Only a `pin` on a later policy excuses one that forks off before the pin.
    pub fn losses_in_history(&self, whole: &Self, pin: StatementId) -> BTreeSet<Loss> {
        let unlisted = &whole.keys_of(&whole.policies) - &self.keys_of(&self.current);
        let mut losses = self.losses(whole);
        losses.retain(|loss| {
            let (Loss::Statement(id) | Loss::Mark(id)) = *loss;
            let Some(entry) = whole.ledger.get(&id) else {
                return true;
            };
            if entry.statement.policy.is_some() {
                return whole.descends_from(id, pin) || whole.descends_from(pin, id);
            }
            self.current.is_empty() || !self.may_drop(id, entry, whole, &unlisted)
        });
        losses
    }

    fn may_drop(
        &self,
        id: StatementId,
        entry: &Entry,
        whole: &Self,
        unlisted: &BTreeSet<Fingerprint>,
    ) -> bool {
        let is_listed = |signature: &Signature| !unlisted.contains(&signature.key);
        if !entry.statement.bans.is_subset(&self.bans) {
            return !entry.signatures.iter().any(is_listed);
        }
        // What was built on a dropped statement stops counting with it. That is harmless unless
        // it is of the present policy, since only then could it be live.
        let rests_on_a_dropped_one = entry
            .statement
            .replaced()
            .any(|(_, old)| !self.counted.contains(&old));
        !whole.is_signed_without(id, unlisted)
            || (rests_on_a_dropped_one && entry.statement.under != self.current)
    }

    /// Whether a policy is `ancestor`, or was signed under it, directly or through others.
    pub fn descends_from(&self, policy: StatementId, ancestor: StatementId) -> bool {
        let mut seen = Ids::from([policy]);
        let mut next = vec![policy];
        while let Some(id) = next.pop() {
            let under = self
                .ledger
                .get(&id)
                .into_iter()
                .flat_map(|entry| &entry.statement.under);
            next.extend(under.filter(|older| seen.insert(**older)));
        }
        seen.contains(&ancestor)
    }

    /// The signatures that none of `before` holds, by a key that they once listed and that neither
    /// they nor this ledger list now. Whoever holds such a key can date a signature as they like.
    pub fn by_removed_keys(&self, before: &[&Self]) -> Vec<(StatementId, Fingerprint)> {
        let once_listed = before.iter().flat_map(|trust| trust.removed_keys());
        let removed = &once_listed.collect::<BTreeSet<_>>() - &self.keys_of(&self.current);
        let mut found = Vec::new();
        for (id, entry) in &self.ledger {
            let held = || before.iter().filter_map(|trust| trust.ledger.get(id));
            for signature in &entry.signatures {
                let is_held = held().any(|held| held.signatures.contains(signature));
                if removed.contains(&signature.key) && !is_held {
                    found.push((*id, signature.key.clone()));
                }
            }
        }
        found.dedup();
        found
    }

    /// The statements that none of `before` counts, that can make text live, and that need a key
    /// which has expired by `now`. The date of a signature proves nothing here either.
    pub fn by_expired_keys(&self, before: &[&Self], now: Time) -> Ids {
        let mut effective = self.policies.clone();
        effective.extend(self.counted.iter().filter(|id| self.is_waiting(**id)));
        for (unit, heads) in &self.heads {
            effective.extend(heads.iter().flat_map(|head| self.rested_on(*head, unit)));
        }
        effective.retain(|id| {
            !before.iter().any(|trust| trust.counted.contains(id)) && self.has_lapsed(*id, now)
        });
        effective
    }

    /// An approval, and those whose text it takes on trust because its signer read only a diff.
    pub fn rested_on(&self, id: StatementId, unit: &Unit) -> impl Iterator<Item = StatementId> {
        std::iter::successors(Some(id), |id| {
            let replaced = self.change(*id, unit)?.replaces.first();
            replaced.copied().filter(|_| self.rests_on_its_file(*id))
        })
    }

    /// Whether a statement needs a key that every policy which lists it has expired by `now`.
    /// So a renewal in a later policy counts.
    pub fn has_lapsed(&self, id: StatementId, now: Time) -> bool {
        let is_valid = |signature: &Signature| {
            let mut listings = self
                .entries(&self.policies)
                .filter_map(|policy| policy.keys.get(&signature.key));
            listings.any(|key| key.is_valid_at(now))
        };
        self.ledger
            .get(&id)
            .is_some_and(|entry| !entry.is_signed(id, &self.ledger, is_valid))
    }

    /// Whether a statement counts, and could still be promoted.
    pub fn is_waiting(&self, id: StatementId) -> bool {
        self.counted.contains(&id)
            && !self.is_in_force(id)
            && !self.retired.contains(&id)
            && self.is_of_present_policy(id)
    }

    /// The keys that an earlier policy listed, and the present one does not.
    pub fn removed_keys(&self) -> BTreeSet<Fingerprint> {
        &self.keys_of(&self.policies) - &self.keys_of(&self.current)
    }

    /// Whether a statement has enough signers without these keys.
    pub fn is_signed_without(&self, id: StatementId, keys: &BTreeSet<Fingerprint>) -> bool {
        let is_other = |signature: &Signature| !keys.contains(&signature.key);
        self.ledger
            .get(&id)
            .is_some_and(|entry| entry.is_signed(id, &self.ledger, is_other))
    }

    /// The keys that some policies list.
    pub fn keys_of(&self, policies: &Ids) -> BTreeSet<Fingerprint> {
        self.entries(policies)
            .flat_map(|policy| policy.keys.keys().cloned())
            .collect()
    }
}
