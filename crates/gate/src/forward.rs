//! Rule 6 at the doors: what the files have lost or brought since the ledgers that came before.

use std::collections::BTreeSet;

use crate::earlier::{Earlier, Rooted};
use crate::{Case, Violation, roots_in};

pub fn violations(case: &Case, rooted: &Rooted, earlier: &Earlier) -> Vec<Violation> {
    let Rooted { pin, trust, base } = rooted;
    let mut losses = BTreeSet::new();
    if let Some(whole) = earlier.history_beside(trust) {
        losses.extend(trust.losses_in_history(&whole, *pin));
    }
    if let Some(base) = base {
        losses.extend(trust.losses(base));
    }
    let mut violations = Vec::from_iter(losses.into_iter().map(Violation::Lost));
    if case.base.is_some() {
        violations.extend(brought(case, rooted, earlier));
    }
    violations
}

/// What a range may not bring, since a false date would make it look old.
fn brought(case: &Case, rooted: &Rooted, earlier: &Earlier) -> Vec<Violation> {
    let Rooted { trust, base, .. } = rooted;
    let received = case
        .is_push
        .then(|| earlier.default_branch_under(trust.root()))
        .flatten();
    let before = Vec::from_iter(base.iter().chain(&received));

    let mut roots = &(&roots_in(trust.ledger()) | &earlier.history_roots()) - &earlier.base_roots();
    roots.remove(&trust.root());
    let removed = trust.by_removed_keys(&before).into_iter();
    let removed = removed.map(|(statement, key)| Violation::RemovedKey { statement, key });
    let expired = trust
        .by_expired_keys(&before, case.now)
        .into_iter()
        .map(Violation::ExpiredKey);
    roots
        .into_iter()
        .map(Violation::SecondRoot)
        .chain(removed)
        .chain(expired)
        .collect()
}
