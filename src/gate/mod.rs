//! The one judgement behind every door: two snapshots and a time in, typed findings out.
//!
//! Nothing here does I/O, reads a clock or prints. Files and signature checks arrive through [`Snapshot`] and
//! [`Verifier`], which answer lazily so that a judgement costs only what changed.

mod approval;
mod bootstrap;
mod chain;
mod decide;
mod evidence;
mod layout;
mod pattern;
mod policy;
mod screen;
mod shadow;
mod snapshot;
mod verdict;

pub use approval::{Approval, Fingerprint, Keyring, Signature, Signatures, Verifier};
pub use decide::{Case, Door, NewSkills, decide};
pub use evidence::{names, read_proposal, read_record};
pub use layout::{Class, Layout, Links, SKILL_FILE, Unit, skills_root};
pub use pattern::Patterns;
pub use policy::{EvalMode, OnError, Policy, Settings};
pub use screen::{Spotted, screen, screen_standing};
pub use shadow::shadows;
pub use snapshot::{Entry, ObjectId, Overlay, Snapshot};
pub use verdict::{Finding, Landed, Rule, Verdict};
