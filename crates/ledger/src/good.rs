//! Rules 3, 4 and 5: which approvals are good, and whether a unit's files are those of one.

use std::collections::BTreeSet;

use format::{Digest, StatementId, Time, Unit};

use crate::{Entry, Ids, Signature, Trust};

/// Why a unit's files are not approved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// They are not those of its head, or it has no head.
    Unsigned,
    /// It has several heads.
    Dispute(Ids),
    /// A signer has banned this text, or the text that its diff was shown against.
    Banned(Digest),
    /// This approval's time has not come.
    Waiting(StatementId, Time),
    /// This approval was withdrawn.
    Retired(StatementId),
    /// This approval was signed under a policy other than the present one.
    OtherPolicy(StatementId),
    /// This approval needs a key that the default branch has removed.
    Disowned(StatementId),
    /// This approval does something other than the diff that its signed file shows.
    NotAsShown(StatementId),
    /// The unit follows a source, by whose ledger it has this flaw.
    AtSource(Box<Flaw>),
}

impl Flaw {
    /// Whether the text is banned, here or at its source.
    pub fn is_ban(&self) -> bool {
        match self {
            Self::AtSource(flaw) => flaw.is_ban(),
            flaw => matches!(flaw, Self::Banned(_)),
        }
    }
}

impl Trust {
    /// Rule 5: files with the digest `found` are approved if they are those of one good head.
    ///
    /// A pass is not the last word. It names the approvals to which rule 4 applies, newest first,
    /// and the gate must undo their diffs.
    pub fn judge(&self, unit: &Unit, found: Digest, now: Time) -> Result<Vec<StatementId>, Flaw> {
        let heads = self.heads.get(unit).cloned().unwrap_or_default();
        if heads.len() > 1 {
            return Err(Flaw::Dispute(heads));
        }
        if self.is_banned(unit, found) {
            return Err(Flaw::Banned(found));
        }
        let head = heads
            .first()
            .and_then(|id| Some((*id, self.change(*id, unit)?)));
        match head {
            None if found == Digest::ABSENT => Ok(Vec::new()),
            Some((id, change)) if change.digest == found => self.good(id, unit, now),
            Some((id, change)) if change.installed && found == Digest::ABSENT => {
                self.good(id, unit, now)
            }
            _ => Err(Flaw::Unsigned),
        }
    }

    /// Rules 3 and 4: whether an approval is good. One that rests on a signed file is good only
    /// if the approval that it replaces is good too, since its signer read no more than a diff.
    /// Returns those that rest on a signed file, newest first.
    pub fn good(&self, id: StatementId, unit: &Unit, now: Time) -> Result<Vec<StatementId>, Flaw> {
        self.good_among(id, unit, now, &Ids::new())
    }

    /// The same, where the approvals in `carried` pass as those of the present policy.
    pub(crate) fn good_among(
        &self,
        id: StatementId,
        unit: &Unit,
        now: Time,
        carried: &Ids,
    ) -> Result<Vec<StatementId>, Flaw> {
        let mut on_file = Vec::new();
        let mut next = Some(id);
        while let Some(id) = next {
            let entry = self.ledger.get(&id).filter(|_| self.counted.contains(&id));
            let (Some(entry), Some(change)) = (entry, self.change(id, unit)) else {
                return Err(Flaw::Unsigned);
            };
            if !self.is_of_present_policy(id) && !carried.contains(&id) {
                return Err(Flaw::OtherPolicy(id));
            }
            self.still_stands(id, entry, unit, now)?;
            if !self.rests_on_its_file(id) {
                break;
            }
            on_file.push(id);
            next = change.replaces.first().copied();
        }
        Ok(on_file)
    }

    /// Rule 3.
    fn still_stands(
        &self,
        id: StatementId,
        entry: &Entry,
        unit: &Unit,
        now: Time,
    ) -> Result<(), Flaw> {
        if self.disowned.contains(&id) {
            return Err(Flaw::Disowned(id));
        }
        if self.retired.contains(&id) {
            return Err(Flaw::Retired(id));
        }
        let text = self.digest(id, unit);
        if self.is_banned(unit, text) {
            return Err(Flaw::Banned(text));
        }
        let followed = self.followed_by(id, unit);
        if let Some(flaw) = followed.and_then(|(_, following)| following.flaw.clone()) {
            return Err(flaw);
        }
        match self.ready_at(id, entry) {
            Some(ready) if now < ready => Err(Flaw::Waiting(id, ready)),
            _ => Ok(()),
        }
    }

    /// Whether there is one newest policy, and a statement is that policy or was signed under it.
    pub fn is_of_present_policy(&self, id: StatementId) -> bool {
        let is_under_it = |entry: &Entry| entry.statement.under == self.current;
        self.current.len() == 1
            && (self.current.contains(&id) || self.ledger.get(&id).is_some_and(is_under_it))
    }

    /// Whether a statement has enough signers only with those who signed its file with plain gpg.
    pub fn rests_on_its_file(&self, id: StatementId) -> bool {
        let is_of_statement = |signature: &Signature| signature.on_file_since.is_none();
        let entry = self.ledger.get(&id);
        entry.is_some_and(|entry| !entry.is_signed(id, &self.ledger, is_of_statement))
    }

    /// The time from which a statement may be live, if it waits.
    ///
    /// Whoever drafted a file chose the `ready` of its statement. So each signature on a file
    /// must also be as old as the policy's wait.
    pub fn ready_at(&self, id: StatementId, entry: &Entry) -> Option<Time> {
        if !self.rests_on_its_file(id) {
            return entry.statement.ready;
        }
        let policies = self.entries(&entry.statement.under);
        let wait = policies
            .filter_map(|under| Some(under.statement.policy.as_ref()?.wait()))
            .max()?;
        let is_signed_by = |day: &Time| {
            entry.is_signed(id, &self.ledger, |signature| {
                signature.on_file_since <= Some(*day)
            })
        };
        let days = entry
            .signatures
            .iter()
            .filter_map(|signature| signature.on_file_since);
        let completed = days.filter(is_signed_by).min()?;
        entry.statement.ready.max(Some(completed + wait))
    }

    /// The present policy, if it needs a key that the default branch has removed. It says what is
    /// guarded, so it must be refused even where it leaves no unit to refuse.
    pub fn disowned_policy(&self) -> Option<StatementId> {
        self.current.intersection(&self.disowned).next().copied()
    }

    /// Takes in a source's bans for every unit.
    pub fn ban_everywhere(&mut self, bans: &BTreeSet<Digest>) {
        self.bans.extend(bans);
    }

    /// Takes in a source's bans for one of its units.
    pub fn ban_at(&mut self, unit: &Unit, bans: &BTreeSet<Digest>) {
        self.bans_at.entry(unit.clone()).or_default().extend(bans);
    }

    /// Takes in what another ledger of this repository has taken back, such as that of the default
    /// branch. This can only add refusals. So a release branch is safe without the newest policy.
    pub fn hear(&mut self, other: &Self) {
        self.ban_everywhere(&other.bans);

        let removed = other.removed_keys();
        let needs_removed_key = |id: &StatementId| {
            !other.counted.contains(id) && !self.is_signed_without(*id, &removed)
        };
        // Under a policy that a removed key signed, anyone could be a signer.
        let disowned = if self.policies.iter().any(needs_removed_key) {
            &self.counted - &other.counted
        } else {
            self.counted
                .iter()
                .copied()
                .filter(needs_removed_key)
                .collect()
        };
        self.disowned.extend(disowned);
    }
}
