//! Reading the installed text that lies outside the work tree, as if it were inside.

use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::limits;
use base::text::is_dotenv;
use format::{FOLDER, Mode, Policy, RepoPath, RepoPathBuf, SKILL_FILE, SKILLS_FOLDER};
use gate::{Entries, Entry};
use system::platform::spelled;
use system::{disk, real_path};
use walkdir::{DirEntry, WalkDir};

use super::WorkTree;
use super::files::unfit;
use crate::installed::{Installed, Origin, unit_behind};
use crate::own_skills;
use crate::plugins;

/// What a client or a package manager adds to a copy. It differs from one machine to the next.
const ADDED: [&str; 5] = [".git", ".in_use", ".orphaned_at", "node_modules", ".venv"];

/// Each file under the path that the gate sees, with where it really is.
pub(super) type Outside = BTreeMap<RepoPathBuf, (Entry, PathBuf)>;

impl WorkTree<'_> {
    pub(crate) fn installed(&self) -> Result<Vec<Installed>> {
        let plugins = plugins::shared(self.root).into_iter();
        let mut all =
            Vec::from_iter(plugins.filter_map(|plugin| Installed::of_plugin(plugin, self.root)));
        for (link, target) in &self.layout.links.targets {
            let behind = target.is_none().then(|| self.behind(link));
            // One that leads back to the top would take in the ledger itself.
            all.extend(behind.filter(|found| !self.root.join(FOLDER).starts_with(&found.folder)));
        }
        for repository in &self.walk()?.other_repositories {
            all.extend(self.skills_of(repository));
        }
        all.extend(
            self.links_out_of_submodules
                .borrow()
                .iter()
                .map(|link| self.behind(link)),
        );
        let places = own_skills::places(self.repo.site());
        for place in &places {
            self.stamp_outside(&place.folder.join("."));
        }
        all.extend(own_skills::all(self.repo.site(), &places));
        all.retain(|installed| {
            !installed
                .place()
                .is_some_and(|place| self.layout.leave_out.matches(place))
        });
        Ok(all)
    }

    /// What a link leads to. One that git has written as a plain file leads nowhere.
    fn behind(&self, link: &RepoPath) -> Installed {
        let full = self.root.join(link);
        Installed {
            unit: unit_behind(link),
            folder: if full.is_symlink() {
                real_path(&full)
            } else {
                full.join("nothing")
            },
            origin: Origin::Link(link.to_owned()),
        }
    }

    /// Claude Code loads these once it works in that folder.
    fn skills_of(&self, repository: &RepoPath) -> Vec<Installed> {
        let [signers, skills] = [Policy::SIGNERS, SKILLS_FOLDER].map(|path| repository.join(path));
        self.stamp_outside(&self.root.join(&signers));
        self.stamp_outside(&self.root.join(&skills));
        if self.root.join(signers).exists() {
            return Vec::new();
        }
        let mut found = Vec::new();
        for name in disk::names_in(&self.root.join(&skills)) {
            let skill = skills.join(&name);
            let folder = self.root.join(&skill);
            self.stamp_outside(&folder.join(SKILL_FILE));
            if folder.join(SKILL_FILE).exists() {
                let (unit, origin) = (unit_behind(&skill), Origin::Nested(skill));
                found.push(Installed {
                    unit,
                    folder,
                    origin,
                });
            }
        }
        found
    }

    pub(super) fn outside(&self) -> Result<&Outside> {
        let read = self.outside.get_or_init(|| {
            let mut files = Outside::new();
            let mut read = BTreeSet::new();
            for installed in self.installed()? {
                if read.insert(installed.unit.clone()) {
                    self.read_installed(&installed, &mut files)?;
                }
            }
            Ok(files)
        });
        read.as_ref().map_err(Error::clone)
    }

    pub(super) fn outside_entries(&self, is_wanted: gate::Wanted) -> Result<Entries> {
        let files = self.outside()?.iter();
        let wanted = files.filter(|(path, (entry, _))| is_wanted(path, entry.mode));
        Ok(wanted
            .map(|(path, (entry, _))| (path.clone(), entry.clone()))
            .collect())
    }

    /// Links are followed, as the client follows them. Stores differ in the modes that they keep,
    /// so every file counts as plain.
    fn read_installed(&self, installed: &Installed, files: &mut Outside) -> Result<()> {
        let top = installed.unit.path();
        self.stamp_outside(&installed.folder);
        if let Some(place) = installed.place() {
            // This notices a link further on that is turned elsewhere.
            self.stamp_outside(&self.root.join(place).join("."));
        }
        let walk = WalkDir::new(&installed.folder)
            .follow_links(true)
            .into_iter();
        let walk = walk.filter_entry(|found| found.depth() == 0 || !differs_by_machine(found));
        // What cannot be reached gives the client no text either.
        for (count, found) in walk.flatten().enumerate() {
            if count == limits::INSTALLED_FILES {
                files.insert(
                    top.join("..."),
                    (unfit(Mode::Plain), installed.folder.clone()),
                );
                break;
            }
            let real = real_path(found.path());
            self.stamp_outside(found.path());
            self.stamp_outside(&real);
            if !found.file_type().is_dir() {
                let inside = found
                    .path()
                    .strip_prefix(&installed.folder)
                    .unwrap_or(&real);
                let path = match found.depth() {
                    0 => top.to_owned(),
                    _ => top.join(&spelled(inside)),
                };
                let entry = match disk::read(&real, limits::FILE_BYTES) {
                    Ok(bytes) => self.entry_for(&bytes, Mode::Plain)?,
                    Err(_) => unfit(Mode::Plain),
                };
                files.insert(path, (entry, real));
            }
        }
        Ok(())
    }

    fn stamp_outside(&self, path: &Path) {
        if let Some(stamps) = self.stamps {
            stamps.note_outside(path.to_owned());
        }
    }
}

/// A `.env` file is among these, and a proposal must not keep its hash: a weak secret can be
/// guessed from that.
fn differs_by_machine(found: &DirEntry) -> bool {
    let name = found.file_name().to_string_lossy();
    ADDED.contains(&&*name) || (is_dotenv(&name) && !found.file_type().is_dir())
}
