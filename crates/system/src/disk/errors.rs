//! The words for a file that cannot be read or written.

use std::io;
use std::path::Path;

use base::error::Error;
use base::limits;

/// `cannot DOING PATH: ERROR`, with the help that fits the error.
pub fn failed(doing: &str, path: &Path, error: &io::Error) -> Error {
    let help = match error.kind() {
        io::ErrorKind::NotFound => "check the path",
        io::ErrorKind::StorageFull => "free some space, then run the command again",
        io::ErrorKind::ReadOnlyFilesystem if crate::view::is_inside() => {
            "`skill-patch run` keeps that read-only, so have the user run this command outside it"
        }
        io::ErrorKind::ReadOnlyFilesystem => "run the command where that can be written",
        _ => "check the path and its permissions, then run the command again",
    };
    Error::input(format!("cannot {doing} {}: {error}", path.display())).help(help)
}

pub fn too_large(name: impl std::fmt::Display, limit: usize) -> Error {
    let limit = limits::describe(limit);
    Error::input(format!("{name} is over the limit of {limit}")).help("split it, or move it away")
}
