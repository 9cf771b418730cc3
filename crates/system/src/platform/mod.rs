//! All that differs between Linux, macOS and Windows. The folders `unix` and `windows` offer the
//! same items, and those in `unix` have the documentation.
//!
//! | In each | Holds |
//! |---|---|
//! | `files.rs` | modes, links, the spelling of paths, and noticing a change |
//! | `programs.rs` | the shell, and ending a program with all that it started |
//! | `input.rs` | reading standard input without waiting for ever |

mod other_processes;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod own;

pub use other_processes::{command_line, parent_of};
pub use own::*;

/// What the system says of a file, without following a link. It changes whenever the file does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Status {
    /// In seconds and nanoseconds.
    pub changed: (i64, u32),
    pub size: u64,
    /// Tells the file from another that takes its place.
    pub identity: u64,
}

/// The file name of one of our programs.
pub fn program_file(name: &str) -> String {
    format!("{name}{}", std::env::consts::EXE_SUFFIX)
}
