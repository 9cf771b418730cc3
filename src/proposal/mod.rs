//! The proposal file, its diff and its record. `proposals/README.md` describes the formats.

mod content;
pub mod diff;
mod document;
mod draft;
mod fence;
mod id;
pub mod lessons;
mod record;

pub use content::{Content, Digest, File, Mode, check_path};
pub use document::{Change, Header, Proposal};
pub use draft::Draft;
pub use id::{ProposalId, ProposalName};
pub use record::{Record, Status, Waiver};

/// Where proposals, signatures and records live.
pub const FOLDER: &str = ".claude/proposals";
/// Added to a file's name to give its shadow's.
pub const SHADOW_SUFFIX: &str = ".shadow.md";
