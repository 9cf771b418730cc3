//! How well the judge agrees with people, and how much trust that supports.

mod grades;
mod kappa;
mod report;

pub use crate::events::Usage;
pub use grades::{Grades, Pair, add_grade};
pub use report::{PRELIMINARY, Report};
