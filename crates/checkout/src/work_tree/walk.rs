//! Visiting every folder of the work tree from which a client could take a guarded file.

use base::error::{Error, Result};
use format::{INSTALLED, Mode, RepoPath, RepoPathBuf};
use gate::Snapshot;
use system::disk;

use super::files::{Walk, WorkTree, is_unnameable, unfit};
use super::listing::{Children, Kind, children_of, listing_of};

/// These decide which folders are searched, and what git would store for a file.
const STEERING_GIT: [&str; 2] = [".gitignore", ".gitattributes"];

impl WorkTree<'_> {
    pub(crate) fn walk(&self) -> Result<&Walk> {
        let walk = self.walk.get_or_init(|| self.visit_all());
        walk.as_ref().map_err(Error::clone)
    }

    pub(super) fn children(&self, folder: &RepoPath) -> Result<Children> {
        let Some(stamps) = self.stamps else {
            return children_of(self.root, folder);
        };
        // Stamped first, so that a change while it is read shows next time.
        let is_new = stamps.note(self.root, folder);
        let children = children_of(self.root, folder)?;
        if is_new {
            stamps.note_listing(folder, listing_of(&children, self.layout));
        }
        for (path, _) in &children {
            if STEERING_GIT.contains(&path.file_name()) {
                stamps.note(self.root, path);
            }
        }
        Ok(children)
    }

    fn visit_all(&self) -> Result<Walk> {
        let mut walk = Walk {
            known: self.all_left_out(RepoPath::TOP)?,
            ..Walk::default()
        };
        let mut pending = vec![RepoPathBuf::default()];
        // Libgit2 tells ignored folders quickly, but takes a few too many, so git has the last word.
        while !pending.is_empty() {
            pending = self.descend(pending, &mut walk)?;
            let asked = Vec::from_iter(pending.iter().map(RepoPathBuf::as_path));
            let ignored = self.repo.ignore_rules(&asked)?;
            pending.retain(|folder| !ignored.contains_key(folder));
        }
        Ok(walk)
    }

    /// Returns the folders that it did not enter because they seem to be ignored.
    fn descend(&self, mut pending: Vec<RepoPathBuf>, walk: &mut Walk) -> Result<Vec<RepoPathBuf>> {
        let mut skipped = Vec::new();
        while let Some(folder) = pending.pop() {
            let children = match self.children(&folder) {
                // A database's files, say. No client that runs as this user can search them either.
                Err(_) if !folder.is_top() && !self.must_search(&folder)? => continue,
                children => children?,
            };
            for (path, kind) in children {
                if path == INSTALLED {
                    // No client reads what is here, and the gate sees other files under this name.
                } else if is_unnameable(&path) {
                    if self.layout.needs_approval(&path, Mode::Plain) {
                        walk.known.insert(path, unfit(Mode::Plain));
                    }
                } else if self.dependencies_at(&path).is_some() {
                    walk.known.extend(self.tracked_in(&path)?);
                    if self.is_inside_skill(&path) {
                        self.find_installed_skills(path, kind, walk)?;
                    }
                } else if kind == Kind::Link
                    || (kind == Kind::File && self.stands_for_link(&path)?)
                {
                    walk.files.push((path, Mode::Link));
                } else if kind == Kind::File {
                    walk.files.push((path, Mode::Plain));
                } else if self.layout.needs_approval(&path, Mode::Submodule) {
                    match self.submodule(&path)? {
                        Some(entry) => _ = walk.known.insert(path, entry),
                        None => pending.push(path),
                    }
                } else if path.file_name() == ".git" || path == disk::Batch::STAGING {
                    // Nothing in these is loaded.
                } else if self.is_other_repository(&path)? {
                    // Nobody asks whether it is clean until a guarded link leads into it.
                    let committed = self.head.entry(&path)?;
                    let pinned = committed.filter(|entry| entry.mode == Mode::Submodule);
                    if pinned.is_some() || !self.repo.seems_ignored(&path) {
                        walk.other_repositories.insert(path.clone());
                    }
                    walk.known.extend(pinned.map(|entry| (path, entry)));
                } else if self.repo.seems_ignored(&path) && !self.must_search(&path)? {
                    skipped.push(path);
                } else {
                    pending.push(path);
                }
            }
        }
        Ok(skipped)
    }

    /// A `.git` that someone puts into a folder of this repository does not hide what is there.
    fn is_other_repository(&self, folder: &RepoPath) -> Result<bool> {
        let is_one = self.root.join(folder).join(".git").exists() && !self.is_committed(folder)?;
        if is_one && let Some(stamps) = self.stamps {
            stamps.note(self.root, folder);
        }
        Ok(is_one)
    }

    /// A client takes ignored files from the folders that it knows, and committed ones from anywhere.
    fn must_search(&self, folder: &RepoPath) -> Result<bool> {
        Ok(self.layout.judges(folder)
            || self.layout.skill_folders.leads_through(folder.parent())
            || self.is_committed(folder)?)
    }

    fn is_committed(&self, folder: &RepoPath) -> Result<bool> {
        Ok(self.head.subtree(folder)?.id().is_some())
    }

    fn find_installed_skills(&self, top: RepoPathBuf, kind: Kind, walk: &mut Walk) -> Result<()> {
        let mut pending = vec![(top, kind)];
        while let Some((path, kind)) = pending.pop() {
            if kind == Kind::Folder {
                pending.extend(self.children(&path)?);
            } else if self.could_be_loaded(&path, kind == Kind::Link)
                && !walk.known.contains_key(&path)
            {
                walk.installed_skills.insert(path);
            }
        }
        Ok(())
    }
}
