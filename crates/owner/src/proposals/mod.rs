//! A proposal's life outside the ceremony: drafting it, finding it, taking in a signature from
//! plain gpg, and promoting it.
//!
//! | To | Use | In |
//! |---|---|---|
//! | find proposals of every format | [`Store`] | `store`, `status`, `naming`, `signers` |
//! | know all about one | [`Dossier`] | `stored`, `texts`, `dossier`, `evidence` |
//! | draft one | [`Source`], [`Request`] | `sources`, `copies`, `lessons`, `revert`, `policy`, `drafting` |
//! | take in plain gpg's signature | [`apply`] | `applying` |
//! | make one live | [`Due`], [`Promotion`] | `promoting`, `committing` |
//! | report on them | [`Row`], [`Item`], [`Approval`] | `listing`, `inbox`, `approvals` |
//!
//! Nothing that a file says of itself is believed: its status comes from the ledger, and its units
//! and texts from its diff.

mod applying;
mod approvals;
mod committing;
mod copies;
mod dossier;
mod drafting;
mod events;
mod evidence;
pub mod in_place;
mod inbox;
mod lessons;
mod listing;
mod naming;
mod policy;
mod promoting;
mod rejection;
pub mod revert;
mod signers;
mod sources;
mod status;
mod store;
mod stored;
mod texts;

pub use applying::{apply, signatures_in};
pub use approvals::{Approval, ApprovalKind, Waiver};
pub use committing::Promotion;
pub use dossier::{Dossier, already_promoted};
pub use drafting::{Drafted, Request};
pub use events::{Event, Logged};
pub use evidence::{Lack, Use, promotable};
pub use inbox::{Item, Need};
pub use listing::{Row, Standing};
pub use policy::edit_settings;
pub use promoting::Due;
pub use rejection::Rejection;
pub use signers::Signer;
pub use sources::Source;
pub use store::Store;
pub use stored::{Stored, accepted_by, redraft};
pub use texts::newly_guarded;
