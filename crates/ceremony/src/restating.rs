//! A new policy states every unit anew, so that all approvals are under it.

use std::collections::BTreeSet;

use base::error::{Error, Result};
use base::text::quote;
use format::{Change, Content, Digest, Mode, Policy, StatementId, Unit};
use ledger::{Flaw, Ids, Signature};

use crate::composed::{Composed, Step};
use crate::ground::{Ground, signatures_of};
use crate::standing::newly_guarded;

/// Adds the policy to a statement, and each unit that the statement does not change already.
pub fn restate(ground: &Ground, composed: &mut Composed, files: &Content) -> Result<()> {
    let policy = Policy::parse(files)?;
    let trust = ground.trust()?;
    signing::require_workable(&policy, &ground.policies(trust.current()))?;

    for (unit, step) in &mut composed.steps {
        step.is_standing = is_unguarded(ground, unit);
    }
    for (unit, text) in newly_guarded(ground, &policy.settings, &composed.texts())? {
        let mut step = Step::of(ground, &unit, text)?;
        step.is_standing = true;
        if !step.changes_nothing() {
            composed.add(ground, &unit, step);
        }
    }
    for (unit, heads) in trust.heads() {
        if composed.steps.contains_key(unit) {
            continue;
        }
        if let Some(settled) = settled(ground, unit, &policy)? {
            let replaces = heads.clone();
            let change = Change {
                replaces,
                ..settled
            };
            composed.statement.changes.insert(unit.clone(), change);
        } else if ground.verdict.units.contains_key(unit) {
            composed.add(ground, unit, read_again(ground, unit)?);
        }
    }
    composed.statement.policy = Some(policy);
    Ok(())
}

/// Whether the present policy leaves a unit's files alone.
fn is_unguarded(ground: &Ground, unit: &Unit) -> bool {
    *unit != Unit::Policy
        && !ground
            .verdict
            .layout
            .needs_approval(unit.path(), Mode::Plain)
        && !ground.verdict.units.contains_key(unit)
}

/// What a new policy may say of a unit with nothing to read: that it goes on following its source,
/// that it has the text of its good head, or that it has none where every head has ended it.
pub fn settled(ground: &Ground, unit: &Unit, new: &Policy) -> Result<Option<Change>> {
    if let Some(change) = still_following(ground, unit, new)? {
        return Ok(Some(change));
    }
    let mut heads = ground.heads(unit).into_iter();
    let digest = match ground.good_head(unit)?.filter(|_| !ground.has_lapsed(unit)) {
        Some(head) => ground.digest(head, unit),
        None => heads
            .all(|head| ground.ends(head, unit))
            .then_some(Digest::ABSENT),
    };
    Ok(digest.map(|digest| Change {
        digest,
        ..Change::default()
    }))
}

/// The Owner has not read what arrived since, so it is stated as it was signed. Only where the wait
/// grows is the live text stated, or that would have to wait again.
fn still_following(ground: &Ground, unit: &Unit, new: &Policy) -> Result<Option<Change>> {
    let (trust, old) = (ground.trust()?, ground.verdict.policy());
    let (Some(following), Some(old)) = (trust.following(unit), old) else {
        return Ok(None);
    };
    let Some((was, is)) = old.source_of(unit).zip(new.source_of(unit)) else {
        return Ok(None);
    };
    let head = ground.heads(unit).pop_first();
    let signed = head.and_then(|head| trust.as_signed(head, unit));
    let Some(mut change) = signed.filter(|_| (was.0, was.2) == (is.0, is.2)).cloned() else {
        return Ok(None);
    };
    if new.wait_for(is.1) > old.wait_for(was.1) && following.flaw.is_none() {
        change.follows.clone_from(&following.heads);
        if !is.2.is_plugin() && following.digest != Digest::ABSENT {
            change.digest = following.digest;
        }
    }
    Ok(Some(change))
}

