//! All that is known of one proposal, and what the commands require of it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use base::error::{Error, Kind, Mistake, Result, Violation};
use base::text::quote;
use checkout::screen::{ScanHit, screen};
use checkout::{Project, audit, selector};
use format::{
    BeforeAndAfter, Origin, Policy, ProposalId, ProposalName, SHADOW_SUFFIX, Status, Time,
};
use scan::Rule;
use serde_json::{Value, json};
use system::disk;

use super::{Rejection, Signer, Store, Stored};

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
        let hits = match &contents {
            Ok(BeforeAndAfter { before, after }) => screen(
                &stored.proposal,
                before,
                after,
                &policy.settings,
                &accepted_by(&stored),
            ),
            Err(_) => Vec::new(),
        };
        let id = stored.record.as_ref().map(|record| record.id);
        let below = id
            .iter()
            .flat_map(|id| store.built_on(*id))
            .filter_map(|old| store.record(old));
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
    pub fn waits_until(&self, now: Time) -> Option<Time> {
        self.ready.filter(|ready| now < *ready)
    }

    /// Whether a signer's own program made it. Then that program has scanned it, and checked what
    /// it says of itself.
    pub fn is_from_ceremony(&self) -> bool {
        self.signers.iter().any(|signer| !signer.signed_the_file)
    }

    pub fn fails_the_scan(&self) -> bool {
        !self.is_from_ceremony() && self.hits.iter().any(ScanHit::blocks)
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
        Err(
            Error::new(Mistake::NoShadow, format!("{id} is not in shadow"))
                .help(format!("skill-patch sign {id}")),
        )
    }

    /// Refuses a proposal that does not apply, or that fails the scan as it is today.
    pub fn require_sound(&self, project: &Project) -> Result<&BeforeAndAfter> {
        let contents = self.contents.as_ref().map_err(Error::clone)?;
        let rejection = Rejection::of_scan(&self.id().to_string(), &self.hits);
        let Some(Rejection { code, error, .. }) = rejection.filter(|_| self.fails_the_scan())
        else {
            return Ok(contents);
        };
        self.log(
            project,
            "skill_patch_rejected",
            json!({"reason_code": code}),
        )?;
        Err(error.help(redraft(&self.stored)))
    }

    /// Writes the new text of each file that it changes inside git's folder, where no client reads it.
    pub fn shadows(&self, project: &Project) -> Result<Vec<PathBuf>> {
        let BeforeAndAfter { before, after } = self.contents.as_ref().map_err(Error::clone)?;
        self.remove_shadows(project)?;
        let mut written = Vec::new();
        for (path, _, new) in before.changes(after) {
            if let Some(bytes) = new.and_then(|file| file.bytes.as_deref()) {
                let shadow = self
                    .shadow_folder(project)
                    .join(format!("{path}{SHADOW_SUFFIX}"));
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

    pub fn log(&self, project: &Project, action: &str, fields: Value) -> Result<()> {
        log(project, self.id(), self.stored.slug(), action, fields)
    }

    /// The specification's event, for both the shadow and the promotion.
    pub(super) fn log_applied(&self, project: &Project, is_shadow: bool) -> Result<()> {
        let fields = json!({
            "commit_sha": self.stored.proposal.sha,
            "signer_fingerprint": self.signers.last().map(|signer| &signer.fingerprint),
            "shadow_mode": is_shadow,
        });
        self.log(project, "skill_patch_applied", fields)
    }
}

/// Why a proposal cannot be read, if a formatter or an edit after its signing is the cause.
fn explained(store: &Store, name: &ProposalName, error: Error) -> Error {
    let is_signed = store.signed_record(name).is_some() || store.breaks_signature_beside(name);
    match store.project.reformatted(name) {
        Some(report) if is_signed => report.with_kind(Violation::Signature),
        Some(report) => report.with_kind(Mistake::Malformed),
        None if is_signed && error.kind == Kind::Mistake(Mistake::Malformed) => store.altered(name),
        None => error,
    }
}

/// The scan rules that its signers accepted, or that a draft asks them to.
pub fn accepted_by(stored: &Stored) -> BTreeSet<String> {
    let asked = stored.proposal.header.accepted.iter().flatten();
    match stored.statement() {
        Some(statement) => statement.accepted.clone(),
        None => asked
            .flat_map(|name| Rule::named(name))
            .map(|rule| rule.id().to_owned())
            .collect(),
    }
}

pub fn log(
    project: &Project,
    id: ProposalId,
    slug: &str,
    action: &str,
    mut fields: Value,
) -> Result<()> {
    fields["proposal_id"] = json!(id.to_string());
    fields["skill_slug"] = json!(slug);
    audit::record(Some(&project.site), action, fields)
}

pub fn already_promoted(handle: &str) -> Error {
    Error::new(
        Mistake::AlreadyPromoted,
        format!("{handle} is already promoted"),
    )
    .help(format!("to undo it: skill-patch propose --revert {handle}"))
}

/// The help for a proposal that cannot go on as it is.
pub fn redraft(stored: &Stored) -> String {
    let path = quote(&stored.proposal.name.text_path());
    match &stored.units[..] {
        [unit] => format!(
            "redraft it: skill-patch propose {} --patch {path}",
            selector(unit)
        ),
        _ => format!(
            "make its edits again, with `git apply --reject {path}`, and run: skill-patch sign"
        ),
    }
}
