//! `skill-pipeline`: a program that keeps track of a long run, and calls agents to plan, build and
//! evaluate.
//!
//! A folder uses only those above it in this list.
//!
//! - `plan` reads the specs and contracts in `.bober`, and puts a plan's sprints in order.
//! - `machine` says what a run does next. It has no I/O.
//! - `worktree` is the git worktree that a run has to itself.
//! - `checks` runs the project's checks on one commit.
//! - `agents` starts one agent in one role.
//! - `run` holds those together for one command, and takes a task as far as a plan.
//! - `sprints` takes the steps that the machine asks for.
//! - `commands` has a file for each command.

mod agents;
mod checks;
mod commands;
mod json;
mod machine;
mod plan;
mod run;
mod sprints;
mod words;
mod worktree;

use std::process::ExitCode;

use bober::answers;
use clap::Parser;

const EXAMPLES: &str = "\
Examples:
  skill-pipeline run 'Export the report as CSV'
  skill-pipeline run 'Add a dark theme' --plan-only
  skill-pipeline run --sprint 2 --max-cost-usd 5
  skill-pipeline run                                     go on with the plan under way
  skill-pipeline status
  skill-pipeline answer spec-20260414-csv-export Q1 'Semicolons, for Excel'";

/// Plan a task, then build and evaluate its sprints with agents, under checks that no agent can overrule
#[derive(Parser)]
#[command(name = "skill-pipeline", version, after_help = EXAMPLES)]
enum Command {
    /// Plan a task or take up a plan, and run its sprints
    Run(commands::run::Arguments),
    /// List every spec and its contracts
    Status(commands::status::Arguments),
    /// Answer one of the planner's questions
    Answer(commands::answer::Arguments),
    #[command(flatten)]
    Checkpoint(answers::Command),
    /// The hook that a run gives its own agents
    #[command(hide = true)]
    Vet(commands::vet::Arguments),
}

/// Runs the command that the program was started with.
pub fn main() -> ExitCode {
    bober::exit(match Command::parse() {
        Command::Run(arguments) => commands::run::run(&arguments),
        Command::Status(arguments) => commands::status::run(&arguments),
        Command::Answer(arguments) => commands::answer::run(&arguments),
        Command::Vet(arguments) => commands::vet::run(&arguments),
        Command::Checkpoint(command) => answers::run(&command, words::PROGRAM),
    })
}
