//! What lies unsigned in a skill's folder and could run: bytecode, and installed dependencies.

use std::path::Path;

use base::error::Result;
use base::limits::FILE_BYTES;
use base::text::quote;
use format::{Digest, Mode, RepoPath, Unit};
use gate::{Class, Snapshot};
use system::disk;
use system::platform::spelled;
use walkdir::WalkDir;

use crate::work_tree::MANIFESTS;
use crate::{Finding, Project, Rule, cache};

/// For each folder of dependencies: what it was installed from, and what it held then.
const STATE: &str = "dependencies";

impl Project {
    /// Readies a skill that is about to load. Python would run its bytecode in place of the signed
    /// source, so that goes. Returns a refusal if its dependencies have changed.
    pub fn clear_for_load(&self, skill: &RepoPath) -> Result<Option<Finding>> {
        let live = self.live()?;
        let installed = self.installed_as(&Unit::Path(skill.to_owned()));
        let top = installed.map_or_else(|| self.site.root.join(skill), |own| own.folder.clone());
        let mut walk = WalkDir::new(&top).min_depth(1).into_iter();
        while let Some(found) = walk.next() {
            // The gate has judged what cannot be read.
            let Ok(found) = found else { continue };
            let inside = found.path().strip_prefix(&top).unwrap_or(found.path());
            let path = skill.join(&spelled(inside));
            if found.file_type().is_dir() && live.dependencies_at(&path).is_some() {
                walk.skip_current_dir();
                if self.has_changed(&path, found.path()) {
                    return Ok(Some(on_changed(skill, &path, found.path())));
                }
            } else if path.ends_with(".pyc")
                && self.layout().classify(&path, Mode::Plain) == Class::Litter
                && !live.is_tracked(&path)?
                && let Err(error) = std::fs::remove_file(found.path())
                && !disk::is_absence(&error)
            {
                return Err(disk::failed("remove", found.path(), &error));
            }
        }
        Ok(None)
    }

    /// The first load after an installation notes what is there, and later ones compare.
    fn has_changed(&self, folder: &RepoPath, full: &Path) -> bool {
        let note = self
            .site
            .state(STATE)
            .join(Digest::of(folder.as_str()).to_string());
        let (installation, files) = (installation_of(full), files_in(full));
        match cache::load::<(Digest, Digest)>(&note) {
            Some((earlier, held)) if earlier == installation => held != files,
            _ => {
                cache::save(&note, &(installation, files));
                false
            }
        }
    }
}

fn on_changed(skill: &RepoPath, folder: &RepoPath, full: &Path) -> Finding {
    let message = format!("{folder} has changed since it was installed, and its lock file has not");
    let remove = format!("rm -r {}", quote(&full.to_string_lossy()));
    Finding::error(Rule::Litter, &Unit::Path(skill.to_owned()), message).help(format!(
        "the user removes it, and installs it afresh: {remove}"
    ))
}

/// Stands for one installation: this very folder, from these very lock files.
fn installation_of(folder: &Path) -> Digest {
    let status = system::platform::status(&system::real_path(folder));
    let identity = status.zip(folder.metadata().ok());
    let identity = identity.map(|(status, found)| (status.identity, found.created().ok()));
    let manifests = MANIFESTS.map(|name| {
        let bytes = disk::read(&folder.with_file_name(name), FILE_BYTES);
        bytes.map(Digest::of).ok()
    });
    Digest::of(format!("{identity:?} {manifests:?}"))
}

/// Sizes and times, since reading thousands of files would slow each load. What the tools write
/// as they run is left out.
fn files_in(folder: &Path) -> Digest {
    let walk = WalkDir::new(folder)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter();
    let walk = walk.filter_entry(|found| {
        let name = found.file_name().to_string_lossy();
        name != "__pycache__"
            && !matches!(&*name, ".cache" | ".package-lock.json" | ".modules.yaml")
    });
    let files = walk.flatten().filter(|found| !found.file_type().is_dir());
    let lines = files.map(|file| {
        let state = file
            .metadata()
            .map(|found| (found.len(), found.modified().ok()));
        format!("{:?} {:?}\n", file.path().strip_prefix(folder), state.ok())
    });
    Digest::of(String::from_iter(lines))
}
