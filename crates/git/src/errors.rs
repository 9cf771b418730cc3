//! The words for what goes wrong in git or in libgit2.

use base::error::Error;
use format::RepoPath;

/// What libgit2 reports.
pub fn failure(error: git2::Error) -> Error {
    let help = match error.class() {
        git2::ErrorClass::Os => "check the disk's free space and the repository's permissions",
        _ => "check the repository: git fsck",
    };
    Error::input(format!("git: {}", error.message())).help(help)
}

pub fn malformed_tree(path: &RepoPath) -> Error {
    Error::refused(format!("the tree that holds {path} is malformed"))
        .help("find it with: git fsck --strict")
}

/// Says that nobody's commit is to blame, so that nobody undoes one.
pub fn of_this_clone(error: Error) -> Error {
    error.note("that is a fault of this clone or this machine, and of no commit")
}

/// The same for objects that are missing or damaged, with the way to get them back.
pub fn of_damaged_clone(error: Error) -> Error {
    of_this_clone(error)
        .help("fetch everything again: git fetch --refetch")
        .help("to see all that is missing or damaged: git fsck")
}
