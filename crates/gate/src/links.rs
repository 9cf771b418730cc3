//! Where protected links lead. What a link leads to is protected as well, and so is the way there.

use std::collections::{BTreeMap, BTreeSet};

use base::error::Result;
use base::limits;
use format::{FOLDER, File, Mode, RepoPath, RepoPathBuf};
use serde::{Deserialize, Serialize};

use crate::{Entries, Snapshot};

/// As many links as Linux follows in one path.
const MOST_LINKS: usize = 40;

/// A file that stands for other files.
pub enum Pointer {
    /// With its target, as it is written.
    Link(String),
    Submodule,
}

/// By the path of each.
pub type Pointers = BTreeMap<RepoPathBuf, Pointer>;

impl Pointer {
    pub fn of(file: &File) -> Option<Self> {
        match file.mode {
            Mode::Link => {
                let target = String::from_utf8_lossy(file.bytes.as_deref()?);
                Some(Self::Link(target.into_owned()))
            }
            Mode::Submodule => Some(Self::Submodule),
            Mode::Plain | Mode::Executable => None,
        }
    }

    /// Every link and submodule of a snapshot.
    pub fn all_in(files: &dyn Snapshot) -> Result<Pointers> {
        let found: Entries = files.find(&|_, mode| !mode.is_regular())?;
        let mut pointers = Pointers::new();
        for (path, entry) in found {
            let bytes = files.load(&path, &entry, limits::SMALL_FILE_BYTES)?;
            let pointer = Self::of(&File::new(entry.mode, bytes));
            pointers.extend(pointer.map(|pointer| (path, pointer)));
        }
        Ok(pointers)
    }
}

/// Where the protected links lead.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Links {
    /// The path that each link leads to, or `None` if nothing there can be vouched for.
    pub targets: BTreeMap<RepoPathBuf, Option<RepoPathBuf>>,
    folded_targets: BTreeSet<RepoPathBuf>,
    /// Every path on the way to a target, folded, with the links that pass there. A new
    /// link or submodule at one of these paths would turn those links elsewhere.
    way: BTreeMap<RepoPathBuf, BTreeSet<RepoPathBuf>>,
}

impl Links {
    pub fn is_on_the_way(&self, path: &RepoPath) -> bool {
        !self.way.is_empty() && self.way.contains_key(&path.folded())
    }

    /// The outermost target that holds a path. Case is ignored, as some file systems ignore it.
    pub fn target_above<'a>(&self, path: &'a RepoPath) -> Option<&'a RepoPath> {
        if self.targets.is_empty() {
            return None;
        }
        path.prefixes().find(|prefix| self.is_target(prefix))
    }

    pub fn is_target(&self, path: &RepoPath) -> bool {
        self.folded_targets.contains(&path.folded())
    }

    /// Follows one link as the file system would, through the links among `pointers`.
    pub(crate) fn follow(&mut self, link: &RepoPath, pointers: &Pointers) {
        let target = self.resolve(link, pointers);
        let target = target.filter(|path| can_be_protected(path));
        self.folded_targets
            .extend(target.as_deref().map(RepoPath::folded));
        self.targets.insert(link.to_owned(), target);
    }

    fn resolve(&mut self, link: &RepoPath, pointers: &Pointers) -> Option<RepoPathBuf> {
        let mut pending: Vec<&str> = link.rsplit('/').collect();
        let mut path = RepoPathBuf::default();
        let mut followed = 0;
        while let Some(name) = pending.pop() {
            match name {
                "" | "." => {}
                ".." if path.is_top() => return None,
                ".." => path = path.parent().to_owned(),
                _ => {
                    let next = path.join(name);
                    let passing = self.way.entry(next.folded()).or_default();
                    passing.insert(link.to_owned());
                    match pointers.get(&next) {
                        None => path = next,
                        // Its commit pins everything inside it.
                        Some(Pointer::Submodule) => return Some(next),
                        Some(Pointer::Link(target)) => {
                            followed += 1;
                            if target.starts_with('/') || followed > MOST_LINKS {
                                return None;
                            }
                            pending.extend(target.rsplit('/'));
                        }
                    }
                }
            }
        }
        Some(path)
    }

    /// Whether a change at `path` can change what is read at any of the `reached` paths.
    pub fn affects(&self, path: &RepoPath, reached: &BTreeSet<RepoPathBuf>) -> bool {
        let overlaps = |path: &RepoPath| {
            let mut reached = reached.iter();
            reached.any(|target| target.overlaps(path))
        };
        let mut passing = self.way.get(&path.folded()).into_iter().flatten();
        overlaps(path) || passing.any(|link| overlaps(link))
    }

    /// A folder and everything that links lead to from it, or that it lies behind.
    pub fn reach(&self, folder: &RepoPath) -> BTreeSet<RepoPathBuf> {
        // A link into its own folder would make ever longer paths.
        let most = 2 * self.targets.len() + 1;
        let mut reached = BTreeSet::new();
        let mut pending = vec![folder.to_owned()];
        while reached.len() < most
            && let Some(path) = pending.pop()
        {
            if !reached.insert(path.clone()) {
                continue;
            }
            for (link, target) in &self.targets {
                let Some(target) = target else { continue };
                if link.is_within(&path) {
                    pending.push(target.clone());
                } else if path.is_within(link) {
                    let rest = &path[link.len()..];
                    pending.push(RepoPathBuf::new(format!("{target}{rest}")));
                }
            }
        }
        reached
    }
}

/// No commit holds git's own folder, and anyone may add a draft to the proposals.
fn can_be_protected(target: &RepoPath) -> bool {
    let target = target.folded();
    let is_in_git = target.split('/').any(|name| name == ".git");
    !target.is_top() && !is_in_git && !target.overlaps(FOLDER)
}
