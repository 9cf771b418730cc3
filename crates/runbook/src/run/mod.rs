//! Carrying a runbook out, so that nothing risky runs unapproved and nothing runs twice unasked.
//!
//! From the top down: `walk` takes the steps in order, `stages` takes one step as `procedure` prescribes, `perform` goes
//! through one list of bullets, `approval` holds the gates, and `bash` runs one command. `incident` has the files.

pub mod approval;
mod attempt;
pub mod bash;
pub mod context;
pub mod incident;
mod logs;
mod perform;
mod procedure;
pub mod progress;
mod stages;
pub mod walk;
