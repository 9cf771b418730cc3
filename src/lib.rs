//! The library behind skill-patch's programs. It exports one entry point for each, and nothing else.

#![cfg_attr(
    not(feature = "extras"),
    allow(
        dead_code,
        unused_imports,
        reason = "some shared helpers serve only the extras"
    )
)]

mod bober;
mod cli;
#[cfg(feature = "extras")]
mod eval;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod hook;
#[cfg(feature = "extras")]
mod model;
#[cfg(feature = "extras")]
mod pipeline;
mod process;
mod results;
#[cfg(feature = "extras")]
mod runbook;
mod suite;

pub use cli::main as command_line;
pub use hook::git::main as git_hook;
#[cfg(feature = "extras")]
pub use pipeline::main as pipeline;
#[cfg(feature = "extras")]
pub use runbook::main as runbook;
pub use sentinel::main as sentinel;
