//! The `.bober` folder that runbooks and the pipeline keep their files in, and the checkpoints at which both ask a person.
//!
//! The formats are those of agent-bober, another tool that keeps its files there, so either can answer the other.

pub mod answers;
mod approvals;
pub mod checkpoint;
pub mod config;
mod folder;
pub mod keyboard;
mod question;

use std::process::ExitCode;

use base::error::Result;
use system::{process, terminal};

pub use checkpoint::new_run_id;
pub use folder::{Bober, FOLDER, parse_json, read_json, stem, timestamp};

/// The exit code of `skill-runbook` or `skill-pipeline`.
pub fn exit(outcome: Result<u8>) -> ExitCode {
    let code = outcome.inspect_err(terminal::error).unwrap_or(2);
    let was_cut_short = code != 0 && process::is_interrupted();
    ExitCode::from(if was_cut_short { 130 } else { code })
}
