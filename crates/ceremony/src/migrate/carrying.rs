//! Which units are carried over, and so only listed in the review.

use std::collections::BTreeSet;

use base::error::Result;
use format::older::Filed;
use format::{Content, Mode, Policy, ProposalId, SHADOW_SUFFIX, Unit};
use gate::Layout;
use gate::migration::without_shadows;

use super::present::Present;
use super::standing::Standing;

/// Why a unit is not carried over.
#[derive(Debug, thiserror::Error)]
enum Doubt {
    #[error("it has changes that are not committed")]
    NotCommitted,
    #[error("it is in dispute")]
    Disputed,
    #[error("neither the old root nor a proposal approved it")]
    NeverApproved,
    #[error("it was edited since the old root")]
    Edited,
    #[error("today's signers have not approved {0}, its newest proposal")]
    Unsigned(ProposalId),
    #[error("the wait of {0} is not over")]
    TooEarly(ProposalId),
    #[error("{0} signs a diff, and not the files that result")]
    OnlyADiff(ProposalId),
    #[error("its files are not those that {0} signs")]
    OtherFiles(ProposalId),
    #[error("its diffs rest on text that today's signers have not approved")]
    UnreadBase,
}

/// The units whose present texts were approved, and a note on each other one and each that is gone.
pub fn carried(standing: &Standing, present: &Present) -> Result<(BTreeSet<Unit>, Vec<String>)> {
    let repo = &standing.project.repo;
    let committed = repo.tree_of(Some(standing.commit))?;
    let old_root = repo.tree_of(Some(standing.start_commit))?;
    let guarded_then =
        Layout::of_older(&Policy::parse(&standing.start.policy)?.settings, &old_root)?;

    let (mut carried, mut notes) = (BTreeSet::new(), Vec::new());
    for (unit, text) in &present.texts {
        let first = without_shadows(&guarded_then.content(unit, &old_root)?);
        let last = without_shadows(&present.layout.content(unit, &committed)?);
        let doubt = match newest(standing, unit)[..] {
            _ if last != *text => Some(Doubt::NotCommitted),
            [] if first == *text => None,
            [] if first.is_empty() => Some(Doubt::NeverApproved),
            [] => Some(Doubt::Edited),
            [filed] => doubt_of_proposal(standing, filed, unit, text)
                .or_else(|| doubt_of_base(standing, unit, &first, text)),
            _ => Some(Doubt::Disputed),
        };
        match doubt {
            Some(why) => notes.push(format!("{unit} is shown in full: {why}.")),
            None => _ = carried.insert(unit.clone()),
        }
    }

    let mut known =
        BTreeSet::from_iter(gate::units_in(&old_root, &guarded_then, None)?.into_keys());
    for filed in &standing.past.promoted {
        known.extend(filed.terms.units.iter().map(|part| part.target.clone()));
    }
    for unit in known.iter().filter(|unit| is_gone(standing, present, unit)) {
        notes.push(format!("{unit} is gone, and no proposal deleted it."));
    }
    Ok((carried, notes))
}

fn doubt_of_proposal(
    standing: &Standing,
    filed: &Filed,
    unit: &Unit,
    text: &Content,
) -> Option<Doubt> {
    let id = filed.proposal.id();
    match (standing.ready_at(filed), filed.part(unit)) {
        (None, _) => Some(Doubt::Unsigned(id)),
        (Some(ready), _) if standing.project.now < ready => Some(Doubt::TooEarly(id)),
        (_, None) => Some(Doubt::OnlyADiff(id)),
        (_, Some(part)) => (part.digest_after != text.digest()).then_some(Doubt::OtherFiles(id)),
    }
}

/// Whoever signed a diff read no more than that. So a text must lead back, by signed diffs, to one
/// that was taken whole: the old root's, an adopted one, or none at all. Each diff is undone here,
/// since its drafter could have stated the digest of any other text beside it.
fn doubt_of_base(
    standing: &Standing,
    unit: &Unit,
    first: &Content,
    text: &Content,
) -> Option<Doubt> {
    let mut unused = Vec::from_iter(&standing.past.promoted);
    let mut pending = vec![text.clone()];
    while let Some(text) = pending.pop() {
        if text == *first || text.is_empty() {
            return None;
        }
        let digest = Some(text.digest());
        for filed in unused.extract_if(.., |filed| filed.digest_after(unit) == digest) {
            if standing.ready_at(filed).is_some() {
                pending.extend(filed.text_before(unit, &text));
            }
        }
    }
    Some(Doubt::UnreadBase)
}

fn is_gone(standing: &Standing, present: &Present, unit: &Unit) -> bool {
    let path = unit.path();
    *unit != Unit::Policy
        && !path.ends_with(SHADOW_SUFFIX)
        && !present
            .texts
            .keys()
            .any(|other| other.path().overlaps(path))
        && present.layout.needs_approval(path, Mode::Link)
        && !newest(standing, unit)
            .iter()
            .any(|filed| may_delete(filed, unit))
}

fn may_delete(filed: &Filed, unit: &Unit) -> bool {
    let part = filed.part(unit);
    part.is_none_or(|part| part.digest_after == Content::default().digest())
}

/// The promoted proposals of a unit that no other replaces. Their signatures are not checked yet,
/// so one that is forged takes the place of the true one, and the unit is shown in full.
fn newest<'a>(standing: &'a Standing, unit: &Unit) -> Vec<&'a Filed> {
    let mut newest: Vec<&Filed> = Vec::new();
    for filed in &standing.past.promoted {
        if filed.changes(unit) && !standing.start.spent.contains(&filed.name()) {
            // Format 1 does not say what it replaces, so that is all before it.
            let follows = filed.part(unit).and_then(|part| part.follows.as_ref());
            newest.retain(|older| follows.is_some_and(|names| !names.contains(&older.name())));
            newest.push(filed);
        }
    }
    newest
}
