//! Migrating a store that holds the skills themselves, with a link in each client's folder's place.
//! Releases up to 0.4 made such stores. Each step can be taken twice, so a second run finishes it.

use std::path::Path;
use std::{fs, io};

use base::error::Result;
use checkout::home::STORE;
use format::clients::HOME_SKILLS;
use system::platform::symlink;
use system::{disk, real_path};

use crate::files;
use crate::store::Store;

impl Store {
    /// Whether some client finds its skills in the store.
    pub fn serves_skills(&self) -> bool {
        let mut places = HOME_SKILLS.iter().map(|place| self.home.join(place));
        places.any(|place| place.exists() && real_path(&place).starts_with(&self.folder))
    }

    /// Puts each folder back in place of its link, also in a home that has moved. Returns the places.
    pub fn move_out(&self) -> Result<Vec<&'static str>> {
        let mut places = Vec::from(HOME_SKILLS);
        places.retain(|place| self.holds(place));
        let failed = |place: &str, error| disk::failed("move", &self.folder.join(place), &error);
        for place in &places {
            self.mend_links(place)
                .map_err(|error| failed(place, error))?;
        }
        for place in &places {
            self.put_back(place).map_err(|error| failed(place, error))?;
        }
        Ok(places)
    }

    fn holds(&self, place: &str) -> bool {
        let (own, held) = (self.home.join(place), self.folder.join(place));
        let leads_here = |to: &Path| to == held || to.ends_with(Path::new(STORE).join(place));
        // The link is gone after a run that was cut short, and where an installer has put a folder there.
        let is_stranded = !own.is_symlink() && !lacking(&held, &own).is_empty();
        own.read_link().is_ok_and(|to| leads_here(&to)) || is_stranded || held.is_symlink()
    }

    /// Where a client's folder is a link itself, a relative link from it would lead elsewhere.
    fn mend_links(&self, place: &str) -> io::Result<()> {
        let (own, held) = (self.home.join(place), self.folder.join(place));
        if held.is_symlink()
            || own
                .parent()
                .is_none_or(|folder| real_path(folder) == folder)
        {
            return Ok(());
        }
        for link in disk::names_in(&held).iter().map(|name| held.join(name)) {
            if link.is_symlink()
                && let Ok(target) = real_path(&link).strip_prefix(&self.folder)
            {
                let new = self.folder.join(".git/skill-patch/new-link");
                // It is there only after a run that was killed.
                let _ = fs::remove_file(&new);
                symlink(self.home.join(target), &new)?;
                fs::rename(new, link)?;
            }
        }
        Ok(())
    }

    fn put_back(&self, place: &str) -> io::Result<()> {
        let (own, held) = (self.home.join(place), self.folder.join(place));
        // One place leads to another, and the home folder has kept its own link.
        if held.is_symlink() {
            return fs::remove_file(held);
        }
        if own.is_symlink() {
            fs::remove_file(&own)?;
        }
        if disk::names_in(&held).is_empty() {
            return Ok(());
        }
        if own.exists() {
            for name in lacking(&held, &own) {
                fs::rename(held.join(&name), own.join(&name))?;
            }
            return Ok(());
        }
        own.parent().map(fs::create_dir_all).transpose()?;
        // If the folder cannot move, the client still finds it by a link.
        fs::rename(&held, &own).inspect_err(|_| _ = symlink(&held, &own))
    }
}

/// The names in the store's folder that the client's does not have.
fn lacking(held: &Path, own: &Path) -> Vec<String> {
    let mut names = disk::names_in(held);
    names.retain(|name| !files::is_there(&own.join(name)));
    names
}
