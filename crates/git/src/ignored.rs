//! What git ignores. Such files are often secrets, so none of them enters a proposal. Git itself
//! is asked, since libgit2 misses some of its settings and reads some negations differently.

use std::collections::BTreeMap;
use std::path::Path;

use base::error::Result;
use format::{Paths, RepoPath, RepoPathBuf};
use system::disk;

use crate::{Git, Repo};

/// For each ignored path, its rule as `FILE:LINE: PATTERN`.
pub type IgnoreRules = BTreeMap<RepoPathBuf, String>;

impl Repo {
    /// The paths that a rule of git's ignores, whether or not they exist or are tracked.
    pub fn ignore_rules(&self, paths: &[&RepoPath]) -> Result<IgnoreRules> {
        self.ignore_rules_in(&self.site().root, paths)
    }

    /// The same for the files of a folder outside the work tree, by its own `.gitignore` files.
    pub fn ignore_rules_in(&self, top: &Path, paths: &[&RepoPath]) -> Result<IgnoreRules> {
        // Git refuses to answer for a path that lies behind a link.
        let asked = paths.iter().filter(|path| !disk::is_behind_link(top, path));
        let input: String = asked.map(|path| format!("./{path}\0")).collect();
        let mut rules = IgnoreRules::new();
        if input.is_empty() || !self.site().has_git() {
            return Ok(rules);
        }
        let question = Git::new(
            top,
            &["check-ignore", "--no-index", "--verbose", "-z", "--stdin"],
        );
        let question = question.env("GIT_DIR", &self.site().git_dir);
        let answer = question.env("GIT_WORK_TREE", ".").ask(input)?;
        let fields: Vec<_> = answer.split_terminator('\0').collect();
        for [file, line, pattern, path] in fields.as_chunks().0 {
            if let Some(path) = path.strip_prefix("./")
                && !pattern.starts_with('!')
            {
                rules.insert(RepoPathBuf::new(path), format!("{file}:{line}: {pattern}"));
            }
        }
        Ok(rules)
    }

    /// Libgit2's quick guess at whether a folder is ignored. It takes a few too many for ignored.
    pub fn seems_ignored(&self, folder: &RepoPath) -> bool {
        self.git.is_path_ignored(format!("{folder}/")) == Ok(true)
    }

    /// Those among some paths that git ignores and does not track.
    pub fn ignored(&self, paths: &[&RepoPath]) -> Result<Paths> {
        let mut ignored: Paths = self.ignore_rules(paths)?.into_keys().collect();
        let tracked = self.staged_at(&Vec::from_iter(ignored.iter().map(RepoPathBuf::as_path)))?;
        ignored.retain(|path| !tracked.contains_key(path));
        Ok(ignored)
    }
}
