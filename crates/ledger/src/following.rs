//! Rule 7: a source's approval is live in a repository that follows it once its text has waited
//! there, and never again after a later one has been live.
//!
//! The [`Trust`] here is the source's, as far as the follower has brought its statements.

use std::collections::BTreeSet;

use format::{Arrival, Digest, StatementId, Time, Unit, Wait};

use crate::{Flaw, Ids, Loss, Trust};

/// What a follower's own policy says of one unit that it follows.
#[derive(Clone, Copy)]
pub struct Follower<'a> {
    /// The source's approvals whose text the follower's Owner has read. They need no wait or mark.
    pub read: &'a Ids,
    /// How long any other text waits.
    pub wait: Wait,
}

impl Trust {
    /// The approvals of a unit that count and have arrived, each with what the follower noted.
    pub fn arrivals<'a>(&'a self, unit: &'a Unit) -> impl Iterator<Item = (StatementId, Arrival)> {
        let approvals = self.counted.iter();
        let approvals = approvals.filter(|id| self.change(**id, unit).is_some());
        approvals.filter_map(|id| Some((*id, *self.ledger.get(id)?.arrivals.get(unit)?)))
    }

    /// The approvals of a unit that are live in the follower, or have been.
    pub fn taken(&self, unit: &Unit, follower: Follower) -> Ids {
        let marked = self.arrivals(unit).filter(|(_, arrival)| arrival.live);
        let mut taken = follower.read & &self.counted;
        taken.retain(|id| self.change(*id, unit).is_some());
        taken.extend(marked.map(|(id, _)| id));
        taken
    }

    /// Those of them that no other outranks. As in rule 2, more than one is a dispute.
    pub fn heads_taken(&self, unit: &Unit, follower: Follower) -> Ids {
        let taken = self.taken(unit, follower);
        &taken - &self.below(&taken, unit)
    }

    /// The approvals of a unit that have arrived, and that nothing live has gone past.
    pub fn waiting_here(&self, unit: &Unit, follower: Follower) -> Ids {
        let taken = self.taken(unit, follower);
        let arrived = Ids::from_iter(self.arrivals(unit).map(|(id, _)| id));
        &(&arrived - &taken) - &self.below(&taken, unit)
    }

    /// When a text's wait ends, whichever approval brought it first. `None` if it never arrived.
    pub fn waited_at(&self, unit: &Unit, text: Digest, follower: Follower) -> Option<Time> {
        let has_text =
            |id: StatementId| self.change(id, unit).is_some_and(|its| its.digest == text);
        if follower.wait.is_zero() || follower.read.iter().copied().any(has_text) {
            return Some(Time::MIN_UTC);
        }
        let own = self.arrivals(unit).filter(|(id, _)| has_text(*id));
        let first = own.filter_map(|(_, arrival)| arrival.since).min()?;
        first.checked_add_signed(follower.wait)
    }

    /// Rules 3 and 4 for a follower. While a newer text waits here, the live one may be of an earlier
    /// policy of the source's. That is in order if the present policy has built on it.
    pub fn good_here(
        &self,
        id: StatementId,
        unit: &Unit,
        follower: Follower,
        now: Time,
    ) -> Result<Vec<StatementId>, Flaw> {
        let mut present = self.counted.clone();
        present.retain(|id| self.is_of_present_policy(*id));
        let on_file = self.good_among(id, unit, now, &self.below(&present, unit))?;
        let text = self.change(id, unit).ok_or(Flaw::Unsigned)?.digest;
        match self.waited_at(unit, text, follower) {
            Some(ready) if now < ready => Err(Flaw::Waiting(id, ready)),
            Some(_) => Ok(on_file),
            None => Err(Flaw::Unsigned),
        }
    }

    /// The statements that count, and have a follower's mark which `other` lacks.
    pub fn marked_beyond(&self, other: &Self) -> Ids {
        let mut marked = self.counted.clone();
        marked.retain(|id| !self.marks(*id).is_subset(&other.marks(*id)));
        marked
    }

    /// The statements that have a follower's mark, and do not count. Nothing judges such a mark, yet
    /// it would hold for good from the day that its statement came to count.
    pub fn marked_too_soon(&self) -> Ids {
        let mut marked = &Ids::from_iter(self.ledger.keys().copied()) - &self.counted;
        marked.retain(|id| !self.marks(*id).is_empty());
        marked
    }

    /// Rule 6 for a follower's marks, so that nobody can go back to an older release.
    pub fn marks_lost(&self, before: &Self) -> impl Iterator<Item = Loss> {
        let lost = &before.marked_beyond(self) & &self.counted;
        lost.into_iter().map(Loss::Mark)
    }

    fn marks(&self, id: StatementId) -> BTreeSet<&Unit> {
        let arrivals = self.ledger.get(&id).into_iter();
        let arrivals = arrivals.flat_map(|entry| &entry.arrivals);
        let live = arrivals.filter(|(_, arrival)| arrival.live);
        live.map(|(unit, _)| unit).collect()
    }
}
