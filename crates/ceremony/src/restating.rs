//! A new policy states every unit anew, and the proposals that wait are signed again under it.

use std::collections::{BTreeMap, BTreeSet};

use base::error::{Error, Result};
use format::{Content, Digest, Fingerprint, Policy, Settings, StatementId, Unit};
use gate::{Layout, Overlay, Snapshot};
use ledger::{Flaw, Ids};

use crate::Texts;
use crate::composing::{Composed, Step};
use crate::draft::Carried;
use crate::edits::as_they_stand;
use crate::ground::Ground;

/// Adds the policy to a statement, and each unit that the statement does not change already.
pub(crate) fn restate(ground: &Ground, composed: &mut Composed, files: &Content) -> Result<()> {
    let policy = Policy::parse(files)?;
    let trust = ground.trust()?;
    let rivals = trust
        .current()
        .iter()
        .filter_map(|id| ground.record(*id)?.statement.policy.as_ref());
    signing::require_workable(&policy, &Vec::from_iter(rivals))?;

    let steps = composed.steps.iter();
    let texts = Texts::from_iter(steps.map(|(unit, step)| (unit.clone(), step.text.clone())));
    for (unit, step) in &mut composed.steps {
        step.is_standing = *unit != Unit::Policy && is_free(ground, unit);
    }
    for (unit, text) in newly_guarded(ground, &policy.settings, &texts)? {
        if ground.approved(&unit)?.as_ref() != Some(&text) {
            composed.add(
                ground,
                &unit,
                Step {
                    is_standing: true,
                    ..Step::of(ground, &unit, text)?
                },
            );
        }
    }
    for (unit, heads) in trust.heads() {
        if composed.steps.contains_key(unit) {
            continue;
        }
        if let Some(digest) = settled_digest(ground, unit)? {
            composed.state(unit, digest, heads.clone());
        } else if ground.verdict.units.contains_key(unit) {
            let found = ground.found(unit)?;
            let step = match ground.approved(unit)? {
                // It is approved, but by a key that has expired. An edit of it stays an edit.
                Some(approved) if approved != found => return Err(edited_and_lapsed(unit)),
                Some(_) => Step {
                    is_standing: true,
                    ..Step::of(ground, unit, found)?
                },
                None => Step::of(ground, unit, found)?,
            };
            composed.add(ground, unit, step);
        }
    }
    composed.statement.policy = Some(policy);
    Ok(())
}

/// Whether the present policy leaves a unit's files alone.
fn is_free(ground: &Ground, unit: &Unit) -> bool {
    let layout = &ground.verdict.layout;
    !layout.needs_approval(unit.path(), format::Mode::Plain)
        && !ground.verdict.units.contains_key(unit)
}

/// The digest that a new policy may give a unit with nothing to read: that of its good head, or
/// none where every head has ended it.
pub(crate) fn settled_digest(ground: &Ground, unit: &Unit) -> Result<Option<Digest>> {
    if let Some(head) = ground.good_head(unit)?.filter(|_| !ground.has_lapsed(unit)) {
        return Ok(ground.digest(head, unit));
    }
    let mut heads = ground.heads(unit).into_iter();
    let has_ended = heads.all(|head| ground.digest(head, unit) == Some(Digest::ABSENT));
    Ok(has_ended.then_some(Digest::ABSENT))
}

/// A policy does not wait. This finds a unit whose new text would skip its wait by going with it.
pub(crate) fn riding_along<'a>(ground: &Ground, composed: &'a Composed) -> Option<&'a Unit> {
    let mut steps = composed
        .steps
        .iter()
        .filter(|(unit, _)| **unit != Unit::Policy);
    let riding = steps.find(|(unit, step)| {
        let digest = Some(step.text.digest_as(unit));
        let was_in_force = ground
            .heads(unit)
            .into_iter()
            .any(|head| ground.digest(head, unit) == digest && !is_early(ground, head));
        !step.is_standing
            && (!was_in_force || matches!(ground.flaw(unit), Some(Flaw::NotAsShown(_))))
    });
    riding.map(|(unit, _)| unit)
}

/// Whether a statement was marked as promoted before its day.
fn is_early(ground: &Ground, id: StatementId) -> bool {
    let trust = ground.verdict.trust.as_ref();
    let ready = trust.and_then(|trust| trust.ready_at(id, trust.ledger().get(&id)?));
    ready.is_some_and(|ready| ground.project.now < ready)
}

/// The units that some settings and new texts would bring under guard, as they stand.
pub(crate) fn newly_guarded(ground: &Ground, settings: &Settings, texts: &Texts) -> Result<Texts> {
    let mut found = Content::default();
    for unit in texts.keys() {
        found.files.extend(ground.found(unit)?.files);
    }
    let new = Content::union(texts.values());
    let layout = Layout::of(settings, &Overlay::changed(&ground.files, &found, &new))?;
    let files = Overlay::changed(ground.project.live_under(&layout)?, &found, &new);
    let mut units = gate::units_in(&files, &layout, Some(ground.trust()?))?;
    units.retain(|unit, found| !texts.contains_key(unit) && is_newly_guarded(ground, unit, found));
    as_they_stand(ground.project, &files as &dyn Snapshot, units)
}

/// A unit may also gain files, where a new policy takes fewer of them for litter.
fn is_newly_guarded(ground: &Ground, unit: &Unit, found: &gate::Found) -> bool {
    match ground.verdict.units.get(unit) {
        Some(old) => old.digest != found.digest && ground.flaw(unit).is_none(),
        None => true,
    }
}

