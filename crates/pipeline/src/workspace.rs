//! The work in the run's own worktree. The pipeline's files are never counted as work.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::text::cut;
use checkout::Site;
use format::{RepoPath, RepoPathBuf};
use git::CommitId;
use git::{Git, Repo, ask_git, run_git_on};
use system::terminal;
use system::variable;

use bober::{Bober, config};

pub const LESSONS: &RepoPath = RepoPath::new(".claude/lessons");
/// What a run takes off its branch stays reachable here. The stash is the user's.
const ASIDE: &str = "refs/skill-pipeline/aside";
/// How much of a diff goes into a prompt.
const DIFF_CHARS: usize = 200_000;
const DIFF_FILES: usize = 500;

/// The worktree in which the agents work, once it is opened.
#[derive(Clone)]
pub struct Workspace {
    /// The user's.
    pub checkout: Site,
    pub root: PathBuf,
    /// The folder that holds `.bober`, from the top of either.
    pub project: RepoPathBuf,
    /// Untracked files that checks made, and whatever was copied from the checkout.
    pub litter: BTreeSet<RepoPathBuf>,
}

/// The files that differ from HEAD.
#[derive(Default)]
pub struct Uncommitted {
    pub tracked: Vec<RepoPathBuf>,
    pub untracked: Vec<RepoPathBuf>,
}

impl Uncommitted {
    pub fn all(self) -> Vec<RepoPathBuf> {
        [self.tracked, self.untracked].concat()
    }
}

/// The first few, for a message.
pub fn some_of(paths: &[impl ToString]) -> String {
    let shown: Vec<_> = paths.iter().take(5).map(ToString::to_string).collect();
    match paths.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The repository that a project lies in.
pub fn checkout_of(bober: &Bober) -> Result<Site> {
    let site = Site::of(&bober.root).ok_or_else(Repo::not_found)?;
    // Git and the agents would follow these out of the run's worktree, to the user's own files.
    let mut aims = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].into_iter();
    if let Some(name) = aims.find(|name| variable(name).is_some()) {
        let error = Error::refused(format!(
            "{name} is set, which would aim the agents at your checkout"
        ));
        return Err(error.help(format!("unset {name}, and run it again")));
    }
    if Repo::open(&site.root)?.head()?.is_none() {
        let error = Error::refused("this repository has no commit to branch from");
        return Err(error.help("make one: git commit --allow-empty -m Start"));
    }
    Ok(site)
}

