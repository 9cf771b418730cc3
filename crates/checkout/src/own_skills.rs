//! A person's own skills, as the installed text of their store. Each is one unit, such as
//! `.claude/installed/pdf@.agents` for `~/.agents/skills/pdf`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use base::text::is_markdown;
use format::clients::HOME_SKILLS;
use format::{RepoPath, RepoPathBuf, Unit};
use git::Site;
use serde::{Deserialize, Serialize};
use system::{disk, real_path};

use crate::installed::unit_behind;
use crate::{Installed, Origin, Project, home};

/// A clone's history is no skill, and Codex writes its built-in skills afresh at each update.
const NO_SKILLS: [&str; 2] = [".git", ".system"];

/// One of the clients' folders of skills. It need not exist.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// Where it is by custom, from the home folder. That tells which clients read it.
    usual: RepoPathBuf,
    pub folder: PathBuf,
}

/// Those that a site answers for. Only the store has any.
pub fn places(site: &Site) -> Vec<Place> {
    if !home::is_store(site) {
        return Vec::new();
    }
    let places = HOME_SKILLS.iter().flat_map(|usual| {
        home::all_paths(usual).map(|folder| Place {
            usual: RepoPathBuf::new(*usual),
            folder,
        })
    });
    places.collect()
}

impl Place {
    /// The name is spelled from the home folder, so that it holds wherever that is mounted.
    fn unit(&self, skill: &str) -> Unit {
        let home = system::home().unwrap_or_default();
        let folder = self.folder.strip_prefix(home).unwrap_or(&self.folder);
        let folder = system::platform::spelled(folder);
        unit_behind(&format!("{skill}@{}", folder.trim_end_matches("/skills")))
    }

    /// What leads into the store is among the store's own files.
    fn real_folder(&self, store: &Site) -> Option<PathBuf> {
        Some(real_path(&self.folder)).filter(|real| !real.starts_with(&store.root))
    }
}

/// One skill that is linked into several places is there once for each, and is one unit.
pub(crate) fn all(store: &Site, places: &[Place]) -> Vec<Installed> {
    let mut found = Vec::new();
    for place in places
        .iter()
        .filter(|place| place.real_folder(store).is_some())
    {
        for name in disk::names_in(&place.folder) {
            let path = place.folder.join(&name);
            if !NO_SKILLS.contains(&name.as_str()) && (path.is_dir() || is_markdown(&name)) {
                let skill = Installed {
                    unit: place.unit(&name),
                    folder: real_path(&path),
                    origin: Origin::Own(place.usual.join(&name)),
                };
                found.push(([path.is_symlink(), place.folder.is_symlink()], skill));
            }
        }
    }
    // A skill is named after its own place, and not after a link to it.
    found.sort_by_key(|(links, _)| *links);
    let mut units = HashMap::new();
    let skills = found.into_iter().map(|(_, mut skill)| {
        skill.unit = units
            .entry(skill.folder.clone())
            .or_insert(skill.unit)
            .clone();
        skill
    });
    skills.collect()
}

/// The store's name for a file in one of the places, which need not exist.
pub fn name_in_store(store: &Site, file: &Path) -> Option<RepoPathBuf> {
    places(store).iter().find_map(|place| {
        let real = place.real_folder(store)?;
        let inside = file.strip_prefix(&place.folder).or(file.strip_prefix(real));
        let mut names = inside.ok()?.iter().map(|name| name.to_string_lossy());
        let skill = names.next().filter(|name| !NO_SKILLS.contains(&&**name))?;
        let top = place.unit(&skill).path().to_owned();
        Some(names.fold(top, |path, name| path.join(&name)))
    })
}

impl Project {
    /// Each of the person's own skills, with the path by which a client knows it.
    pub fn own_skills(&self) -> impl Iterator<Item = (&RepoPath, &Installed)> {
        self.installed()
            .iter()
            .filter_map(|skill| match &skill.origin {
                Origin::Own(place) => Some((place.as_path(), skill)),
                _ => None,
            })
    }

    /// The unit of the own skill that a path leads to, or into.
    pub(crate) fn own_skill_at(&self, given: &str) -> Option<&Unit> {
        let real = real_path(given.as_ref());
        let mut skills = self.own_skills();
        let found = skills
            .find(|(place, skill)| place.as_str() == given || real.starts_with(&skill.folder));
        found.map(|(_, skill)| &skill.unit)
    }
}