/// A waiting statement that is to be signed again.
pub(crate) struct Follower {
    pub carried: Carried,
    /// The statement that it takes the place of. One of an older format has none.
    pub earlier: Option<StatementId>,
}

/// The waiting proposals that can follow a new policy. The review is told of those that cannot.
pub(crate) fn followers(ground: &Ground, composed: &mut Composed) -> Result<Vec<Follower>> {
    let trust = ground.trust()?;
    let mut followers = Vec::new();
    for id in ground.waiting()? {
        let (Some(entry), Some(proposal)) = (trust.ledger().get(&id), ground.proposal(id)?) else {
            continue;
        };
        let mut texts = Texts::new();
        for unit in entry.statement.changes.keys() {
            if !composed.steps.contains_key(unit) {
                texts.extend(
                    ground
                        .text_by_diff(id, unit)?
                        .map(|text| (unit.clone(), text)),
                );
            }
        }
        match trust.ready_at(id, entry) {
            Some(ready) if texts.len() == entry.statement.changes.len() => {
                followers.push(Follower {
                    carried: Carried {
                        number: proposal.id(),
                        texts,
                        ready,
                        rationale: proposal.rationale(),
                    },
                    earlier: Some(id),
                })
            }
            _ => composed.notes.push((
                "leaves",
                format!(
                    "{0} behind; afterwards: skill-patch sign {0}",
                    proposal.id()
                ),
            )),
        }
    }
    Ok(followers)
}

/// The newest statement for each unit in this ceremony, with its text.
pub(crate) type Tips = BTreeMap<Unit, (StatementId, Content)>;

impl Follower {
    /// Its statement under a policy. Nothing in it depends on who signs or when, so that a second
    /// signer of the policy arrives at the same one.
    pub fn compose(
        &self,
        ground: &Ground,
        policy: &format::Record,
        live: &Texts,
        tips: &Tips,
    ) -> Result<Composed> {
        let mut composed = Composed::default();
        composed.statement.under = [policy.id].into();
        composed.statement.made = policy.statement.made;
        composed.statement.ready = Some(self.carried.ready);
        for (unit, text) in &self.carried.texts {
            let mut replaces = Ids::from_iter(self.earlier);
            replaces.extend(
                policy
                    .statement
                    .changes
                    .contains_key(unit)
                    .then_some(policy.id),
            );
            let tip = tips
                .get(unit)
                .filter(|_| self.builds_on_another(ground, unit));
            replaces.extend(tip.map(|(id, _)| *id));
            composed.state(unit, text.digest_as(unit), replaces);
            let approved = match self.earlier {
                Some(_) => ground.approved(unit)?,
                None => Some(live.get(unit).cloned().unwrap_or_default()),
            };
            let step = Step {
                text: text.clone(),
                approved,
                waiting: tip.map(|(_, text)| text.clone()),
                is_standing: true,
            };
            composed.steps.insert(unit.clone(), step);
        }
        Ok(composed)
    }

    fn builds_on_another(&self, ground: &Ground, unit: &Unit) -> bool {
        let (Some(trust), Some(earlier)) = (&ground.verdict.trust, self.earlier) else {
            return false;
        };
        let mut replaced = trust
            .change(earlier, unit)
            .into_iter()
            .flat_map(|change| &change.replaces);
        replaced.any(|old| trust.is_waiting(*old))
    }
}

/// For each signer whom a policy removes, the live and waiting texts that they approved.
pub(crate) fn approved_by_removed(ground: &Ground, policy: &Policy) -> Result<Vec<String>> {
    let trust = ground.trust()?;
    let mut approvals = Vec::new();
    for (unit, heads) in trust.heads() {
        let live = BTreeSet::from_iter(heads.iter().filter_map(|head| ground.digest(*head, unit)));
        let mut all = heads | &trust.below(heads, unit);
        all.retain(|id| {
            ground
                .digest(*id, unit)
                .is_some_and(|digest| digest != Digest::ABSENT && live.contains(&digest))
        });
        approvals.extend(all.into_iter().map(|id| (unit.clone(), id)));
    }
    for id in ground.waiting()? {
        let units = ground
            .record(id)
            .into_iter()
            .flat_map(|record| record.statement.changes.keys());
        approvals.extend(units.map(|unit| (unit.clone(), id)));
    }
    let present = trust
        .current()
        .iter()
        .filter_map(|id| ground.record(*id)?.statement.policy.as_ref());
    let listed: BTreeSet<Fingerprint> = present.flat_map(|old| old.signers.clone()).collect();
    let removed = &listed - &policy.signers;
    let mut lines = BTreeSet::new();
    for (unit, id) in approvals {
        let signatures = trust
            .ledger()
            .get(&id)
            .into_iter()
            .flat_map(|entry| &entry.signatures);
        for signature in signatures.filter(|signature| removed.contains(&signature.signer)) {
            lines.insert(format!(
                "{unit} in {}, by {}",
                ground.title(id),
                signature.signer
            ));
        }
    }
    Ok(Vec::from_iter(lines))
}

/// The refusal for an edit that would go live with a policy.
pub(crate) fn cannot_ride(unit: &Unit) -> Error {
    Error::refused(format!(
        "a policy does not wait, so the edit of {unit} cannot go with it"
    ))
}

fn edited_and_lapsed(unit: &Unit) -> Error {
    Error::refused(format!(
        "{unit} must be read again, since its signer's key has expired, and it has edits"
    ))
    .help("set those aside, then run this again: git stash")
}
