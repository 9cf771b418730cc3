//! For `try`: the text on trial, and a temporary worktree for it where there can be no view.

use std::path::{Path, PathBuf};

use base::error::Result;
use base::limits;
use checkout::Project;
use checkout::cache::Stamp;
use format::{Content, ProposalId, RepoPath, Unit};
use git::{Repo, Site, run_git};
use system::disk::{self, Batch};
use system::real_path;
use tempfile::TempDir;

use crate::proposals::{Dossier, Event, in_place};

/// The text of a proposal's units while it is tried. The trial goes into the audit log.
pub fn shadow_on_trial<'a>(project: &Project, dossier: &'a Dossier) -> Result<&'a Content> {
    dossier.require_shadow()?;
    let after = &dossier.require_sound(project)?.after;
    dossier.log(project, &Event::Tried {})?;
    Ok(after)
}

/// A worktree with a proposal on trial. It is removed at the end, unless it holds new work.
pub struct Trial<'a> {
    project: &'a Project,
    scratch: TempDir,
    pub tree: PathBuf,
    /// The committed files that the proposal changes.
    tracked: Vec<String>,
    prepared: State,
}

/// A worktree that holds new work.
pub struct Kept {
    /// The branch that was made for its commits, which would otherwise go with the worktree.
    pub branch: Option<String>,
}

/// Enough to tell whether any work was done: the commit, and each file that differs from it.
#[derive(PartialEq)]
struct State {
    head: String,
    status: String,
    stamps: Vec<Stamp>,
}

impl<'a> Trial<'a> {
    /// `local_settings` is a file that git does not hold, and that the agent needs there too.
    pub fn begin(
        project: &'a Project,
        units: &[Unit],
        after: &Content,
        local_settings: &RepoPath,
    ) -> Result<Self> {
        let (root, head) = (&project.site.root, project.repo.tree_of(project.head)?);
        let mut committed = Content::default();
        for unit in units {
            let own = project.layout().content(unit, &head)?;
            committed.files.extend(own.files);
        }
        let scratch = TempDir::with_prefix("skill-patch-try-")
            .map_err(|error| disk::failed("write to", &std::env::temp_dir(), &error))?;
        let name = root.file_name().unwrap_or("project".as_ref());
        let tree = scratch.path().join(name);

        let mut batch = Batch::new(&tree);
        let written = in_place::replace(&mut batch, &committed, after).into_keys();
        let tracked = written.filter(|path| committed.files.contains_key(path));
        let tracked = Vec::from_iter(tracked.map(|path| path.to_string()));
        let local = disk::read_if_there(&root.join(local_settings), limits::SMALL_FILE_BYTES)?;
        if let Some(bytes) = local {
            batch.write(local_settings, &bytes);
        }
        let place = tree.to_string_lossy();
        run_git(root, &["worktree", "add", "--quiet", "--detach", &place])?;
        let prepared = prepare(&tree, batch, &tracked);
        if prepared.is_err() {
            remove(project, &tree)?;
        }
        Ok(Self {
            prepared: prepared?,
            project,
            scratch,
            tree,
            tracked,
        })
    }

    pub fn project(&self) -> Result<Option<Project>> {
        Site::at(&real_path(&self.tree)).map_or(Ok(None), Project::open)
    }

    /// Removes the worktree, unless it has changed or git cannot tell.
    pub fn end(mut self, id: ProposalId) -> Result<Option<Kept>> {
        let tree = &self.tree;
        if State::of(tree, &self.tracked).is_ok_and(|state| state == self.prepared) {
            return remove(self.project, tree).map(|()| None);
        }
        self.scratch.disable_cleanup(true);
        let branch = self
            .name_commits(id)
            .map_err(|error| error.note(format!("your work is kept in {}", tree.display())))?;
        Ok(Some(Kept { branch }))
    }

    fn name_commits(&self, id: ProposalId) -> Result<Option<String>> {
        let current = run_git(&self.tree, &["branch", "--show-current"])?;
        match Repo::open(&self.tree)?.head()? {
            Some(head) if current.trim().is_empty() && Some(head) != self.project.head => {
                let branch = format!("try-{id}-{}", head.short());
                run_git(&self.tree, &["branch", "--force", &branch])?;
                Ok(Some(branch))
            }
            _ => Ok(None),
        }
    }
}

fn prepare(tree: &Path, batch: Batch, tracked: &[String]) -> Result<State> {
    batch.commit()?;
    // So that `git commit -a` takes the work, and not the text on trial.
    let mut hide = vec!["update-index", "--skip-worktree", "--"];
    hide.extend(tracked.iter().map(String::as_str));
    run_git(tree, &hide)?;
    State::of(tree, tracked)
}

fn remove(project: &Project, tree: &Path) -> Result<()> {
    let remove = ["worktree", "remove", "--force", &tree.to_string_lossy()];
    run_git(&project.site.root, &remove).map(drop)
}

impl State {
    /// Git's status passes over the `hidden` files.
    fn of(tree: &Path, hidden: &[String]) -> Result<Self> {
        let status = run_git(
            tree,
            &["status", "--porcelain", "-z", "--no-renames", "-uall"],
        )?;
        let listed = status.split('\0').filter_map(|line| line.get(3..));
        let paths = listed.chain(hidden.iter().map(String::as_str));
        Ok(Self {
            head: run_git(tree, &["rev-parse", "HEAD"])?,
            stamps: paths.map(|path| Stamp::of(&tree.join(path))).collect(),
            status,
        })
    }
}
