//! Which of a source's records a follower keeps.

use std::collections::BTreeMap;
use std::sync::Arc;

use base::error::{Error, Result};
use format::{Arrivals, File, Mode, Record, StatementId, Time, Unit};
use gate::{Records, Verifier};
use ledger::{Ids, Trust};
use owner::staging::Writes;

use crate::offer::Offer;

/// One source's records, as they are to be kept here.
#[derive(Clone)]
pub struct Brought {
    pub name: String,
    records: BTreeMap<StatementId, Arc<Record>>,
}

impl Brought {
    /// What is `held` already, with all that an offer adds for some of its units.
    pub fn of<'a>(
        name: &str,
        held: Option<(&Records, &Trust)>,
        offer: &Offer,
        pieces: impl Iterator<Item = &'a Unit>,
    ) -> Self {
        let mut records = held.map_or(BTreeMap::new(), |(held, _)| held.by_id.clone());
        let needed = needed(&offer.trust, pieces);
        for theirs in offer.records.all().filter(|one| needed.contains(&one.id)) {
            let id = theirs.id;
            if held.is_some_and(|(_, trust)| effect(trust, id) == effect(&offer.trust, id)) {
                continue;
            }
            // The copy of a proposal holds its rationale, which only rule 4 has a use for.
            let signed_file = theirs.signed_file.as_ref();
            let record = Record {
                source: Some(name.to_owned()),
                signed_file: signed_file
                    .filter(|_| offer.trust.rests_on_its_file(id))
                    .cloned(),
                arrivals: records
                    .get(&id)
                    .map_or(Arrivals::new(), |old| old.arrivals.clone()),
                ..Record::clone(theirs)
            };
            records.insert(id, Arc::new(record));
        }
        let name = name.to_owned();
        Self { name, records }
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Record>> + Clone {
        self.records.values()
    }

    pub fn arrivals_of(&mut self, id: StatementId) -> Option<&mut Arrivals> {
        Some(&mut Arc::make_mut(self.records.get_mut(&id)?).arrivals)
    }

    pub fn trust(&self, root: StatementId, verifier: &dyn Verifier) -> Trust {
        Trust::new(gate::ledger_of(self.all(), verifier), root)
    }

    pub fn files(&self) -> Writes {
        let files = self.all().map(|record| {
            let file = File::new(Mode::Plain, record.to_bytes());
            (record.path(), Some(file))
        });
        files.collect()
    }
}

/// Whether a statement counts, is in force, and bans.
fn effect(trust: &Trust, id: StatementId) -> [bool; 3] {
    let bans = trust.ledger().get(&id).map(|entry| &entry.statement.bans);
    [
        trust.counted().contains(&id),
        trust.is_in_force(id),
        bans.is_some_and(|bans| !bans.is_empty() && bans.is_subset(trust.bans())),
    ]
}

/// The newest policy, all that takes anything back, the heads of some units, and all that those name.
fn needed<'a>(trust: &Trust, pieces: impl Iterator<Item = &'a Unit>) -> Ids {
    let retires = |id: &StatementId| {
        let entry = trust.ledger().get(id);
        entry.is_some_and(|entry| !entry.statement.retires.is_empty())
    };
    let mut next = Vec::from_iter(trust.current().clone());
    next.extend(trust.banning().map(|(id, _)| id));
    next.extend(trust.counted().iter().copied().filter(retires));
    next.extend(
        pieces
            .filter_map(|piece| trust.heads().get(piece))
            .flatten(),
    );

    let mut needed = Ids::new();
    while let Some(id) = next.pop() {
        if let Some(entry) = trust.ledger().get(&id).filter(|_| needed.insert(id)) {
            let replaced = entry.statement.replaced().map(|(_, old)| old);
            let named = replaced.chain(entry.statement.under.clone());
            next.extend(named.filter(|old| trust.counted().contains(old)));
        }
    }
    needed
}

/// Refuses an offer that does not go on from what is held, as rule 6 would. `new` is what would be
/// held afterwards.
pub fn require_goes_on(held: &Trust, offer: &Trust, new: &Trust, now: Time) -> Result<()> {
    let why = if offer.root() != held.root() {
        "it has another root of trust than it had"
    } else if !offer.losses(held).is_empty() {
        "it no longer has all that it brought before"
    } else if !new.by_removed_keys(&[held]).is_empty() {
        "it has a new signature by a key that it has removed"
    } else if !new.by_expired_keys(&[held], now).is_empty() {
        "what is new in it needs a key that has expired"
    } else {
        return Ok(());
    };
    Err(Error::refused(why).help("ask its publisher what has happened"))
}
