//! The specification's way to sign: taking in what plain gpg made of a proposal's file.
//!
//! No program of ours showed that file to its signer. So this works out again the statement that
//! the file names, scans the change, and takes only a diff that shows all that it does.

use std::fmt::Display;
use std::path::PathBuf;

use base::error::{Error, Result, Violation};
use base::limits;
use base::text::quote;
use format::{
    BeforeAndAfter, Content, EnvelopeSignature, FORMAT, Proposal, Record, SignedFile, Statement,
    Status, Unit,
};
use gate::Snapshot;
use system::disk::{self, Batch};

use super::dossier::Dossier;
use super::events::Event;
use super::signers::with_plain_lines;
use super::store::Store;
use super::stored::{Stored, redraft};
use super::texts::newly_guarded;

/// Puts the signatures in `files`, or else the one beside the proposal, into its record, and
/// returns the proposal as it is in shadow. Signatures that fall short of the threshold are kept too.
pub fn apply(store: &Store, dossier: Dossier, files: &[PathBuf]) -> Result<Dossier> {
    let (project, proposal) = (store.project, &dossier.stored.proposal);
    dossier.require_open()?;
    let signatures = signatures_in(store, &dossier, files)?;
    if dossier.stored.status == Status::Shadow {
        dossier.require_sound(project)?;
        return Ok(dossier);
    }
    let Some(first) = signatures.first() else {
        return Err(dossier.too_few_signatures());
    };
    let record = record_for(store, &dossier, dossier.require_sound(project)?)?;
    let record = Record {
        signed_file: Some(signed_file(store, &record, proposal, &signatures)),
        is_promoted: false,
        ..record
    };

    let mut batch = Batch::new(&project.site.root);
    batch.write(&proposal.name.record_path(), &record.to_bytes());
    if store.signers_beside(proposal)?.is_empty() {
        // So that `gpg --verify` works on the proposal, wherever the signature came from.
        batch.write(&proposal.name.signature_path(), &first.sig);
    }
    batch.commit()?;

    let applied = Dossier::open(&project.reopen()?, &proposal.name)?;
    if applied.stored.status == Status::Shadow {
        applied.log(project, &applied.applied(true))?;
        return Ok(applied);
    }
    let signers = applied.signers.iter().map(|signer| &signer.fingerprint);
    let signer_fingerprints = signers.collect();
    applied.log(
        project,
        &Event::Signed {
            signer_fingerprints,
        },
    )?;
    let error = applied.too_few_signatures();
    Err(error.note("the signatures so far are kept in its record"))
}

