//! All that is known of one proposal, and what the commands require of it.

use std::path::PathBuf;

use base::error::{Error, Kind, Mistake, Result, Violation};
use base::text::count;
use checkout::Project;
use checkout::screen::{ScanHit, screen};
use format::{
    BeforeAndAfter, Origin, Policy, ProposalId, ProposalName, SHADOW_SUFFIX, Status, Time,
};
use ledger::Quorum;
use system::disk;

use super::events::Event;
use super::rejection::Rejection;
use super::signers::Signer;
use super::store::Store;
use super::stored::{Stored, accepted_by, altered, redraft};

/// A proposal from one read of its file, and everything that is known of it.
pub struct Dossier {
    pub stored: Stored,
    /// What commands call it.
    pub handle: String,
    pub policy: Policy,
    /// Its units before and after, or why it does not apply.
    pub contents: Result<BeforeAndAfter>,
    pub hits: Vec<ScanHit>,
    /// Those of its record, or else of the signature beside its file.
    pub signers: Vec<Signer>,
    /// When its wait ends, once it has enough signatures.
    pub ready: Option<Time>,
    /// The waiting proposals that it builds on, by their handles.
    pub built_on: Vec<String>,
    /// Those that it was built on, and that have been retired since.
    pub withdrawn_below: Vec<ProposalName>,
}

impl Dossier {
    pub fn open(project: &Project, name: &ProposalName) -> Result<Self> {
        Self::read(&Store::open(project)?, name)
    }

    pub fn read(store: &Store, name: &ProposalName) -> Result<Self> {
        let stored = store
            .read(name)
            .map_err(|error| explained(store, name, error))?;
        let policy = store.project.policy()?;
        let contents = store.contents(&stored);
        let accepted = accepted_by(&stored);
        let hits = match &contents {
            Ok(BeforeAndAfter { before, after }) => {
                screen(&stored.proposal, before, after, &policy.settings, &accepted)
            }
            Err(_) => Vec::new(),
        };
        let id = stored.record.as_ref().map(|record| record.id);
        let below = id.into_iter().flat_map(|id| store.built_on(id));
        let below = below.filter_map(|old| store.record(old));
        Ok(Self {
            handle: store.handle(name),
            signers: match id {
                Some(id) => store.signers(id),
                None => store.signers_beside(&stored.proposal)?,
            },
            ready: id
                .filter(|_| stored.status == Status::Shadow)
                .and_then(|id| store.ready_at(id)),
            built_on: below.map(|record| store.handle(&record.name())).collect(),
            withdrawn_below: id.map_or(Vec::new(), |id| store.withdrawn_below(id)),
            stored,
            policy,
            contents,
            hits,
        })
    }

    pub fn id(&self) -> ProposalId {
        self.stored.proposal.id()
    }

    /// When its wait ends, if that lies ahead.
    pub(super) fn waits_until(&self, now: Time) -> Option<Time> {
        self.ready.filter(|ready| now < *ready)
    }

    /// Whether a signer's own program made it. Then that program has scanned it, and checked what
    /// it says of itself.
    pub fn is_from_ceremony(&self) -> bool {
        self.signers.iter().any(|signer| !signer.signed_the_file)
    }

    pub(super) fn fails_the_scan(&self) -> bool {
        !self.is_from_ceremony() && self.hits.iter().any(ScanHit::blocks)
    }

    pub(super) fn has_enough_signatures(&self) -> bool {
        self.lacking().is_none()
    }

    /// The ways in which it can satisfy the policy.
    pub(super) fn ways(&self) -> Vec<Vec<Quorum>> {
        match self.stored.statement() {
            Some(statement) => Quorum::ways(&self.policy, statement),
            None => vec![Quorum::of_units(&self.policy, self.stored.units.iter())],
        }
    }

    fn lacking(&self) -> Option<(usize, Quorum)> {
        let signers = self.signers.iter().map(|signer| signer.fingerprint.clone());
        Quorum::lacking(&self.ways(), &signers.collect())
    }

    /// `has 1 valid signature and needs 2`.
    pub(super) fn shortfall(&self) -> String {
        let (has, needs) = match self.lacking() {
            Some((has, quorum)) => (has, quorum.threshold),
            None => (self.signers.len(), self.policy.settings.threshold),
        };
        let shortfall = format!("has {} and needs {needs}", count(has, "valid signature"));
        match self.lacking().filter(|_| has < self.signers.len()) {
            // Someone has signed who has no say over some of its paths.
            Some((_, quorum)) => {
                let signers = Vec::from_iter(quorum.signers.iter().map(ToString::to_string));
                format!("{shortfall}, among those of {}", signers.join(", "))
            }
            None => shortfall,
        }
    }

