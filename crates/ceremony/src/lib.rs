//! The one ceremony behind every command that signs.
//!
//! Each step is a type that only the step before it can make:
//!
//! | Type | Is | In |
//! |---|---|---|
//! | [`Draft`] | new texts, and why | `draft.rs`, `edits.rs`, `proposed.rs`, `revoking.rs` |
//! | [`Review`] | the statement for them, scanned and laid out | `composing.rs`, `restating.rs`, `countersigning.rs`, `scanning.rs`, `part.rs` |
//! | [`Confirmed`] | a review whose phrase was typed | `review.rs`, `room.rs` |
//! | [`Signed`] | the same, with signatures that the gate accepts | `signed.rs` |
//! | [`Plan`] | the files to write and to commit | `planning.rs`, `commit.rs`, `plan.rs` |
//!
//! The ledger's rules lean on this module. It makes each statement itself and takes only text from
//! a draft, and it shows all that a signature will approve. Nothing is written before the plan,
//! which is kept in a journal until it is done. Git runs no hook for it.

mod commit;
mod composing;
mod countersigning;
mod draft;
mod edits;
pub mod founding;
mod ground;
mod mending;
mod merge;
pub mod migrate;
mod part;
mod plan;
mod planning;
mod proposed;
mod restating;
mod retiring;
mod review;
mod revoking;
mod room;
mod scanning;
mod signed;
mod tainted;

use std::collections::BTreeMap;

pub use draft::{Carried, Draft, Root, checked_reason};
use format::{Content, Unit};
pub use owner::staging::{Committed, Writes};
pub use plan::{Done, Outcome, Plan};
pub use proposed::{Next, proposal_named};
pub use retiring::drop_draft;
pub use review::{Confirmed, Review};
pub use revoking::Revocation;
pub use signed::Signed;

/// Units, each with its files. One that ends has none.
pub type Texts = BTreeMap<Unit, Content>;
