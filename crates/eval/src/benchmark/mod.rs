//! A review skill's YAML benchmarks: reading them, running them, and what they scored.

mod comparison;
mod file;
mod outcome;
mod run;
mod score;

pub use comparison::Comparison;
pub(crate) use comparison::Shape;
pub(crate) use file::{Benchmark, Scenario};
pub use outcome::{Judged, Scored};
#[cfg(test)]
pub(crate) use {run::disagree, score::score};
