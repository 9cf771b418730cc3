//! The git worktree that a run has to itself. The user's checkout is only read.

mod aside;
mod committed;
mod furnish;
mod ignored;
mod lifetime;
mod redirect;
mod workspace;

pub use committed::Committed;
pub use lifetime::checkout_of;
pub use redirect::Variables;
pub use workspace::{LESSONS, Workspace};
