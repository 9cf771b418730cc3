//! The steps of a proposal's life, as the audit log has them.

use base::error::{Error, Kind, Result};
use checkout::{Project, audit};
use format::{Digest, Fingerprint, ProposalId, Unit};
use serde::Serialize;
use serde_json::Value;

/// A step, with the fields that are its own.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Event<'a> {
    Proposed {
        unit: &'a Unit,
        sha256_of_diff: Digest,
    },
    /// The ceremony made it from the Owner's edits.
    ProposedBySigner {
        unit: &'a Unit,
        /// Its diff does not hold its files.
        adoption: bool,
    },
    Rejected {
        reason_code: &'a str,
    },
    /// It is a root, or it still has too few signatures.
    Signed {
        signer_fingerprints: Vec<&'a Fingerprint>,
    },
    /// The specification's event, for both the shadow and the promotion.
    Applied {
        commit_sha: Digest,
        signer_fingerprint: Option<&'a Fingerprint>,
        shadow_mode: bool,
    },
    Waived {
        reason: &'a str,
        signer_fingerprint: Option<&'a Fingerprint>,
    },
    Retired {
        reason: Option<&'a str>,
    },
    Tried {},
}

#[derive(Serialize)]
struct Fields<'a> {
    #[serde(flatten)]
    event: &'a Event<'a>,
    proposal_id: &'a str,
    skill_slug: &'a str,
}

/// An event as the log takes it and a ceremony's journal keeps it: its action, and its fields.
pub type Logged = (String, Value);

impl Event<'_> {
    pub fn log(&self, project: &Project, id: ProposalId, skill_slug: &str) -> Result<()> {
        let (action, fields) = self.about(&id.to_string(), skill_slug)?;
        audit::record(Some(&project.site), &action, fields)
    }

    pub fn about(&self, proposal_id: &str, skill_slug: &str) -> Result<Logged> {
        let action = match self {
            Self::Proposed { .. } | Self::ProposedBySigner { .. } => "skill_patch_proposed",
            Self::Rejected { .. } => "skill_patch_rejected",
            Self::Signed { .. } => "skill_patch_signed",
            Self::Applied { .. } => "skill_patch_applied",
            Self::Waived { .. } => "skill_patch_waived",
            Self::Retired { .. } => "skill_patch_retired",
            Self::Tried {} => "skill_patch_tried",
        };
        let fields = serde_json::to_value(Fields {
            event: self,
            proposal_id,
            skill_slug,
        });
        let fields = fields.map_err(|error| Error::new(Kind::Ours, error.to_string()))?;
        Ok((action.to_owned(), fields))
    }
}
