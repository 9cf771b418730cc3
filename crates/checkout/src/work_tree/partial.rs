//! Where the disk is not the whole truth about a work tree: the files that a sparse checkout
//! leaves out, and submodules.

use base::error::{Error, Result};
use base::text::quote;
use format::{Mode, RepoPath, Unit};
use gate::{Class, Entries, Entry, Snapshot};

use super::WorkTree;
use super::listing::Kind;

impl WorkTree<'_> {
    /// HEAD's file, for one that is not on the disk because it lies outside a sparse checkout.
    pub(super) fn left_out(&self, path: &RepoPath) -> Result<Option<Entry>> {
        if !self.repo.is_sparse() || self.root.join(path).symlink_metadata().is_ok() {
            return Ok(None);
        }
        let committed = self.head.entry(path)?;
        self.stamp_index();
        let counts =
            committed.is_some() && self.may_be_left_out(path) && self.repo.is_left_out(path)?;
        Ok(committed.filter(|_| counts))
    }

    /// A skill that can be loaded must be whole, with all that its links lead to, since what is
    /// missing may be the part that says what not to do.
    fn may_be_left_out(&self, path: &RepoPath) -> bool {
        let links = &self.layout.links;
        let mut in_skills = links
            .targets
            .keys()
            .filter(|link| self.has_skill_above(link));
        !self.has_skill_above(path)
            && !in_skills.any(|link| {
                links
                    .reach(link)
                    .iter()
                    .any(|target| path.is_within(target))
            })
    }

    /// The same for all that HEAD has at or below a path.
    pub(super) fn all_left_out(&self, path: &RepoPath) -> Result<Entries> {
        let mut files = Entries::new();
        if self.repo.is_sparse() {
            for path in self.head.list(path)?.into_keys() {
                files.extend(self.left_out(&path)?.map(|entry| (path, entry)));
            }
        }
        Ok(files)
    }

    /// Refuses to go on while a sparse checkout leaves out some of what is at a path. Writing there
    /// would give half a skill, and reading there would take the other half for deleted.
    pub fn require_checked_out(&self, path: &RepoPath) -> Result<()> {
        if !self.repo.is_sparse() {
            return Ok(());
        }
        for file in self.head.list(path)?.into_keys() {
            let is_missing = self.root.join(&file).symlink_metadata().is_err();
            if is_missing && self.repo.is_left_out(&file)? {
                // All of `.claude` is small, and the next command would ask for another part.
                let top = RepoPath::new(".claude");
                let folder = match file == path {
                    true if path.is_within(top) => top,
                    true => path.parent(),
                    false => path,
                };
                let wanted = match self.repo.flag("core.sparseCheckoutCone") {
                    Some(true) => folder.to_string(),
                    _ if file == path => format!("/{file}"),
                    _ => format!("/{folder}/**"),
                };
                let add = format!("git sparse-checkout add {}", quote(&wanted));
                let error = Error::refused(format!("this sparse checkout leaves out {file}"));
                return Err(error.help(format!("check it out: {add}")));
            }
        }
        Ok(())
    }

    pub fn require_whole(&self, unit: &Unit) -> Result<()> {
        let mut roots = unit.roots().into_iter();
        roots.try_for_each(|root| self.require_checked_out(root))
    }

    /// A folder counts as a submodule only while it is empty or is exactly a commit. Any other is
    /// listed file by file, so that its text is judged.
    pub(super) fn submodule(&self, path: &RepoPath) -> Result<Option<Entry>> {
        let folder = self.root.join(path);
        if path.is_top() || !folder.join(".git").exists() {
            let committed = self
                .head
                .entry(path)?
                .filter(|entry| entry.mode == Mode::Submodule);
            let is_empty = committed.is_some() && self.children(path)?.is_empty();
            return Ok(committed.filter(|_| is_empty));
        }
        self.stamp_submodule(path)?;
        let Some(state) = git::checked_out(&folder) else {
            return Ok(None);
        };
        for name in &state.untracked {
            if !self.is_passed_over(&path.join(name))? {
                return Ok(None);
            }
        }
        let (mode, id) = (Mode::Submodule, state.commit);
        Ok(Some(Entry { mode, id }))
    }

    /// Git reads a submodule's files for us, and the verdict depends on each, and on its commit.
    fn stamp_submodule(&self, top: &RepoPath) -> Result<()> {
        let Some(stamps) = self.stamps else {
            return Ok(());
        };
        if let Some(inner) = git::Site::at(&self.root.join(top)) {
            for name in ["HEAD", "index", "logs/HEAD"] {
                stamps.note_outside(inner.git_dir.join(name));
            }
        }
        let mut pending = self.children(top)?;
        while let Some((path, kind)) = pending.pop() {
            if kind != Kind::Folder {
                stamps.note(self.root, &path);
            } else if path != top.join(".git") {
                pending.extend(self.children(&path)?);
            }
        }
        Ok(())
    }

    /// Whether all that is at an untracked path is installed dependencies or litter.
    fn is_passed_over(&self, path: &RepoPath) -> Result<bool> {
        if self.dependencies_at(path).is_some() {
            return Ok(true);
        }
        let files = self.list(path)?;
        let mut classes = files
            .iter()
            .map(|(path, entry)| self.layout.classify(path, entry.mode));
        Ok(classes.all(|class| class == Class::Litter))
    }
}
