//! The policies of a ledger.

use format::Policy;
use ledger::{Ids, Ledger, Trust};

/// The roots that satisfy their own policies.
pub fn roots_in(ledger: &Ledger) -> Ids {
    let roots = ledger
        .iter()
        .filter(|(id, entry)| entry.statement.is_root() && entry.is_signed(**id, ledger, |_| true));
    roots.map(|(id, _)| *id).collect()
}

/// The newest policy. In a dispute, which is a violation by itself, it is one of the rivals.
pub fn present_policy(trust: &Trust) -> Option<&Policy> {
    let newest = trust.ledger().get(trust.current().first()?)?;
    newest.statement.policy.as_ref()
}
