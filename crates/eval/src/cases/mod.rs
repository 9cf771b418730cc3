//! A skill's tasks and trigger queries: running them, and what they scored.

mod grading;
mod results;
mod runs;
mod task;
mod trigger;

pub(crate) use grading::pattern_of;
pub(crate) use results::measure;
pub use results::{Case, Kind, Results};
pub(crate) use task::gaps;
