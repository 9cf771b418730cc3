//! A repository's commits. Git and libgit2 both let local files rewrite a commit's parents, so
//! those are read from its own bytes, or asked of a git that has been told to pass such files over.

use std::collections::BTreeSet;
use std::path::Path;

use base::error::{Error, Result};
use base::limits;
use format::{RepoPath, Time};
use git2::{ObjectType, Oid};
use system::disk;

use crate::errors::{failure, of_damaged_clone};
use crate::ids::oid_from_hex;
use crate::{CommitId, Git, Repo, Tree, TreeId};

impl Repo {
    /// A commit's tree and parents. Git reads the tree from the first line, and the parents from
    /// the lines that follow it directly.
    fn read_header(&self, commit: CommitId) -> Result<(Oid, Vec<CommitId>)> {
        let (kind, bytes) = self.read_object(commit.0)?;
        let mut lines = bytes.split(|byte| *byte == b'\n');
        let tree = lines.next().and_then(|line| id_after(b"tree ", line));
        let (Some(tree), ObjectType::Commit) = (tree, kind) else {
            let error = Error::input(format!("commit {commit} is malformed"));
            return Err(error.help("check the repository: git fsck"));
        };
        self.trees.borrow_mut().insert(commit.0, tree);
        let parents = lines.map_while(|line| id_after(b"parent ", line));
        Ok((tree, parents.map(CommitId).collect()))
    }

    /// A commit's parents. A shallow clone may lack them.
    pub fn parents(&self, commit: CommitId) -> Result<Vec<CommitId>> {
        Ok(self.read_header(commit)?.1)
    }

    /// The commits at which a shallow clone's history is cut off.
    pub fn cut_at(&self) -> Result<BTreeSet<CommitId>> {
        let listed = commits_in_file(&self.site().common_dir().join("shallow"))?;
        Ok(listed.into_iter().collect())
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

    /// The answer is no, too, where the clone lacks the commits between them.
    pub fn is_ancestor(&self, ancestor: CommitId, of: CommitId) -> bool {
        ancestor == of || self.git.graph_descendant_of(of.0, ancestor.0) == Ok(true)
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
        let question = match changing {
            [] => self.true_history(&[]),
            paths => {
                self.fetch_history()?;
                self.true_history(&["--full-history"]).on(paths)
            }
        };
        commits_in(&search(question, tips, known)?)
    }

    /// The commits behind `tips` that change some paths, oldest first. Each comes with the nearest
    /// such commits behind it.
    pub fn changes_in_order(
        &self,
        tips: &[CommitId],
        paths: &[&RepoPath],
    ) -> Result<Vec<(CommitId, Vec<CommitId>)>> {
        let order = ["--topo-order", "--reverse", "--full-history", "--parents"];
        let mut commits = Vec::new();
        for line in search(self.true_history(&order).on(paths), tips, &[])?.lines() {
            let (commit, parents) = line.split_once(' ').unwrap_or((line, ""));
            commits.push((commit.parse()?, commits_in(parents)?));
        }
        Ok(commits)
    }

    /// `git rev-list`, without the local file that could give a commit other parents.
    fn true_history(&self, options: &[&str]) -> Git {
        let list = ["-c", "core.commitGraph=false", "rev-list", "--stdin"];
        self.command(&[&list, options].concat())
    }

    /// Starts to count the commits that are behind `tip` and not behind `base`. That takes long in a
    /// long history, so the caller goes on with other work, and asks for the number afterwards.
    pub fn start_counting(
        &self,
        tip: CommitId,
        base: Option<CommitId>,
    ) -> impl FnOnce() -> Result<usize> + use<> {
        let question = self.command(&["rev-list", "--count", "--stdin"]);
        let counting = std::thread::spawn(move || search(question, &[tip], base.as_slice()));
        move || {
            let answer = counting.join();
            let count = answer.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            let number = count.trim().parse();
            number.map_err(|_| Error::input(format!("git gave \"{count}\" for a number")))
        }
    }

    /// The commit among those that gave some paths what `tip` has there.
    pub fn last_change(
        &self,
        tip: CommitId,
        base: Option<CommitId>,
        paths: &[&RepoPath],
    ) -> Result<Option<CommitId>> {
        let question = self.command(&["rev-list", "--max-count=1", "--stdin"]);
        let found = search(question.on(paths), &[tip], base.as_slice())?;
        Ok(commits_in(&found)?.pop())
    }
}

fn id_after(key: &[u8], line: &[u8]) -> Option<Oid> {
    oid_from_hex(line.strip_prefix(key)?)
}

fn commits_in(text: &str) -> Result<Vec<CommitId>> {
    text.split_whitespace().map(str::parse).collect()
}

/// The commits that one of git's files lists. A file that is not there lists none.
fn commits_in_file(path: &Path) -> Result<Vec<CommitId>> {
    let listed = disk::read_if_there(path, limits::FILE_BYTES)?;
    listed.map_or(Ok(Vec::new()), |bytes| {
        commits_in(&String::from_utf8_lossy(&bytes))
    })
}

/// Gives a range to `git rev-list --stdin`, and returns its answer.
fn search(question: Git, tips: &[CommitId], known: &[CommitId]) -> Result<String> {
    let tips = tips.iter().map(|tip| format!("{tip}\n"));
    let known = known.iter().map(|commit| format!("^{commit}\n"));
    let answer = question.ask(String::from_iter(tips.chain(known)));
    answer.map_err(cannot_be_searched)
}

/// An error that comes with help, such as that git is not installed, says more than this could.
fn cannot_be_searched(cause: Error) -> Error {
    if !cause.help.is_empty() {
        return cause;
    }
    let error = Error::input("git cannot read all of the history");
    of_damaged_clone(cause.notes.into_iter().take(2).fold(error, Error::note))
}