/// The step for a unit that is not settled. If it is approved all the same, then that was by a key
/// which has expired. It is then taken as it stands, so it must have no edits.
fn read_again(ground: &Ground, unit: &Unit) -> Result<Step> {
    require_live(ground, unit)?;
    let mut step = Step::of(ground, unit, ground.found(unit)?)?;
    step.is_standing = step.approved.is_some();
    if step.is_standing && !step.changes_nothing() {
        let message = format!(
            "{unit} must be read again, since its signer's key has expired, and it has edits"
        );
        let stash = format!(
            "{} stash push --all -- {}",
            ground.project.git(),
            quote(unit.path())
        );
        let help = format!("set those aside, then run this again: {stash}");
        return Err(Error::refused(message).help(help));
    }
    Ok(step)
}

/// A unit that stops following keeps its live text. The files of a plugin may be any others.
fn require_live(ground: &Ground, unit: &Unit) -> Result<()> {
    let Some(Flaw::AtSource(flaw)) = ground.flaw(unit) else {
        return Ok(());
    };
    let why = match **flaw {
        Flaw::Banned(_) => "has text that was revoked",
        Flaw::Unsigned | Flaw::Waiting(..) => "is not the text that is live here",
        _ => return Ok(()),
    };
    Err(
        Error::refused(format!("{unit} {why}, so it cannot stay as your own"))
            .help("see how to mend that: skill-patch status")
            .help(checkout::drop_help(unit)),
    )
}

/// A policy does not wait. This refuses a new text that would skip its wait by going with one.
pub fn require_no_rider(ground: &Ground, composed: &Composed) -> Result<()> {
    for (unit, step) in &composed.steps {
        if *unit != Unit::Policy && !step.is_standing && !has_waited(ground, unit, &step.text) {
            return Err(Error::refused(format!(
                "a policy does not wait, so the edit of {unit} cannot go with it"
            )));
        }
    }
    Ok(())
}

/// Whether a text is that of a head which did not go live before its day, and which was shown truly.
fn has_waited(ground: &Ground, unit: &Unit, text: &Content) -> bool {
    let digest = Some(text.digest_as(unit));
    let mut heads = ground.heads(unit);
    heads.retain(|head| {
        ground
            .ready_at(*head)
            .is_none_or(|day| day <= ground.project.now)
    });
    heads
        .iter()
        .any(|head| ground.digest(*head, unit) == digest)
        && !matches!(ground.flaw(unit), Some(Flaw::NotAsShown(_)))
}

/// A line for each live or waiting text that was approved by a key which a policy removes or revokes.
pub fn approved_by_removed(ground: &Ground, policy: &Policy) -> Result<BTreeSet<String>> {
    let trust = ground.trust()?;
    let mut approvals: Vec<(&Unit, StatementId)> = Vec::new();
    for (unit, heads) in trust.heads() {
        let live = approvals_of_live_text(ground, unit, heads)?;
        approvals.extend(live.into_iter().map(|id| (unit, id)));
    }
    for record in ground.records(ground.waiting()?) {
        approvals.extend(
            record
                .statement
                .changes
                .keys()
                .map(|unit| (unit, record.id)),
        );
    }
    let present = ground.policies(trust.current());
    let keys_of = |policy| gate::keys_of(policy, &ground.project.verifier).into_keys();
    let listed = BTreeSet::from_iter(present.into_iter().flat_map(keys_of));
    let removed = &listed - &keys_of(policy).collect();
    let mut lines = BTreeSet::new();
    for (unit, id) in approvals {
        for Signature { signer, key, .. } in signatures_of(trust.ledger(), id) {
            if removed.contains(key) {
                lines.insert(format!("{unit} in {}, by {signer}", ground.title(id)));
            }
        }
    }
    Ok(lines)
}

/// A unit's heads, and the approvals below them that have the same text.
fn approvals_of_live_text(ground: &Ground, unit: &Unit, heads: &Ids) -> Result<Ids> {
    let mut live = BTreeSet::from_iter(heads.iter().filter_map(|head| ground.digest(*head, unit)));
    live.remove(&Digest::ABSENT);
    let mut all = heads | &ground.trust()?.below(heads, unit);
    all.retain(|id| {
        ground
            .digest(*id, unit)
            .is_some_and(|text| live.contains(&text))
    });
    Ok(all)
}
