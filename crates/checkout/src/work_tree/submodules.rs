//! A submodule counts by its commit, and only while its files are exactly that commit's. They are
//! compared byte for byte, since anyone can tell its index that a file has not changed.

use base::error::Result;
use format::{Mode, RepoPath};
use gate::{Class, Entries, Entry, Layout, ObjectId, Snapshot, at_or_below};
use git::Repo;
use system::real_path;

use super::WorkTree;
use super::listing::Kind;

impl WorkTree<'_> {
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
        // One that cannot be read is no commit.
        let commit = Repo::open(&folder).and_then(|inner| self.commit_in(path, &inner));
        let mode = Mode::Submodule;
        Ok(commit.ok().flatten().map(|id| Entry { mode, id }))
    }

    fn commit_in(&self, top: &RepoPath, inner: &Repo) -> Result<Option<ObjectId>> {
        let Some(commit) = inner.head()? else {
            return Ok(None);
        };
        let (folder, layout) = (self.root.join(top), Layout::default());
        let tree = inner.tree_of(Some(commit))?;
        let (files, committed) = (
            WorkTree::new(inner, &folder, tree, &layout),
            tree.list(RepoPath::TOP)?,
        );
        for (path, entry) in &committed {
            if files.entry(path)?.as_ref() != Some(entry) {
                return Ok(None);
            }
        }
        if !self.has_nothing_but(top, &committed)? {
            return Ok(None);
        }
        // The commit pins where a link leads, and not what is there, unless it holds that too.
        let links = committed
            .iter()
            .filter(|(_, entry)| entry.mode == Mode::Link);
        let nested = files.links_out_of_submodules.take();
        for link in links.map(|(link, _)| link).chain(&nested) {
            let target = inner.site().relative(&real_path(&folder.join(link)));
            if target.is_none_or(|target| at_or_below(&committed, &target).next().is_none()) {
                self.links_out_of_submodules
                    .borrow_mut()
                    .insert(top.join(link));
            }
        }
        let digits = hex::decode(commit.to_string()).unwrap_or_default();
        Ok(Some(ObjectId(digits.into())))
    }

    /// Whether all else in a submodule is installed dependencies or litter.
    fn has_nothing_but(&self, top: &RepoPath, committed: &Entries) -> Result<bool> {
        let mut pending = self.children(top)?;
        while let Some((path, _)) = pending.pop() {
            let inside = RepoPath::new(&path[top.len() + 1..]);
            if inside.as_str() == ".git" || committed.contains_key(inside) {
                continue;
            }
            if at_or_below(committed, inside).next().is_some() {
                pending.extend(self.children(&path)?);
            } else if !self.is_passed_over(&path)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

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

    /// The verdict depends on each of a submodule's files, and on its commit.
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
}
