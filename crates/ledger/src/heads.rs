//! Rule 2: a unit's heads are its approvals in force that no other one outranks.

use std::collections::BTreeMap;

use format::{Change, StatementId, Unit};

use crate::{Ids, Trust};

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

    /// What a statement says of a unit.
    pub fn change(&self, id: StatementId, unit: &Unit) -> Option<&Change> {
        self.ledger.get(&id)?.statement.changes.get(unit)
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
