//! Where the checks run: a new worktree with one commit in it, which no agent has been in.

use base::error::Result;
use bober::config::Config;
use format::RepoPathBuf;
use git::CommitId;
use system::{disk, terminal};
use tempfile::TempDir;

use super::check::{Check, Checked, Mark};
use super::definitions::Change;
use super::place::Place;
use crate::worktree::{Committed, Workspace};

/// A worktree that is removed when this is dropped.
struct Temporary(Workspace);

impl Drop for Temporary {
    fn drop(&mut self) {
        if let Err(error) = self.0.remove() {
            terminal::warn(&error);
        }
    }
}

/// The HEAD of the agents' worktree, with dependencies from the user's checkout.
pub struct CleanTree {
    tree: Temporary,
    place: Place,
    /// Python keeps its bytecode here, by the paths of the sources. So this shows what it imported.
    bytecode: TempDir,
}

impl CleanTree {
    pub fn open(agents: &Workspace, config: &Config) -> Result<Self> {
        let mut tree = Temporary(agents.add_for_checks()?);
        tree.0.furnish(config)?;
        let bytecode = disk::scratch()?;
        let mut place = Place::new(agents, &tree.0)?;
        place.variables.extend([
            ("PYTHONPYCACHEPREFIX".into(), bytecode.path().into()),
            ("PYTHONDONTWRITEBYTECODE".into(), "".into()),
        ]);
        place.variables.extend(agents.search_paths(&tree.0.root)?);
        Ok(Self {
            tree,
            place,
            bytecode,
        })
    }

    /// Puts back what defined the checks in an earlier commit.
    pub fn undo(&self, changes: &[Change], earlier: CommitId) -> Result<()> {
        let tree = &self.tree.0;
        let whole = changes.iter().filter(|change| change.text.is_none());
        let whole: Vec<_> = whole
            .map(|change| tree.project.join(&change.path))
            .collect();
        tree.restore(earlier, &whole)?;
        for change in changes {
            if let Some(text) = &change.text {
                let path = tree.project.join(&change.path);
                disk::replace(&tree.root.join(&path), text.as_bytes(), 0o666)?;
                tree.git_on(&["add", "--force"], &[path])?;
            }
        }
        Ok(())
    }

    /// What an earlier check changed is put back first, or a formatter could mend what the tests see.
    pub fn run(&self, check: &Check) -> Result<Checked> {
        let tree = &self.tree.0;
        tree.require_own()?;
        tree.git(&["checkout-index", "--all", "--force", "--index"])?;
        let mut checked = tree.with_secrets(|| self.place.run(check))?;
        if checked.result == Mark::Pass
            && let Some(module) = self.imported_from_checkout()
        {
            checked.result = Mark::Fail;
            checked.details = format!(
                "imported {module} from your checkout; where it sets PYTHONPATH, end that with :$PYTHONPATH"
            );
        }
        Ok(checked)
    }

    /// A check that sets PYTHONPATH anew loses what turns an editable install to this tree.
    fn imported_from_checkout(&self) -> Option<String> {
        let tree = &self.tree.0;
        let mut mirror = self.bytecode.path().to_owned();
        mirror.extend(tree.checkout.root.components().skip(1));
        // That folder is there only if Python has imported something from the checkout.
        for file in walkdir::WalkDir::new(&mirror).into_iter().flatten() {
            if let Ok(path) = file.path().strip_prefix(&mirror)
                && let Some((module, _)) = path.to_string_lossy().rsplit_once(".cpython")
                && !module.contains("site-packages/")
                && tree.root.join(format!("{module}.py")).exists()
            {
                return Some(module.to_owned());
            }
        }
        None
    }

    /// The files that the checks have made, which are therefore nobody's work.
    pub fn made(&self) -> Result<Vec<RepoPathBuf>> {
        self.tree.0.made()
    }

    /// The submodules whose commit could not be fetched, as one that an agent made there cannot.
    pub fn lacking_submodules(&self, old: &Committed, new: &Committed) -> Vec<String> {
        let lacking = old.differing(new).filter(|path| {
            let wanted = new.files.get(*path).and_then(|file| file.submodule());
            wanted.is_some_and(|wanted| !self.has_checked_out(path, wanted))
        });
        lacking.map(str::to_owned).collect()
    }

    fn has_checked_out(&self, submodule: &str, commit: &str) -> bool {
        let inside = self.tree.0.at(&self.tree.0.folder().join(submodule));
        inside.head().is_ok_and(|head| head.to_string() == commit)
    }
}
