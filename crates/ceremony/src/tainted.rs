//! Which approvals hold a bad text: the bad one, and all that was built on it under any name.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use base::error::Result;
use checkout::history::History;
use format::{Content, Digest, File, Record, StatementId, Unit};
use ledger::{Ids, Trust};

use crate::ground::Ground;

/// As in git, a file counts as renamed if half of it is the same.
const RENAME_SIMILARITY: f32 = 0.5;

/// What counts on any branch that this clone knows.
pub(crate) fn on_any_branch(ground: &Ground) -> Result<Trust> {
    let repo = &ground.project.repo;
    let tips = Vec::from_iter(repo.branches()?.iter().map(|branch| branch.tip));
    let history = History::search(repo, &tips, &[])?;
    let mut records = ground.verdict.records.by_id.clone();
    for other in history.records_beside(repo, &ground.files)? {
        // Junk could stand in for a record on some branch, so all its versions are put together.
        let known = records
            .entry(other.id)
            .or_insert_with(|| Arc::clone(&other));
        *known = Arc::new(together(known, &other));
    }
    let ledger = gate::ledger_of(records.values(), &ground.project.verifier);
    Ok(Trust::new(ledger, ground.trust()?.root()))
}

fn together(one: &Record, other: &Record) -> Record {
    let mut both = one.clone();
    let new = other
        .signatures
        .iter()
        .filter(|signature| !one.signatures.contains(signature));
    both.signatures.extend(new.cloned());
    both.is_promoted |= other.is_promoted;
    match (&mut both.signed_file, &other.signed_file) {
        (Some(own), Some(file)) if own.bytes == file.bytes && own != file => {
            own.signatures.extend(file.signatures.clone());
        }
        (own @ None, file) => own.clone_from(file),
        _ => {}
    }
    both
}

/// For each unit, the approvals that hold the bad text.
#[derive(Default)]
pub(crate) struct Tainted(pub BTreeMap<Unit, Ids>);

impl Tainted {
    pub fn from(ground: &Ground, all: &Trust, bad: Vec<(Unit, StatementId)>) -> Result<Self> {
        let mut replacing: BTreeMap<(&Unit, StatementId), Vec<StatementId>> = BTreeMap::new();
        for (id, entry) in all
            .ledger()
            .iter()
            .filter(|(id, _)| all.counted().contains(id))
        {
            for (unit, old) in entry.statement.replaced() {
                replacing.entry((unit, old)).or_default().push(*id);
            }
        }
        let clean = older_texts(all, &bad);
        let mut tainted = Self::default();
        let mut next = bad;
        while let Some((unit, id)) = next.pop() {
            if !tainted.0.entry(unit.clone()).or_default().insert(id) {
                continue;
            }
            for later in replacing.get(&(&unit, id)).into_iter().flatten() {
                match digest_in(all, *later, &unit) {
                    Digest::ABSENT => next.extend(renamed(ground, all, &unit, id, *later)?),
                    // It only undid the bad one.
                    digest if clean.contains(&digest) => {}
                    _ => next.push((unit.clone(), *later)),
                }
            }
        }
        Ok(tainted)
    }

    pub fn digests(&self, all: &Trust) -> BTreeSet<Digest> {
        let each = self
            .0
            .iter()
            .flat_map(|(unit, ids)| ids.iter().map(|id| digest_in(all, *id, unit)));
        each.filter(|digest| *digest != Digest::ABSENT).collect()
    }
}

pub(crate) fn digest_in(trust: &Trust, id: StatementId, unit: &Unit) -> Digest {
    trust
        .change(id, unit)
        .map_or(Digest::ABSENT, |change| change.digest)
}

/// The texts that came before the bad ones.
fn older_texts(all: &Trust, bad: &[(Unit, StatementId)]) -> BTreeSet<Digest> {
    let mut older = BTreeSet::new();
    for (unit, id) in bad {
        let mut below = all.below(&[*id].into(), unit);
        below.retain(|old| all.is_in_force(*old));
        older.extend(below.iter().map(|old| digest_in(all, *old, unit)));
    }
    let own = bad.iter().map(|(unit, id)| digest_in(all, *id, unit));
    &older - &own.collect()
}

/// The new units of a statement that ends `unit`, which go on with the text that `last` gave it.
fn renamed(
    ground: &Ground,
    all: &Trust,
    unit: &Unit,
    last: StatementId,
    ending: StatementId,
) -> Result<Vec<(Unit, StatementId)>> {
    let old = ground.text_with(digest_in(all, last, unit), unit)?;
    let changes = all
        .ledger()
        .get(&ending)
        .into_iter()
        .flat_map(|entry| &entry.statement.changes);
    let mut found = Vec::new();
    for (other, change) in changes {
        let is_new = change
            .replaces
            .iter()
            .all(|id| digest_in(all, *id, other) == Digest::ABSENT);
        if !is_new || change.digest == Digest::ABSENT {
            continue;
        }
        // Where a text is not at hand, it is safer to take it for a rename.
        let both = old.as_ref().zip(ground.text_with(change.digest, other)?);
        if both.is_none_or(|(old, new)| is_alike(old, &new)) {
            found.push((other.clone(), ending));
        }
    }
    Ok(found)
}

fn is_alike(old: &Content, new: &Content) -> bool {
    let [old, new] =
        [old, new].map(|text| String::from_iter(text.files.values().filter_map(File::text)));
    similar::TextDiff::from_lines(&old, &new).ratio() >= RENAME_SIMILARITY
}
