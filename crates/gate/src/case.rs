//! What a door puts to the gate.

use std::sync::Arc;

use format::{Fingerprint, Record, StatementId, Time};

use crate::older_policies::Past;
use crate::{Records, Snapshot, Verifier};

/// All that a verdict depends on.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    /// What is judged.
    pub files: &'a dyn Snapshot,
    pub verifier: &'a dyn Verifier,
    pub now: Time,
    /// The root, or a later policy, that a person named with `--root`.
    pub chosen: Option<StatementId>,
    /// The root that this clone or server remembers.
    pub remembered: Option<StatementId>,
    /// Who may have signed the root. With nobody named, anyone may have.
    pub trusted: &'a [Fingerprint],
    /// Every version of every record in the history, or in a range's own commits.
    pub history: &'a [Arc<Record>],
    /// What a range starts from.
    pub base: Option<&'a dyn Snapshot>,
    /// The default branch's records. What it has taken back is taken back here too.
    pub default_branch: Option<&'a Records>,
    /// The range is a push, so what the default branch holds is not new to the receiver.
    pub is_push: bool,
    /// What the history holds of format 1 or 2, if it began in one of them.
    pub older: Option<&'a Past>,
}

impl<'a> Case<'a> {
    /// Some files by themselves, as in a folder with no git.
    pub fn new(files: &'a dyn Snapshot, verifier: &'a dyn Verifier, now: Time) -> Self {
        Self {
            files,
            verifier,
            now,
            chosen: None,
            remembered: None,
            trusted: &[],
            history: &[],
            base: None,
            default_branch: None,
            is_push: false,
            older: None,
        }
    }
}
