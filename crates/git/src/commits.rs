//! A repository's commits. Git and libgit2 both let local files rewrite a commit's parents, so
//! those are read from its own bytes, or asked of a git that has been told to pass such files over.

use std::collections::BTreeSet;

use base::error::{Error, Result};
use base::limits;
use format::{RepoPath, Time};
use git2::{ObjectType, Oid};
use system::disk;

use crate::ids::oid_from_hex;
use crate::{CommitId, Repo, Tree, TreeId, failure, pathspec};

impl Repo {
    /// A commit's tree and parents. Git reads the tree from the first line, and the parents from
    /// the lines that follow it directly.
    fn read_header(&self, commit: CommitId) -> Result<(Oid, Vec<Oid>)> {
        let (kind, bytes) = self.read_object(commit.0)?;
        let mut lines = bytes.split(|byte| *byte == b'\n');
        let mut next_id = |key: &[u8]| oid_from_hex(lines.next()?.strip_prefix(key)?);
        let (Some(tree), ObjectType::Commit) = (next_id(b"tree "), kind) else {
            let error = Error::input(format!("commit {commit} is malformed"));
            return Err(error.help("check the repository: git fsck"));
        };
        self.trees.borrow_mut().insert(commit.0, tree);
        Ok((tree, std::iter::from_fn(|| next_id(b"parent ")).collect()))
    }

    /// A commit's parents. A shallow clone may lack them.
    pub fn parents(&self, commit: CommitId) -> Result<Vec<CommitId>> {
        Ok(self
            .read_header(commit)?
            .1
            .into_iter()
            .map(CommitId)
            .collect())
    }

    /// The commits at which a shallow clone's history is cut off.
    pub fn cut_at(&self) -> Result<BTreeSet<CommitId>> {
        let path = self.site().common_dir().join("shallow");
        let listed = disk::read_if_there(&path, limits::FILE_BYTES)?.unwrap_or_default();
        String::from_utf8_lossy(&listed)
            .lines()
            .map(str::parse)
            .collect()
    }

    pub fn has_commit(&self, commit: CommitId) -> bool {
        self.holds(commit.0)
    }

    pub fn message(&self, commit: CommitId) -> Result<String> {
        let commit = self.git.find_commit(commit.0).map_err(failure)?;
        Ok(String::from_utf8_lossy(commit.message_bytes()).into_owned())
    }

    /// When a commit says that it was made. Nobody signs that, so it serves only as advice.
    pub fn date_of(&self, commit: CommitId) -> Option<Time> {
        let commit = self.git.find_commit(commit.0).ok()?;
        Time::from_timestamp(commit.time().seconds(), 0)
    }

    /// A commit's files; none for no commit.
    pub fn tree_of(&self, commit: Option<CommitId>) -> Result<Tree<'_>> {
        let Some(commit) = commit else {
            return Ok(Tree::new(self, None));
        };
        let known = self.trees.borrow().get(&commit.0).copied();
        let tree = match known {
            Some(tree) => tree,
            None => self.read_header(commit)?.0,
        };
        Ok(Tree::new(self, Some(tree)))
    }

    /// The files of a tree, if git still has it.
    pub fn tree(&self, id: TreeId) -> Option<Tree<'_>> {
        self.holds(id.0).then(|| Tree::new(self, Some(id.0)))
    }

    pub fn is_ancestor(&self, ancestor: CommitId, of: CommitId) -> bool {
        ancestor == of
            || self
                .git
                .graph_descendant_of(of.0, ancestor.0)
                .unwrap_or(false)
    }

    /// A newest commit that two have in common, if the clone holds one.
    pub fn merge_base(&self, one: CommitId, other: CommitId) -> Option<CommitId> {
        self.git.merge_base(one.0, other.0).ok().map(CommitId)
    }

    /// The commits behind `tips` and not behind `known`, newest first. With paths, it may leave
    /// out a commit that has at those paths what one of its parents has.
    pub fn commits(
        &self,
        tips: &[CommitId],
        known: &[CommitId],
        changing: &[&RepoPath],
    ) -> Result<Vec<CommitId>> {
        let mut question = vec!["-c", "core.commitGraph=false", "rev-list", "--stdin"];
        let pathspecs: Vec<_> = changing.iter().map(|path| pathspec(path)).collect();
        if !changing.is_empty() {
            self.fetch_history();
            question.extend(["--full-history", "--"]);
            question.extend(pathspecs.iter().map(String::as_str));
        }
        let listed = self
            .ask(&question, &range(tips, known))
            .map_err(cannot_be_searched)?;
        listed.lines().map(str::parse).collect()
    }

    /// Starts to count the commits that are behind `tip` and not behind `base`. That takes long in a
    /// long history, so the caller goes on with other work, and asks for the number afterwards.
    pub fn start_counting(
        &self,
        tip: CommitId,
        base: Option<CommitId>,
    ) -> impl FnOnce() -> Result<usize> + use<> {
        let question = self.command(&["rev-list", "--count", "--stdin"]);
        let counting = std::thread::spawn(move || question.ask(range(&[tip], base.as_slice())));
        move || {
            let answer = counting
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            let count = answer.map_err(cannot_be_searched)?;
            count
                .trim()
                .parse()
                .map_err(|_| Error::input(format!("git gave \"{count}\" for a number")))
        }
    }

    /// The commit among those that gave some paths what `tip` has there.
    pub fn last_change(
        &self,
        tip: CommitId,
        base: Option<CommitId>,
        paths: &[&RepoPath],
    ) -> Result<Option<CommitId>> {
        let question = self
            .command(&["rev-list", "--max-count=1", "--stdin"])
            .on(paths);
        let found = question
            .ask(range(&[tip], base.as_slice()))
            .map_err(cannot_be_searched)?;
        found.lines().next().map(str::parse).transpose()
    }
}

/// The lines by which `git rev-list --stdin` is given a range.
fn range(tips: &[CommitId], known: &[CommitId]) -> String {
    let tips = tips.iter().map(|tip| format!("{tip}\n"));
    tips.chain(known.iter().map(|commit| format!("^{commit}\n")))
        .collect()
}

fn cannot_be_searched(error: Error) -> Error {
    if !error.help.is_empty() {
        return error;
    }
    Error {
        notes: error.notes.into_iter().take(2).collect(),
        ..Error::input("git cannot read all of the history")
    }
    .note("that is a fault of this clone or this machine, and of no commit")
    .help("fetch everything again: git fetch --refetch")
    .help("to see all that is missing or damaged: git fsck")
}
