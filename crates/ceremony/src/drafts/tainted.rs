//! Which approvals hold a bad text: the bad one, and all that was built on it under any name.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use base::error::Result;
use checkout::history::History;
use format::{Content, Digest, File, Record, StatementId, Unit};
use ledger::Trust;

use crate::ground::Ground;

/// As in git, a file counts as renamed if half of it is the same.
const RENAME_SIMILARITY: f32 = 0.5;

/// What counts on any branch that this clone knows.
pub fn on_any_branch(ground: &Ground) -> Result<Trust> {
    let repo = &ground.project.repo;
    let tips = Vec::from_iter(repo.branches()?.iter().map(|branch| branch.tip));
    let history = History::search(repo, &tips, &[])?;
    let mut records = ground.verdict.records.by_id.clone();
    let others = history.records_beside(repo, &ground.files)?.into_iter();
    for other in others.filter(|other| other.source.is_none()) {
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
    let theirs = other.signatures.iter().cloned();
    both.signatures
        .extend(theirs.filter(|signature| !one.signatures.contains(signature)));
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

/// Approvals, each with the unit that it is meant for.
pub type Approvals = BTreeSet<(Unit, StatementId)>;

/// Some bad approvals, and all that were built on them.
pub fn tainted_by(ground: &Ground, all: &Trust, bad: Approvals) -> Result<Approvals> {
    let mut replacing: BTreeMap<(&Unit, StatementId), Vec<StatementId>> = BTreeMap::new();
    for (id, entry) in all.ledger() {
        if all.counted().contains(id) {
            for replaced in entry.statement.replaced() {
                replacing.entry(replaced).or_default().push(*id);
            }
        }
    }
    let clean = older_texts(all, &bad);
    let mut tainted = Approvals::new();
    let mut next = Vec::from_iter(bad);
    while let Some((unit, id)) = next.pop() {
        if !tainted.insert((unit.clone(), id)) {
            continue;
        }
        for later in replacing.get(&(&unit, id)).into_iter().flatten() {
            match all.digest(*later, &unit) {
                Digest::ABSENT => next.extend(renamed(ground, all, &unit, id, *later)?),
                // It only undid the bad one.
                digest if clean.contains(&digest) => {}
                _ => next.push((unit.clone(), *later)),
            }
        }
    }
    Ok(tainted)
}

/// The digests of the texts that some approvals name.
pub fn texts_of(all: &Trust, approvals: &Approvals) -> BTreeSet<Digest> {
    let each = approvals.iter().map(|(unit, id)| all.digest(*id, unit));
    each.filter(|digest| *digest != Digest::ABSENT).collect()
}

/// The texts that came before the bad ones.
fn older_texts(all: &Trust, bad: &Approvals) -> BTreeSet<Digest> {
    let mut older = BTreeSet::new();
    for (unit, id) in bad {
        let mut below = all.below(&[*id].into(), unit);
        below.retain(|old| all.is_in_force(*old));
        older.extend(below.iter().map(|old| all.digest(*old, unit)));
    }
    &older - &texts_of(all, bad)
}

/// The new units of a statement that ends `unit`, which go on with the text that `last` gave it.
fn renamed(
    ground: &Ground,
    all: &Trust,
    unit: &Unit,
    last: StatementId,
    ending: StatementId,
) -> Result<Approvals> {
    let old = ground.text_with(all.digest(last, unit), unit)?;
    let entry = all.ledger().get(&ending);
    let mut found = Approvals::new();
    for (other, change) in entry.into_iter().flat_map(|entry| &entry.statement.changes) {
        let mut replaced = change.replaces.iter();
        let is_new = replaced.all(|id| all.digest(*id, other) == Digest::ABSENT);
        if !is_new || change.digest == Digest::ABSENT {
            continue;
        }
        // Where a text is not at hand, it is safer to take it for a rename.
        let both = old.as_ref().zip(ground.text_with(change.digest, other)?);
        if both.is_none_or(|(old, new)| is_alike(old, &new)) {
            found.insert((other.clone(), ending));
        }
    }
    Ok(found)
}

fn is_alike(old: &Content, new: &Content) -> bool {
    let [old, new] =
        [old, new].map(|text| String::from_iter(text.files.values().filter_map(File::text)));
    similar::TextDiff::from_lines(&old, &new).ratio() >= RENAME_SIMILARITY
}
