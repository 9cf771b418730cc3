//! What git says of a worktree: its branch, its commits, and which of its files are work.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::text::cut;
use bober::config;
use format::{RepoPath, RepoPathBuf};
use git::{CommitId, Git, Site};

pub const LESSONS: &RepoPath = RepoPath::new(".claude/lessons");
/// How much of a diff goes into a prompt.
const DIFF_CHARS: usize = 200_000;
const DIFF_FILES: usize = 500;
/// How `git status --porcelain` marks these kinds of file.
const UNTRACKED: &str = "?? ";
const IGNORED: &str = "!! ";

/// One worktree of the user's repository, which need not exist yet.
#[derive(Clone)]
pub struct Workspace {
    /// The user's own work tree.
    pub checkout: Site,
    pub root: PathBuf,
    /// The folder that holds `.bober`, from the top of either.
    pub project: RepoPathBuf,
    /// **Litter** is nobody's work: what the checks made, and what was copied from the checkout.
    pub litter: BTreeSet<RepoPathBuf>,
}

impl Workspace {
    /// Another worktree of the same repository.
    pub fn at(&self, root: &Path) -> Self {
        let root = root.to_owned();
        Self {
            root,
            ..self.clone()
        }
    }

    /// The user's checkout, to ask the same questions of.
    pub fn users(&self) -> Self {
        self.at(&self.checkout.root)
    }

    /// Where agents and checks start.
    pub fn folder(&self) -> PathBuf {
        self.root.join(&self.project)
    }

    /// Fails if the worktree has lost its `.git` file. Git would then act on whichever repository
    /// lies above it.
    pub fn require_own(&self) -> Result<Site> {
        let ours = self.checkout.common_dir();
        let site = Site::of(&self.root);
        let own = site.filter(|site| site.root == self.root && site.common_dir() == ours);
        own.ok_or_else(|| {
            let root = self.root.display();
            Error::refused(format!("{root} is no longer a worktree of this repository"))
                .help("to go on in a new one: skill-pipeline run")
        })
    }

    /// The user's hooks run, the gate's among them. The pipeline unlocks no key.
    pub fn git(&self, arguments: &[&str]) -> Result<String> {
        Git::new(&self.root, arguments).with_hooks().run()
    }

    /// The same for a command on files. With no files, nothing is run.
    pub fn git_on(&self, arguments: &[&str], paths: &[RepoPathBuf]) -> Result<()> {
        if !paths.is_empty() {
            let paths: Vec<_> = paths.iter().map(RepoPathBuf::as_path).collect();
            let git = Git::new(&self.root, arguments).with_hooks();
            git.run_on_many(&paths)?;
        }
        Ok(())
    }

    pub fn is_litter(&self, path: &RepoPath) -> bool {
        path.prefixes().any(|prefix| self.litter.contains(prefix))
    }

    /// The pipeline's own files never count as work.
    pub fn is_work(&self, path: &RepoPath) -> bool {
        let own = [bober::FOLDER, config::FILE].map(|name| self.project.join(name));
        !own.iter().any(|own| path.is_within(own)) && !path.is_within(LESSONS)
    }

    /// Where `.bober` is committed, the copies in the worktree must not look like changes to it.
    pub fn hide_mirror(&self, is_hidden: bool) -> Result<()> {
        let folder = self.project.join(bober::FOLDER);
        let listing = Git::new(&self.root, &["ls-files", "-z"]);
        let tracked = listing.on(&[&folder]).run()?;
        if !tracked.is_empty() {
            let flag = if is_hidden {
                "--skip-worktree"
            } else {
                "--no-skip-worktree"
            };
            Git::new(&self.root, &["update-index", flag, "-z", "--stdin"]).ask(&tracked)?;
        }
        Ok(())
    }

    /// The branch that is checked out. Its name is empty if there is none.
    pub fn branch(&self) -> Result<String> {
        Ok(self.git(&["branch", "--show-current"])?.trim().to_owned())
    }

    pub fn head(&self) -> Result<CommitId> {
        self.git(&["rev-parse", "HEAD"])?.parse()
    }

