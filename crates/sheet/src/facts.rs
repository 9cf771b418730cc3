//! What the Owner must know last, just above the prompt.

use base::error::Result;
use base::text::{count, moment};
use format::{Digest, Statement, Status};

use crate::changes::size_of;
use crate::{Changes, Line, Tone};
use owner::proposals::{Dossier, Store, accepted_by};

pub fn fact(tone: Tone, name: &str, value: impl Into<String>) -> Line {
    Line::of(Tone::Bold, format!("{name:<11}")).and(tone, value)
}

/// For a statement that is about to be signed.
pub fn of_statement(store: &Store, statement: &Statement, changes: &Changes) -> Vec<Line> {
    let mut facts = vec![fact(Tone::Plain, "size", size_of(&changes.units))];
    facts.extend(terms(store, statement));
    facts.extend(of_bans(store, changes));
    facts.push(match statement.ready {
        Some(ready) if ready <= store.project.now => {
            fact(Tone::Plain, "promotion", "as soon as it is signed")
        }
        Some(ready) => fact(Tone::Plain, "promotion", format!("from {}", moment(ready))),
        None => fact(Tone::Warning, "in force", "as soon as it is signed"),
    });
    facts
}

/// For a proposal on the disk. Only a statement that a signer has signed is taken at its word.
pub fn of_dossier(store: &Store, dossier: &Dossier, changes: &Changes) -> Result<Vec<Line>> {
    let stored = &dossier.stored;
    let mut facts = vec![
        fact(Tone::Plain, "status", stored.status.name()),
        fact(Tone::Plain, "size", size_of(&changes.units)),
    ];
    let asked = Vec::from_iter(accepted_by(stored));
    match stored.statement() {
        Some(statement) => facts.extend(terms(store, statement)),
        None if asked.is_empty() => {}
        None => facts.push(fact(
            Tone::Warning,
            "asks",
            format!("the signer to accept {}", asked.join(", ")),
        )),
    }
    if !stored.status.is_final() {
        facts.extend(of_bans(store, changes));
    }

    for signer in &dossier.signers {
        let text = format!(
            "{} ({}) on {}",
            signer.name,
            signer.fingerprint,
            moment(signer.signed_at)
        );
        facts.push(fact(Tone::Good, "signed", text));
    }
    if dossier.signers.is_empty() {
        let objections = store.objections_beside(&stored.proposal.name)?;
        facts.push(match stored.status {
            Status::Promoted | Status::Shadow => {
                let format = stored.proposal.header.format();
                fact(
                    Tone::Warning,
                    "signed",
                    format!("unverified: it is of format {format}, and approves nothing now"),
                )
            }
            _ if objections.is_empty() => fact(Tone::Plain, "signed", "not yet"),
            _ => fact(Tone::Bad, "signed", "unverified: no valid signature"),
        });
        facts.extend(
            objections
                .iter()
                .filter(|_| !stored.status.is_final())
                .map(|why| fact(Tone::Bad, "", why)),
        );
    }
    Ok(facts)
}

/// All that a statement says beside its units' texts and its time.
pub fn terms(store: &Store, statement: &Statement) -> Vec<Line> {
    let mut facts = Vec::new();
    if statement.is_root() {
        facts.push(fact(
            Tone::Warning,
            "root",
            "all later approvals in this repository rest on it",
        ));
    }
    if let Some(migration) = &statement.migrates {
        facts.push(fact(
            Tone::Warning,
            "migrates",
            format!("from commit {}", migration.commit),
        ));
    }
    if statement.under.len() > 1 {
        let rivals = Vec::from_iter(statement.under.iter().map(|id| store.title(*id)));
        facts.push(fact(
            Tone::Warning,
            "settles",
            format!("the rival policies {}", rivals.join(", ")),
        ));
    }
    if !statement.accepted.is_empty() {
        let rules = Vec::from_iter(statement.accepted.iter().map(String::as_str));
        facts.push(fact(Tone::Warning, "accepts", rules.join(", ")));
    }
    facts.extend(
        statement
            .bans
            .iter()
            .map(|text| fact(Tone::Warning, "bans", described(store, *text))),
    );
    for id in &statement.retires {
        facts.push(fact(Tone::Warning, "retires", store.title(*id)));
    }
    let waiting = store.waiting();
    for (unit, old) in statement
        .replaced()
        .filter(|(_, old)| waiting.contains(old))
    {
        let name = if statement.ready.is_some() {
            "builds on"
        } else {
            "replaces"
        };
        facts.push(fact(
            Tone::Warning,
            name,
            format!("{}, in shadow for {}", store.title(old), unit.slug()),
        ));
    }
    for (unit, _) in statement
        .changes
        .iter()
        .filter(|(_, change)| change.installed)
    {
        facts.push(fact(
            Tone::Warning,
            "installed",
            format!("{unit}, which git does not hold"),
        ));
    }
    if let Some(reason) = &statement.reason {
        facts.push(fact(Tone::Warning, "waives", format!("the wait: {reason}")));
    }
    facts
}

/// A text, by the first approval of it that this clone has.
fn described(store: &Store, text: Digest) -> String {
    let entries = store
        .trust
        .into_iter()
        .flat_map(|trust| trust.ledger().values());
    let approvals = entries.flat_map(|entry| {
        let own = entry
            .statement
            .changes
            .iter()
            .filter(|(_, change)| change.digest == text);
        own.map(|(unit, _)| (entry.statement.name.id(), unit))
    });
    match approvals.min() {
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
        if trust.bans().contains(&digest) {
            let ban = trust
                .banning()
                .find(|(_, entry)| entry.statement.bans.contains(&digest));
            let by = ban.map_or("the default branch".to_owned(), |(id, _)| store.title(id));
            let text = format!("{by} revoked this very text of {}", change.unit);
            facts.push(fact(Tone::Bad, "revoked", text));
        }
    }
    facts
}

pub fn of_range(changes: &Changes, proposals: usize) -> Vec<Line> {
    let mut facts = vec![fact(Tone::Plain, "size", size_of(&changes.units))];
    if proposals > 0 {
        facts.push(fact(Tone::Plain, "brings", count(proposals, "proposal")));
    }
    facts.push(fact(
        Tone::Dim,
        "note",
        "no signature was checked here; `skill-patch verify` says what is signed",
    ));
    facts
}
