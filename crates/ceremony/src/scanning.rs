//! What a review shows of each unit, and which of the scan's findings its signer must accept.

use std::collections::BTreeSet;

use base::error::Result;
use base::text::count;
use checkout::ScanHit;
use format::{BeforeAndAfter, Content, Statement, Unit};
use scan::{Family, Rule, Severity};

use crate::composing::{Composed, Step};
use crate::draft::{Draft, Source};
use crate::ground::Ground;
use sheet::{Changes, UnitChange};

/// Each unit against each head that it replaces. Where no head is good, all of it is shown.
pub(crate) fn changes_of(ground: &Ground, composed: &Composed) -> Result<Changes> {
    let mut changes = Changes::default();
    for (unit, step) in &composed.steps {
        if let Some(approved) = &step.approved {
            let before = if ground.has_lapsed(unit) {
                &Content::default()
            } else {
                approved
            };
            changes.units.push(between(ground, unit, before, step));
            continue;
        }
        let heads = composed.statement.under.first().map(|_| ground.heads(unit));
        let mut has_good_head = false;
        for head in heads.unwrap_or_default() {
            let Some(text) = ground.text_of(head, unit)? else {
                continue;
            };
            let is_good = ground.is_good(head, unit)? && !ground.has_lapsed(unit);
            has_good_head |= is_good;
            if is_good || (text != step.text && !text.is_empty()) {
                changes
                    .units
                    .push(between(ground, unit, &text, step).against(&ground.title(head)));
            }
        }
        if !has_good_head {
            changes
                .units
                .push(between(ground, unit, &Content::default(), step));
        }
    }
    Ok(changes)
}

pub(crate) fn between(ground: &Ground, unit: &Unit, before: &Content, step: &Step) -> UnitChange {
    let contents = BeforeAndAfter {
        before: before.clone(),
        after: step.text.clone(),
    };
    let mut change = UnitChange::between(ground.project, unit, &contents);
    for hit in &mut change.hits {
        hit.accepted = step.is_standing && !hides_text(hit.finding.rule);
    }
    change
}

fn hides_text(rule: Rule) -> bool {
    matches!(rule.family(), Family::Hidden | Family::LookAlike) || rule == Rule::OffScreen
}

/// Puts the rules of the scan's errors into a statement. Returns those that its signer must accept
/// by name. A question that is asked every time is answered without reading, so these are few.
pub(crate) fn accept_findings(
    ground: &Ground,
    draft: &Draft,
    statement: &mut Statement,
    changes: &mut Changes,
) -> BTreeSet<Rule> {
    let is_anyones = matches!(draft.source, Source::Proposal);
    let words = draft.words().rationale;
    changes
        .other_hits
        .extend(scan::text(&words).into_iter().map(|finding| {
            ScanHit {
                path: "the rationale".to_owned(),
                finding,
                accepted: false,
            }
            .in_signed_text()
        }));
    let cap = ground
        .verdict
        .policy()
        .map_or(usize::MAX, |policy| policy.settings.max_diff_lines);
    // A key's armour is long, and there is nothing in it to read.
    if is_anyones && statement.policy.is_none() && changes.lines_to_read() > cap {
        let message = format!(
            "{} to read; the cap is {cap}",
            count(changes.lines_to_read(), "line")
        );
        let finding = scan::Finding::whole_file(Rule::TooLarge, message);
        changes.other_hits.push(ScanHit {
            path: "the diff".to_owned(),
            finding,
            accepted: false,
        });
    }
    let mut needed = BTreeSet::new();
    for hit in changes.hits_mut() {
        let rule = hit.finding.rule;
        if rule.severity() != Severity::Error || !rule.is_acceptable() {
            continue;
        }
        let is_asked = match &draft.source {
            // That text was approved as it is.
            Source::Retreat => false,
            Source::Again(earlier) => !was_accepted(ground, *earlier, rule) && rule != Rule::Fence,
            Source::Countersign(record) if !record.statement.bans.is_empty() => false,
            _ => is_anyones || rule != Rule::Fence,
        };
        needed.extend((is_asked && !hit.accepted).then_some(rule));
        // The review calls a new power just that, and any other finding an error until it is named.
        hit.accepted |= !is_asked || rule.is_new_power();
        statement.accepted.insert(rule.id().to_owned());
    }
    needed
}

/// What a statement says that it accepts is believed only if our own program made it.
fn was_accepted(ground: &Ground, id: format::StatementId, rule: Rule) -> bool {
    let is_ours = ground
        .verdict
        .trust
        .as_ref()
        .is_some_and(|trust| !trust.rests_on_its_file(id));
    is_ours
        && ground
            .record(id)
            .is_some_and(|record| record.statement.accepted.contains(rule.id()))
}
