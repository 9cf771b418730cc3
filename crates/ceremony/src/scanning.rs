//! What a review shows of each unit, and which of the scan's findings its signer must accept.

use std::collections::BTreeSet;

use base::error::Result;
use base::text::count;
use checkout::ScanHit;
use format::{Content, Statement, StatementId, Unit};
use scan::{Family, Finding, Rule, Severity};
use sheet::{Changes, UnitChange};

use crate::composed::{Composed, NO_FILES, Step};
use crate::draft::{Draft, Source};
use crate::ground::Ground;
use crate::moves::moves_in;

/// Each unit against what its signer may take as read.
pub fn changes_of(ground: &Ground, source: &Source, composed: &Composed) -> Result<Changes> {
    // Where someone else has moved a text, the signer reads all of it.
    let moves = match source {
        Source::Edits => moves_in(ground, composed),
        _ => Default::default(),
    };
    let left = BTreeSet::from_iter(moves.values().map(|origin| &origin.unit));
    let mut units = Vec::new();
    for (unit, step) in composed
        .steps
        .iter()
        .filter(|(unit, _)| !left.contains(unit))
    {
        if let Some(origin) = moves.get(unit) {
            let label = format!("moved from {}", origin.unit);
            units.push(between(ground, unit, &origin.text, step).labelled(&label));
            continue;
        }
        match &step.approved {
            None if !composed.statement.is_root() => units.extend(by_head(ground, unit, step)?),
            Some(text) if !ground.has_lapsed(unit) => units.push(between(ground, unit, text, step)),
            _ => units.push(between(ground, unit, &NO_FILES, step)),
        }
    }
    Ok(Changes::of_units(units))
}

/// A unit against each head that it replaces. Where no head is good, all of it is shown too.
fn by_head(ground: &Ground, unit: &Unit, step: &Step) -> Result<Vec<UnitChange>> {
    let mut changes = Vec::new();
    let mut has_good_head = false;
    for head in ground.heads(unit) {
        let Some(text) = ground.text_of(head, unit)? else {
            continue;
        };
        let is_good = ground.is_good(head, unit)? && !ground.has_lapsed(unit);
        has_good_head |= is_good;
        if is_good || (text != step.text && !text.is_empty()) {
            let label = format!("against {}", ground.title(head));
            changes.push(between(ground, unit, &text, step).labelled(&label));
        }
    }
    if !has_good_head {
        changes.push(between(ground, unit, &NO_FILES, step));
    }
    Ok(changes)
}

/// The change from a text to that of a step.
pub fn between(ground: &Ground, unit: &Unit, before: &Content, step: &Step) -> UnitChange {
    let mut change = UnitChange::between(ground.project, unit, before, &step.text);
    for hit in &mut change.hits {
        hit.accepted = match hit.finding.rule {
            // Only its hash is published.
            Rule::Secret => step.is_installed,
            rule => step.is_standing && !hides_text(rule),
        };
    }
    change
}

fn hides_text(rule: Rule) -> bool {
    matches!(rule.family(), Family::Hidden | Family::LookAlike) || rule == Rule::OffScreen
}

/// Puts the rules of the scan's errors into a statement. Returns those that its signer must accept
/// by name.
pub fn accept_findings(
    ground: &Ground,
    draft: &Draft,
    statement: &mut Statement,
    changes: &mut Changes,
) -> BTreeSet<Rule> {
    for finding in scan::text(&draft.rationale()) {
        changes.other_hits.push(hit_in("the rationale", finding));
    }
    // A key's armour is long, and there is nothing in it to read.
    if matches!(draft.source, Source::Proposal) && statement.policy.is_none() {
        changes.other_hits.extend(over_the_cap(ground, changes));
    }
    let mut needed = BTreeSet::new();
    for hit in changes.hits_mut() {
        let rule = hit.finding.rule;
        if rule.severity() != Severity::Error || !rule.is_acceptable() {
            continue;
        }
        let is_asked = is_asked(ground, &draft.source, rule);
        needed.extend((is_asked && !hit.accepted).then_some(rule));
        // The review calls a new power just that, and any other finding an error until it is named.
        hit.accepted |= !is_asked || rule.is_new_power();
        statement.accepted.insert(rule.id().to_owned());
    }
    needed
}

fn hit_in(place: &str, finding: Finding) -> ScanHit {
    let hit = ScanHit {
        path: place.to_owned(),
        finding,
        accepted: false,
    };
    hit.in_signed_text()
}

fn over_the_cap(ground: &Ground, changes: &Changes) -> Option<ScanHit> {
    let cap = ground.verdict.policy()?.settings.max_diff_lines;
    let lines = changes.lines_to_read();
    let message = format!("{} to read; the cap is {cap}", count(lines, "line"));
    (lines > cap).then(|| hit_in("the diff", Finding::whole_file(Rule::TooLarge, message)))
}

/// A question that is asked every time is answered without reading. So a signer is not asked about
/// their own code fences, nor about what a signer has accepted before.
fn is_asked(ground: &Ground, source: &Source, rule: Rule) -> bool {
    match source {
        Source::Proposal => true,
        Source::Approved => false,
        Source::Countersign(record) if !record.statement.bans.is_empty() => false,
        Source::Again(earlier) if was_accepted(ground, *earlier, rule) => false,
        _ => rule != Rule::Fence,
    }
}

/// What a statement says that it accepts is believed only if our own program made it.
fn was_accepted(ground: &Ground, id: StatementId, rule: Rule) -> bool {
    let both = ground.verdict.trust.as_ref().zip(ground.record(id));
    both.is_some_and(|(trust, record)| {
        !trust.rests_on_its_file(id) && record.statement.accepted.contains(rule.id())
    })
}
