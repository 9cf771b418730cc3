//! Where the checks run: a new worktree with one commit in it, which no agent has been in.

use std::path::PathBuf;

use base::error::Result;
use format::RepoPathBuf;
use git::CommitId;
use system::disk;
use system::terminal;

use super::checks::{Check, Checked, Mark, Place};
use super::committed::Committed;
use super::definitions::Change;
use super::furnish::ignored_in;
use super::workspace::Workspace;
use bober::config::Config;

pub struct CleanTree {
    tree: Workspace,
    place: Place,
    /// Python keeps its bytecode here, by the paths of the sources. So this shows what it imported.
    bytecode: tempfile::TempDir,
}

impl Drop for CleanTree {
    fn drop(&mut self) {
        if let Err(error) = self.tree.remove_worktree() {
            terminal::warn(&error);
        }
    }
}

impl CleanTree {
    /// It has the head of the agents' worktree, and dependencies from the user's checkout.
    pub fn open(agents: &Workspace, config: &Config) -> Result<Self> {
        // The path is the same each time, so that a build cache that lies elsewhere can serve.
        let mut root = agents.root.clone().into_os_string();
        root.push("-checks");
        let tree = agents.at(&PathBuf::from(root));
        let place = Place::in_worktree(agents, &tree)?;
        let bytecode = disk::scratch()?;
        tree.add_for_checks(&agents.head()?)?;
        let mut clean = Self {
            tree,
            place,
            bytecode,
        };
        let recording = [
            ("PYTHONPYCACHEPREFIX".into(), clean.bytecode.path().into()),
            ("PYTHONDONTWRITEBYTECODE".into(), "".into()),
        ];
        clean.place.variables.extend(recording);
        clean.tree.furnish(config)?;
        clean
            .place
            .variables
            .extend(agents.search_paths(&clean.tree.root)?);
        Ok(clean)
    }

    /// Puts back what defined the checks in an earlier commit.
    pub fn undo(&self, changes: &[Change], earlier: &CommitId) -> Result<()> {
        let path_of = |change: &Change| self.tree.project.join(&change.path);
        let whole = changes.iter().filter(|change| change.text.is_none());
        self.tree
            .restore(earlier, &Vec::from_iter(whole.map(path_of)))?;
        for change in changes {
            if let Some(text) = &change.text {
                let path = [path_of(change)];
                disk::replace(&self.tree.root.join(&path[0]), text.as_bytes(), 0o666)?;
                self.tree.git_on(&["add", "--force"], &path)?;
            }
        }
        Ok(())
    }

    /// What an earlier check changed is put back first, or a formatter could mend what the tests see.
    pub fn run(&self, check: &Check) -> Result<Checked> {
        self.tree.require_own()?;
        self.tree
            .git(&["checkout-index", "--all", "--force", "--index"])?;
        let mut checked = self.tree.with_secrets(|| check.run(&self.place))?;
        if let Some(module) = self
            .imported_from_checkout()
            .filter(|_| checked.result == Mark::Pass)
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
        let checkout = &self.tree.checkout.root;
        let mirror = self.bytecode.path().join(checkout.strip_prefix("/").ok()?);
        let files = walkdir::WalkDir::new(&mirror).into_iter().flatten();
        let mut modules = files.filter_map(|file| {
            let (module, _) = file
                .path()
                .strip_prefix(&mirror)
                .ok()?
                .to_str()?
                .rsplit_once(".cpython")?;
            Some(module.to_owned())
        });
        let is_installed = |module: &str| module.contains("site-packages/");
        modules.find(|module| {
            !is_installed(module) && self.tree.root.join(format!("{module}.py")).exists()
        })
    }

    /// The files that the checks have made, which are therefore nobody's work.
    pub fn made(&self) -> Result<Vec<RepoPathBuf>> {
        self.tree.require_own()?;
        Ok([
            self.tree.uncommitted()?.untracked,
            ignored_in(&self.tree.root)?,
        ]
        .concat())
    }

    /// The submodules whose commit could not be fetched, as one that an agent made there cannot.
    pub fn lacking_submodules(&self, old: &Committed, new: &Committed) -> Vec<String> {
        let moved = new
            .files
            .iter()
            .filter(|(path, file)| old.files.get(*path) != Some(file));
        let lacking = moved.filter(|(path, file)| {
            let inside = self.tree.at(&self.tree.folder().join(path));
            file.submodule()
                .is_some_and(|wanted| !inside.head().is_ok_and(|head| head.to_string() == wanted))
        });
        lacking.map(|(path, _)| path.clone()).collect()
    }
}