    pub(super) fn too_few_signatures(&self) -> Error {
        let id = &self.handle;
        Error::new(Violation::Signature, format!("{id} {}", self.shortfall()))
            .help(format!("a signer runs: skill-patch sign {id}"))
    }

    /// Where its files came from. Anyone can write into a draft that git or a lock file said so.
    pub fn origins(&self) -> &[Origin] {
        if self.is_from_ceremony() {
            &self.stored.proposal.header.origins
        } else {
            &[]
        }
    }

    /// Refuses a proposal whose life is over.
    pub fn require_open(&self) -> Result<()> {
        let id = &self.handle;
        match self.stored.status {
            Status::Promoted => Err(already_promoted(id)),
            Status::Retired => Err(Error::refused(format!("{id} was retired, and stays so"))
                .help(redraft(&self.stored))),
            Status::Draft | Status::Shadow => Ok(()),
        }
    }

    pub fn require_shadow(&self) -> Result<()> {
        self.require_open()?;
        if self.stored.status == Status::Shadow {
            return Ok(());
        }
        let id = &self.handle;
        let error = Error::new(Mistake::NoShadow, format!("{id} is not in shadow"));
        Err(error.help(format!("skill-patch sign {id}")))
    }

    /// Refuses a proposal that does not apply, or that fails the scan as it is today.
    pub fn require_sound(&self, project: &Project) -> Result<&BeforeAndAfter> {
        let contents = self.contents.as_ref().map_err(Error::clone)?;
        match Rejection::of_scan(&self.id().to_string(), &self.hits) {
            Some(Rejection { code, error, .. }) if self.fails_the_scan() => {
                self.log(project, &Event::Rejected { reason_code: code })?;
                Err(error.help(redraft(&self.stored)))
            }
            _ => Ok(contents),
        }
    }

    /// Writes the new text of each file that it changes inside git's folder, where no client reads it.
    pub fn write_shadows(&self, project: &Project) -> Result<Vec<PathBuf>> {
        let BeforeAndAfter { before, after } = self.contents.as_ref().map_err(Error::clone)?;
        self.remove_shadows(project)?;
        let folder = self.shadow_folder(project);
        let mut written = Vec::new();
        for (path, _, new) in before.changes(after) {
            if let Some(bytes) = new.and_then(|file| file.bytes.as_deref()) {
                let shadow = folder.join(format!("{path}{SHADOW_SUFFIX}"));
                disk::replace(&shadow, bytes, 0o666)?;
                written.push(shadow);
            }
        }
        Ok(written)
    }

    pub(super) fn remove_shadows(&self, project: &Project) -> Result<()> {
        let folder = self.shadow_folder(project);
        match std::fs::remove_dir_all(&folder) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                Err(disk::failed("remove", &folder, &error))
            }
            _ => Ok(()),
        }
    }

    fn shadow_folder(&self, project: &Project) -> PathBuf {
        project.site.state("shadows").join(self.id().to_string())
    }

    pub(crate) fn log(&self, project: &Project, event: &Event) -> Result<()> {
        event.log(project, self.id(), self.stored.slug())
    }

    pub(super) fn applied(&self, shadow_mode: bool) -> Event<'_> {
        Event::Applied {
            commit_sha: self.stored.proposal.sha,
            signer_fingerprint: self.signers.last().map(|signer| &signer.fingerprint),
            shadow_mode,
        }
    }
}

/// Why a proposal cannot be read, if a formatter or an edit after its signing is the cause.
fn explained(store: &Store, name: &ProposalName, error: Error) -> Error {
    let is_signed = store.signed_record(name).is_some() || store.breaks_signature_beside(name);
    match store.project.reformatted(name) {
        Some(report) if is_signed => report.with_kind(Violation::Signature),
        Some(report) => report.with_kind(Mistake::Malformed),
        None if is_signed && error.kind == Kind::Mistake(Mistake::Malformed) => altered(name),
        None => error,
    }
}

pub fn already_promoted(handle: &str) -> Error {
    let message = format!("{handle} is already promoted");
    Error::new(Mistake::AlreadyPromoted, message)
        .help(format!("to undo it: skill-patch propose --revert {handle}"))
}
