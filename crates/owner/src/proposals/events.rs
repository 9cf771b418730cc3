//! The steps of a proposal's life, as the audit log has them.

use base::error::Result;
use checkout::{Project, audit};
use format::{Digest, Fingerprint, ProposalId, Unit};
use serde::Serialize;

/// A step, with the fields that are its own.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Event<'a> {
    Proposed {
        unit: &'a Unit,
        sha256_of_diff: Digest,
    },
    Rejected {
        reason_code: &'a str,
    },
    /// It still has too few signatures.
    Signed {
        signer_fingerprints: Vec<&'a Fingerprint>,
    },
    /// The specification's event, for both the shadow and the promotion.
    Applied {
        commit_sha: Digest,
        signer_fingerprint: Option<&'a Fingerprint>,
        shadow_mode: bool,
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
    proposal_id: String,
    skill_slug: &'a str,
}

impl Event<'_> {
    pub fn log(&self, project: &Project, id: ProposalId, skill_slug: &str) -> Result<()> {
        let action = match self {
            Self::Proposed { .. } => "skill_patch_proposed",
            Self::Rejected { .. } => "skill_patch_rejected",
            Self::Signed { .. } => "skill_patch_signed",
            Self::Applied { .. } => "skill_patch_applied",
            Self::Retired { .. } => "skill_patch_retired",
            Self::Tried {} => "skill_patch_tried",
        };
        let fields = Fields {
            event: self,
            proposal_id: id.to_string(),
            skill_slug,
        };
        audit::record(Some(&project.site), action, fields)
    }
}
