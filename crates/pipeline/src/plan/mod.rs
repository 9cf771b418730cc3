//! The specs, contracts and results in `.bober`, and the plan that they make.

mod catalog;
mod contract;
mod order;
mod spec;
mod triage;

pub use catalog::{Catalog, amend};
pub use contract::{Contract, Criterion, Evaluation, verdict};
pub use order::Plan;
pub use spec::{Question, Spec, answered_question};
pub use triage::{Choice, triage};
