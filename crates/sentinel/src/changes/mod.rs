//! The doors by which an agent changes files: `write`, `command` and `mcp`. They stop the obvious
//! early, and say how it is done instead. Whatever slips through is caught when the skill loads.

mod checkpoints;
pub mod command;
mod edit;
pub mod mcp;
mod owners;
mod promotion;
mod proposing;
mod restoring;
mod unseen;
pub mod write;
