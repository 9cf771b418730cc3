//! Following a command line in the order in which bash would run it.
//!
//! Statements hold words, and a word can hold a statement, as in `$(…)`. So one walker does it all:
//! `statements` follows the syntax, `expand` works out the words, and `calls` follows each program.

mod calls;
mod doubts;
mod expand;
mod statements;
mod walker;

use base::error::Result;
use base::limits;

use crate::script::Script;
use crate::tree::too_much;
use walker::Walker;

pub use calls::TOP_LEVEL;

/// Analyses a command that starts in `folder`, with the `known` variables set.
pub fn analyse(command: &str, folder: &str, known: &[(&str, String)]) -> Result<Script> {
    follow(command, Walker::new(folder, known))
}

/// The same, where a wrong guess must not let a command through. What the text does not tell is unknown.
pub fn analyse_without_guesses(command: &str, folder: &str) -> Result<Script> {
    let mut walker = Walker::new(folder, &[]);
    walker.guesses = false;
    follow(command, walker)
}

/// The analysis of a part of a script, for advice. One that is past a limit shows nothing.
pub fn glance_at(part: &str) -> Script {
    analyse(part, ".", &[]).unwrap_or_default()
}

fn follow(command: &str, mut walker: Walker) -> Result<Script> {
    if command.len() > limits::COMMAND_BYTES {
        let limit = limits::describe(limits::COMMAND_BYTES);
        return Err(too_much(&format!("is over the limit of {limit}")));
    }
    walker.source(command)?;
    Ok(walker.script)
}
