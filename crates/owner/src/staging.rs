//! Staging and committing exact bytes. The commit is made in an index of its own, so neither the
//! disk nor the user's index can add to it, and no hook runs.

use std::collections::BTreeMap;
use std::path::Path;

use base::error::Result;
use checkout::Project;
use format::{File, Mode, Paths, RepoPathBuf, lfs};
use gate::{Entry, Snapshot};
use git::{CommitId, Repo};
use serde::{Deserialize, Serialize};
use system::disk;

const UPDATE_INDEX: [&str; 3] = ["update-index", "-z", "--index-info"];

/// Files to write, and `None` for each one to remove.
pub type Writes = BTreeMap<RepoPathBuf, Option<File>>;

/// Whether the files that were written are in a commit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Committed {
    No,
    /// Git commits a merge whole or not at all, and the rest of that may not be ready.
    Staged,
    Yes,
}

/// The files among some that differ from HEAD's.
pub fn not_in_head(project: &Project, files: &Writes) -> Result<Paths> {
    let head = project.repo.tree_of(project.head)?;
    let mut paths = Paths::new();
    for (path, file) in files {
        if head.entry(path)?.as_ref().map(listed) != staged_as(&project.repo, file.as_ref())? {
            paths.insert(path.clone());
        }
    }
    Ok(paths)
}

/// A file as `git update-index` takes it: its mode and its object's id. `None` removes it.
type Listed = Option<(Mode, String)>;

fn listed(entry: &Entry) -> (Mode, String) {
    (entry.mode, hex::encode(&entry.id.0))
}

fn staged_as(repo: &Repo, file: Option<&File>) -> Result<Listed> {
    let Some(file) = file else {
        return Ok(None);
    };
    let id = match file.mode {
        Mode::Submodule => file.text().unwrap_or_default().trim().to_owned(),
        _ => hex::encode(&repo.blob_id(file.bytes.as_deref().unwrap_or_default())?.0),
    };
    Ok(Some((file.mode, id)))
}

/// What git is asked to do once the files are written. Its objects are stored already.
#[derive(Default, Serialize, Deserialize)]
pub struct Steps {
    staged: BTreeMap<RepoPathBuf, Listed>,
    /// The files that git writes again, with the line ends and the large files of this checkout.
    checked_out: Paths,
    message: Option<String>,
}

impl Steps {
    /// `written` are those of the files that the disk does not hold yet.
    pub fn committing(
        project: &Project,
        files: &Writes,
        written: &Writes,
        message: &str,
    ) -> Result<Self> {
        let message = Some(message.to_owned());
        Ok(Self {
            message,
            ..Self::staging(project, files, written)?
        })
    }

    fn staging(project: &Project, files: &Writes, written: &Writes) -> Result<Self> {
        let repo = &project.repo;
        let head = repo.tree_of(project.head)?;
        let index = repo.staged_at(&Vec::from_iter(files.keys().map(RepoPathBuf::as_path)))?;
        let mut steps = Self::default();
        let mut new = Vec::new();
        for (path, file) in files {
            let wanted = staged_as(repo, file.as_ref())?;
            let is_committed = head.entry(path)?.as_ref().map(listed) == wanted;
            if file.is_some() && written.get(path) == Some(file) {
                steps.checked_out.insert(path.clone());
            }
            if !is_committed || index.get(path).map(listed) != wanted {
                steps.staged.insert(path.clone(), wanted);
                let blob = file.as_ref().filter(|file| file.mode != Mode::Submodule);
                new.extend(blob.map(|file| (path, file)));
            }
        }
        store(repo, &new, written)?;
        Ok(steps)
    }

    /// Files that were put back leave the index as HEAD has them. New live ones stay unstaged,
    /// unless only a tracked file counts there, or only git can turn them into what they point to.
    pub fn without_commit(project: &Project, written: &Writes, is_live: bool) -> Result<Self> {
        let head = project.repo.tree_of(project.head)?;
        let live = project.live()?;
        let mut files = Writes::new();
        for (path, file) in written {
            if !is_live {
                let committed = head.entry(path)?.map(|entry| head.file(path, &entry));
                files.insert(path.clone(), committed.transpose()?);
            } else if file.iter().any(is_pointer) || live.dependencies_at(path).is_some() {
                files.insert(path.clone(), file.clone());
            }
        }
        Self::staging(project, &files, written)
    }

    /// Whether a commit is the one that these steps make.
    pub fn is_in(&self, repo: &Repo, commit: Option<CommitId>) -> Result<bool> {
        let tree = repo.tree_of(commit)?;
        for (path, wanted) in &self.staged {
            if tree.entry(path)?.as_ref().map(listed) != *wanted {
                return Ok(false);
            }
        }
        Ok(self.message.is_some())
    }

