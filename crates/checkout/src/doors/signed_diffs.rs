//! The scan of a diff that a range brings with a plain gpg signature. No command of ours need have
//! seen such a diff, and its signer cannot have seen text that is hidden in it.

use base::error::Result;
use format::diff::{Diff, Sign};
use format::{Content, File, Mode, Proposal, Record, Unit};
use gate::{Case, Records, Verdict, ledger_of};
use ledger::{Ids, Trust};

use crate::screen::{ScanHit, screen};
use crate::{Finding, Rule, sign_command};

/// One refusal for each such diff that fails the scan or the size cap.
pub fn scan(case: &Case, verdict: &Verdict, trust: &Trust) -> Result<Vec<Finding>> {
    let (Some(base), Some(policy)) = (case.base, verdict.policy()) else {
        return Ok(Vec::new());
    };
    let mut brought = in_effect(trust);
    if !brought.is_empty() {
        let ledger = ledger_of(Records::read(base)?.all(), case.verifier);
        let before = Trust::new(ledger, trust.root());
        brought.retain(|id| !before.counted().contains(id));
    }
    let mut findings = Vec::new();
    for record in brought
        .iter()
        .filter_map(|id| verdict.records.by_id.get(id))
    {
        let mut units = record.statement.changes.keys();
        let (Some(file), Some(unit)) = (&record.signed_file, units.next()) else {
            continue;
        };
        let proposal = Proposal::parse(record.name(), file.bytes.clone())?;
        let (before, after) = texts(record, &proposal.diff, case, verdict)?;
        let accepted = &record.statement.accepted;
        let mut hits = screen(&proposal, &before, &after, &policy.settings, accepted);
        hits.retain(ScanHit::blocks);
        if !hits.is_empty() {
            findings.push(refusal(record, unit, trust.is_waiting(record.id), &hits));
        }
    }
    Ok(findings)
}

/// The statements that rest on a signed file, and whose text is live or could become so.
fn in_effect(trust: &Trust) -> Ids {
    let mut all = trust.counted().clone();
    all.retain(|id| trust.is_waiting(*id));
    for (unit, heads) in trust.heads() {
        all.extend(heads.iter().flat_map(|head| trust.rested_on(*head, unit)));
    }
    all.retain(|id| trust.rests_on_its_file(*id));
    all
}

/// The text before a diff, and after it. These are whole files where the live ones give them, since
/// a few lines cannot show what they stand in.
fn texts(
    record: &Record,
    diff: &Diff,
    case: &Case,
    verdict: &Verdict,
) -> Result<(Content, Content)> {
    let mut live = Content::default();
    let mut is_live = true;
    for (unit, change) in &record.statement.changes {
        let found = verdict.units.get(unit).cloned().unwrap_or_default();
        is_live &= found.digest == change.digest;
        live.files.extend(case.files.content(&found.entries)?.files);
    }
    let whole = match is_live {
        true => diff.unapply(&live).map(|before| (before, live)),
        false => diff.apply(&live).map(|after| (live, after)),
    };
    Ok(whole.unwrap_or_else(|_| (side(diff, Sign::Added), side(diff, Sign::Removed))))
}

/// The lines that a diff shows of the text before it, or after it.
fn side(diff: &Diff, without: Sign) -> Content {
    let files = diff.files.iter().map(|file| {
        let lines = file.side_without(without).into_bytes();
        (file.path.clone(), File::new(Mode::Plain, lines))
    });
    files.collect()
}

fn refusal(record: &Record, unit: &Unit, is_waiting: bool, hits: &[ScanHit]) -> Finding {
    let id = record.statement.name.id();
    let help = match is_waiting {
        true => format!("the Owner withdraws it: skill-patch retire {id}"),
        false => format!(
            "put the wanted text in place, and the Owner signs it: {}",
            sign_command(unit)
        ),
    };
    Finding::error(Rule::Scan, unit, format!("{id} fails the scan"))
        .notes(hits.iter().map(ScanHit::describe))
        .about([record.name().record_path()])
        .help(help)
}
