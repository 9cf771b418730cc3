//! What the audit log is told of a ceremony.

use base::error::{Error, Kind, Result};
use format::{Digest, Fingerprint, Unit};
use serde::Serialize;
use serde_json::Value;

/// Something that happened to a proposal.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Event<'a> {
    Proposed {
        unit: &'a Unit,
        /// Its diff does not hold its files.
        adoption: bool,
    },
    /// It is a root, or it does not count yet.
    Signed {
        signer_fingerprints: &'a [Fingerprint],
    },
    Applied {
        /// The hash of the diff. The specification gives it this name.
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
}

/// An event as the log takes it and the journal keeps it: its action, and its fields.
pub type Logged = (String, Value);

#[derive(Serialize)]
struct Fields<'a> {
    #[serde(flatten)]
    event: &'a Event<'a>,
    proposal_id: &'a str,
    skill_slug: &'a str,
}

impl Event<'_> {
    pub fn about(&self, proposal_id: &str, skill_slug: &str) -> Result<Logged> {
        let action = match self {
            Self::Proposed { .. } => "skill_patch_proposed",
            Self::Signed { .. } => "skill_patch_signed",
            Self::Applied { .. } => "skill_patch_applied",
            Self::Waived { .. } => "skill_patch_waived",
            Self::Retired { .. } => "skill_patch_retired",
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
