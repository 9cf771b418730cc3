//! The specification's way to sign: taking in what plain gpg made of a proposal's file.
//!
//! No program of ours showed that file to its signer. So this works out again the statement that
//! the file names, scans the change, and takes only a diff that shows all that it does.

use std::path::PathBuf;

use base::error::{Error, Result, Violation};
use base::limits;
use base::text::count;
use format::{
    BeforeAndAfter, EnvelopeSignature, FORMAT, Proposal, Record, SignedFile, Status, Unit,
};
use serde_json::json;
use system::disk::{self, Batch};

use super::signers::with_plain_lines;
use super::{Dossier, Store, newly_guarded, redraft};

/// Puts the signatures in `files`, or else the one beside the proposal, into its record. Those that
/// fall short of the threshold are kept too.
pub fn apply(store: &Store, dossier: &Dossier, files: &[PathBuf]) -> Result<()> {
    dossier.require_open()?;
    let signatures = signatures_in(store, dossier, files)?;
    if dossier.stored.status == Status::Shadow {
        dossier.require_sound(store.project)?;
        return Ok(());
    }
    if signatures.is_empty() {
        return Err(dossier.too_few_signatures());
    }
    let contents = dossier.require_sound(store.project)?;
    let mut record = record_for(store, dossier, contents)?;

    let proposal = &dossier.stored.proposal;
    let mut signed = record
        .signed_file
        .take()
        .filter(|file| file.bytes == proposal.bytes);
    let signed = signed.get_or_insert_with(|| SignedFile {
        bytes: proposal.bytes.clone(),
        signatures: Vec::new(),
    });
    // What is not a signer's is dropped, so that nobody can fill the record up.
    signed.signatures.retain(|known| {
        !store
            .signers_of_file(&proposal.bytes, &known.sig)
            .is_empty()
    });
    for signature in &signatures {
        if !signed
            .signatures
            .iter()
            .any(|known| known.keyid == signature.keyid)
        {
            signed.signatures.push(signature.clone());
        }
    }
    record.signed_file = Some(signed.clone());
    record.is_promoted = false;

    let mut batch = Batch::new(&store.project.site.root);
    batch.write(&proposal.name.record_path(), &record.to_bytes());
    if store.signers_beside(proposal)?.is_empty() {
        // So that `gpg --verify` works on the proposal, wherever the signature came from.
        batch.write(&proposal.name.signature_path(), &signatures[0].sig);
    }
    batch.commit()?;
    log(store, dossier)
}

/// The record that a signature on a proposal's file would go into, or why there can be none.
fn record_for(store: &Store, dossier: &Dossier, contents: &BeforeAndAfter) -> Result<Record> {
    require_plain(store, dossier, contents)?;
    let record = record_of(store, dossier, contents)?;
    require_no_rival(store, dossier, &record)?;
    require_no_ban(store, &record)?;
    Ok(record)
}

impl Dossier {
    /// Whether a signature from plain gpg can approve it.
    pub fn can_be_applied(&self, store: &Store) -> bool {
        let contents = self.contents.as_ref();
        contents.is_ok_and(|contents| record_for(store, self, contents).is_ok())
    }

    pub fn too_few_signatures(&self) -> Error {
        let id = &self.handle;
        let has = count(self.signers.len(), "valid signature");
        let needs = self.policy.settings.threshold;
        Error::new(
            Violation::Signature,
            format!("{id} has {has} and needs {needs}"),
        )
        .help(format!("a signer runs: skill-patch sign {id}"))
    }
}

/// The signatures in `files`, and the one beside the proposal. Each must be a signer's. Only
/// a proposal that has others can do without the one beside it.
pub fn signatures_in(
    store: &Store,
    dossier: &Dossier,
    files: &[PathBuf],
) -> Result<Vec<EnvelopeSignature>> {
    let mut signatures = Vec::new();
    for file in files {
        let bytes = disk::read_argument(file, limits::SIGNATURE_BYTES)
            .map_err(|error| error.with_kind(Violation::Signature))?;
        signatures.push(checked(
            store,
            dossier,
            with_plain_lines(&bytes),
            &file.display().to_string(),
        )?);
    }
    let name = &dossier.stored.proposal.name;
    if let Some(beside) = store.signature_beside(name)? {
        match checked(store, dossier, beside, &name.signature_path()) {
            Ok(signature) => signatures.push(signature),
            Err(error) if signatures.is_empty() && dossier.signers.is_empty() => return Err(error),
            Err(_) => {}
        }
    }
    Ok(signatures)
}

fn checked(
    store: &Store,
    dossier: &Dossier,
    signature: Vec<u8>,
    source: &str,
) -> Result<EnvelopeSignature> {
    let file = &dossier.stored.proposal.bytes;
    if let Some(signer) = store.signers_of_file(file, &signature).first() {
        return Ok(EnvelopeSignature {
            keyid: signer.fingerprint.to_string(),
            sig: signature,
        });
    }
    if let Some(report) = store.project.reformatted(&dossier.stored.proposal.name) {
        return Err(report.with_kind(Violation::Signature));
    }
    let message = format!("{source} is not a signer's signature of {}", dossier.id());
    let error = Error {
        notes: store.objections(file, &signature),
        ..Error::new(Violation::Signature, message)
    };
    Err(error.help(format!("sign it: skill-patch sign {}", dossier.handle)))
}

