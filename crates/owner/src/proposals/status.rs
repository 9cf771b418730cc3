//! Where a proposal is in its life: a draft, in shadow, promoted or retired.

use format::{FORMAT, Proposal, ProposalName, Record, Statement, StatementId, Status, Time, Unit};
use ledger::{Ids, Trust};

use super::store::Store;

impl<'a> Store<'a> {
    /// The status of any proposal, also of one that cannot be read.
    pub fn status(&self, name: &ProposalName) -> Status {
        match self.signed_record(name) {
            Some(record) => self.status_of(record),
            None => self.older_status(name).unwrap_or(Status::Draft),
        }
    }

    fn status_of(&self, record: &Record) -> Status {
        let id = record.id;
        let Some(trust) = self.trust.filter(|trust| trust.counted().contains(&id)) else {
            return Status::Draft;
        };
        if trust.is_in_force(id) {
            return match self.ready_at(id) {
                // Anyone can set the mark, so it says nothing before the wait is over.
                Some(ready) if self.project.now < ready => Status::Shadow,
                _ => Status::Promoted,
            };
        }
        let changes = &record.statement.changes;
        let mut texts = changes.iter();
        let is_banned = texts.any(|(unit, change)| trust.is_banned(unit, change.digest));
        let mut units = changes.keys();
        let is_outranked = units.all(|unit| trust.below(&self.heads(unit), unit).contains(&id));
        if is_banned || is_outranked || trust.retired().contains(&id) {
            Status::Retired
        } else if trust.is_of_present_policy(id) {
            Status::Shadow
        } else {
            Status::Draft
        }
    }

    /// The status of a proposal of an older format, by its own account. Until the repository is
    /// migrated, its state is all that there is to go by. After that only its end is believed,
    /// which can only keep it from being signed.
    fn older_status(&self, name: &ProposalName) -> Option<Status> {
        let stored = self.older_state(name).map(|state| state.status);
        if self.trust.is_none() && stored.is_some() {
            return stored;
        }
        let header = self.header_of(name).unwrap_or_default();
        let mut stated = stored.into_iter().chain(header.claimed_status());
        stated.find(|status| status.is_final() && header.format() < FORMAT)
    }

    /// The time from which a statement may be live, if it waits.
    pub fn ready_at(&self, id: StatementId) -> Option<Time> {
        let trust = self.trust?;
        trust.ready_at(id, trust.ledger().get(&id)?)
    }

    pub(super) fn is_waiting(&self, id: StatementId) -> bool {
        self.trust.is_some_and(|trust| trust.is_waiting(id))
            && self.record(id).map(|record| self.status_of(record)) == Some(Status::Shadow)
    }

    /// The statements that could still be promoted, oldest first.
    pub fn waiting(&self) -> Vec<StatementId> {
        let signed = self.signed.values().map(|record| record.id);
        let mut waiting = Vec::from_iter(signed.filter(|id| self.is_waiting(*id)));
        // One comes after those that it builds on, whatever their numbers and the signers' clocks.
        waiting.sort_by_cached_key(|id| self.built_on(*id).len());
        waiting
    }

    /// The waiting statements that one builds on, directly or through others.
    pub fn built_on(&self, id: StatementId) -> Ids {
        let (Some(trust), Some(record)) = (self.trust, self.record(id)) else {
            return Ids::new();
        };
        let units = record.statement.changes.keys();
        let below = units.flat_map(|unit| trust.below(&[id].into(), unit));
        below.filter(|old| self.is_waiting(*old)).collect()
    }

    /// The retired proposals whose text a statement still holds, as far as no live one lies between.
    pub(super) fn withdrawn_below(&self, id: StatementId) -> Vec<ProposalName> {
        let (Some(trust), Some(record)) = (self.trust, self.record(id)) else {
            return Vec::new();
        };
        let below = record.statement.changes.keys().flat_map(|unit| {
            let heads = trust.heads().get(unit).cloned().unwrap_or_default();
            &trust.below(&[id].into(), unit) - &trust.below(&heads, unit)
        });
        let retired = below.filter(|old| trust.retired().contains(old));
        retired
            .filter_map(|old| Some(self.record(old)?.name()))
            .collect()
    }

    /// Whether another statement has taken a proposal's number and its place: a waiver, or the
    /// same change under a newer policy or format.
    pub(super) fn is_superseded(&self, name: &ProposalName) -> bool {
        let mut others = self.signed_with_number_of(name);
        if others.is_empty() {
            return false;
        }
        if self.is_older_and_signed_again(name, &others) {
            return true;
        }
        let Some(trust) = self.trust else {
            return false;
        };
        others.retain(|other| trust.counted().contains(&other.id));
        let mut others = others.iter().map(|other| &other.statement);
        match self.signed_record(name) {
            Some(own) if trust.is_in_force(own.id) => false,
            Some(own) => others.any(|other| takes_place_of(other, own, trust)),
            None => {
                let stated = self.header_of(name).and_then(|head| head.sha256_of_diff);
                let stated = stated.and_then(|digits| digits.parse().ok());
                others.any(|other| Some(other.diff) == stated)
            }
        }
    }

    fn signed_with_number_of(&self, name: &ProposalName) -> Vec<&'a Record> {
        let from = self.signed.range(ProposalName::first_of(name.id())..);
        from.take_while(|(other, _)| other.id() == name.id())
            .filter(|(other, _)| *other != name)
            .map(|(_, record)| *record)
            .collect()
    }

    /// Whether it is an open proposal of an older format, and one of `others` is about its units.
    fn is_older_and_signed_again(&self, name: &ProposalName, others: &[&Record]) -> bool {
        let Ok(Some(bytes)) = self.bytes_of(name) else {
            return false;
        };
        // One that cannot be read stays in the list, which says what is wrong with it.
        let Ok(older) = Proposal::parse(name.clone(), bytes) else {
            return false;
        };
        let mut units = others.iter().flat_map(|other| {
            let policy = other.statement.policy.iter().map(|_| &Unit::Policy);
            other.statement.changes.keys().chain(policy)
        });
        older.header.format() < FORMAT
            && self.older_status(name).is_none()
            && units.any(|unit| older.diff.paths().any(|path| unit.contains(path)))
    }
}

/// Two branches may give one number to unrelated changes, so a shared number is not enough.
fn takes_place_of(new: &Statement, old: &Record, trust: &Trust) -> bool {
    let Statement { changes, under, .. } = &*old.statement;
    let shares_a_unit = new.changes.keys().any(|unit| changes.contains_key(unit));
    let is_under_newer_policy = new.under != *under
        && new.under.iter().all(|policy| {
            let mut earlier = under.iter();
            earlier.all(|earlier| trust.descends_from(*policy, *earlier))
        });
    new.replaced().any(|(_, replaced)| replaced == old.id)
        || shares_a_unit && (new.retires.contains(&old.id) || is_under_newer_policy)
}
