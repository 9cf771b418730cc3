//! Starts an agent in a **view**: the machine as it is, but for a read-only copy of the signed text
//! in place of the guarded files, and with the Owner's keys out of reach.
//!
//! Start with [`Launch`]. It decides nothing about trust: the gate says what is approved.
//! `unix/` makes the view on Linux and macOS, and Windows has none.

mod launch;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use launch::{Launch, Opening, Outcome, probe, require_outside, warn_of_hooks_alone};
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;
