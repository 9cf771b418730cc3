//! A skill's tasks and trigger queries: running them, and what they scored.

mod grading;
mod results;
mod runs;
mod task;
mod trigger;

#[cfg(test)]
pub(crate) use grading::PROMPT;
pub(crate) use grading::{PASSES, pattern_of};
pub(crate) use results::measure;
pub use results::{Case, Kind, Results};
pub use runs::{Grade, Runs};
pub(crate) use task::{run_all as run_tasks, warn_of_gaps};
