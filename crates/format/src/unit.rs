//! A unit: the smallest thing that is approved as a whole.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{RepoPath, RepoPathBuf, places};

/// What is approved as a whole: the policy, one skill, or one other guarded file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Unit {
    Policy,
    /// A skill's folder, or one guarded file.
    Path(RepoPathBuf),
}

impl Unit {
    /// Reads what `Display` writes.
    pub fn from_target(target: &str) -> Self {
        if target == "policy" {
            Self::Policy
        } else {
            Self::Path(RepoPathBuf::new(target.trim_start_matches("./")))
        }
    }

    pub fn slug(&self) -> &str {
        match self {
            Self::Policy => "policy",
            Self::Path(path) => path.file_name(),
        }
    }

    pub fn contains(&self, path: &RepoPath) -> bool {
        match self {
            Self::Policy => {
                let is_key = path.parent() == places::KEYS && path.ends_with(".asc");
                is_key || path == places::SIGNERS || path == places::SETTINGS
            }
            Self::Path(folder) => path.is_within(folder),
        }
    }

    /// Its folder, or its one file. The policy's files lie in `.claude`, among others.
    pub fn path(&self) -> &RepoPath {
        match self {
            Self::Policy => places::SIGNERS.parent(),
            Self::Path(path) => path,
        }
    }

    /// The paths that hold all of its files.
    pub fn roots(&self) -> Vec<&RepoPath> {
        match self {
            Self::Policy => vec![places::SIGNERS, places::SETTINGS, places::KEYS],
            Self::Path(path) => vec![path],
        }
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Policy => out.write_str("policy"),
            Self::Path(path) if path.as_str() == "policy" => out.write_str("./policy"),
            Self::Path(path) => out.write_str(path),
        }
    }
}

impl From<String> for Unit {
    fn from(target: String) -> Self {
        Self::from_target(&target)
    }
}

impl From<Unit> for String {
    fn from(unit: Unit) -> Self {
        unit.to_string()
    }
}
