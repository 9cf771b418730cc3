//! A proposal's life outside the ceremony: drafting it, finding it, taking in a signature from
//! plain gpg, and promoting it.
//!
//! A [`Store`] finds proposals of every format. A [`Dossier`] is all that is known of one. Nothing
//! that a file says of itself is believed: its status comes from the ledger, and its units and
//! texts from its diff.

mod applying;
mod dossier;
mod drafting;
pub mod in_place;
mod promoting;
mod rejection;
pub mod revert;
mod signers;
mod store;
mod stored;
mod texts;

pub use applying::{apply, signatures_in};
pub use dossier::{Dossier, accepted_by, already_promoted, log, redraft};
pub use drafting::{Drafted, Request, UnitEdit};
pub use promoting::{Promotion, promote};
pub use rejection::Rejection;
pub use signers::Signer;
pub use store::Store;
pub use stored::Stored;
pub use texts::newly_guarded;
