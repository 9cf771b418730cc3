//! Skills that came as a clone or as a submodule.

use std::collections::BTreeMap;
use std::path::Path;

use base::error::Result;
use checkout::Project;
use format::{Content, File, Mode, Origin, RepoPath, RepoPathBuf, Unit};
use gate::Snapshot;
use git::{CommitId, Repo, ask_git};

use super::{Differences, Fit, Stated, address};

/// The repositories inside a work tree. Each is opened once.
pub struct Clones<'a> {
    root: &'a Path,
    opened: BTreeMap<RepoPathBuf, Option<Inner>>,
}

struct Inner {
    repo: Repo,
    head: CommitId,
    source: String,
    /// A branch of its remote has that commit, so it was not made here.
    is_published: bool,
}

impl<'a> Clones<'a> {
    pub fn of(project: &'a Project) -> Self {
        Self {
            root: &project.site.root,
            opened: BTreeMap::new(),
        }
    }

    /// The remote and the commit of the clone that a unit lies in, and whether this is its text.
    pub fn stated(&mut self, unit: &Unit, text: &Content) -> Option<Stated> {
        let mut folders = unit.path().prefixes().rev();
        let folder = folders.find(|folder| self.root.join(folder).join(".git").exists())?;
        let inner = self.opened.entry(folder.to_owned());
        let inner = inner.or_insert_with(|| Inner::open(&self.root.join(folder)));
        let inner = inner.as_ref()?;
        // A submodule's own entry stands beside the files of its commit.
        let text = &text.only(|path, _| path != folder);
        let fit = match files_at(&inner.repo, inner.head, folder, unit.path()) {
            Ok(committed) => {
                Differences::between(unit.path(), &committed.files, text, File::eq).into()
            }
            Err(_) => Fit::Unchecked,
        };
        Some(Stated {
            origin: Origin {
                target: unit.to_string(),
                source: inner.source.clone(),
                revision: Some(inner.head.to_string()),
                stated_by: "git".to_owned(),
            },
            fit: match fit {
                Fit::Same if !inner.is_published => Fit::Unchecked,
                fit => fit,
            },
        })
    }
}

impl Inner {
    /// `None` for a clone that is damaged, or has no commit.
    fn open(folder: &Path) -> Option<Self> {
        let repo = Repo::open(folder).ok()?;
        let head = repo.head().ok()??;
        let url = ask_git(folder, &["config", "--local", "remote.origin.url"], "");
        let url = url.as_deref().unwrap_or("a repository with no remote");
        let branches = repo.branches_in("refs/remotes/origin/").ok()?;
        let mut tips = branches.iter().map(|branch| branch.tip);
        Some(Self {
            is_published: tips.any(|tip| tip == head || repo.is_ancestor(head, tip)),
            source: address::without_secrets(url.trim()),
            repo,
            head,
        })
    }
}

/// Some files, with those of each submodule's commit in its place, where this clone has them.
pub fn with_submodules_opened(project: &Project, content: &Content) -> Content {
    let mut opened = content.clone();
    for (path, file) in &content.files {
        if file.mode == Mode::Submodule
            && let Ok(inner) = files_of_submodule(project, path, file)
        {
            opened.files.extend(inner.files);
        }
    }
    opened
}

fn files_of_submodule(project: &Project, path: &RepoPath, file: &File) -> Result<Content> {
    let inner = Repo::open(&project.site.root.join(path))?;
    let commit = inner.commit_named(file.text().unwrap_or_default())?;
    files_at(&inner, commit, path, path)
}

/// What a commit of the repository in `folder` has at or below `path`. All paths are the outer one's.
fn files_at(repo: &Repo, commit: CommitId, folder: &RepoPath, path: &RepoPath) -> Result<Content> {
    let below = path[folder.len()..].trim_start_matches('/');
    let tree = repo.tree_of(Some(commit))?;
    let files = tree.content(&tree.list(RepoPath::new(below))?)?.files;
    Ok(Content::from_iter(
        files
            .into_iter()
            .map(|(name, file)| (folder.join(&name), file)),
    ))
}
