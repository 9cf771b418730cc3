//! A `git` for the command, which returns only once the view shows what it has done.
//!
//! The keeper writes the covered files after a switch. Without this, the next command of a chain
//! would find the old branch's text.

use std::ffi::OsString;

use base::error::{Error, Result};
use base::text::quote;

use crate::unix::files::{make_folder, on_path, rewrite};
use crate::unix::session::Session;
use crate::unix::steps::Step;

/// The commands that may bring other files. Any other is not kept waiting.
const MOVES: &str = "am|checkout|cherry-pick|merge|pull|rebase|reset|restore|revert|stash|switch";

/// Writes it, and returns the PATH on which it comes first.
pub fn path_with_it(session: &Session) -> Result<Option<OsString>> {
    let Some(git) = on_path("git").into_iter().next() else {
        return Ok(None);
    };
    let git = quote(&git.to_string_lossy());
    let wait = Step::Wait.words(session)?;
    let wait = Vec::from_iter(wait.iter().map(|word| quote(&word.to_string_lossy()))).join(" ");
    let script = format!(
        r#"#!/bin/sh
for word; do
  case $word in {MOVES})
    {git} "$@"
    code=$?
    {wait}
    exit $code
  esac
done
exec {git} "$@"
"#
    );
    let folder = session.file("waiting");
    make_folder(&folder)?;
    rewrite(&folder.join("git"), script.as_bytes(), true)?;
    let old = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths([folder].into_iter().chain(std::env::split_paths(&old)));
    path.map(Some)
        .map_err(|error| Error::input(error.to_string()))
}
