//! Evidence for the shadow period: evals, benchmarks, the judge and the panel. All of it is
//! unsigned, so it can hold a promotion back and never authorise one.
//!
//! `eval` takes four steps. A [`Target`] says what to measure, and a [`Lab`] holds the models. A
//! [`Plan`] checks that the one may run in the other, and runs it. What its [`Report`] leaves behind
//! is in [`record`]. `learn` tries out its edits in a [`Workshop`].

pub mod benchmark;
pub mod calibration;
pub mod cases;
mod difference;
mod events;
mod exam;
mod examiner;
mod fault;
pub mod judge;
mod lab;
pub mod lessons;
mod memory;
mod numbers;
pub mod panel;
mod plan;
pub mod record;
mod report;
mod schema;
mod scratch;
mod settings;
mod shelf;
mod sides;
pub mod suggestion;
mod surroundings;
mod target;
mod version;
mod workshop;

pub use lab::Lab;
pub use plan::Plan;
pub use report::{Document, Report, Tally};
pub use schema::object_schema;
pub use settings::Settings;
pub use sides::Sides;
pub use target::{NoTarget, Target};
pub use workshop::Workshop;

#[cfg(test)]
mod tests;
