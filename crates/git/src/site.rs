//! Finding the repository that a path lies in, with a few system calls and no git.

use std::path::{Path, PathBuf};

use format::{Digest, RepoPath, RepoPathBuf};
use gate::skills_root;
use system::platform::spelled;
use system::{disk, real_path, variable};

/// A work tree and its git directory.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    pub root: PathBuf,
    pub git_dir: PathBuf,
}

impl Site {
    /// The search starts above any `.claude/skills`, so a repository inside a skill does not take it out of reach.
    pub fn of(path: &Path) -> Option<Self> {
        let spelling = path.to_str().map(spelled);
        let above_skills = (spelling.as_deref().map(RepoPath::new))
            .and_then(skills_root)
            .and_then(|root| Path::new(root.as_str()).ancestors().nth(2));
        above_skills.unwrap_or(path).ancestors().find_map(Self::at)
    }

    /// The repository whose top is exactly this folder.
    pub fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let git_dir = if dot_git.metadata().ok()?.is_dir() {
            dot_git
        } else {
            root.join(pointer(&dot_git)?.strip_prefix("gitdir:")?.trim())
        };
        git_dir.join("HEAD").exists().then(|| Self {
            root: root.to_owned(),
            git_dir,
        })
    }

    /// A folder that holds a policy and has no git, such as an unpacked archive. What we remember
    /// of it lies among the user's caches, so that the folder stays as it came.
    pub fn without_git(root: &Path) -> Self {
        let caches = match (variable("XDG_CACHE_HOME"), system::home()) {
            (Some(named), _) => PathBuf::from(named),
            (None, Some(home)) => home.join(".cache"),
            (None, None) => PathBuf::from("/nonexistent"),
        };
        let name = Digest::of(real_path(root).to_string_lossy().as_bytes());
        Self {
            root: root.to_owned(),
            git_dir: caches.join(format!("skill-patch/{name}/.git")),
        }
    }

    pub fn has_git(&self) -> bool {
        self.git_dir.join("HEAD").exists()
    }

    /// A path's spelling from the top of the work tree.
    pub fn relative(&self, path: &Path) -> Option<RepoPathBuf> {
        let inside = path.strip_prefix(&self.root).ok()?;
        Some(RepoPathBuf::new(spelled(inside)))
    }

    /// A file of ours for this work tree alone.
    pub fn state(&self, name: &str) -> PathBuf {
        self.git_dir.join("skill-patch").join(name)
    }

    /// The git directory that all of the repository's work trees share.
    pub fn common_dir(&self) -> PathBuf {
        let shared = pointer(&self.git_dir.join("commondir"))
            .map(|to| real_path(&self.git_dir.join(to.trim())));
        shared.unwrap_or_else(|| self.git_dir.clone())
    }

    /// A file of ours for all work trees.
    pub fn shared_state(&self, name: &str) -> PathBuf {
        self.common_dir().join("skill-patch").join(name)
    }
}

/// The text of a file by which git names another folder. Git too takes one that it cannot read for none.
fn pointer(path: &Path) -> Option<String> {
    String::from_utf8(disk::read(path, 1 << 16).ok()?).ok()
}
