//! Putting one client's hooks into one file, checking them, and taking them out.

use std::path::{Path, PathBuf};

use base::error::Result;
use checkout::{Project, home};
use format::OnError;
use format::clients::Client;
use git::Site;
use system::{disk, view};

use super::switches::{self, load};
use super::table::{ALL, Registration};
use super::template::{Template, plugin};
use crate::SharedFiles;
use crate::files::text_of;
use crate::hook_lists;
use crate::json_edit;
use crate::json_file;
use crate::programs::{self, SENTINEL};

/// The key by which some clients know the form of their file. Alone, it is no setting of the user's.
const VERSION: &str = "version";

/// One client's hooks in one file, which need not exist yet.
pub struct Hooks {
    registration: &'static Registration,
    pub path: PathBuf,
    /// The top of the repository, or the client's own folder in the home.
    base: PathBuf,
    is_in_home: bool,
}

pub fn in_repository(site: &Site) -> Vec<Hooks> {
    let all = ALL.iter().map(|row| Hooks {
        registration: row,
        path: site.root.join(row.file),
        base: site.root.clone(),
        is_in_home: false,
    });
    all.collect()
}

pub fn in_home() -> Vec<Hooks> {
    let all = ALL.iter().filter_map(|row| {
        Some(Hooks {
            registration: row,
            path: home::path(row.home_file)?,
            base: home::path(row.home_folder)?,
            is_in_home: true,
        })
    });
    all.collect()
}

/// The hooks that a project should have. Those of a person's own store are in the home folder.
pub fn wanted(project: &Project) -> Vec<Hooks> {
    let mut all = match home::is_store(&project.site) {
        true => in_home(),
        false => in_repository(&project.site),
    };
    all.retain(|hooks| hooks.is_in_use() || hooks.is_present());
    all
}

impl Hooks {
    pub fn client(&self) -> Client {
        self.registration.client
    }

    pub(crate) fn caveat(&self) -> Option<&'static str> {
        self.registration.caveat
    }

    pub fn is_present(&self) -> bool {
        text_of(&self.path).contains(SENTINEL)
    }

    /// Whether the client has been run on this machine, or the repository has something in its own folder.
    fn is_in_use(&self) -> bool {
        let own = self.client().places();
        let folder = own.skills[0].split('/').next().unwrap_or_default();
        let mut places = [own.skills, own.texts, own.settings].concat();
        places.retain(|place| place.starts_with(folder) || !place.starts_with('.'));
        let has_run =
            home::path(self.registration.home_folder).is_some_and(|folder| folder.is_dir());
        has_run || (!self.is_in_home && places.iter().any(|place| self.has(place)))
    }

    /// While `run` lasts, an empty file or folder stands in each place that is missing.
    fn has(&self, place: &str) -> bool {
        let (path, site) = (self.base.join(place), Site::at(&self.base));
        let is_viewed =
            view::is_inside() || site.is_some_and(|site| site.state(view::JOURNAL).exists());
        let is_empty = || text_of(&path).is_empty() && disk::names_in(&path).is_empty();
        path.exists() && !(is_viewed && is_empty())
    }

    fn programs(&self) -> Result<Option<String>> {
        match self.is_in_home {
            true => programs::folder_for_home(&self.path),
            false => Ok(None),
        }
    }

    /// Our part of the file, for whoever must put it in by hand.
    pub(crate) fn text_alone(&self, on_error: OnError) -> Result<String> {
        let programs = self.programs()?;
        Ok(match &self.registration.template {
            Template::Plugin(text) => plugin(text, on_error, programs.as_deref()),
            Template::Lists(lists) => {
                json_file::text_of(lists.filled(on_error, programs.as_deref())?)
            }
        })
    }

    /// Whether the file holds all of our hooks, as we would write them.
    pub(crate) fn is_whole(&self, on_error: OnError) -> Result<bool> {
        let programs = self.programs()?;
        Ok(match &self.registration.template {
            Template::Plugin(text) => {
                let wanted = plugin(text, on_error, programs.as_deref());
                text_of(&self.path).lines().eq(wanted.lines())
            }
            Template::Lists(lists) => {
                let wanted = lists.filled(on_error, programs.as_deref())?;
                hook_lists::holds_exactly(&load(&self.path)?, &wanted)
            }
        })
    }

    /// Returns whether it wrote.
    pub(crate) fn register(&self, on_error: OnError, shared: &mut SharedFiles) -> Result<bool> {
        let programs = self.programs()?;
        let text = match &self.registration.template {
            Template::Plugin(text) => plugin(text, on_error, programs.as_deref()),
            Template::Lists(lists) => {
                let wanted = lists.filled(on_error, programs.as_deref())?;
                let mut found = load(&self.path)?;
                if let Some(version) = wanted.get(VERSION) {
                    found.entry(VERSION).or_insert(version.clone());
                }
                hook_lists::replace(&mut found, &wanted);
                json_edit::text_with(&self.path, &found)?
            }
        };
        shared.set(&self.path, Some(text), &self.base)
    }

    /// Takes our hooks out, and removes the file unless it holds more or is the user's link.
    pub(crate) fn unregister(&self, shared: &mut SharedFiles) -> Result<bool> {
        let Template::Lists(_) = self.registration.template else {
            return shared.set(&self.path, None, &self.base);
        };
        let old = load(&self.path)?;
        let mut rest = old.clone();
        hook_lists::remove(&mut rest, hook_lists::is_ours);
        let text = json_edit::text_with(&self.path, &rest)?;
        // With no key of the user's left, a slash can only be in a comment.
        let is_bare = rest.keys().all(|key| key == VERSION) && !text.contains('/');
        let stays = self.path.is_symlink() || !is_bare;
        Ok(rest != old && shared.set(&self.path, stays.then_some(text), &self.base)?)
    }

    /// Refuses settings, here or in the home folder, under which the client runs no hook.
    pub(crate) fn require_switched_on(&self) -> Result<()> {
        let row = self.registration;
        let mut files = Vec::from_iter(row.switchboards.iter().map(|file| self.base.join(file)));
        let in_home = row.switchboards.iter().chain([&row.home_file]);
        files.extend(
            in_home
                .filter_map(|file| home::path(file))
                .chain([self.path.clone()]),
        );
        files.push(Path::new(crate::managed::FOLDER).join(row.managed_file));
        files.iter().try_for_each(|file| switches::require_on(file))
    }

    /// A shell command that finds the sentinel as the registered hooks do, and runs it.
    pub(crate) fn command(&self) -> Result<String> {
        if let Template::Lists(_) = self.registration.template
            && let Some(first) = hook_lists::ours(&load(&self.path)?).first()
            && let Some(command) = hook_lists::command_of(first.hook)
        {
            return Ok(command.to_owned());
        }
        let folders = programs::noted_folders();
        Ok(format!("PATH={folders}:\"$PATH\"; exec {SENTINEL}"))
    }
}
