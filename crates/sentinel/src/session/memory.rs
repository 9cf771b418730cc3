//! What the sentinel remembers of one session. Hooks run in parallel, so each fact is a file of its own.
//!
//! A fact that cannot be stored or read counts as unknown. That costs a repeated warning at worst,
//! since each door still judges the disk itself.

use std::path::{Path, PathBuf};
use std::time::Duration;

use base::limits::SMALL_FILE_BYTES;
use format::Digest;
use git::Site;
use system::{disk, real_path};

const KEPT: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const CACHED: &str = "cached-";

/// The folder that holds the facts about one session.
pub struct Memory {
    folder: PathBuf,
}

/// One thing that is remembered, with a text or by merely being there.
#[derive(Clone, Copy)]
pub enum Fact<'a> {
    /// The digest of what the model was last told.
    Told,
    /// We changed the client's settings, and it has not yet said that it saw them.
    Awaiting,
    /// The client was let reload its skills.
    Reloaded,
    /// The files that were unapproved when the client started, and their digests.
    StartedWith,
    /// The client may hold unapproved text under this name.
    Cached(&'a str),
    /// The last accepted state of this file of settings.
    Settings(&'a Path),
}

impl Memory {
    pub fn new(site: &Site, session: &str) -> Self {
        let folder = site.state("sessions").join(Digest::of(session).to_string());
        Self { folder }
    }

    pub fn path(&self, fact: Fact) -> PathBuf {
        self.folder.join(match fact {
            Fact::Told => "told".to_owned(),
            Fact::Awaiting => "awaiting".to_owned(),
            Fact::Reloaded => "reloaded".to_owned(),
            Fact::StartedWith => "started-with".to_owned(),
            Fact::Cached(name) => format!("{CACHED}{}", Digest::of(name)),
            Fact::Settings(file) => format!(
                "settings-{}",
                Digest::of(&*real_path(file).to_string_lossy())
            ),
        })
    }

    pub fn has(&self, fact: Fact) -> bool {
        self.path(fact).exists()
    }

    pub fn get(&self, fact: Fact) -> Option<String> {
        let bytes = disk::read(&self.path(fact), SMALL_FILE_BYTES).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn set(&self, fact: Fact, text: &str) {
        let _ = disk::replace(&self.path(fact), text.as_bytes(), 0o666);
    }

    pub fn forget(&self, fact: Fact) {
        remove(&self.path(fact));
    }

    pub fn age(&self, fact: Fact) -> Option<Duration> {
        age_of(&self.path(fact))
    }

    /// Returns whether there was anything to forget.
    pub fn forget_cached(&self) -> bool {
        let mut names = disk::names_in(&self.folder);
        names.retain(|name| name.starts_with(CACHED));
        names
            .iter()
            .for_each(|name| remove(&self.folder.join(name)));
        !names.is_empty()
    }

    /// Clears away the sessions that ended long ago.
    pub fn remove_old(site: &Site) {
        let sessions = site.state("sessions");
        for folder in disk::names_in(&sessions)
            .iter()
            .map(|name| sessions.join(name))
        {
            if age_of(&folder).is_some_and(|age| age > KEPT) {
                let _ = std::fs::remove_dir_all(folder);
            }
        }
    }
}

fn remove(file: &Path) {
    let _ = std::fs::remove_file(file);
}

fn age_of(path: &Path) -> Option<Duration> {
    let modified = path.symlink_metadata().and_then(|found| found.modified());
    modified.ok()?.elapsed().ok()
}
