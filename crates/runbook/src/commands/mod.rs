//! The commands of `skill-runbook`, and what they need before a run can begin.

mod advice;
pub mod check;
pub mod find;
mod pages;
pub mod run;
mod source;
mod values;
