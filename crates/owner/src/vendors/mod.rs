//! What is known of a vendor's files: who signed them, and where they are said to come from.
//!
//! All of it is evidence for a review, and none of it approves anything. A lock file, a clone and a
//! skill's frontmatter each state a source, and anyone can edit those. So a statement is held against
//! the text wherever it comes with hashes, and only a signature shows who published that text.

mod address;
mod anchors;
mod apm;
mod clones;
mod differences;
mod frontmatter;
mod locks;
mod signatures;
mod skills_lock;

pub use anchors::{ANCHORS, Anchors};
pub use clones::{Clones, with_submodules_opened};
pub use differences::Differences;
use format::Origin;
pub use frontmatter::stated_in_frontmatter;
pub use locks::{LockedSource, Locks, locked_sources};
pub use oms::{Doubt, FILE_NAME as SIGNATURE_FILE, Signer};
pub use signatures::{Signature, Signed, signatures_in};

/// A source that is stated for a unit.
pub struct Stated {
    pub origin: Origin,
    pub fit: Fit,
}

/// How a text stands to the source that is stated for it.
#[derive(PartialEq)]
pub enum Fit {
    /// It has the stated hashes.
    Same,
    /// Nothing is stated that could be checked.
    Unchecked,
    /// It is other text. One hash for a whole folder does not tell which files differ.
    Differs(Differences),
}

impl From<Differences> for Fit {
    fn from(differences: Differences) -> Self {
        match differences.is_empty() {
            true => Self::Same,
            false => Self::Differs(differences),
        }
    }
}