    pub fn tip_of(&self, branch: &str) -> Result<CommitId> {
        let name = format!("refs/heads/{branch}");
        self.git(&["show-ref", "--verify", "--hash", &name])?
            .parse()
    }

    pub fn has_branch(&self, branch: &str) -> bool {
        self.tip_of(branch).is_ok()
    }

    /// Whether a branch has commits that HEAD lacks.
    pub fn has_own_commits(&self, branch: &str) -> bool {
        self.tip_of(branch)
            .is_ok_and(|tip| !self.is_behind_head(tip))
    }

    /// The last commit that this one and HEAD share. Git fails if it is gone, or they share none.
    pub fn shared_with_head(&self, commit: CommitId) -> Option<CommitId> {
        let shared = self.git(&["merge-base", &commit.to_string(), "HEAD"]);
        shared.and_then(|id| id.parse()).ok()
    }

    /// Whether a commit is HEAD, or one of its ancestors.
    pub fn is_behind_head(&self, commit: CommitId) -> bool {
        self.shared_with_head(commit) == Some(commit)
    }

    /// The work that differs from HEAD.
    pub fn uncommitted(&self) -> Result<Vec<RepoPathBuf>> {
        self.status("no", |mark, path| {
            self.is_work(path) && !(mark == UNTRACKED && self.is_litter(path))
        })
    }

    /// The part of that work that git does not track.
    pub fn untracked(&self) -> Result<Vec<RepoPathBuf>> {
        self.status("no", |mark, path| {
            mark == UNTRACKED && self.is_work(path) && !self.is_litter(path)
        })
    }

    /// The files that git ignores. A folder that is ignored stands for all that it holds.
    pub fn ignored(&self) -> Result<Vec<RepoPathBuf>> {
        let ignored = self.status("matching", |mark, _| mark == IGNORED)?;
        let paths = ignored.iter().map(|path| path.trim_end_matches('/'));
        Ok(paths.map(RepoPathBuf::new).collect())
    }

    /// All that a command has added to the worktree, whether git ignores it or not.
    pub fn made(&self) -> Result<Vec<RepoPathBuf>> {
        self.require_own()?;
        Ok([self.untracked()?, self.ignored()?].concat())
    }

    /// `ignored` is the value for git's option of that name.
    fn status(
        &self,
        ignored: &str,
        is_wanted: impl Fn(&str, &RepoPath) -> bool,
    ) -> Result<Vec<RepoPathBuf>> {
        let command = ["--no-optional-locks", "status", "--porcelain", "-z"];
        let options = ["--no-renames", "-uall", &format!("--ignored={ignored}")];
        let status = self.git(&[&command[..], &options].concat())?;
        let entries = status
            .split('\0')
            .filter_map(|line| line.split_at_checked(3));
        let wanted = entries.filter(|(mark, path)| is_wanted(mark, RepoPath::new(path)));
        Ok(wanted.map(|(_, path)| RepoPathBuf::new(path)).collect())
    }

    /// The work that differs between two commits.
    pub fn changed(&self, old: CommitId, new: impl Display) -> Result<Vec<RepoPathBuf>> {
        let range = format!("{old}..{new}");
        let names = self.git(&["diff", "--name-only", "-z", "--no-renames", &range, "--"])?;
        let paths = names.split_terminator('\0').map(RepoPathBuf::new);
        Ok(paths.filter(|path| self.is_work(path)).collect())
    }

    /// The diff of these files up to HEAD, cut to what a prompt holds.
    pub fn diff_since(&self, commit: CommitId, paths: &[RepoPathBuf]) -> Result<String> {
        const MARK: &str = "\n[The diff is cut here. Read the files for the rest.]";
        if paths.is_empty() {
            return Ok(String::new());
        }
        let commit = commit.to_string();
        let arguments = ["diff", "--no-color", "--no-ext-diff", &commit, "HEAD"];
        let shown = Vec::from_iter(paths.iter().take(DIFF_FILES).map(RepoPathBuf::as_path));
        let diff = Git::new(&self.root, &arguments).on(&shown).run()?;
        Ok(cut(&diff, DIFF_CHARS, MARK) + if paths.len() > DIFF_FILES { MARK } else { "" })
    }
}
