//! Rule 6 at the doors: what the files have lost or brought since the ledgers that came before.

use std::collections::BTreeSet;

use ledger::Ids;

use crate::earlier::{Earlier, Rooted};
use crate::{Case, Violation, roots_in};

pub fn violations(case: &Case, rooted: &Rooted, earlier: &Earlier) -> Vec<Violation> {
    let mut violations = lost(rooted, earlier);
    if case.base.is_some() {
        violations.extend(brought(case, rooted, earlier));
    }
    violations
}

/// The same for a source. All that comes with a new one is the Owner's choice, however old it is.
pub fn of_source(case: &Case, rooted: &Rooted, earlier: &Earlier) -> Vec<Violation> {
    let Rooted { trust, base, .. } = rooted;
    let mut violations = lost(rooted, earlier);
    let Some(base) = base else {
        return violations;
    };
    violations.extend(brought(case, rooted, earlier));

    let whole = earlier.history_beside(trust);
    let too_soon = &whole.as_ref().unwrap_or(trust).marked_too_soon() - &base.marked_too_soon();
    violations.extend(too_soon.into_iter().map(Violation::MarkedTooSoon));

    // The source has built on what a removed key signed, but that does not make it fit to go live.
    let mut marked = newly_marked(rooted, earlier);
    let removed = base.removed_keys();
    marked.retain(|id| !trust.is_signed_without(*id, &removed));
    violations.extend(marked.into_iter().map(Violation::LiveByRemovedKey));
    violations
}

/// The statements of a source's that count, and that a range is the first to mark as live.
pub fn newly_marked(Rooted { trust, base, .. }: &Rooted, earlier: &Earlier) -> Ids {
    let Some(base) = base else {
        return Ids::new();
    };
    let marked = trust.marked_beyond(base);
    match earlier.default_branch_under(trust.root()) {
        Some(default_branch) => &marked & &trust.marked_beyond(&default_branch),
        None => marked,
    }
}

fn lost(Rooted { pin, trust, base }: &Rooted, earlier: &Earlier) -> Vec<Violation> {
    let mut losses = BTreeSet::new();
    if let Some(whole) = earlier.history_beside(trust) {
        losses.extend(trust.losses_in_history(&whole, *pin));
        losses.extend(trust.marks_lost(&whole));
    }
    if let Some(base) = base {
        losses.extend(trust.losses(base));
        losses.extend(trust.marks_lost(base));
    }
    Vec::from_iter(losses.into_iter().map(Violation::Lost))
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
