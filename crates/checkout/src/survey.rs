//! The gate's last verdict on the work tree, with a stamp for all that it read.
//!
//! While no stamp has changed, the gate would say the same again, so a hook need not ask it.
//! Finding that out costs one `lstat` for each guarded file, and for each folder where one could
//! appear.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use format::{Digest, Paths, Policy, RepoPath, RepoPathBuf, SKILL_FILE, StatementId, Time, Unit};
use gate::{Layout, Verdict, Violation};
use git::{CommitId, Site};
use rustix::fs::AtFlags;
use serde::{Deserialize, Serialize};

use crate::cache::{self, Caches, Stamp};
use crate::history::Pin;
use crate::work_tree::{children_of, listing_of};

const FILE: &str = "survey";

/// With fewer stamps than this, starting a thread costs more than it saves.
const STAMPS_PER_THREAD: usize = 1_000;

/// As much of a verdict as most hook calls need.
#[derive(Serialize, Deserialize)]
pub(crate) struct Survey {
    pub layout: Layout,
    pub root: Option<StatementId>,
    pub policy: Option<Policy>,
    pub passes: bool,
    /// The units that fail. With `None`, a violation bears on every unit.
    pub failing: Option<BTreeSet<Unit>>,
    /// The folder of each skill, approved or on the disk.
    pub skills: Paths,
    /// The folders of skills, and the other guarded files: what a command aimed above them would hit.
    pub roots: Paths,
    /// The files among installed dependencies that could give a client a skill.
    pub installed_skills: Paths,
}

/// What a verdict depends on, apart from files and the time.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Circumstances {
    /// HEAD, and the commits that are being merged into it.
    pub tips: Vec<CommitId>,
    pub default_tips: Vec<CommitId>,
    pub pin: Option<Pin>,
}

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

/// All that must still be true for a survey to hold.
#[derive(Serialize, Deserialize)]
struct Grounds {
    circumstances: Circumstances,
    /// A pass holds from then on, since time only ends waits. A clock that went back undoes it.
    judged_at: Time,
    /// Every path that was read, each ended by a NUL. One string loads faster than many.
    paths: String,
    seen: Vec<Seen>,
    outside: BTreeMap<PathBuf, Stamp>,
}

impl Survey {
    pub fn of(verdict: &Verdict, layout: Layout, installed_skills: Paths) -> Self {
        let mut failing = Some(BTreeSet::new());
        for violation in &verdict.violations {
            match (violation, &mut failing) {
                (Violation::Unit { unit, .. }, Some(failing)) => _ = failing.insert(unit.clone()),
                _ if violation.bears_on(&Unit::Policy) => failing = None,
                _ => {}
            }
        }
        let (mut skills, mut roots) = (Paths::new(), Paths::new());
        for (unit, found) in &verdict.units {
            let Unit::Path(path) = unit else { continue };
            let is_missing = found.entries.is_empty();
            if is_missing
                && failing
                    .as_ref()
                    .is_none_or(|failing| !failing.contains(unit))
            {
                continue;
            }
            roots.insert(
                layout
                    .skill_folders
                    .root_of(path)
                    .unwrap_or(path)
                    .to_owned(),
            );
            // A link or a submodule may stand for a skill, and so may a unit whose files are gone.
            let is_among_skills = layout.skill_folders.has(path.parent());
            let is_pointer = found
                .entries
                .get(path)
                .is_some_and(|entry| !entry.mode.is_regular());
            let leads_inside = matches!(layout.links.targets.get(path), Some(Some(_)));
            if found.entries.contains_key(&path.join(SKILL_FILE))
                || (is_among_skills && (is_missing || is_pointer) && !leads_inside)
            {
                skills.insert(path.clone());
            }
        }
        Self {
            layout,
            root: verdict.trust.as_ref().map(ledger::Trust::root),
            policy: verdict.policy().cloned(),
            passes: verdict.passes(),
            failing,
            skills,
            roots,
            installed_skills,
        }
    }

    /// Whether this work tree has ever had a policy.
    pub fn was_taken(site: &Site) -> bool {
        site.state(FILE).exists()
    }

    /// The last survey, if nothing that it depends on has changed.
    pub fn still_true(
        site: &Site,
        caches: Caches,
        circumstances: &Circumstances,
        now: Time,
    ) -> Option<Self> {
        let (survey, grounds): (Self, Grounds) = caches.load(&site.state(FILE))?;
        let holds = grounds.circumstances == *circumstances
            && grounds.judged_at <= now
            && grounds
                .outside
                .iter()
                .all(|(path, stamp)| Stamp::of(path) == *stamp)
            && grounds.files_are_the_same(&site.root, &survey.layout);
        holds.then_some(survey)
    }

    pub fn save(&self, site: &Site, circumstances: Circumstances, judged_at: Time, stamps: Stamps) {
        let inside = stamps.inside.into_inner();
        let grounds = Grounds {
            circumstances,
            judged_at,
            paths: inside
                .keys()
                .flat_map(|path| [path.as_str(), "\0"])
                .collect(),
            seen: inside.into_values().collect(),
            outside: stamps.outside.into_inner(),
        };
        cache::save(&site.state(FILE), &(self, grounds));
    }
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
            inside.insert(
                path.to_owned(),
                Seen {
                    stamp,
                    listing: None,
                },
            );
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
}

impl Grounds {
    fn files_are_the_same(&self, root: &Path, layout: &Layout) -> bool {
        let Ok(top) = std::fs::File::open(root) else {
            return false;
        };
        let paths = self.paths.split_terminator('\0').map(RepoPath::new);
        let watched = Vec::from_iter(paths.zip(&self.seen));
        let check = |part: &[(&RepoPath, &Seen)]| {
            part.iter()
                .all(|(path, seen)| seen.is_the_same(&top, root, path, layout))
        };
        if watched.len() < 2 * STAMPS_PER_THREAD {
            return check(&watched);
        }
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = cores.min(watched.len() / STAMPS_PER_THREAD);
        let mut parts = watched.chunks(watched.len().div_ceil(threads));
        std::thread::scope(|scope| {
            let own = parts.next().unwrap_or_default();
            let others = Vec::from_iter(parts.map(|part| scope.spawn(move || check(part))));
            check(own)
                && others
                    .into_iter()
                    .all(|other| other.join().unwrap_or(false))
        })
    }
}

impl Seen {
    fn is_the_same(
        &self,
        top: &std::fs::File,
        root: &Path,
        path: &RepoPath,
        layout: &Layout,
    ) -> bool {
        let name = if path.is_top() { "." } else { path.as_str() };
        let stamp = Stamp::from_stat(rustix::fs::statat(top, name, AtFlags::SYMLINK_NOFOLLOW));
        stamp == self.stamp
            || self.listing.is_some_and(|listing| {
                children_of(root, path)
                    .is_ok_and(|children| listing_of(&children, layout) == listing)
            })
    }
}
