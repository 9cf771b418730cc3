//! The store: the repository whose policy guards a person's own skills.

use std::fs;
use std::path::PathBuf;

use base::error::{Error, Result};
use checkout::{Project, home};
use git::{Repo, Site, run_git};
use system::{disk, real_path};

use crate::{files, settings};

/// Where the store is, or would be.
pub struct Store {
    /// Like `folder`, it has no link in its path.
    pub(crate) home: PathBuf,
    pub(crate) folder: PathBuf,
}

/// Makes the command run as if it had been started in the store.
pub fn enter() -> Result<Site> {
    let folder = Store::of_user()?.folder;
    if !folder.join(".git").exists() {
        let error = Error::input("your own skills are not protected yet");
        return Err(error.help("set that up: skill-patch init --user"));
    }
    std::env::set_current_dir(&folder).map_err(|error| disk::failed("enter", &folder, &error))?;
    Project::site_here()
}

impl Store {
    pub fn of_user() -> Result<Self> {
        home::require_full_paths()?;
        let Some((home, folder)) = home::folder().zip(home::store()) else {
            return Err(Error::input("HOME is not set").help("set it to your home folder"));
        };
        let folder = real_path(&folder);
        Ok(Self { home, folder })
    }

    /// Makes the repository. It keeps a copy of each signed text, so nobody else may enter it.
    pub fn prepare(&self) -> Result<()> {
        if let Some(file) = settings::user_file() {
            settings::load(&file)?;
        }
        let folder = &self.folder;
        fs::create_dir_all(folder)
            .and_then(|()| system::platform::set_mode(folder, 0o700))
            .map_err(|error| disk::failed("write", folder, &error))?;
        run_git(folder, &["init", "--quiet"])?;
        // Many people have git ignore `.claude` everywhere.
        run_git(folder, &["config", "core.excludesFile", "/dev/null"])?;
        let repo = Repo::open(folder)?;
        for (key, value) in [("user.name", "Owner"), ("user.email", "owner@localhost")] {
            if repo.setting(key).is_none() {
                run_git(folder, &["config", key, value])?;
            }
        }
        Ok(())
    }

    /// From now on, the hooks of every project check the person's own skills too.
    pub fn put_in_use(&self) -> Result<()> {
        files::write(&self.folder.join(home::IN_USE), "")
    }

    pub(crate) fn put_out_of_use(&self) -> Result<()> {
        let mark = self.folder.join(home::IN_USE);
        mark.exists()
            .then(|| files::remove(&mark))
            .transpose()
            .map(drop)
    }
}
