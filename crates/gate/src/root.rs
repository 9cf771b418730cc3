//! Choosing the root. Anyone can make one, so the files alone cannot say which is meant.

use base::error::Result;
use format::{Fingerprint, Policy, StatementId};
use ledger::{Ids, Ledger, Trust};

use crate::earlier::{Earlier, Rooted};
use crate::{Case, Violation, migration, present_policy, roots_in};

/// Chooses the pin. The inner error says why there is no root to go by.
pub fn choose(
    case: &Case,
    ledger: Ledger,
    earlier: &Earlier,
) -> Result<std::result::Result<Rooted, Violation>> {
    let roots = roots_in(&ledger);
    let base_roots = earlier.base_roots();
    let known = case.chosen.or_else(|| pin_of(&base_roots, case.remembered));
    let mut candidates = &(&roots | &base_roots) | &earlier.history_roots();
    // Or a removed signer could give an old branch a root of their own.
    if !candidates.is_empty() {
        candidates.extend(earlier.default_roots());
    }
    let pin = match (known, candidates.first()) {
        (Some(pin), _) => pin,
        (None, Some(only)) if candidates.len() == 1 => *only,
        (None, Some(_)) => return Ok(Err(Violation::SeveralRoots(candidates))),
        (None, None) if migration::is_older(case.files)? => return Ok(Err(Violation::NotMigrated)),
        (None, None) => return Ok(Err(Violation::NoRoot)),
    };

    let root = root_above(pin, &ledger);
    let Some(trust) = pinned(pin, ledger) else {
        let others = &roots - &Ids::from([root]);
        return Ok(Err(Violation::PinMissing { pin, others }));
    };
    let base = earlier.base_under(root);
    let rooted = Rooted { pin, trust, base };
    if !case.trusted.is_empty() && !is_trusted(&rooted, case.trusted) {
        return Ok(Err(Violation::UntrustedRoot(pin)));
    }
    // A root that a person named has been let in already.
    if case.chosen.is_none()
        && let Some(fault) = migration::fault(case, &rooted, earlier)?
    {
        return Ok(Err(Violation::BadMigration { root, fault }));
    }
    Ok(Ok(rooted))
}

/// What a ledger establishes under the root of a policy, if that policy counts there.
pub fn pinned(pin: StatementId, ledger: Ledger) -> Option<Trust> {
    let root = root_above(pin, &ledger);
    let trust = Trust::new(ledger, root);
    (trust.counted().contains(&pin) && holds_policy(pin, trust.ledger())).then_some(trust)
}

/// A base's root comes before the one that is remembered, which chooses only among several.
fn pin_of(base_roots: &Ids, remembered: Option<StatementId>) -> Option<StatementId> {
    match base_roots.len() {
        1 => base_roots.first().copied(),
        _ => remembered,
    }
}

/// Where a policy's line of descent begins. Statements are named by their hashes, so it has an end.
fn root_above(policy: StatementId, ledger: &Ledger) -> StatementId {
    let line = std::iter::successors(Some(policy), |id| {
        ledger.get(id)?.statement.under.first().copied()
    });
    line.last().unwrap_or(policy)
}

fn holds_policy(id: StatementId, ledger: &Ledger) -> bool {
    ledger
        .get(&id)
        .is_some_and(|entry| entry.statement.policy.is_some())
}

/// The named signers must have signed the pin. A range takes its base on trust, so there it is
/// enough that they are all the signers that the base has.
fn is_trusted(rooted: &Rooted, named: &[Fingerprint]) -> bool {
    let (pin, ledger) = (rooted.pin, rooted.trust.ledger());
    let have_signed = ledger.get(&pin).is_some_and(|entry| {
        entry.is_signed(pin, ledger, |signature| named.contains(&signature.signer))
    });
    let are_all = |policy: &Policy| policy.signers.iter().all(|signer| named.contains(signer));
    have_signed
        || rooted
            .base
            .as_ref()
            .and_then(present_policy)
            .is_some_and(are_all)
}
