//! The life of a proposal, before and after the ceremony that signs it.
//!
//! Nothing here decides what is trusted. It asks the gate, and makes files that the gate accepts.

pub mod claims;
pub mod earlier;
pub mod fitting;
pub mod launch;
pub mod proposals;
pub mod results;
pub mod staging;
pub mod vendors;
