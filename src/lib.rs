//! The command line `skill-patch`. It exports its entry point, and nothing else.

mod cli;
mod commands;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod ui;

pub use cli::main as command_line;
