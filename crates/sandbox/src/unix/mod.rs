//! The view on Linux and macOS.
//!
//! | Step | In |
//! |---|---|
//! | Make the folder that holds one view's files | `session.rs` |
//! | Copy the approved text there | `text/`, `copying.rs` |
//! | List what else is covered: hooks, programs, settings, state and keys | `guards.rs`, `keys/` |
//! | Ready the checkout and its index for the view, and undo that afterwards | `repository/` |
//! | Turn the covers into mounts, or into a profile for macOS | `cover.rs`, `mounts.rs`, `seatbelt.rs` |
//! | Start the command | `bubblewrap.rs`, `starting.rs` |
//! | Stay outside while it runs, and keep the view in step with the disk | `keeper.rs` |
//! | Do the jobs that need a process of their own | `steps.rs` |

mod bubblewrap;
mod copying;
mod cover;
mod files;
mod guards;
mod keeper;
mod keys;
mod mounts;
mod repository;
mod seatbelt;
mod session;
mod starting;
mod steps;
mod text;

pub use keys::require_key_of_its_own;
pub use repository::require_tidy;
pub use starting::{is_inside, recover_here};
pub use steps::Step;

/// Whether other files can be put in the place of those on the disk. Seatbelt can only deny.
pub const SUBSTITUTES: bool = cfg!(target_os = "linux");
