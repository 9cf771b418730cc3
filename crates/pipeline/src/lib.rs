//! `skill-pipeline`: a program that keeps track of a long run, and calls agents to plan, build and evaluate.

mod actions;
mod activity;
mod agents;
mod briefs;
mod catalog;
mod checking;
mod checks;
mod clarify;
mod clean_tree;
mod committed;
mod definitions;
mod detect;
mod documents;
mod driver;
mod escalate;
mod evaluate;
mod evaluation;
mod furnish;
mod ignored;
mod journal;
mod lessons;
mod machine;
mod mirror;
mod outage;
mod plan;
mod planning;
mod prepare;
mod progress;
mod redirect;
mod report;
mod run;
mod state;
mod status;
mod supervisor;
#[cfg(test)]
mod tests;
mod vetting;
mod workspace;
mod worktree;

use std::process::ExitCode;

use clap::Parser;

use bober::answers;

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
    Run(run::Arguments),
    /// List every spec and its contracts
    Status(status::Arguments),
    /// Answer one of the planner's questions
    Answer(clarify::Arguments),
    #[command(flatten)]
    Checkpoint(answers::Command),
    /// The hook that a run gives its own agents
    #[command(hide = true)]
    Vet(vetting::Arguments),
}

pub fn main() -> ExitCode {
    bober::exit(match Command::parse() {
        Command::Run(arguments) => run::run(&arguments),
        Command::Status(arguments) => status::run(&arguments),
        Command::Answer(arguments) => clarify::run(&arguments),
        Command::Vet(arguments) => vetting::run(&arguments),
        Command::Checkpoint(command) => answers::run(&command, PROGRAM),
    })
}

const PROGRAM: &str = "skill-pipeline";
