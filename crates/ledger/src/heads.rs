//! Rule 2: a unit's heads are its approvals in force that no other one outranks.

use std::collections::BTreeMap;

use format::{Change, Digest, StatementId, Unit};

use crate::{Following, Ids, Trust};

impl Trust {
    /// Whether a statement counts, and either does not wait or is marked as promoted.
    pub fn is_in_force(&self, id: StatementId) -> bool {
        let entry = self.ledger.get(&id).filter(|_| self.counted.contains(&id));
        entry.is_some_and(|entry| entry.statement.ready.is_none() || entry.is_promoted)
    }

    /// Each unit that has an approval in force, with its heads. More than one is a dispute.
    pub fn heads(&self) -> &BTreeMap<Unit, Ids> {
        &self.heads
    }

    /// What a statement approves for a unit. Where it has the unit follow a source, that is the text
    /// which the source has made live here.
    pub fn change(&self, id: StatementId, unit: &Unit) -> Option<&Change> {
        let followed = self.followed_by(id, unit).map(|(change, _)| change);
        followed.or_else(|| self.as_signed(id, unit))
    }

    /// The digest in [`Self::change`]. A statement that does not name the unit gives it no files.
    pub fn digest(&self, id: StatementId, unit: &Unit) -> Digest {
        let change = self.change(id, unit);
        change.map_or(Digest::ABSENT, |change| change.digest)
    }

    /// What a statement itself says of a unit.
    pub fn as_signed(&self, id: StatementId, unit: &Unit) -> Option<&Change> {
        self.ledger.get(&id)?.statement.changes.get(unit)
    }

    /// Puts a source's word in the place of the text that the present policy signed for a unit.
    pub fn follow(&mut self, unit: Unit, following: Following) {
        let policy = self.current.first();
        if let Some(signed) = policy.and_then(|id| self.as_signed(*id, &unit)) {
            let change = Change {
                digest: following.digest,
                ..signed.clone()
            };
            self.followed.insert(unit, (change, following));
        }
    }

    /// What its source makes of a unit, unless the Owner has signed a text of their own for it since.
    pub fn following(&self, unit: &Unit) -> Option<&Following> {
        let heads = self.heads.get(unit).filter(|heads| heads.len() == 1)?;
        Some(&self.followed_by(*heads.first()?, unit)?.1)
    }

    pub(crate) fn followed_by(&self, id: StatementId, unit: &Unit) -> Option<&(Change, Following)> {
        let followed = self.followed.get(unit);
        followed.filter(|_| self.current.first() == Some(&id))
    }

    /// All that some approvals outrank: what they replace, what those replace, and so on.
    pub fn below(&self, approvals: &Ids, unit: &Unit) -> Ids {
        let mut below = Ids::new();
        let mut next = Vec::from_iter(approvals);
        while let Some(id) = next.pop() {
            let replaced = self
                .change(*id, unit)
                .into_iter()
                .flat_map(|change| &change.replaces);
            next.extend(replaced.filter(|old| below.insert(**old)));
        }
        below
    }

    pub(crate) fn find_heads(&self) -> BTreeMap<Unit, Ids> {
        let mut contenders: BTreeMap<&Unit, Ids> = BTreeMap::new();
        for (id, entry) in self.ledger.iter().filter(|(id, _)| self.is_in_force(**id)) {
            for unit in entry.statement.changes.keys() {
                contenders.entry(unit).or_default().insert(*id);
            }
        }
        let each = contenders.into_iter();
        each.map(|(unit, all)| (unit.clone(), &all - &self.below(&all, unit)))
            .collect()
    }
}
