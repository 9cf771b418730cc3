//! The proposals that were in shadow. Each is signed again under the new root, and keeps its day.

use std::collections::{BTreeMap, BTreeSet};

use base::error::Result;
use format::older::Filed;
use format::{Content, Digest, RepoPath, RepoPathBuf, SHADOW_SUFFIX, Status, Unit};
use gate::migration::filed_in;
use gate::{Layout, Snapshot};

use super::Standing;
use crate::Carried;

/// The shadows that lie beside guarded files, where clients can read them.
pub fn files_in(files: &dyn Snapshot, layout: &Layout) -> Result<Vec<RepoPathBuf>> {
    let shadows = files.find(&|path, mode| {
        let live = path
            .strip_suffix(SHADOW_SUFFIX)
            .filter(|_| mode.is_regular());
        live.is_some_and(|live| {
            layout
                .classify(RepoPath::new(live), mode)
                .needs_approval_if_tracked()
        })
    })?;
    Ok(shadows.into_keys().collect())
}

/// The new text comes from each proposal's signed diff, and never from its shadow's file.
pub fn waiting(
    standing: &Standing,
    texts: &BTreeMap<Unit, Content>,
    bans: &BTreeSet<Digest>,
    notes: &mut Vec<String>,
) -> Result<Vec<Carried>> {
    let mut waiting: Vec<Carried> = Vec::new();
    for filed in filed_in(&standing.project.live()?)? {
        let was_promoted = standing
            .past
            .promoted
            .iter()
            .any(|old| old.name() == filed.name());
        if filed.state.status != Status::Shadow || was_promoted {
            continue;
        }
        let number = filed.proposal.id();
        let is_free = |unit: &Unit| waiting.iter().all(|other| !other.texts.contains_key(unit));
        let new = new_texts(&filed, texts).filter(|new| {
            new.iter()
                .all(|(unit, text)| is_free(unit) && !bans.contains(&text.digest_as(unit)))
        });
        match standing.ready_at(&filed).zip(new) {
            Some((ready, texts)) => waiting.push(Carried {
                number,
                texts,
                ready,
                rationale: filed.proposal.rationale(),
            }),
            None => notes.push(format!(
                "{number} cannot keep its place in shadow, and is a draft again."
            )),
        }
    }
    Ok(waiting)
}

/// `None` if it no longer fits, or if it changes the policy, which never waits now.
fn new_texts(filed: &Filed, texts: &BTreeMap<Unit, Content>) -> Option<BTreeMap<Unit, Content>> {
    let stated = filed.terms.units.iter().map(|part| &part.target);
    let units = BTreeSet::from_iter(stated.chain(texts.keys().filter(|unit| filed.changes(unit))));
    let is_covered = |path| units.iter().any(|unit| unit.contains(path));
    if filed.changes(&Unit::Policy) || !filed.proposal.diff.paths().all(is_covered) {
        return None;
    }
    let mut new = BTreeMap::new();
    for unit in units {
        let before = texts.get(unit).cloned().unwrap_or_default();
        new.insert(
            unit.clone(),
            filed.result(unit, &before).filter(Content::is_whole)?,
        );
    }
    Some(new)
}
