//! The kinds of change that a command can make.

use crate::word::Word;

/// One thing that a command would do. Every path in it starts from the top of the file system.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    /// Creates or changes one file, or puts files into one folder.
    Write(Word),
    /// Removes or changes a file, or a folder and all below it.
    Alter(Word),
    /// Puts a copy of `from` at `to`, or inside `to` if that is a folder.
    Copy { from: Word, to: Word },
    /// Puts back a path as it is in another commit.
    Checkout { revision: String, path: Word },
    /// Makes a signature, or switches the gate, through our own command line.
    OwnersCommand(String),
    /// Retires a proposal, which takes a signature unless it is a draft.
    Retire { proposal: Word, folder: String },
    /// Answers a checkpoint of a runbook or a pipeline, or gives one a terminal to type into.
    AnswerCheckpoint,
    /// Makes a signature with gpg.
    Sign,
    /// Commits or pushes without the git hooks, or turns them off.
    SkipHooks { folder: String },
}
