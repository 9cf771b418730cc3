//! What a command line would do, as far as its text can tell. Nothing here touches the disk.

mod arguments;
mod effects;
mod expand;
mod git;
pub mod own_state;
pub mod pipes;
#[cfg(test)]
mod pipes_tests;
pub mod quoting;
mod read_only;
mod walk;
mod word;
mod wrappers;

pub use arguments::Arguments;
pub use effects::{Effect, effects};
pub use read_only::{only_reads, risk};
pub use word::{StandsFor, UNKNOWN, Word};

use base::error::{Error, Result};

/// One program that would run, with its wrappers taken off.
#[derive(Clone, Debug)]
pub struct Call {
    /// The program, then its arguments.
    pub words: Vec<Word>,
    /// The folder that it runs in.
    pub folder: String,
}

impl Call {
    /// The program's name without its folder.
    pub fn program(&self) -> &str {
        self.words
            .first()
            .map_or("", |word| base::text::file_name(&word.text))
    }

    pub fn arguments(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }
}

/// All that a command line would run, read and set.
#[derive(Debug, Default)]
pub struct Script {
    /// Every program in every branch, pipe stage, substitution and nested shell.
    pub calls: Vec<Call>,
    /// Those that only run another, such as `sudo`, `env` and `sh -c`, with their own arguments.
    pub wrappers: Vec<Call>,
    /// Files that redirections write.
    pub written: Vec<Word>,
    /// Files that redirections read.
    pub read: Vec<Word>,
    /// Every variable that is set, for one program or for the rest of the script.
    pub variables: Vec<(String, String)>,
    /// Some of it did not parse, so there may be more than this.
    pub garbled: bool,
}

/// Analyses a command that starts in `folder`, with the `known` variables set.
pub fn analyse(command: &str, folder: &str, known: &[(&str, String)]) -> Result<Script> {
    walk::Walker::new(folder, known).finish(command)
}

/// The same, where a wrong guess must not let a command through. What the text does not tell is unknown.
pub fn analyse_without_guesses(command: &str, folder: &str) -> Result<Script> {
    let mut walker = walk::Walker::new(folder, &[]);
    walker.guesses = false;
    walker.finish(command)
}

fn too_much(why: &str) -> Error {
    Error::refused(format!("this command {why}, so it cannot be checked"))
        .help("split it into smaller commands")
}

/// The known variable that holds what `git rev-parse --show-toplevel` prints.
pub const TOP_LEVEL: &str = "top level";
