//! `skill-runbook`: runbooks whose checks and gates are enforced by code.

mod advice;
mod approval;
mod bullet;
mod check;
mod command;
mod comparison;
#[cfg(test)]
mod comparison_tests;
mod document;
mod executor;
mod expectation;
mod find;
mod incident;
mod outline;
mod parameters;
mod perform;
mod placeholder;
mod procedure;
mod quantity;
mod restraint;
mod run;
mod source;
#[cfg(test)]
mod tests;
mod values;
mod wait;
mod wording;
mod words;

use std::process::ExitCode;

use clap::Parser;

use bober::answers;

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
    Run(run::Arguments),
    /// Search the playbooks for a symptom
    Find(find::Arguments),
    #[command(flatten)]
    Answer(answers::Command),
}

pub fn main() -> ExitCode {
    bober::exit(match Command::parse() {
        Command::Check(arguments) => check::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Find(arguments) => find::run(&arguments),
        Command::Answer(command) => answers::run(&command, "skill-runbook"),
    })
}