/// Refuses a proposal that does more than its file shows.
fn require_plain(store: &Store, dossier: &Dossier, contents: &BeforeAndAfter) -> Result<()> {
    let stored = &dossier.stored;
    let is_special = stored.statement().is_some_and(|statement| {
        let mends_dispute = statement
            .changes
            .values()
            .any(|change| change.replaces.len() > 1);
        mends_dispute
            || !statement.bans.is_empty()
            || !statement.retires.is_empty()
            || statement.ready.is_none()
    });
    let unseen = stored
        .proposal
        .diff
        .files
        .iter()
        .find(|patch| !patch.shows_its_text());
    let why = if stored.proposal.header.format() < FORMAT {
        "is of an older format, which does not name this repository".to_owned()
    } else if stored.units.contains(&Unit::Policy) {
        "changes the policy".to_owned()
    } else if is_special || stored.units.is_empty() {
        "does more than its diff shows".to_owned()
    } else if let Some(unit) = stored.units.iter().find(|unit| store.has_lapsed(unit)) {
        format!("builds on text of {unit} that only an expired key has approved")
    } else if let Some(patch) = unseen {
        format!("does not show the text of {}", patch.path)
    } else if let Some((unit, _)) = newly_guarded(store.project, contents)?.first() {
        format!("brings in {unit}, which its diff does not show")
    } else {
        return Ok(());
    };
    let id = &dossier.handle;
    let error = Error::refused(format!(
        "{id} {why}, so a signature on its file cannot approve it"
    ))
    .help(format!("a signer runs: skill-patch sign {id}"));
    Err(match stored.proposal.header.format() {
        FORMAT => error,
        _ => error.help(format!("or {}", redraft(stored))),
    })
}

/// The record of the statement that the file names, if that is the one which its diff calls for.
fn record_of(store: &Store, dossier: &Dossier, contents: &BeforeAndAfter) -> Result<Record> {
    let stored = &dossier.stored;
    let current = store.project.trust()?.current();
    let known = stored
        .record
        .as_ref()
        .filter(|record| record.statement.under == *current);
    // A signer's own program made that statement.
    if let Some(record) = known.filter(|_| dossier.is_from_ceremony()) {
        return Ok(record.clone());
    }
    let id = &dossier.handle;
    let other = || {
        Error::refused(format!(
            "{id} names a statement other than the one that its diff calls for"
        ))
        .note("it was edited after it was drafted, or the policy or an approval has changed since")
        .help(format!("a signer runs: skill-patch sign {id}"))
        .help(format!("or {}", redraft(stored)))
    };
    let Proposal {
        name,
        header,
        bytes,
        sha,
        ..
    } = &stored.proposal;
    let named = stored.proposal.statement().ok_or_else(other)?;
    let made = header
        .proposed_at
        .as_ref()
        .and_then(|time| time.parse().ok())
        .ok_or_else(other)?;
    let accepted = header.accepted.iter().flatten().cloned().collect();
    let mut statement = store.plain_statement(
        name.without(named),
        made,
        accepted,
        stored.units.iter(),
        &contents.after,
    )?;
    statement.diff = *sha;
    statement.proposal = Proposal::hash_for(bytes, named).ok_or_else(other)?;

    let record = Record::of(statement);
    if record.id != named || record.name() != *name {
        return Err(other());
    }
    Ok(known.cloned().unwrap_or(record))
}

/// Two that wait side by side would be in dispute once both were promoted.
fn require_no_rival(store: &Store, dossier: &Dossier, record: &Record) -> Result<()> {
    let below = store.built_on(record.id);
    for unit in &dossier.stored.units {
        let rival = store
            .waiting_for(unit)
            .into_iter()
            .find(|other| !below.contains(other));
        if let Some(rival) = rival.and_then(|rival| store.record(rival)) {
            let (id, rival) = (&dossier.handle, store.handle(&rival.name()));
            return Err(Error::refused(format!(
                "{rival} is already in shadow for {unit}, and {id} does not build on it"
            ))
            .help(format!(
                "a signer builds this one on it: skill-patch sign {id}"
            ))
            .help(format!("or drops that one: skill-patch retire {rival}")));
        }
    }
    Ok(())
}

fn require_no_ban(store: &Store, record: &Record) -> Result<()> {
    let bans = store.project.trust()?.bans();
    let mut changes = record.statement.changes.iter();
    match changes.find(|(_, change)| bans.contains(&change.digest)) {
        Some((unit, _)) => Err(Error::refused(format!(
            "a signer revoked this very text of {unit}"
        ))
        .help("to bring it back, change it and propose that")),
        None => Ok(()),
    }
}

fn log(store: &Store, dossier: &Dossier) -> Result<()> {
    let project = store.project.reopen()?;
    let applied = Dossier::open(&project, &dossier.stored.proposal.name)?;
    if applied.stored.status == Status::Shadow {
        return applied.log_applied(&project, true);
    }
    let signers = Vec::from_iter(applied.signers.iter().map(|signer| &signer.fingerprint));
    applied.log(
        &project,
        "skill_patch_signed",
        json!({"signer_fingerprints": signers}),
    )
}
