//! `vet`: the hook that Claude Code runs before each command of a run's agent.

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::limits::PAYLOAD_BYTES;
use bober::{parse_json, read_json};
use serde::Deserialize;
use system::disk;

use crate::agents::Bounds;

const HELP: &str =
    "run the checks and git's everyday commands, spelled out, on files of this worktree";

#[derive(clap::Args)]
pub struct Arguments {
    bounds: PathBuf,
}

#[derive(Deserialize)]
struct Event {
    cwd: String,
    tool_input: Input,
}

#[derive(Deserialize)]
struct Input {
    command: String,
}

/// Any error exits with 2, which the client takes for a denial.
pub fn run(arguments: &Arguments) -> Result<u8> {
    let bounds: Bounds = read_json(&arguments.bounds)?;
    let event: Event = parse_json(&disk::read_argument(Path::new("-"), PAYLOAD_BYTES)?)?;
    match bounds.objection(&event.tool_input.command, &event.cwd)? {
        None => Ok(0),
        Some(why) => Err(Error::refused(why.to_string().replace(shell::UNKNOWN, "…")).help(HELP)),
    }
}
