//! Taking work off the branch without losing it. Work that is **set aside** is kept as a commit
//! under a ref of ours, since the stash is the user's.

use base::error::{Error, Result};
use format::RepoPathBuf;
use git::CommitId;
use system::terminal;

use super::workspace::Workspace;
use crate::words::some_of;

const ASIDE: &str = "refs/skill-pipeline/aside";

impl Workspace {
    /// Goes back to `base`, and keeps whatever differs. Says what that was.
    pub fn set_aside(&self, base: CommitId, why: &str) -> Result<Option<String>> {
        let kept = self.keep_aside(base, why)?;
        if kept.is_some() {
            self.go_back(base)?;
        }
        Ok(kept)
    }

    /// The same, but the worktree stays as it is.
    pub fn keep_aside(&self, base: CommitId, why: &str) -> Result<Option<String>> {
        if self.head()? == base && self.uncommitted()?.is_empty() {
            return Ok(None);
        }
        let snapshot = self.snapshot(why)?;
        let what = match self.changed(base, snapshot)?.as_slice() {
            [] => "commits, and no file".to_owned(),
            paths => some_of(paths),
        };
        self.keep(base, snapshot, &what, why)?;
        Ok(Some(what))
    }

    /// A commit, on no branch, of the work as it stands.
    pub fn snapshot(&self, why: &str) -> Result<CommitId> {
        self.require_own()?;
        let mut untracked = self.untracked()?;
        // A nested repository is listed as a folder, and git cannot add one that has no commit.
        untracked.retain(|path| !path.ends_with('/'));
        self.git(&["add", "--update"])?;
        self.git_on(&["add"], &untracked)?;
        let tree = self.git(&["write-tree"])?;
        let author = ["-c", "user.name=skill-pipeline", "-c", "user.email="];
        let commit = ["commit-tree", "--no-gpg-sign", "-p", "HEAD", tree.trim()];
        let message = ["-m", &format!("skill-pipeline: {why}")];
        self.git(&[&author[..], &commit, &message].concat())?
            .parse()
    }

    /// Gives a snapshot its ref, and tells the user.
    pub fn keep(&self, base: CommitId, snapshot: CommitId, what: &str, why: &str) -> Result<()> {
        let name = format!("{ASIDE}/{}", snapshot.short());
        self.git(&["update-ref", &name, &snapshot.to_string()])?;
        let warning = Error::refused(format!("{why} were set aside: {what}"));
        terminal::warn(&warning.help(format!("to see them: git diff {} {name}", base.short())));
        Ok(())
    }

    /// This follows a snapshot, which has put every changed file in the index.
    pub fn go_back(&self, base: CommitId) -> Result<()> {
        self.hide_mirror(false)?;
        let base = base.to_string();
        match self.branch()?.as_str() {
            "" => self.git(&["checkout", "--quiet", "--force", "--detach", &base])?,
            branch => self.git(&["checkout", "--quiet", "--force", "-B", branch, &base])?,
        };
        Ok(())
    }

    /// Makes these files, and the index, as they are in `source`.
    pub fn restore(&self, source: CommitId, paths: &[RepoPathBuf]) -> Result<()> {
        let source = format!("--source={source}");
        self.git_on(&["restore", "--staged", "--worktree", &source], paths)
    }
}
