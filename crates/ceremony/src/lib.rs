//! The one ceremony behind every command that signs.
//!
//! Each step is a type that only the step before it can make:
//!
//! | Type | Is | In |
//! |---|---|---|
//! | [`Draft`] | new texts, and why | `draft.rs`; `drafts/` and `migrate/` make one |
//! | [`Review`] | the statement for them, scanned and laid out | `review.rs`; `composing.rs` works it out |
//! | [`Confirmed`] | a review whose phrase was typed | `review.rs` |
//! | [`Signed`] | the same, with signatures that the gate accepts | `signed.rs` |
//! | [`Plan`] | the files to write and to commit | `planning.rs` makes it, and `plan.rs` carries it out |
//!
//! The ledger's rules lean on this crate. It makes each statement itself and takes only text from
//! a draft, and it shows all that a signature will approve. Nothing is written before the plan,
//! which is kept in a journal until it is done. Git runs no hook for it.

mod commit;
mod composed;
mod composing;
mod countersigning;
mod done;
mod draft;
mod drafts;
mod folder;
mod followers;
pub mod founding;
mod ground;
mod mending;
mod merge;
pub mod migrate;
mod moves;
mod part;
mod plan;
mod planning;
mod restating;
mod review;
mod room;
mod scanning;
mod signed;
mod standing;

pub use done::{Done, Outcome};
pub use draft::{Draft, Root, Texts, checked_reason};
pub use drafts::{Next, Revocation, drop_draft, proposal_named};
pub use owner::staging::{Committed, Writes};
pub use plan::Plan;
pub use review::{Confirmed, Review};
pub use signed::Signed;
