//! What the Owner must know last, just above the prompt.

use base::error::Result;
use base::text::{count, moment};
use format::{Digest, Statement, Status};
use owner::proposals::{Dossier, Store, Stored, accepted_by};

use crate::changes::{Changes, size_of};
use crate::lines::{Line, Tone};

fn plain(name: &str, value: impl Into<String>) -> Line {
    Line::fact(Tone::Plain, name, value)
}

fn warning(name: &str, value: impl Into<String>) -> Line {
    Line::fact(Tone::Warning, name, value)
}

/// For a statement that is about to be signed.
pub fn of_statement(store: &Store, statement: &Statement, changes: &Changes) -> Vec<Line> {
    let mut facts = vec![plain("size", size_of(&changes.units))];
    facts.extend(terms(store, statement));
    facts.extend(of_bans(store, changes));
    facts.push(match statement.ready {
        Some(ready) if ready <= store.project.now => plain("promotion", "as soon as it is signed"),
        Some(ready) => plain("promotion", format!("from {}", moment(ready))),
        None => warning("in force", "as soon as it is signed"),
    });
    facts
}

/// For a proposal on the disk. Only a statement that a signer has signed is taken at its word.
pub fn of_dossier(store: &Store, dossier: &Dossier, changes: &Changes) -> Result<Vec<Line>> {
    let stored = &dossier.stored;
    let mut facts = vec![
        plain("status", stored.status.name()),
        plain("size", size_of(&changes.units)),
    ];
    let asked = Vec::from_iter(accepted_by(stored)).join(", ");
    match stored.statement() {
        Some(statement) => facts.extend(terms(store, statement)),
        None if asked.is_empty() => {}
        None => facts.push(warning("asks", format!("the signer to accept {asked}"))),
    }
    if !stored.status.is_final() {
        facts.extend(of_bans(store, changes));
    }
    for signer in &dossier.signers {
        let (name, key, time) = (&signer.name, &signer.fingerprint, moment(signer.signed_at));
        let text = format!("{name} ({key}) on {time}");
        facts.push(Line::fact(Tone::Good, "signed", text));
    }
    if dossier.signers.is_empty() {
        facts.extend(of_unsigned(store, stored)?);
    }
    Ok(facts)
}

fn of_unsigned(store: &Store, stored: &Stored) -> Result<Vec<Line>> {
    let objections = store.objections_beside(&stored.proposal.name)?;
    let mut facts = vec![match stored.status {
        Status::Promoted | Status::Shadow => {
            let format = stored.proposal.header.format();
            let text = format!("unverified: it is of format {format}, and approves nothing now");
            warning("signed", text)
        }
        _ if objections.is_empty() => plain("signed", "not yet"),
        _ => Line::fact(Tone::Bad, "signed", "unverified: no valid signature"),
    }];
    if !stored.status.is_final() {
        facts.extend(objections.iter().map(|why| Line::fact(Tone::Bad, "", why)));
    }
    Ok(facts)
}

/// All that a statement says beside its units' texts and its time.
pub fn terms(store: &Store, statement: &Statement) -> Vec<Line> {
    let mut terms = Vec::new();
    if statement.is_root() {
        terms.push((
            "root",
            "all later approvals in this repository rest on it".to_owned(),
        ));
    }
    if let Some(migration) = &statement.migrates {
        terms.push(("migrates", format!("from commit {}", migration.commit)));
    }
    if statement.under.len() > 1 {
        let rivals = Vec::from_iter(statement.under.iter().map(|id| store.title(*id))).join(", ");
        terms.push(("settles", format!("the rival policies {rivals}")));
    }
    if !statement.accepted.is_empty() {
        let rules = Vec::from_iter(statement.accepted.clone());
        terms.push(("accepts", rules.join(", ")));
    }
    for text in &statement.bans {
        terms.push(("bans", described(store, *text)));
    }
    for id in &statement.retires {
        terms.push(("retires", store.title(*id)));
    }
    let waiting = store.waiting();
    for (unit, old) in statement.replaced() {
        if waiting.contains(&old) {
            let name = statement.ready.map_or("replaces", |_| "builds on");
            let text = format!("{}, in shadow for {}", store.title(old), unit.slug());
            terms.push((name, text));
        }
    }
    for (unit, change) in &statement.changes {
        if change.installed {
            terms.push(("installed", format!("{unit}, which git does not hold")));
        }
    }
    if let Some(reason) = &statement.reason {
        terms.push(("waives", format!("the wait: {reason}")));
    }
    Vec::from_iter(terms.into_iter().map(|(name, text)| warning(name, text)))
}

/// A text, by the first approval of it that this clone has.
fn described(store: &Store, text: Digest) -> String {
    let mut approvals = Vec::new();
    for entry in store.trust.iter().flat_map(|trust| trust.ledger().values()) {
        let changes = entry.statement.changes.iter();
        let own = changes.filter(|(_, change)| change.digest == text);
        approvals.extend(own.map(|(unit, _)| (entry.statement.name.id(), unit)));
    }
    match approvals.iter().min() {
        Some((id, unit)) => format!("{unit} as of {id}"),
        None => format!("the text with the digest {:.12}", text.to_string()),
    }
}

/// Says so if a change would bring back a text that a signer has banned.
fn of_bans(store: &Store, changes: &Changes) -> Vec<Line> {
    let mut facts = Vec::new();
    for change in &changes.units {
        let (Some(trust), Some(contents)) = (store.trust, &change.contents) else {
            continue;
        };
        let digest = contents.after.digest_as(&change.unit);
        if trust.is_banned(&change.unit, digest) {
            let mut banning = trust.banning();
            let ban = banning.find(|(_, entry)| entry.statement.bans.contains(&digest));
            let by = ban.map_or(checkout::BANNED_ELSEWHERE.to_owned(), |(id, _)| {
                store.title(id)
            });
            let text = format!("{by} revoked this very text of {}", change.unit);
            facts.push(Line::fact(Tone::Bad, "revoked", text));
        }
    }
    facts
}

/// For a branch that brings some proposals.
pub fn of_range(changes: &Changes, proposals: usize) -> Vec<Line> {
    let mut facts = vec![plain("size", size_of(&changes.units))];
    if proposals > 0 {
        facts.push(plain("brings", count(proposals, "proposal")));
    }
    let note = "no signature was checked here; `skill-patch verify` says what is signed";
    facts.push(Line::fact(Tone::Dim, "note", note));
    facts
}
