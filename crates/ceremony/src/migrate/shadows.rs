//! The proposals that were in shadow. Each is signed again under the new root, and keeps its day.

use std::collections::BTreeSet;

use format::older::Filed;
use format::{Content, Status, Unit};

use super::present::Present;
use super::revoked::Revoked;
use super::standing::Standing;
use crate::composed::NO_FILES;
use crate::draft::{Follower, Texts};

/// Those that go on waiting, and a note on each other one. The new text comes from a proposal's
/// signed diff, and never from its shadow's file.
pub fn waiting(
    standing: &Standing,
    present: &Present,
    revoked: &Revoked,
) -> (Vec<Follower>, Vec<String>) {
    let promoted = BTreeSet::from_iter(standing.past.promoted.iter().map(Filed::name));
    let (mut waiting, mut notes) = (Vec::new(), Vec::new());
    for filed in &present.filed {
        if filed.state.status != Status::Shadow || promoted.contains(&filed.name()) {
            continue;
        }
        let number = filed.proposal.id();
        match standing
            .ready_at(filed)
            .zip(new_texts(filed, &present.texts))
        {
            Some((ready, texts)) if may_wait(&texts, &waiting, revoked) => waiting.push(Follower {
                number,
                texts,
                ready,
                rationale: filed.proposal.rationale(),
                earlier: None,
            }),
            _ => notes.push(format!(
                "{number} cannot keep its place in shadow, and is a draft again."
            )),
        }
    }
    (waiting, notes)
}

/// No two may wait for one unit, and none for a text that was revoked.
fn may_wait(texts: &Texts, waiting: &[Follower], revoked: &Revoked) -> bool {
    texts.iter().all(|(unit, text)| {
        waiting.iter().all(|other| !other.texts.contains_key(unit))
            && !revoked.texts.contains_key(&text.digest_as(unit))
    })
}

/// `None` if it does not fit the live texts, or if it changes the policy, which cannot wait.
fn new_texts(filed: &Filed, live: &Texts) -> Option<Texts> {
    let stated = filed.terms.units.iter().map(|part| &part.target);
    let units = BTreeSet::from_iter(stated.chain(live.keys().filter(|unit| filed.changes(unit))));
    let mut paths = filed.proposal.diff.paths();
    let is_covered = paths.all(|path| units.iter().any(|unit| unit.contains(path)));
    if filed.changes(&Unit::Policy) || !is_covered {
        return None;
    }
    let mut new = Texts::new();
    for unit in units {
        let after = filed.result(unit, live.get(unit).unwrap_or(&NO_FILES));
        new.insert(unit.clone(), after.filter(Content::is_whole)?);
    }
    Some(new)
}
