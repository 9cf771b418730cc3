//! The judge: a second model that grades an answer against a rubric, from 0 to 10.

mod grader;
mod judged;
mod judgement;
pub(crate) mod keywords;
pub(crate) mod payload;
mod rubric;

pub use crate::events::{FALLBACK, log_fallback};
pub use grader::{Choice, Judge};
pub use judged::JudgedAnswer;
pub use judgement::Judgement;
pub use rubric::Rubric;