impl Workspace {
    pub fn at(&self, root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            ..self.clone()
        }
    }

    pub fn user_has_changes(&self) -> Result<bool> {
        Ok(!self.at(&self.checkout.root).uncommitted()?.all().is_empty())
    }

    /// Where agents and checks start.
    pub fn folder(&self) -> PathBuf {
        self.root.join(&self.project)
    }

    pub fn site(&self) -> Result<Site> {
        let is_own =
            |site: &Site| site.root == self.root && site.common_dir() == self.checkout.common_dir();
        Site::of(&self.root).filter(is_own).ok_or_else(|| {
            let message = format!(
                "{} is no longer a worktree of this repository",
                self.root.display()
            );
            Error::refused(message).help("to go on in a new one: skill-pipeline run")
        })
    }

    /// Without its `.git` file, git would act on whichever repository lies above the worktree.
    pub fn require_own(&self) -> Result<()> {
        self.site().map(drop)
    }

    /// The user's hooks run, the gate's among them. The pipeline unlocks no key.
    pub fn git(&self, arguments: &[&str]) -> Result<String> {
        Git::new(&self.root, arguments).with_hooks().run()
    }

    pub fn git_on(&self, arguments: &[&str], paths: &[RepoPathBuf]) -> Result<()> {
        if !paths.is_empty() {
            let paths: Vec<_> = paths.iter().map(RepoPathBuf::as_path).collect();
            Git::new(&self.root, arguments)
                .with_hooks()
                .run_on_many(&paths)?;
        }
        Ok(())
    }

    pub fn is_litter(&self, path: &RepoPath) -> bool {
        path.prefixes().any(|prefix| self.litter.contains(prefix))
    }

    pub fn is_work(&self, path: &RepoPath) -> bool {
        let own = [bober::FOLDER, config::FILE].map(|it| self.project.join(it));
        !own.iter().any(|it| path.is_within(it)) && !path.is_within(LESSONS)
    }

    /// Where `.bober` is committed, the copies in the worktree must not look like changes to it.
    pub fn hide_mirror(&self, is_hidden: bool) -> Result<()> {
        let folder = self.project.join(bober::FOLDER);
        let tracked = run_git_on(&self.root, &["ls-files", "-z"], &[&folder])?;
        let flag = if is_hidden {
            "--skip-worktree"
        } else {
            "--no-skip-worktree"
        };
        if !tracked.is_empty() {
            ask_git(
                &self.root,
                &["update-index", flag, "-z", "--stdin"],
                &tracked,
            )?;
        }
        Ok(())
    }

    pub fn branch(&self) -> Result<String> {
        Ok(self.git(&["branch", "--show-current"])?.trim().to_owned())
    }

    pub fn head(&self) -> Result<CommitId> {
        self.git(&["rev-parse", "HEAD"])?
            .trim()
            .to_owned()
            .try_into()
    }

    pub fn tip_of(&self, branch: &str) -> Result<CommitId> {
        let name = format!("refs/heads/{branch}");
        self.git(&["show-ref", "--verify", "--hash", &name])?
            .trim()
            .to_owned()
            .try_into()
    }

    pub fn is_ancestor(&self, ancestor: &CommitId, of: &CommitId) -> bool {
        self.leads_to(&ancestor.to_string(), &of.to_string())
    }

    /// The last commit that this one and HEAD share, unless it is gone or they share none.
    pub fn shared_with_head(&self, commit: &CommitId) -> Option<CommitId> {
        let shared = self
            .git(&["merge-base", &commit.to_string(), "HEAD"])
            .ok()?;
        shared.trim().to_owned().try_into().ok()
    }

    pub fn is_behind_head(&self, commit: &CommitId) -> bool {
        self.leads_to(&commit.to_string(), "HEAD")
    }

    /// Whether one revision is an ancestor of another.
    fn leads_to(&self, ancestor: &str, of: &str) -> bool {
        self.git(&[
            "merge-base",
            "--is-ancestor",
            "--end-of-options",
            ancestor,
            of,
        ])
        .is_ok()
    }

    pub fn uncommitted(&self) -> Result<Uncommitted> {
        let status = self.git(&[
            "--no-optional-locks",
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "-uall",
        ])?;
        let mut uncommitted = Uncommitted::default();
        for (state, path) in status
            .split('\0')
            .filter_map(|entry| entry.split_at_checked(3))
        {
            let path = RepoPath::new(path);
            match state {
                _ if !self.is_work(path) => {}
                "?? " if self.is_litter(path) => {}
                "?? " => uncommitted.untracked.push(path.to_owned()),
                _ => uncommitted.tracked.push(path.to_owned()),
            }
        }
        Ok(uncommitted)
    }

    pub fn changed_since(&self, commit: &CommitId) -> Result<Vec<RepoPathBuf>> {
        self.changed_between(commit, "HEAD")
    }

    pub fn changed_between(&self, commit: &CommitId, later: &str) -> Result<Vec<RepoPathBuf>> {
        let names = self.git(&[
            "diff",
            "--name-only",
            "-z",
            "--no-renames",
            &commit.to_string(),
            later,
            "--",
        ])?;
        Ok(names
            .split_terminator('\0')
            .map(RepoPathBuf::new)
            .filter(|path| self.is_work(path))
            .collect())
    }

    pub fn diff_since(&self, commit: &CommitId, paths: &[RepoPathBuf]) -> Result<String> {
        if paths.is_empty() {
            return Ok(String::new());
        }
        let commit = commit.to_string();
        let arguments = ["diff", "--no-color", "--no-ext-diff", &commit, "HEAD"];
        let shown: Vec<_> = paths
            .iter()
            .take(DIFF_FILES)
            .map(|it| it.as_path())
            .collect();
        let diff = run_git_on(&self.root, &arguments, &shown)?;
        let mark = "\n[The diff is cut here. Read the files for the rest.]";
        Ok(cut(&diff, DIFF_CHARS, mark) + if paths.len() > DIFF_FILES { mark } else { "" })
    }

    /// A commit, on no branch, of the work as it stands.
    pub fn snapshot(&self, why: &str) -> Result<CommitId> {
        self.require_own()?;
        let Uncommitted { untracked, .. } = self.uncommitted()?;
        self.git(&["add", "--update"])?;
        // A nested repository is listed as a folder, and git cannot add one that has no commit.
        let files = Vec::from_iter(untracked.into_iter().filter(|it| !it.ends_with('/')));
        self.git_on(&["add"], &files)?;
        let tree = self.git(&["write-tree"])?;
        let message = format!("skill-pipeline: {why}");
        let commit = [
            "commit-tree",
            "--no-gpg-sign",
            "-p",
            "HEAD",
            "-m",
            &message,
            tree.trim(),
        ];
        let author = ["-c", "user.name=skill-pipeline", "-c", "user.email="];
        self.git(&[&author[..], &commit].concat())?
            .trim()
            .to_owned()
            .try_into()
    }

    /// Keeps all that differs from `base` under a ref of ours, and says what that is.
    pub fn keep_aside(&self, base: &CommitId, why: &str) -> Result<Option<String>> {
        if self.head()? == *base && self.uncommitted()?.all().is_empty() {
            return Ok(None);
        }
        let snapshot = self.snapshot(why)?;
        let paths = self.changed_between(base, &snapshot.to_string())?;
        let what = if paths.is_empty() {
            "commits, and no file".to_owned()
        } else {
            some_of(&paths)
        };
        self.keep(base, &snapshot, &what, why).map(|()| Some(what))
    }

    pub fn keep(&self, base: &CommitId, snapshot: &CommitId, what: &str, why: &str) -> Result<()> {
        let name = format!("{ASIDE}/{}", snapshot.short());
        self.git(&["update-ref", &name, &snapshot.to_string()])?;
        let warning = Error::refused(format!("{why} were set aside: {what}"));
        terminal::warn(&warning.help(format!("to see them: git diff {} {name}", base.short())));
        Ok(())
    }

    /// Goes back to `base`, and keeps whatever differs. Says what that was.
    pub fn set_aside(&self, base: &CommitId, why: &str) -> Result<Option<String>> {
        let kept = self.keep_aside(base, why)?;
        if kept.is_some() {
            self.go_back(base)?;
        }
        Ok(kept)
    }

    /// This follows a snapshot, which has put every changed file in the index.
    pub fn go_back(&self, base: &CommitId) -> Result<()> {
        let base = base.to_string();
        self.hide_mirror(false)?;
        let branch = self.branch()?;
        let onto: &[&str] = if branch.is_empty() {
            &["--detach"]
        } else {
            &["-B", &branch]
        };
        self.git(&[&["checkout", "--quiet", "--force"], onto, &[&base]].concat())
            .map(drop)
    }

    /// Makes these files, and the index, as they are in `source`.
    pub fn restore(&self, source: &CommitId, paths: &[RepoPathBuf]) -> Result<()> {
        let source = source.to_string();
        self.git_on(
            &["restore", "--staged", "--worktree", "--source", &source],
            paths,
        )
    }

    /// Commits just these files, as they are in `source`.
    pub fn commit_from(
        &self,
        source: &CommitId,
        paths: &[RepoPathBuf],
        message: &str,
    ) -> Result<()> {
        self.restore(source, paths)?;
        self.git_on(&["commit", "--quiet", "--message", message], paths)
    }

    pub fn has_branch(&self, branch: &str) -> bool {
        self.tip_of(branch).is_ok()
    }

    /// Whether a branch has commits that HEAD lacks.
    pub fn has_own_commits(&self, branch: &str) -> bool {
        self.has_branch(branch) && !self.leads_to(&format!("refs/heads/{branch}"), "HEAD")
    }
}
