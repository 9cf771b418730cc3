//! Paths, digests, and the files that users store. `proposals/README.md` describes those files.
//!
//! A [`Proposal`] is what people read: a rationale and a diff. Its [`Statement`] is the short part
//! that is signed, and a [`Record`] holds that statement with its signatures. This crate reads and
//! writes them, and decides nothing.

mod branches;
pub mod claims;
pub mod clients;
mod content;
pub mod diff;
mod digest;
mod fence;
pub mod in_base64;
mod json_input;
pub mod lfs;
mod name;
pub mod named;
pub mod older;
mod owners;
mod path;
mod pattern;
mod places;
mod policy;
mod proposal;
mod record;
mod settings;
mod signer;
mod skill_folders;
mod source;
mod statement;
pub mod suite;
#[cfg(test)]
mod tests;
mod unit;
mod writing;

pub use content::{BeforeAndAfter, Content, File, Mode};
pub use digest::{Digest, StatementId};
pub use json_input::json_input;
pub use name::{ProposalId, ProposalName};
pub use owners::Owners;
pub use path::{RepoPath, RepoPathBuf};
pub use pattern::Patterns;
pub use places::{FOLDER, INSTALLED, SHADOW_SUFFIX, SKILL_FILE, SKILLS_FOLDER, SOURCES};
pub use policy::Policy;
pub use proposal::{Header, Origin, Proposal, Status};
pub use record::{EnvelopeSignature, Record, SSH_NAMESPACE, SignedFile};
pub use settings::{EvalMode, EvalSettings, OnError, Settings};
pub use signer::{Fingerprint, KeyFile, Keyring, is_ssh_key_line};
pub use skill_folders::SkillFolders;
pub use source::{Arrival, Arrivals, Followed, Source};
pub use statement::{Change, Migration, Statement};
pub use unit::Unit;
pub use writing::Unwritten;

/// Every time that is stored is in UTC.
pub type Time = chrono::DateTime<chrono::Utc>;

/// How long a text waits.
pub type Wait = chrono::TimeDelta;

/// Paths from the top of a repository.
pub type Paths = std::collections::BTreeSet<RepoPathBuf>;

/// The format of the proposals that this release writes.
pub const FORMAT: u32 = 3;

/// The key of the commit trailer that holds the hash of a proposal's diff.
pub const TRAILER: &str = "Skill-Patch-SHA";
