//! Finding the unit that a user means by a slug or a path.

use std::collections::BTreeSet;
use std::path::Path;

use base::error::{Error, Result};
use base::text;
use format::{INSTALLED, Mode, RepoPath, RepoPathBuf, SKILL_FILE, SKILLS_FOLDER, Unit};
use gate::Snapshot;
use system::real_path;

use crate::project::is_readers_folder;
use crate::{Project, could_be_skill};
use crate::{home, own_skills};

impl Project {
    /// A path that the user gave, from the top of the repository. It may be spelled from there or from here.
    pub fn spelling(&self, given: &str) -> Result<RepoPathBuf> {
        if let Some(unit) = self.own_skill_at(given) {
            return Ok(unit.path().to_owned());
        }
        let given = Path::new(given);
        let full = match is_from_top(given, &self.site.root) {
            true => self.site.root.join(given),
            false => given.to_owned(),
        };
        // The last part stays as it is, since a link can be the thing meant.
        let full = match (full.parent(), full.file_name()) {
            (Some(folder), Some(name)) => real_path(&Path::new(".").join(folder)).join(name),
            _ => real_path(&full),
        };
        let Some(path) = self.site.relative(&full) else {
            let message = format!("{} is outside the repository", given.display());
            return Err(Error::input(message).help("name a path inside it"));
        };
        path.require_plain().map(|()| path)
    }

    /// A path of the repository as it can be opened from the current folder.
    pub fn spelled_from_here(&self, path: &RepoPath) -> String {
        if is_readers_folder(&self.site) {
            path.to_string()
        } else {
            self.site.root.join(path).to_string_lossy().into_owned()
        }
    }

    /// The unit at a protected path. A skill's folder or its SKILL.md stands for the skill, also a new one.
    pub fn unit_at(&self, given: &str) -> Result<Unit> {
        let path = self.spelling(given)?;
        let (trusted, live) = (self.trusted()?, self.live()?);
        let is_pointer = self.site.root.join(&path).is_symlink()
            || live
                .entry(&path)?
                .is_some_and(|entry| entry.mode == Mode::Submodule)
            || trusted
                .entry(&path)?
                .is_some_and(|entry| !entry.mode.is_regular());
        let mode = if is_pointer { Mode::Link } else { Mode::Plain };
        if !self.layout().needs_approval(&path, mode) && !could_be_skill(&path) {
            let message = format!("{path} is not protected, so it needs no proposal");
            let help =
                "edit it directly, or add it to `protect`: skill-patch propose --policy --help";
            return Err(Error::input(message).help(help));
        }
        let unit = self.layout().unit_of(&path, &[&trusted, &live])?;
        // The top folder is no unit, so a SKILL.md there is one by itself.
        let is_new_skill = unit == Unit::Path(path.clone())
            && path.file_name() == SKILL_FILE
            && !path.parent().is_top();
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
        let mut found = BTreeSet::from_iter(
            skills
                .iter()
                .map(RepoPathBuf::as_path)
                .filter(|folder| is_called(folder, name)),
        );
        for (link, target) in &self.layout().links.targets {
            let skill = target.as_deref().filter(|folder| skills.contains(*folder));
            found.extend(skill.filter(|_| is_called(link, name)));
        }
        let own = self
            .own_skills()
            .filter(|(place, _)| is_called(place, name));
        found.extend(own.map(|(_, skill)| skill.unit.path()));
        if found.len() > 1 {
            let error = Error::input(format!("{} skills are called {name}", found.len()));
            let error = found
                .iter()
                .map(ToString::to_string)
                .fold(error, Error::note);
            return Err(error.help("name one by its path"));
        }
        match found.first() {
            Some(folder) => Ok(Some(Unit::Path((*folder).to_owned()))),
            None if name.contains('/') => self.unit_at(name).map(Some),
            None => Ok(None),
        }
    }

    /// The unit that a slug, a path or the word `policy` names.
    pub fn unit_named(&self, name: &str) -> Result<Unit> {
        if name == "policy" {
            return Ok(Unit::Policy);
        }
        if let Some(top) = self.submodule_with(name)? {
            return self.layout().unit_of(&top, &[&self.trusted()?]);
        }
        if name.contains('/') && Path::new(name).symlink_metadata().is_ok() {
            return self.unit_at(name);
        }
        match self.skill_named(name)? {
            Some(skill) => Ok(skill),
            None => self.unit_at(name).or_else(|_| self.plugin_named(name)),
        }
    }

    /// The submodule that a path lies in, or that the link with some slug leads into. Its commit is
    /// what was signed.
    fn submodule_with(&self, name: &str) -> Result<Option<RepoPathBuf>> {
        let mut links = self.layout().links.targets.iter();
        let path = match name.contains('/') {
            true => self.spelling(name).ok(),
            false if self.skill_named(name)?.is_some() => None,
            false => links
                .find(|(link, _)| is_called(link, name))
                .and_then(|(_, target)| target.clone()),
        };
        let mut all = self.submodules()?.into_iter();
        Ok(all.find(|top| {
            path.as_ref().is_some_and(|path| path.is_within(top))
                && self.layout().needs_approval(top, Mode::Submodule)
        }))
    }

    /// A plugin in a client's store goes by `kit@shop`, and by `kit` unless two have that name.
    pub fn plugin_named(&self, name: &str) -> Result<Unit> {
        let units = self.verdict()?.units.keys();
        let plugins = units.filter(|unit| unit.path().parent() == INSTALLED);
        let called = plugins.filter(|unit| {
            let rest = unit.slug().strip_prefix(name);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('@'))
        });
        match &Vec::from_iter(called)[..] {
            [] => Err(self.no_such_skill(name)),
            [only] => Ok((*only).clone()),
            all => {
                let error = Error::input(format!("{} plugins are called {name}", all.len()));
                let error = all.iter().map(ToString::to_string).fold(error, Error::note);
                Err(error.help("name one by its path"))
            }
        }
    }

    /// Where a skill of this name would be.
    pub fn new_skill(&self, slug: &str) -> Result<Unit> {
        let path = SKILLS_FOLDER.join(slug.trim_end_matches('/'));
        path.require_plain()?;
        let own =
            home::path(&path).and_then(|folder| own_skills::name_in_store(&self.site, &folder));
        Ok(Unit::Path(own.unwrap_or(path)))
    }

    pub fn no_such_skill(&self, name: &str) -> Error {
        let skills = &self.survey.skills;
        let near = text::nearest(name, skills.iter().map(|folder| folder.file_name()));
        Error::input(format!("there is no skill called {name}")).help(match near {
            Some(near) => format!("did you mean {near}?"),
            None => "a skill is a folder with a SKILL.md".to_owned(),
        })
    }
}

/// A path that leads nowhere from here is meant from the top, if its first part is only there.
fn is_from_top(given: &Path, top: &Path) -> bool {
    let first = given.iter().next().map(Path::new);
    given.symlink_metadata().is_err()
        && (given.starts_with(".claude")
            || first.is_some_and(|first| !first.exists() && top.join(first).exists()))
}

/// `pdf` and `tools/pdf` both call `.claude/skills/tools/pdf`. A name that holds `.claude/` is a
/// whole path, and so does not call a skill in a deeper project.
fn is_called(path: &RepoPath, name: &str) -> bool {
    path.as_str() == name || (!name.contains(".claude/") && path.ends_with(&format!("/{name}")))
}
