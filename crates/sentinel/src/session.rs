//! What the sentinel remembers of one client session. Hooks run in parallel, so each fact is a file of its own.

use std::path::PathBuf;
use std::time::Duration;

use format::Digest;
use git::Site;
use system::disk;

const KEPT: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// The folder that holds the facts about one session.
pub struct Session {
    folder: PathBuf,
}

impl Session {
    /// The findings that the model was last told of.
    pub const TOLD: &str = "told";
    /// We changed the client's settings, and it has not yet said that it saw them.
    pub const AWAITING: &str = "awaiting";
    /// The client was let reload its skills.
    pub const RELOADED: &str = "reloaded";
    /// The files that were unapproved when the client started, and their digests.
    pub const STARTED_WITH: &str = "started-with";
    const CACHED: &str = "cached-";

    pub fn new(site: &Site, id: &str) -> Self {
        Self {
            folder: site.state("sessions").join(Digest::of(id).to_string()),
        }
    }

    pub fn path(&self, fact: &str) -> PathBuf {
        self.folder.join(fact)
    }

    pub fn get(&self, fact: &str) -> Option<String> {
        String::from_utf8(disk::read(&self.folder.join(fact), base::limits::SMALL_FILE_BYTES).ok()?)
            .ok()
    }

    /// A fact that cannot be stored costs a repeated warning at worst; each door still judges the disk itself.
    pub fn set(&self, fact: &str, value: Option<&str>) {
        match value {
            Some(value) => drop(disk::replace(
                &self.folder.join(fact),
                value.as_bytes(),
                0o666,
            )),
            None => drop(std::fs::remove_file(self.folder.join(fact))),
        }
    }

    pub fn age(&self, fact: &str) -> Option<Duration> {
        self.folder
            .join(fact)
            .metadata()
            .ok()?
            .modified()
            .ok()?
            .elapsed()
            .ok()
    }

    /// Notes that the client may hold unapproved text under a name.
    pub fn set_cached(&self, name: &str) {
        self.set(&format!("{}{}", Self::CACHED, Digest::of(name)), Some(name));
    }

    pub fn is_cached(&self, name: &str) -> bool {
        self.folder
            .join(format!("{}{}", Self::CACHED, Digest::of(name)))
            .exists()
    }

    /// Returns whether there was anything to forget.
    pub fn forget_cached(&self) -> bool {
        let facts = disk::names_in(&self.folder)
            .into_iter()
            .filter(|fact| fact.starts_with(Self::CACHED));
        facts.map(|fact| self.set(&fact, None)).count() > 0
    }

    pub fn remove_old(site: &Site) {
        for session in site
            .state("sessions")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
        {
            let age = session
                .metadata()
                .and_then(|found| found.modified())
                .ok()
                .and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > KEPT) {
                let _ = std::fs::remove_dir_all(session.path());
            }
        }
    }
}
