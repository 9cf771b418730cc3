//! `skill-runbook`: runbooks whose checks and gates are enforced by code.
//!
//! `conditions` and `reading` turn a text into steps, `run` carries those out, and `commands` holds the arguments.

mod commands;
mod conditions;
mod reading;
mod run;

use std::process::ExitCode;

use bober::answers;
use clap::Parser;

use commands::{check, find};

const EXAMPLES: &str = "\
Examples:
  skill-runbook find 'the disk is full'
  skill-runbook check .bober/playbooks/disk-full.md
  skill-runbook run disk-full --dry-run
  skill-runbook run disk-full --set host=db-1
  skill-runbook pending                                  in another terminal, where the run has none
  skill-runbook approve risky-action-1f0c9a2e-1";

/// Run a runbook: each step between its checks, and no risky one without an approval
#[derive(Parser)]
#[command(name = "skill-runbook", version, after_help = EXAMPLES)]
enum Command {
    /// Report every problem in a runbook, with its line
    Check(check::Arguments),
    /// Run a runbook's steps, and stop at the first that does not succeed
    Run(commands::run::Arguments),
    /// Search the playbooks for a symptom
    Find(find::Arguments),
    #[command(flatten)]
    Answer(answers::Command),
}

pub fn main() -> ExitCode {
    bober::exit(match Command::parse() {
        Command::Check(arguments) => check::run(&arguments),
        Command::Run(arguments) => commands::run::run(&arguments),
        Command::Find(arguments) => find::run(&arguments),
        Command::Answer(command) => answers::run(&command, "skill-runbook"),
    })
}
