//! The ways to a draft: from edits, from a stored proposal, by revoking, and by retiring.

mod edits;
mod followed;
mod proposed;
mod retiring;
mod revoking;
mod tainted;

pub use proposed::{Next, proposal_named};
pub use retiring::drop_draft;
pub use revoking::Revocation;
