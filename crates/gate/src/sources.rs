//! The ledgers that the policy's sources have brought. The same rules read them as our own.

use std::collections::BTreeMap;

use format::{Record, Source, StatementId, Time, Wait};
use ledger::{Ids, Trust};

use crate::earlier::{Earlier, Rooted};
use crate::{Case, Link, Records, Verifier, Violation, forward, ledger_of, present_policy, root};

/// A range must bring an arrival within this time. So a false date saves no more of the wait.
pub const MERGE_WITHIN: Wait = Wait::days(2);

/// What counts of each source, by its name. One whose pinned policy is missing is left out.
pub type Sources = BTreeMap<String, Trust>;

/// What some records of a source establish, if they hold the policy that is pinned.
pub fn source_trust(
    pin: StatementId,
    records: Option<&Records>,
    verifier: &dyn Verifier,
) -> Option<Trust> {
    root::pinned(pin, ledger_of(records?.all(), verifier))
}

/// Reads each source of the present policy, holds it to rule 6, and makes its bans count in `own`.
pub(crate) fn read(
    case: &Case,
    own: &mut Trust,
    records: &Records,
    earlier: &Earlier,
    violations: &mut Vec<Violation>,
) -> Sources {
    let (mut sources, mut marked) = (Sources::new(), BTreeMap::new());
    for (name, source) in sources_of(own) {
        let (pin, records) = (source.policy, records.sources.get(&name));
        let of_source = |violation| Violation::Source(name.clone(), Box::new(violation));
        let Some((trust, records)) = source_trust(pin, records, case.verifier).zip(records) else {
            let others = Ids::new();
            violations.push(of_source(Violation::PinMissing { pin, others }));
            continue;
        };
        let earlier = earlier.of_source(case, &name, records);
        let base = earlier.base_under(trust.root());
        let mut rooted = Rooted { pin, trust, base };
        let found = forward::of_source(case, &rooted, &earlier);
        violations.extend(found.into_iter().map(of_source));
        marked.insert(name.clone(), forward::newly_marked(&rooted, &earlier));
        if let Some(default_branch) = earlier.default_branch_under(rooted.trust.root()) {
            rooted.trust.hear(&default_branch);
        }
        hear_bans(&source, &rooted.trust, own);
        sources.insert(name, rooted.trust);
    }
    // A mark stays for good. So it is judged even where its text is not: absent, banned or the Owner's.
    for link in Link::all(own, &sources) {
        let new = marked.get(link.name).into_iter();
        for id in new.flat_map(|new| new & &link.live_too_soon(case.now)) {
            let violation = Box::new(Violation::MarkedTooSoon(id));
            violations.push(Violation::Source(link.name.to_owned(), violation));
        }
    }
    sources
}

/// Makes the bans of the default branch's sources count in `own`, whose policy may not name them.
pub(crate) fn hear_those_of(
    default_branch: &Trust,
    records: &Records,
    verifier: &dyn Verifier,
    own: &mut Trust,
) {
    for (name, source) in sources_of(default_branch) {
        if let Some(trust) = source_trust(source.policy, records.sources.get(&name), verifier) {
            hear_bans(&source, &trust, own);
        }
    }
}

fn hear_bans(source: &Source, theirs: &Trust, own: &mut Trust) {
    if source.bans_everywhere {
        own.ban_everywhere(theirs.bans());
    }
    for followed in source.followed() {
        own.ban_at(followed.unit, theirs.bans());
    }
}

fn sources_of(trust: &Trust) -> BTreeMap<String, Source> {
    present_policy(trust).map_or(BTreeMap::new(), |policy| policy.settings.sources.clone())
}

/// The arrivals that a range brings with an old date. Any folder counts, or one could be laid down
/// before a policy names its source.
pub(crate) fn backdated(case: &Case, records: &Records, base: &Records) -> Vec<Violation> {
    let known = [Some(base), case.default_branch];
    let mut violations = Vec::new();
    for record in records.brought() {
        let held = known.iter().flatten().filter_map(|old| old.twin_of(record));
        let oldest = oldest_new_date(record, &Vec::from_iter(held));
        if let Some(date) = oldest.filter(|date| *date < case.now - MERGE_WITHIN) {
            violations.push(Violation::OldArrival(record.path(), date));
        }
    }
    violations
}

fn oldest_new_date(record: &Record, held: &[&Record]) -> Option<Time> {
    let new = record.arrivals.iter().filter(|(unit, arrival)| {
        let mut known = held.iter().filter_map(|old| old.arrivals.get(*unit));
        !known.any(|old| old.since == arrival.since)
    });
    new.filter_map(|(_, arrival)| arrival.since).min()
}
