//! From a runbook's text to its steps and its problems. All of it is pure.
//!
//! `outline` splits the text into headings, keys and bullets. `wording` tells what each bullet is, and `restraint` takes
//! back what a step may not do by itself. `document` puts them together.

pub mod bullet;
pub mod command;
#[cfg(test)]
mod comparison_tests;
pub mod document;
mod outline;
pub mod parameters;
pub mod problems;
mod restraint;
pub mod step;
#[cfg(test)]
mod tests;
pub mod wording;