/// A proposal's file with the signatures that its record has, and the `new` ones of other keys.
fn signed_file(
    store: &Store,
    record: &Record,
    proposal: &Proposal,
    new: &[EnvelopeSignature],
) -> SignedFile {
    let bytes = proposal.bytes.clone();
    let mut signatures = match &record.signed_file {
        Some(file) if file.bytes == bytes => file.signatures.clone(),
        _ => Vec::new(),
    };
    // What is not a signer's is dropped, so that nobody can fill the record up.
    signatures.retain(|known| !store.signers_of_file(&bytes, &known.sig).is_empty());
    for added in new {
        if signatures.iter().all(|known| known.keyid != added.keyid) {
            signatures.push(added.clone());
        }
    }
    SignedFile { bytes, signatures }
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
        let signature = with_plain_lines(&bytes);
        signatures.push(checked(store, dossier, signature, file.display())?);
    }
    let name = &dossier.stored.proposal.name;
    let path = name.signature_path();
    if store.project.live()?.has(&path)? {
        let beside = store.signature_beside(name)?.ok_or_else(|| {
            let limit = limits::describe(limits::SIGNATURE_BYTES);
            Error::new(
                Violation::Signature,
                format!("{path} is not an ordinary file of at most {limit}"),
            )
            .help(format!(
                "make a detached signature: gpg --yes --armor --detach-sign {}",
                quote(&store.project.spelled_from_here(&name.text_path()))
            ))
        });
        match beside.and_then(|beside| checked(store, dossier, beside, &path)) {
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
    sig: Vec<u8>,
    source: impl Display,
) -> Result<EnvelopeSignature> {
    let Proposal { name, bytes, .. } = &dossier.stored.proposal;
    if let Some(signer) = store.signers_of_file(bytes, &sig).first() {
        let keyid = signer.fingerprint.to_string();
        return Ok(EnvelopeSignature { keyid, sig });
    }
    if let Some(report) = store.project.reformatted(name) {
        return Err(report.with_kind(Violation::Signature));
    }
    let message = format!("{source} is not a signer's signature of {}", dossier.id());
    let error = Error {
        notes: store.objections(bytes, &sig),
        ..Error::new(Violation::Signature, message)
    };
    Err(error.help(format!("sign it: skill-patch sign {}", dossier.handle)))
}

/// The record that a signature on a proposal's file would go into, or why there can be none.
pub(super) fn record_for(
    store: &Store,
    dossier: &Dossier,
    contents: &BeforeAndAfter,
) -> Result<Record> {
    require_plain(store, dossier, contents)?;
    let record = record_of(store, dossier, &contents.after)?;
    require_no_rival(store, dossier, &record)?;
    require_no_ban(store, &record)?;
    Ok(record)
}

/// Refuses a proposal that does more than its file shows.
fn require_plain(store: &Store, dossier: &Dossier, contents: &BeforeAndAfter) -> Result<()> {
    let stored @ Stored {
        proposal, units, ..
    } = &dossier.stored;
    let is_older = proposal.header.format() < FORMAT;
    let mut patches = proposal.diff.files.iter();
    let why = if is_older {
        "is of an older format, which does not name this repository".to_owned()
    } else if units.contains(&Unit::Policy) {
        "changes the policy".to_owned()
    } else if units.is_empty() || stored.statement().is_some_and(is_more_than_a_diff) {
        "does more than its diff shows".to_owned()
    } else if let Some(unit) = units.iter().find(|unit| store.has_lapsed(unit)) {
        format!("builds on text of {unit} that only an expired key has approved")
    } else if let Some(patch) = patches.find(|patch| !patch.shows_its_text()) {
        format!("does not show the text of {}", patch.path)
    } else if let Some((unit, _)) = newly_guarded(store.project, contents)?.first() {
        format!("brings in {unit}, which its diff does not show")
    } else {
        return Ok(());
    };
    let id = &dossier.handle;
    let message = format!("{id} {why}, so a signature on its file cannot approve it");
    let mut error = Error::refused(message).help(format!("a signer runs: skill-patch sign {id}"));
    if is_older {
        error = error.help(format!("or {}", redraft(stored)));
    }
    Err(error)
}

/// Whether a statement mends a dispute, bans, retires, or skips the wait.
fn is_more_than_a_diff(statement: &Statement) -> bool {
    let mut changes = statement.changes.values();
    changes.any(|change| change.replaces.len() > 1)
        || !statement.bans.is_empty()
        || !statement.retires.is_empty()
        || statement.ready.is_none()
}

/// The record of the statement that the file names, if that is the one which its diff calls for.
fn record_of(store: &Store, dossier: &Dossier, after: &Content) -> Result<Record> {
    let (id, stored) = (&dossier.handle, &dossier.stored);
    let current = store.project.trust()?.current();
    let known = stored.record.clone();
    let known = known.filter(|record| record.statement.under == *current);
    // A signer's own program made that statement.
    if let (Some(record), true) = (&known, dossier.is_from_ceremony()) {
        return Ok(record.clone());
    }
    if let Some(record) = worked_out_again(store, stored, after)? {
        return Ok(known.unwrap_or(record));
    }
    let message = format!("{id} names a statement other than the one that its diff calls for");
    Err(Error::refused(message)
        .note("it was edited after it was drafted, or the policy or an approval has changed since")
        .help(format!("a signer runs: skill-patch sign {id}"))
        .help(format!("or {}", redraft(stored))))
}

/// `None` unless the file names the very statement that `propose` would make of it today.
fn worked_out_again(store: &Store, stored: &Stored, after: &Content) -> Result<Option<Record>> {
    let proposal = &stored.proposal;
    let made = proposal.header.proposed_at.as_deref().map(str::parse);
    let (Some(named), Some(Ok(made))) = (proposal.statement(), made) else {
        return Ok(None);
    };
    let Some(hash) = Proposal::hash_for(&proposal.bytes, named) else {
        return Ok(None);
    };
    let record = Record::of(Statement {
        name: proposal.name.without(named),
        accepted: proposal.header.accepted.iter().flatten().cloned().collect(),
        diff: proposal.sha,
        proposal: hash,
        ..store.plain_statement(made, &stored.units, after)?
    });
    Ok((record.id == named && record.name() == proposal.name).then_some(record))
}

/// Two that wait side by side would be in dispute once both were promoted.
fn require_no_rival(store: &Store, dossier: &Dossier, record: &Record) -> Result<()> {
    let below = store.built_on(record.id);
    let others = store.waiting().into_iter().filter(|id| !below.contains(id));
    let others = Vec::from_iter(others.filter_map(|id| store.record(id)));
    for unit in &dossier.stored.units {
        let mut others = others.iter();
        if let Some(rival) = others.find(|other| other.statement.changes.contains_key(unit)) {
            let (id, rival) = (&dossier.handle, store.handle(&rival.name()));
            let message =
                format!("{rival} is already in shadow for {unit}, and {id} does not build on it");
            let on_top = format!("a signer builds this one on it: skill-patch sign {id}");
            let instead = format!("or drops that one: skill-patch retire {rival}");
            return Err(Error::refused(message).help(on_top).help(instead));
        }
    }
    Ok(())
}

fn require_no_ban(store: &Store, record: &Record) -> Result<()> {
    let bans = store.project.trust()?.bans();
    for (unit, change) in &record.statement.changes {
        if bans.contains(&change.digest) {
            let error = Error::refused(format!("a signer revoked this very text of {unit}"));
            return Err(error.help("to bring it back, change it and propose that"));
        }
    }
    Ok(())
}
