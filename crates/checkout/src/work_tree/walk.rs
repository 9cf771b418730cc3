//! Visiting every folder of the work tree from which a client could take a guarded file.

use std::path::Path;

use base::error::{Error, Result};
use format::{Digest, Mode, Paths, RepoPath, RepoPathBuf};
use gate::{Entries, Layout, Snapshot};
use system::disk;

use super::{WorkTree, is_absence, is_unnameable, unfit};

/// These decide which folders are searched, and what git would store for a file.
const STEERING_GIT: [&str; 2] = [".gitignore", ".gitattributes"];

/// What a visit of the folders found. No file has been read for it.
#[derive(Default)]
pub(crate) struct Walk {
    /// The files on the disk. An executable one is given as plain.
    pub files: Vec<(RepoPathBuf, Mode)>,
    /// The submodules, and the files that need not or cannot be read from the disk.
    pub known: Entries,
    /// The files among installed dependencies that could give a client a skill.
    pub installed_skills: Paths,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Folder,
    Link,
    File,
}

type Children = Vec<(RepoPathBuf, Kind)>;

/// What a folder holds, in order. One that is gone holds nothing.
pub(crate) fn children_of(root: &Path, folder: &RepoPath) -> Result<Children> {
    let full = root.join(folder);
    let fail = |error| disk::failed("list", &full, &error);
    let listed = match full.read_dir() {
        Err(error) if is_absence(&error) => return Ok(Vec::new()),
        listed => listed.map_err(fail)?,
    };
    let mut children = Vec::new();
    for child in listed {
        let child = child.map_err(fail)?;
        let kind = match child.file_type().map_err(fail)? {
            kind if kind.is_dir() => Kind::Folder,
            kind if kind.is_symlink() => Kind::Link,
            _ => Kind::File,
        };
        children.push((folder.join(&child.file_name().to_string_lossy()), kind));
    }
    children.sort();
    Ok(children)
}

/// A hash of those children that a verdict can depend on. So an ordinary file may come and go.
pub(crate) fn listing_of(children: &Children, layout: &Layout) -> Digest {
    let mut listing = String::new();
    for (path, kind) in children {
        let name = path.file_name();
        if *kind != Kind::File || name.starts_with(".git") || layout.judges(path) {
            listing.extend([name, ["/", "@", ""][*kind as usize], "\0"]);
        }
    }
    Digest::of(listing)
}

impl WorkTree<'_> {
    pub(crate) fn walk(&self) -> Result<&Walk> {
        let walk = self.walk.get_or_init(|| self.visit_all());
        walk.as_ref().map_err(Error::clone)
    }

    pub(super) fn children(&self, folder: &RepoPath) -> Result<Children> {
        let Some(stamps) = self.stamps() else {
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
                if is_unnameable(&path) {
                    if self.layout.needs_approval(&path, Mode::Plain) {
                        walk.known.insert(path, unfit(Mode::Plain));
                    }
                } else if self.dependencies_at(&path).is_some() {
                    walk.known.extend(self.tracked_in(&path)?);
                    self.find_installed_skills(path, kind, walk)?;
                } else if kind == Kind::Link {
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
        if is_one && let Some(stamps) = self.stamps() {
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
