//! Noticing that something which the gate read has changed since.
//!
//! That costs one `lstat` for each guarded file, and for each folder where one could appear.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use format::{Digest, RepoPath, RepoPathBuf};
use gate::Layout;
use git::Site;
use serde::{Deserialize, Serialize};
use system::platform::Folder;

use super::listing::{children_of, listing_of};
use crate::cache::{self, Parts, Stamp};
use crate::focus::{Focus, Subjects};

/// With fewer skills than this, starting a thread costs more than it saves.
const SKILLS_PER_THREAD: usize = 50;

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

/// The stamps outside the work tree. Those inside are stored in parts: first one with all that
/// belongs to no skill, and then one for each skill.
#[derive(Serialize, Deserialize)]
pub(crate) struct Watched {
    outside: BTreeMap<PathBuf, Stamp>,
}

type Part<'a> = Vec<(&'a str, Seen)>;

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

    pub fn finish(self, subjects: &Subjects) -> (Watched, Vec<Vec<u8>>) {
        let inside = self.inside.into_inner();
        let mut parts = vec![Part::new(); subjects.parts()];
        for (path, seen) in &inside {
            parts[subjects.part_of(path)].push((path, *seen));
        }
        let parts = parts
            .iter()
            .map(|part| cache::encoded(part).unwrap_or_default());
        let outside = self.outside.into_inner();
        (Watched { outside }, parts.collect())
    }
}

impl Watched {
    pub fn is_the_same(
        &self,
        root: &Path,
        layout: &Layout,
        mut parts: Parts,
        focus: &Focus,
    ) -> bool {
        let mut outside = self.outside.iter();
        if outside.any(|(path, stamp)| Stamp::of(path) != *stamp) {
            return false;
        }
        let Ok(top) = Folder::open(root) else {
            return false;
        };
        let is_the_same = |path: &RepoPath, seen: &Seen| {
            let name = if path.is_top() { "." } else { path.as_str() };
            seen.stamp == top.status(name).into()
                || seen.listing.is_some_and(|listing| {
                    let children = children_of(root, path);
                    children.is_ok_and(|children| listing_of(&children, layout) == listing)
                })
        };
        let holds = |bytes: &[u8]| {
            cache::decoded::<Part>(bytes).is_some_and(|part| {
                let mut stamps = part.iter().map(|(path, seen)| (RepoPath::new(path), seen));
                stamps.all(|(path, seen)| !focus.takes_in(path) || is_the_same(path, seen))
            })
        };
        focus.parts.iter().all(|numbers| {
            parts.read(numbers.clone()).is_some_and(|(bytes, ends)| {
                let starts = [0].into_iter().chain(ends.iter().copied());
                let each =
                    Vec::from_iter(starts.zip(&ends).map(|(start, end)| bytes.get(start..*end)));
                all_side_by_side(&each, &|part| part.is_some_and(holds))
            })
        })
    }
}

/// Whether something holds for every item. Many items are shared between the cores.
fn all_side_by_side<T: Sync>(items: &[T], holds: &(impl Fn(&T) -> bool + Sync)) -> bool {
    if items.len() < 2 * SKILLS_PER_THREAD {
        return items.iter().all(holds);
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let size = items
        .len()
        .div_ceil(cores.min(items.len() / SKILLS_PER_THREAD));
    let (own, rest) = items.split_at(size);
    std::thread::scope(|scope| {
        let others = rest
            .chunks(size)
            .map(|part| scope.spawn(move || part.iter().all(holds)));
        let mut others = Vec::from_iter(others).into_iter();
        own.iter().all(holds) && others.all(|other| other.join().unwrap_or(false))
    })
}
