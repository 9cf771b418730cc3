//! The texts that older revocations took back. Those name approvals, and a ban names a digest.
//!
//! Whoever can rewrite the history decides the order of the proposals in it, and what their states
//! say. So nothing here goes by that order, nor by the state of what was revoked.

use std::collections::{BTreeMap, BTreeSet};

use base::error::Result;
use format::older::{Filed, Part, name_of};
use format::{Content, Digest, ProposalId, Unit};
use gate::migration::without_shadows;
use gate::{Class, Snapshot};

use super::present::Present;
use super::standing::Standing;

/// What a migration must ban.
#[derive(Default)]
pub struct Revoked {
    /// Each text's digest, with the proposal that revoked it.
    pub texts: BTreeMap<Digest, ProposalId>,
    pub notes: Vec<String>,
}

impl Revoked {
    /// Stopping text is safe, so a revocation is taken whoever signed it, and even if a later
    /// commit deleted its files.
    pub fn of(standing: &Standing, present: &Present) -> Result<Self> {
        let mut revoked = Self::default();
        for revocation in standing.revocations() {
            let by = revocation.proposal.id();
            let parts = revocation.terms.units.iter();
            for part in parts.filter(|part| part.target != Unit::Policy) {
                let unit = &part.target;
                let texts = taken_back(standing, present, revocation, part)?;
                revoked.notes.push(match texts.is_empty() {
                    true => format!(
                        "What {by} revoked in {unit} is in no commit, so it cannot be banned."
                    ),
                    false => format!("What {by} revoked in {unit} is banned."),
                });
                for text in texts {
                    let is_live = present.texts.get(unit) == Some(&text);
                    if !(is_live && was_approved_since(standing, revocation, unit, &text)) {
                        revoked.texts.entry(text.digest_as(unit)).or_insert(by);
                    }
                }
            }
        }
        Ok(revoked)
    }
}

/// The texts of one unit that a revocation names, by themselves or by their approvals.
fn taken_back(
    standing: &Standing,
    present: &Present,
    revocation: &Filed,
    part: &Part,
) -> Result<Vec<Content>> {
    let (unit, names) = (&part.target, &revocation.terms.revokes);
    let all = Vec::from_iter(standing.past.promoted.iter().chain(&present.filed));
    let approvals = all.iter().filter(|filed| names.contains(&filed.name()));
    let approved = BTreeSet::from_iter(approvals.filter_map(|filed| filed.digest_after(unit)));

    let mut versions = versions_of(standing, present, unit, &all)?;
    versions.retain(|(signed, text)| {
        let is_named = approved.contains(signed) || names.contains(&name_of(unit, text));
        is_named && *signed != part.digest_after && !text.is_empty()
    });
    Ok(versions.into_iter().map(|(_, text)| text).collect())
}

/// Each text that a unit has had, with a digest that an older proposal may have signed for it.
fn versions_of(
    standing: &Standing,
    present: &Present,
    unit: &Unit,
    proposals: &[&Filed],
) -> Result<Vec<(Digest, Content)>> {
    let repo = &standing.project.repo;
    let mut held = Vec::from_iter(present.texts.get(unit).cloned());
    for commit in repo.commits(&[standing.commit], &[], &[unit.path()])? {
        let files = repo.tree_of(Some(commit))?;
        held.push(without_shadows(&files.content(&files.list(unit.path())?)?));
    }
    let mut versions = Vec::new();
    let mut known = BTreeMap::from([(Content::default().digest(), Content::default())]);
    for text in held {
        // An adoption signed tracked litter, and a diff did not.
        let tidy =
            text.only(|path, file| present.layout.classify(path, file.mode) != Class::Litter);
        versions.push((tidy.digest(), text.clone()));
        known.extend([(tidy.digest(), tidy), (text.digest(), text)]);
    }
    // A squash leaves texts that only the proposals tell of.
    while let Some(text) = proposals
        .iter()
        .find_map(|filed| new_text(filed, unit, &known))
    {
        known.insert(text.digest(), text);
    }
    versions.extend(known);
    Ok(versions)
}

/// What a proposal makes of a known text, unless that is known too.
fn new_text(filed: &Filed, unit: &Unit, known: &BTreeMap<Digest, Content>) -> Option<Content> {
    let part = filed
        .part(unit)
        .filter(|part| !known.contains_key(&part.digest_after))?;
    let before = part.digest_before.unwrap_or(Content::default().digest());
    filed.result(unit, known.get(&before)?)
}

/// Whether today's signers approved a text in a revocation, or in a proposal that came after it.
///
/// A proposal of format 2 names those that it follows by the hashes of their files. So a signature
/// of SP-009, which follows SP-008, which follows the revocation, shows that SP-009 is the later.
fn was_approved_since(
    standing: &Standing,
    revocation: &Filed,
    unit: &Unit,
    text: &Content,
) -> bool {
    let mut next = vec![revocation];
    let mut seen = BTreeSet::new();
    while let Some(filed) = next.pop() {
        let hash = Digest::of(&filed.proposal.bytes);
        if !seen.insert(hash) {
            continue;
        }
        if filed.digest_after(unit) == Some(text.digest()) && standing.ready_at(filed).is_some() {
            return true;
        }
        let promoted = standing.past.promoted.iter();
        next.extend(promoted.filter(|later| follows(later, unit, hash)));
    }
    false
}

fn follows(later: &Filed, unit: &Unit, earlier: Digest) -> bool {
    let names = later.part(unit).and_then(|part| part.follows.as_ref());
    names.is_some_and(|names| names.contains(&earlier))
}
