//! Who approved a unit's text, and when. Every signer comes from a signature that was just checked.

use std::cmp::Reverse;

use base::error::Result;
use checkout::Project;
use format::{Fingerprint, Record, Status, Unit};
use gate::Snapshot;
use git::CommitId;
use serde::Serialize;

use super::signers::Signer;
use super::store::Store;
use super::stored::Stored;
use crate::earlier::Earlier;

/// One approval of a unit.
#[derive(Serialize)]
pub struct Approval {
    pub kind: ApprovalKind,
    pub id: String,
    /// The commit that made it live.
    pub commit: Option<CommitId>,
    pub signers: Vec<Signer>,
    pub waiver: Option<Waiver>,
    #[serde(skip)]
    pub format: u32,
}

/// What gave an approval.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ApprovalKind {
    Root,
    Proposal,
    /// A proposal that also bans earlier text.
    #[serde(rename = "proposal")]
    Revocation,
    /// A proposal from before the migration, which approves nothing in format 3.
    Older,
}

/// Who signed that a proposal need not wait, and why.
#[derive(Serialize)]
pub struct Waiver {
    fingerprint: Fingerprint,
    #[serde(skip)]
    pub name: String,
    pub reason: String,
}

impl Waiver {
    pub fn of(reason: Option<&str>, signers: &[Signer]) -> Option<Self> {
        let signer = signers.first()?;
        Some(Self {
            fingerprint: signer.fingerprint.clone(),
            name: signer.name.clone(),
            reason: reason?.to_owned(),
        })
    }
}

impl Approval {
    /// Each approval that changed a unit, newest first.
    pub fn all_of(store: &Store, unit: &Unit) -> Result<Vec<Self>> {
        let records = in_force(store, unit).into_iter();
        let signed = records.map(|record| Self::of_record(store, record));
        let names = store.names.iter().rev();
        let older = names
            .filter(|name| store.signed_record(name).is_none())
            // What cannot be read names no unit, and `list` reports it.
            .flat_map(|name| store.read(name))
            .filter(|stored| stored.status == Status::Promoted && stored.units.contains(unit))
            .map(|stored| Self::of_older(store, &stored));
        signed.chain(older).collect()
    }

    fn of_record(store: &Store, record: &Record) -> Result<Self> {
        let (statement, signers) = (&record.statement, store.signers(record.id));
        // A root or a policy never waits, so its reason waives nothing.
        let could_wait = !statement.is_root() && statement.policy.is_none();
        Ok(Self {
            kind: match statement.bans.is_empty() {
                _ if statement.is_root() => ApprovalKind::Root,
                true => ApprovalKind::Proposal,
                false => ApprovalKind::Revocation,
            },
            id: store.title(record.id),
            commit: commit_of(store.project, record)?,
            waiver: Waiver::of(statement.reason.as_deref().filter(|_| could_wait), &signers),
            signers,
            format: format::FORMAT,
        })
    }

    fn of_older(store: &Store, Stored { proposal, .. }: &Stored) -> Result<Self> {
        let Earlier { signers, waiver } = match store.older_state(&proposal.name) {
            Some(state) => Earlier::of(store.project, proposal, &state)?,
            None => Earlier::default(),
        };
        Ok(Self {
            kind: ApprovalKind::Older,
            id: proposal.id().to_string(),
            commit: None,
            signers,
            waiver: waiver.and_then(|(reason, by)| Waiver::of(Some(&reason), &by)),
            format: proposal.header.format(),
        })
    }
}

/// The statements in force that changed a unit. Each comes before all that it outranks.
fn in_force<'a>(store: &Store<'a>, unit: &Unit) -> Vec<&'a Record> {
    let Some(trust) = store.trust else {
        return Vec::new();
    };
    let in_force = trust.counted().iter().filter(|id| trust.is_in_force(**id));
    let mut records = Vec::from_iter(in_force.filter_map(|id| store.record(*id)));
    records.retain(|record| store.changed_by(&record.statement).contains(unit));
    records.sort_by_cached_key(|record| {
        let outranked = trust.below(&[record.id].into(), unit).len();
        Reverse((outranked, record.statement.name.id()))
    });
    records
}

/// The last commit that changed a record, which for one that waited is its promotion.
fn commit_of(project: &Project, record: &Record) -> Result<Option<CommitId>> {
    let path = record.name().record_path();
    if project.repo.tree_of(project.head)?.entry(&path)? != project.live()?.entry(&path)? {
        return Ok(None);
    }
    let log = ["log", "-1", "--format=%H"];
    let last = project.repo.command(&log).on(&[&path]).run()?;
    // Git prints nothing for a record that another branch lends.
    Ok(last.trim().parse().ok())
}
