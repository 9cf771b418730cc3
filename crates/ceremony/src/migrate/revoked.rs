//! The texts that older revocations took back. Those name approvals, and a ban names a digest.

use std::collections::BTreeMap;

use base::error::Result;
use format::older::{Filed, name_of};
use format::{Content, Digest, ProposalId, Unit};
use gate::migration::without_shadows;
use gate::{Class, Layout, Snapshot};

use super::Standing;

/// A text that may not be live.
pub struct Text {
    pub unit: Unit,
    pub digest: Digest,
    pub by: ProposalId,
}

/// Stopping text is safe, so a revocation is taken whoever signed it, and even if a later commit
/// deleted its files.
pub fn texts(standing: &Standing, layout: &Layout, notes: &mut Vec<String>) -> Result<Vec<Text>> {
    let mut texts = Vec::new();
    for revocation in standing
        .past
        .promoted
        .iter()
        .filter(|filed| filed.is_revocation())
    {
        let by = revocation.proposal.id();
        for part in revocation
            .terms
            .units
            .iter()
            .filter(|part| part.target != Unit::Policy)
        {
            let unit = &part.target;
            let mut versions = versions_of(standing, layout, unit)?;
            versions.retain(|(signed, text)| {
                *signed != part.digest_after
                    && is_revoked(standing, revocation, unit, *signed, text)
            });
            let known = texts.len();
            for (_, text) in versions.iter().filter(|(_, text)| !text.is_empty()) {
                texts.push(Text {
                    unit: unit.clone(),
                    digest: text.digest_as(unit),
                    by,
                });
            }
            notes.push(if texts.len() > known {
                format!("What {by} revoked in {unit} is banned.")
            } else {
                format!("What {by} revoked in {unit} is in no commit, so it cannot be banned.")
            });
        }
    }
    Ok(texts)
}

fn is_revoked(
    standing: &Standing,
    revocation: &Filed,
    unit: &Unit,
    signed: Digest,
    text: &Content,
) -> bool {
    let revokes = &revocation.terms.revokes;
    let yields_it = |filed: &&Filed| {
        filed
            .part(unit)
            .is_some_and(|part| part.digest_after == signed)
    };
    let mut approvals = standing.past.promoted.iter().filter(yields_it);
    revokes.contains(&name_of(unit, text)) || approvals.any(|filed| revokes.contains(&filed.name()))
}

/// Each text that a unit has had, with a digest that an older proposal may have signed for it.
fn versions_of(
    standing: &Standing,
    layout: &Layout,
    unit: &Unit,
) -> Result<Vec<(Digest, Content)>> {
    let repo = &standing.project.repo;
    let mut versions = Vec::new();
    let mut known = BTreeMap::from([(Content::default().digest(), Content::default())]);
    for commit in repo.commits(&[standing.commit], &[], &[unit.path()])? {
        let files = repo.tree_of(Some(commit))?;
        let text = without_shadows(&files.content(&files.list(unit.path())?)?);
        // An adoption signed tracked litter, and a diff did not.
        let tidy = text.only(|path, file| layout.classify(path, file.mode) != Class::Litter);
        versions.push((tidy.digest(), text.clone()));
        known.extend([(tidy.digest(), tidy), (text.digest(), text)]);
    }
    // A squash leaves texts that only the proposals tell of.
    for filed in &standing.past.promoted {
        let Some(part) = filed.part(unit) else {
            continue;
        };
        let before = known.get(&part.digest_before.unwrap_or(Content::default().digest()));
        if let Some(text) = before.and_then(|before| filed.result(unit, before)) {
            known.entry(text.digest()).or_insert(text);
        }
    }
    versions.extend(known);
    Ok(versions)
}
