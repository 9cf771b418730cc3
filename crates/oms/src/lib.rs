//! A vendor's signature on a skill, in the format of OpenSSF Model Signing 1.0.
//!
//! The file has three layers. A Sigstore bundle (`bundle.rs`) holds a DSSE envelope, whose payload
//! is an in-toto statement that lists the skill's files (`statement.rs`). `signer.rs` says who
//! signed it, by keys and roots that the caller trusts (`anchor.rs`).
//!
//! This crate reports facts for a review, and approves nothing. It reads no file and no clock.

mod anchor;
mod bundle;
mod signer;
mod statement;
mod texts;

pub use anchor::Anchor;
pub use bundle::Bundle;
pub use signer::{Doubt, Signer};

/// The signature's name. It lies at the top of the folder that it covers.
pub const FILE_NAME: &str = "skill.oms.sig";
