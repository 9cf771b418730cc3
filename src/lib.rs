//! The library behind skill-patch's programs. It exports one entry point for each, and nothing else.

mod cli;
mod commands;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod git_hook;
mod ui;

pub use cli::main as command_line;
pub use git_hook::main as git_hook;
#[cfg(feature = "extras")]
pub use pipeline::main as pipeline;
#[cfg(feature = "extras")]
pub use runbook::main as runbook;
pub use sentinel::main as sentinel;
