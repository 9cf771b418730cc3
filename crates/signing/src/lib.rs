//! The Owner's own keys, of either kind, and signing with them. Checking signatures needs none of this.

pub mod gpg;
mod key;
mod keyring;
mod listing;
mod program;
pub mod ssh;

pub use key::SigningKey;
pub use listing::{public_key, publish, publish_key, require_workable, unlist};
