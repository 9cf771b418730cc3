//! Putting one client's hooks into one file, checking them, and taking them out.

use std::path::{Path, PathBuf};

use base::error::Result;
use checkout::{Project, home};
use format::OnError;
use format::clients::Client;
use git::Site;

use super::switches::{self, load};
use super::table::{ALL, Registration};
use super::template::{Template, plugin};
use crate::SharedFiles;
use crate::files::text_of;
use crate::hook_lists;
use crate::json_file::{self, Settings};
use crate::programs::{self, SENTINEL};

/// The key by which some clients know the form of their file. Alone, it is no setting of the user's.
const VERSION: &str = "version";

/// One client's hooks in one file, which need not exist yet.
pub struct Hooks {
    registration: &'static Registration,
    pub path: PathBuf,
    /// The top of the repository, or the home folder.
    base: PathBuf,
    is_in_home: bool,
}

pub fn in_repository(site: &Site) -> Vec<Hooks> {
    all_at(&site.root, false)
}

pub fn in_home() -> Vec<Hooks> {
    home::folder().map_or_else(Vec::new, |home| all_at(&home, true))
}

fn all_at(base: &Path, is_in_home: bool) -> Vec<Hooks> {
    let all = ALL.iter().map(|row| Hooks {
        registration: row,
        path: base.join(if is_in_home { row.home_file } else { row.file }),
        base: base.to_owned(),
        is_in_home,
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
            home::folder().is_some_and(|home| home.join(self.registration.home_folder).is_dir());
        has_run || (!self.is_in_home && places.iter().any(|place| self.base.join(place).exists()))
    }

    /// The folder of our programs, for a file that is not committed.
    fn programs(&self) -> Result<Option<String>> {
        self.is_in_home.then(programs::folder).transpose()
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
                json_file::text_of(found)
            }
        };
        shared.set(&self.path, Some(text), &self.base)
    }

    /// Takes our hooks out, and removes the file unless it holds more or is the user's link.
    pub(crate) fn unregister(&self, shared: &mut SharedFiles) -> Result<bool> {
        let mut rest = match self.registration.template {
            Template::Plugin(_) => Settings::new(),
            Template::Lists(_) => load(&self.path)?,
        };
        hook_lists::remove(&mut rest, SENTINEL);
        let stays = self.path.is_symlink() || rest.keys().any(|key| key != VERSION);
        shared.set(
            &self.path,
            stays.then(|| json_file::text_of(rest)),
            &self.base,
        )
    }

    /// Refuses settings, here or in the home folder, under which the client runs no hook.
    pub(crate) fn require_switched_on(&self) -> Result<()> {
        let in_home = in_home();
        let same_client = in_home.iter().filter(|own| own.client() == self.client());
        for hooks in same_client.chain([self]) {
            for file in self.registration.switchboards {
                switches::require_on(&hooks.base.join(file))?;
            }
            switches::require_on(&hooks.path)?;
        }
        switches::require_on(
            &Path::new(crate::managed::FOLDER).join(self.registration.managed_file),
        )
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
