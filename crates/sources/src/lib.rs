//! Skills from elsewhere. A **source** is another repository's ledger, and a repository that takes
//! units from one **follows** it.
//!
//! | Command | In |
//! |---|---|
//! | `add` and `drop`, which make a draft for the ceremony | `adding.rs`, `choosing.rs`, `dropping.rs` |
//! | `update`, which needs no key | `update/` |
//! | `fleet` | `fleet/` |
//!
//! `offer.rs` reads what a source has now, and `bringing.rs` picks the records to keep of that.
//! Nothing here decides what is trusted: the gate judges what these write.

mod adding;
mod address;
mod bringing;
mod choosing;
mod dropping;
pub mod fleet;
mod installed;
mod offer;
mod pieces;
mod standing;
mod terms;
mod update;

pub use adding::Addition;
pub use dropping::dropping;
pub use standing::{Standing, State};
pub use update::Update;
