//! `guard_branches`: the branches on which the git hooks refuse an edit that waits for its
//! signature. On the others they only remark on it. `verify` and loading never ask.

use glob::{MatchOptions, Pattern};
use serde::Deserialize;

const BRANCHES: &str = "refs/heads/";

/// Patterns for the names of branches. Where the policy has none, every branch is guarded.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct GuardedBranches(Option<Vec<Pattern>>);

impl TryFrom<Vec<String>> for GuardedBranches {
    type Error = String;

    fn try_from(names: Vec<String>) -> Result<Self, String> {
        let pattern = |name: &String| {
            Pattern::new(name.trim().trim_start_matches(BRANCHES))
                .map_err(|error| format!("\"{name}\" is not a branch pattern: {}", error.msg))
        };
        let patterns: Result<_, _> = names.iter().map(pattern).collect();
        Ok(Self(Some(patterns?)))
    }
}

impl GuardedBranches {
    /// A tag and a detached HEAD are always guarded. Case is ignored, as it is on some disks.
    pub fn guard(&self, reference: &str) -> bool {
        let (Some(patterns), Some(branch)) = (&self.0, reference.strip_prefix(BRANCHES)) else {
            return true;
        };
        let options = MatchOptions {
            case_sensitive: false,
            ..MatchOptions::new()
        };
        patterns
            .iter()
            .any(|pattern| pattern.matches_with(branch, options))
    }
}