    /// Moving the branch comes last, so all before it can be done again. `edited` files are not rewritten.
    pub fn take(&self, repo: &Repo, head: Option<CommitId>, edited: &Paths) -> Result<Committed> {
        let picks = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"];
        let git_dir = &repo.site().git_dir;
        let is_under_way = picks.iter().any(|name| git_dir.join(name).exists());
        let commit = match &self.message {
            Some(message) if !is_under_way && !self.is_in(repo, head)? => {
                Some((self.commit(repo, head, message)?, message))
            }
            _ => None,
        };
        if !self.staged.is_empty() {
            repo.ask(&UPDATE_INDEX, &self.index_info(repo)?)?;
        }
        let rewritten = self.checked_out.difference(edited);
        let rewritten = String::from_iter(rewritten.map(|path| format!("{path}\0")));
        if !rewritten.is_empty() {
            let rewrite = ["checkout-index", "--force", "--index", "-z", "--stdin"];
            repo.ask(&rewrite, &rewritten)?;
        }
        if let Some((commit, message)) = commit {
            let log = format!("commit: {}", message.lines().next().unwrap_or_default());
            let old = head.map_or_else(String::new, |head| head.to_string());
            repo.ask(&["update-ref", "-m", &log, "HEAD", &commit, &old], "")?;
        }
        Ok(match self.message {
            None => Committed::No,
            Some(_) if is_under_way => Committed::Staged,
            Some(_) => Committed::Yes,
        })
    }

    fn commit(&self, repo: &Repo, head: Option<CommitId>, message: &str) -> Result<String> {
        let scratch = disk::scratch()?;
        let index = scratch.path().join("index");
        let parent = head.map(|head| head.to_string());
        let start = parent.as_deref().unwrap_or("--empty");
        in_index(repo, &index, &["read-tree", start], "")?;
        in_index(repo, &index, &UPDATE_INDEX, &self.index_info(repo)?)?;
        // A partial clone lacks some of the files that this commit leaves as they were.
        let tree = in_index(repo, &index, &["write-tree", "--missing-ok"], "")?;
        let message = signed_off(repo, message)?;
        let mut arguments = vec!["commit-tree", tree.trim(), "-m", &message];
        arguments.extend(parent.iter().flat_map(|parent| ["-p", parent]));
        arguments.extend(is_set(repo, "commit.gpgSign")?.then_some("-S"));
        Ok(repo.command(&arguments).run()?.trim().to_owned())
    }

    fn index_info(&self, repo: &Repo) -> Result<String> {
        let nothing = "0".repeat(repo.blob_id(b"")?.0.len() * 2);
        let mut lines = Vec::from_iter(&self.staged);
        // A file must go before a folder of the same name can come.
        lines.sort_by_key(|(_, listed)| listed.is_some());
        let lines = lines.into_iter().map(|(path, listed)| match listed {
            Some((mode, id)) => format!("{} {id}\t{path}\0", mode.octal()),
            None => format!("0 {nothing}\t{path}\0"),
        });
        Ok(lines.collect())
    }
}

/// Stages those files of a promotion that cannot wait for its commit.
pub(crate) fn tell_git(project: &Project, written: &Writes) -> Result<Committed> {
    Steps::without_commit(project, written, true)?.take(&project.repo, project.head, &Paths::new())
}

/// Commits a promotion in the same way. `written` are those of its files that the disk has too.
pub(crate) fn commit_promotion(
    project: &Project,
    files: &Writes,
    written: &Writes,
    message: &str,
) -> Result<Committed> {
    let steps = Steps::committing(project, files, written, message)?;
    steps.take(&project.repo, project.head, &Paths::new())
}

/// Git itself is asked, since libgit2 misses some of the ways to set a value.
fn is_set(repo: &Repo, name: &str) -> Result<bool> {
    let answer = repo.ask(&["config", "--bool", "--default=false", name], "")?;
    Ok(answer.trim() == "true")
}

/// No hook adds a sign-off here, so git's setting for that does.
fn signed_off(repo: &Repo, message: &str) -> Result<String> {
    if !is_set(repo, "format.signOff")? {
        return Ok(message.to_owned());
    }
    let committer = repo.ask(&["var", "GIT_COMMITTER_IDENT"], "")?;
    let name = committer.split_inclusive('>').next().unwrap_or_default();
    let has_trailers = message.contains("\n\n");
    let gap = if has_trailers { "" } else { "\n" };
    Ok(format!(
        "{}\n{gap}Signed-off-by: {name}\n",
        message.trim_end()
    ))
}

fn in_index(repo: &Repo, index: &Path, arguments: &[&str], input: &str) -> Result<String> {
    repo.command(arguments)
        .env("GIT_INDEX_FILE", index)
        .ask(input)
}

fn is_pointer(file: &File) -> bool {
    file.bytes.as_deref().is_some_and(lfs::is_pointer)
}

/// Puts files among git's objects, byte for byte.
fn store(repo: &Repo, files: &[(&RepoPathBuf, &File)], written: &Writes) -> Result<()> {
    let scratch = disk::scratch()?;
    let mut list = String::new();
    for (number, (path, file)) in files.iter().enumerate() {
        let copy = scratch.path().join(number.to_string());
        let bytes = file.bytes.as_deref().unwrap_or_default();
        std::fs::write(&copy, bytes).map_err(|error| disk::failed("write", &copy, &error))?;
        list += &format!("{}\n", copy.display());
        // Git LFS takes in the file behind a pointer only when its filter runs.
        if is_pointer(file) && !written.contains_key(*path) && repo.site().root.join(path).is_file()
        {
            repo.ask(&["hash-object", "--", path], "")?;
        }
    }
    if !list.is_empty() {
        let write = ["hash-object", "-w", "--no-filters", "--stdin-paths"];
        repo.ask(&write, &list)?;
    }
    Ok(())
}
