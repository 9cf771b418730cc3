//! The project's checks: which they are, where they run, and which files define them.

mod check;
mod clean_tree;
pub mod definitions;
pub mod detect;
mod manifests;
mod place;

pub use check::{Check, Checked, Mark, configured};
pub use clean_tree::CleanTree;
pub use place::Place;
