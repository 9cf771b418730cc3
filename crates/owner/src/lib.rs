//! What the Owner does: the ceremony that signs, the life of a proposal around it, and migration.
//!
//! Nothing here decides what is trusted. It asks the gate, and makes files that the gate accepts.

pub mod ceremony;
pub mod claims;
pub mod lessons_text;
pub mod migrate;
pub mod proposals;
pub mod results;
pub mod sheet;
pub mod signing;
pub mod vendors;
