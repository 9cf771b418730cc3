//! Rules 4 and 5 on real files: each unit must be its head's text, and each diff as it was shown.

use base::error::Result;
use format::{Digest, StatementId, Time, Unit};
use ledger::{Flaw, Trust};

use crate::signed_file::undone;
use crate::{Case, Found, Layout, Link, Records, Snapshot, Sources, Units, Violation};
use crate::{present_policy, units_in};

pub(crate) fn violations(
    case: &Case,
    trust: &Trust,
    records: &Records,
    sources: &Sources,
    layout: &Layout,
    units: &Units,
) -> Result<Vec<Violation>> {
    let links = Link::all(trust, sources);
    let mut violations = Vec::new();
    for (unit, found) in units {
        let mut flaw = judge_unit(trust, records, unit, found, case.files, case.now)?;
        if let Some(link) = links.iter().find(|link| link.followed.unit == unit)
            && !matches!(flaw, Some(Flaw::Dispute(_) | Flaw::Banned(_)))
            && let Some(piece) = link.banned_piece(found, trust, case.files)?
        {
            flaw = Some(Flaw::AtSource(Box::new(Flaw::Banned(piece))));
        }
        if let Some(flaw) = flaw {
            violations.push(Violation::Unit {
                unit: unit.clone(),
                found: found.digest,
                flaw,
            });
        }
    }
    // One signer's ban must reach the main branch, and work must go on while a second signature
    // is sought. So a range does not answer for banned files that it leaves as they were.
    if let Some(base) = case.base
        && violations
            .iter()
            .any(|violation| banned(violation).is_some())
    {
        let before = units_in(base, layout, Some(trust))?;
        let is_as_it_was = |(unit, digest): (&Unit, Digest)| {
            before
                .get(unit)
                .is_some_and(|old: &Found| old.digest == digest)
        };
        violations.retain(|violation| !banned(violation).is_some_and(is_as_it_was));
    }
    Ok(violations)
}

fn banned(violation: &Violation) -> Option<(&Unit, Digest)> {
    match violation {
        Violation::Unit { unit, found, flaw } if flaw.is_ban() => Some((unit, *found)),
        _ => None,
    }
}

/// Why one unit's files are not approved, if they are not.
pub fn judge_unit(
    trust: &Trust,
    records: &Records,
    unit: &Unit,
    found: &Found,
    files: &dyn Snapshot,
    now: Time,
) -> Result<Option<Flaw>> {
    if *unit == Unit::Policy {
        let signed = present_policy(trust).map(|policy| policy.files().digest_as(unit));
        let unsigned = (signed != Some(found.digest)).then_some(Flaw::Unsigned);
        return Ok(trust.disowned_policy().map(Flaw::Disowned).or(unsigned));
    }
    let on_file = match trust.judge(unit, found.digest, now) {
        Ok(on_file) => on_file,
        Err(flaw) => return Ok(Some(flaw)),
    };
    let wrong = first_not_as_shown(on_file, unit, found, files, trust, records)?;
    Ok(wrong.map(Flaw::NotAsShown))
}

/// Undoes the diffs of some approvals, newest first. Returns the first that does not fit.
pub(crate) fn first_not_as_shown(
    on_file: Vec<StatementId>,
    unit: &Unit,
    found: &Found,
    files: &dyn Snapshot,
    trust: &Trust,
    records: &Records,
) -> Result<Option<StatementId>> {
    if on_file.is_empty() {
        return Ok(None);
    }
    let mut text = files.content(&found.entries)?;
    for id in on_file {
        match undone(id, unit, &text, trust, records) {
            Some(earlier) => text = earlier,
            None => return Ok(Some(id)),
        }
    }
    Ok(None)
}
