//! Noticing that something which the gate read has changed since.
//!
//! That costs one `lstat` for each guarded file, and for each folder where one could appear.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use format::{Digest, RepoPath, RepoPathBuf};
use gate::Layout;
use git::Site;
use rustix::fs::{AtFlags, statat};
use serde::{Deserialize, Serialize};

use super::listing::{children_of, listing_of};
use crate::cache::Stamp;

/// With fewer stamps than this, starting a thread costs more than it saves.
const STAMPS_PER_THREAD: usize = 1_000;

/// The stamps that are taken while the gate reads the work tree.
pub(crate) struct Stamps {
    started: SystemTime,
    inside: RefCell<BTreeMap<RepoPathBuf, Seen>>,
    outside: RefCell<BTreeMap<PathBuf, Stamp>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Seen {
    stamp: Stamp,
    /// For a folder: the hash of those names in it that matter.
    listing: Option<Digest>,
}

/// The same stamps, as they are stored.
#[derive(Serialize, Deserialize)]
pub(crate) struct Watched {
    /// Every path that was read, each ended by a NUL. One string loads faster than many.
    paths: String,
    seen: Vec<Seen>,
    outside: BTreeMap<PathBuf, Stamp>,
}

impl Stamps {
    /// Starts with the files that steer git, since those decide what the work tree looks like.
    pub fn new(site: &Site) -> Self {
        let stamps = Self {
            started: SystemTime::now(),
            inside: RefCell::default(),
            outside: RefCell::default(),
        };
        let shared = site.common_dir();
        for name in ["config", "info/exclude", "info/attributes", "shallow"] {
            stamps.note_outside(shared.join(name));
        }
        for name in ["config.worktree", "info/sparse-checkout"] {
            stamps.note_outside(site.git_dir.join(name));
        }
        if let Some(home) = crate::home::folder() {
            for name in [".gitconfig", ".config/git/config", ".config/git/ignore"] {
                stamps.note_outside(home.join(name));
            }
        }
        stamps
    }

    /// Stamps a path of the work tree, before it is read. Returns whether that is the first time.
    pub fn note(&self, root: &Path, path: &RepoPath) -> bool {
        let mut inside = self.inside.borrow_mut();
        let is_new = !inside.contains_key(path);
        if is_new {
            let stamp = Stamp::of(&root.join(path)).if_settled(self.started);
            let listing = None;
            inside.insert(path.to_owned(), Seen { stamp, listing });
        }
        is_new
    }

    pub fn note_listing(&self, folder: &RepoPath, listing: Digest) {
        if let Some(seen) = self.inside.borrow_mut().get_mut(folder) {
            seen.listing = Some(listing);
        }
    }

    pub fn note_outside(&self, path: PathBuf) {
        let mut outside = self.outside.borrow_mut();
        outside
            .entry(path)
            .or_insert_with_key(|path| Stamp::of(path).if_settled(self.started));
    }

    pub fn finish(self) -> Watched {
        let inside = self.inside.into_inner();
        let paths = inside.keys().flat_map(|path| [path.as_str(), "\0"]);
        Watched {
            paths: paths.collect(),
            seen: inside.into_values().collect(),
            outside: self.outside.into_inner(),
        }
    }
}

impl Watched {
    pub fn is_the_same(&self, root: &Path, layout: &Layout) -> bool {
        let mut outside = self.outside.iter();
        if outside.any(|(path, stamp)| Stamp::of(path) != *stamp) {
            return false;
        }
        let Ok(top) = File::open(root) else {
            return false;
        };
        let paths = self.paths.split_terminator('\0').map(RepoPath::new);
        all_side_by_side(&Vec::from_iter(paths.zip(&self.seen)), &|(path, seen)| {
            let name = if path.is_top() { "." } else { path.as_str() };
            seen.stamp == Stamp::from_stat(statat(&top, name, AtFlags::SYMLINK_NOFOLLOW))
                || seen.listing.is_some_and(|listing| {
                    let children = children_of(root, path);
                    children.is_ok_and(|children| listing_of(&children, layout) == listing)
                })
        })
    }
}

/// Whether something holds for every item. Many items are shared between the cores.
fn all_side_by_side<T: Sync>(items: &[T], holds: &(impl Fn(&T) -> bool + Sync)) -> bool {
    if items.len() < 2 * STAMPS_PER_THREAD {
        return items.iter().all(holds);
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let size = items
        .len()
        .div_ceil(cores.min(items.len() / STAMPS_PER_THREAD));
    let (own, rest) = items.split_at(size);
    std::thread::scope(|scope| {
        let others = rest
            .chunks(size)
            .map(|part| scope.spawn(move || part.iter().all(holds)));
        let mut others = Vec::from_iter(others).into_iter();
        own.iter().all(holds) && others.all(|other| other.join().unwrap_or(false))
    })
}
