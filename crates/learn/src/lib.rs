//! Treating a correction as a bug report: first a test that fails, then the smallest fix.
//!
//! | Step | Asks a model | In |
//! |---|---|---|
//! | read the clients' transcripts | no | `transcripts` |
//! | find each [`Episode`]: a load of a skill, and what came of it | no | `episode`, `corrections` |
//! | mask and scan its words, to make a [`Complaint`] | no | `complaint`, `history` |
//! | write a task and its twin | yes | `tasks` |
//! | edit the skill, and measure the edit | yes | `edits`, `mending` |
//! | draft the proposal | no | `proposing` |
//! | count what happens to each version | no | `usage` |
//!
//! Transcripts and lessons are unsigned, and anyone may have written them. All that can come of one
//! is a draft, which adds no power and which the Owner reads like any other.

mod complaint;
mod corrections;
mod edits;
mod episode;
mod history;
mod mending;
mod proposing;
mod tasks;
mod transcripts;
pub mod usage;

pub use complaint::{Complaint, Sieve};
pub use history::{Episode, History};
pub use mending::{Mending, Outcome};
pub use proposing::{Proposed, Subject};
pub use transcripts::Scope;
