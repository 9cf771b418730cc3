//! What the views of one checkout have changed in it. They share it, and the last one undoes it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::ops::{Deref, DerefMut};
use std::path::PathBuf;

use base::error::{Error, Result};
use checkout::cache;
use format::{Digest, Paths};
use gate::{Entries, Verdict};
use git::Site;
use serde::{Deserialize, Serialize};
use system::disk;
use system::view::JOURNAL as FILE;

use crate::unix::files::written;

#[derive(Default, Serialize, Deserialize)]
pub struct Notes {
    /// The empty files and folders that were made to mount on, each with whether it is a file.
    pub stubs: BTreeMap<PathBuf, bool>,
    /// The lines that were added to `info/exclude` for those.
    pub excluded: String,
    /// The covered files and folders of the work tree.
    pub roots: Paths,
    /// Those in them that some view lets its command write.
    pub open: Paths,
    /// The files that the user had marked skip-worktree. `None` until the index has been read.
    pub users_marks: Option<Paths>,
    /// The files that we have marked.
    pub marked: Paths,
    /// Each file as the disk and the index last agreed on it, where git has taken it from a commit.
    pub agreed: Entries,
    /// The files that were written or removed for git, and those that the gate did not approve.
    pub followed: Paths,
    pub refused: Paths,
    /// Every ban that the ledger has held, so that going back to an older commit undoes none.
    pub bans: BTreeSet<Digest>,
    /// Git's files of settings as they were, and the names of the settings that were put back.
    pub settings: BTreeMap<PathBuf, Vec<u8>>,
    pub put_back: BTreeSet<String>,
}

/// The notes, and the sole right to change them.
pub struct Journal {
    site: Site,
    notes: Notes,
    _turn: File,
}

impl Deref for Journal {
    type Target = Notes;

    fn deref(&self) -> &Notes {
        &self.notes
    }
}

impl DerefMut for Journal {
    fn deref_mut(&mut self) -> &mut Notes {
        &mut self.notes
    }
}

impl Journal {
    pub fn exists(site: &Site) -> bool {
        site.state(FILE).exists()
    }

    /// `None` in a checkout that cannot be written to. The command cannot change that one either.
    pub fn open(site: &Site) -> Option<Self> {
        let turn = disk::lock_file(&site.state("view/turn")).ok()?;
        turn.lock().ok()?;
        Some(Self {
            notes: cache::load(&site.state(FILE)).unwrap_or_default(),
            site: site.clone(),
            _turn: turn,
        })
    }

    pub fn save(&self) -> Result<()> {
        let file = self.site.state(FILE);
        cache::save(&file, &self.notes);
        let error = || Error::input(format!("cannot write {}", file.display()));
        let help = "free some space, then run the command again";
        file.exists()
            .then_some(())
            .ok_or_else(|| error().help(help))
    }

    /// A view uses the checkout for as long as it holds the file that this returns.
    pub fn join(&self) -> Result<File> {
        let file = self.presence()?;
        written(&self.site.state(FILE), file.lock_shared())?;
        Ok(file)
    }

    pub fn is_in_use(&self) -> Result<bool> {
        Ok(self.presence()?.try_lock().is_err())
    }

    fn presence(&self) -> Result<File> {
        disk::lock_file(&self.site.state("view/presence"))
    }

    pub fn hear_bans(&mut self, verdict: &Verdict) {
        let counts =
            |id| (verdict.trust.as_ref()).is_some_and(|trust| trust.counted().contains(id));
        let records = verdict.records.all().filter(|record| counts(&record.id));
        self.bans
            .extend(records.flat_map(|record| record.statement.bans.clone()));
    }

    pub fn close(self) -> Result<()> {
        let file = self.site.state(FILE);
        written(&file, fs::remove_file(&file))
    }
}

/// The lock that the Owner's commands hold while they write. `None` while one does.
pub fn try_owners_lock(site: &Site) -> Option<Option<File>> {
    match disk::lock_file(&site.shared_state("lock")) {
        Ok(file) => file.try_lock().is_ok().then_some(Some(file)),
        // Nobody writes to a checkout that cannot be written to.
        Err(_) => Some(None),
    }
}
