//! Finding the unit that a user means by a slug or a path.

use std::collections::BTreeSet;
use std::path::Path;

use base::error::{Error, Result};
use base::text;
use format::{Mode, Paths, RepoPath, RepoPathBuf, SKILL_FILE, SKILLS_FOLDER, Unit};
use gate::Snapshot;
use system::real_path;

use crate::Project;

impl Project {
    /// The folder of every skill, approved or on the disk, at any depth.
    pub fn skills(&self) -> Result<Paths> {
        Ok(self.survey.skills.clone())
    }

    /// A path that the user gave, from the top of the repository. It may be spelled from there or from here.
    pub fn spelling(&self, given: &str) -> Result<RepoPathBuf> {
        let given = Path::new(given);
        let is_from_top = given.symlink_metadata().is_err()
            && (given.starts_with(".claude") || {
                given.components().next().is_some_and(|first| {
                    !Path::new(&first).exists() && self.site.root.join(first).exists()
                })
            });
        let full = if is_from_top {
            self.site.root.join(given)
        } else {
            given.to_owned()
        };
        // The last part stays as it is, since a link can be the thing meant.
        let folder = full
            .parent()
            .map(|folder| real_path(&Path::new(".").join(folder)));
        let full = folder
            .zip(full.file_name())
            .map_or_else(|| real_path(&full), |(folder, name)| folder.join(name));
        let outside = || {
            Error::input(format!("{} is outside the repository", given.display()))
                .help("name a path inside it")
        };
        let path = self.site.relative(&full).ok_or_else(outside)?;
        path.require_plain().map(|()| path)
    }

    /// A path of the repository as it can be opened from the current folder.
    pub fn spelled_from_here(&self, path: &RepoPath) -> String {
        let is_top = std::env::current_dir().is_ok_and(|folder| folder == self.site.root);
        if is_top {
            path.to_string()
        } else {
            self.site.root.join(path).to_string_lossy().into_owned()
        }
    }

    /// The unit at a protected path. A skill's folder or its SKILL.md stands for the skill, also a new one.
    pub fn unit_at(&self, given: &str) -> Result<Unit> {
        let path = self.spelling(given)?;
        let (trusted, live) = (self.trusted()?, self.live()?);
        let is_protected = |mode| self.layout().needs_approval(&path, mode);
        let is_pointer = self.site.root.join(&path).is_symlink()
            || live
                .entry(&path)?
                .is_some_and(|entry| entry.mode == Mode::Submodule)
            || trusted
                .entry(&path)?
                .is_some_and(|entry| !entry.mode.is_regular());
        if !is_protected(if is_pointer { Mode::Link } else { Mode::Plain }) {
            return Err(
                Error::input(format!("{path} is not protected, so it needs no proposal")).help(
                    "edit it directly, or add it to `protect`: skill-patch propose --policy --help",
                ),
            );
        }
        let unit = self.layout().unit_of(&path, &[&trusted, &live])?;
        let is_new_skill = unit == Unit::Path(path.clone()) && path.file_name() == SKILL_FILE;
        Ok(if is_new_skill {
            Unit::Path(path.parent().to_owned())
        } else {
            unit
        })
    }

    /// The skill that a slug or a path names; `None` for a slug that no skill has.
    pub fn skill_named(&self, name: &str) -> Result<Option<Unit>> {
        let name = name.trim_end_matches('/');
        let skills = &self.survey.skills;
        let links = &self.layout().links.targets;
        let linked = links.iter().filter_map(|(link, target)| {
            Some((
                link,
                target.as_ref().filter(|folder| skills.contains(*folder))?,
            ))
        });
        let all = skills.iter().map(|folder| (folder, folder)).chain(linked);
        let is_meant = |spelled: &str| {
            spelled == name
                || (!name.contains(".claude/") && spelled.ends_with(&format!("/{name}")))
        };
        let found: BTreeSet<_> = all
            .filter(|(spelled, _)| is_meant(spelled))
            .map(|(_, folder)| folder)
            .collect();
        if found.len() > 1 {
            let error = Error::input(format!("{} skills are called {name}", found.len()))
                .help("name one by its path");
            return Err(found
                .into_iter()
                .fold(error, |error, folder| error.note(folder.as_str())));
        }
        match found.first() {
            Some(folder) => Ok(Some(Unit::Path((*folder).clone()))),
            None if name.contains('/') => self.unit_at(name).map(Some),
            None => Ok(None),
        }
    }

    /// The unit that a slug, a path or the word `policy` names.
    pub fn unit_named(&self, name: &str) -> Result<Unit> {
        if name == "policy" {
            return Ok(Unit::Policy);
        }
        let is_path = name.contains('/') && Path::new(name).symlink_metadata().is_ok();
        let skill = if is_path {
            None
        } else {
            self.skill_named(name)?
        };
        match skill {
            Some(skill) => Ok(skill),
            None if is_path => self.unit_at(name),
            None => self.unit_at(name).map_err(|_| self.no_such_skill(name)),
        }
    }

    /// Where a skill of this name would be.
    pub fn new_skill(&self, slug: &str) -> Result<Unit> {
        let path = SKILLS_FOLDER.join(slug.trim_end_matches('/'));
        path.require_plain().map(|()| Unit::Path(path))
    }

    pub fn no_such_skill(&self, name: &str) -> Error {
        let skills = &self.survey.skills;
        let near = text::nearest(name, skills.iter().map(|folder| folder.file_name()));
        Error::input(format!("there is no skill called {name}")).help(match near {
            Some(near) => format!("did you mean {near}?"),
            None => "a skill is a folder with a SKILL.md, under .claude/skills or another of the policy's skill_folders".to_owned(),
        })
    }
}
