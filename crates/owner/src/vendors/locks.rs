//! The lock files that installers write, and the source that one of them states for a unit.

use std::collections::BTreeMap;

use base::error::{Error, Result};
use base::{limits, text};
use checkout::Project;
use format::clients::project_of;
use format::{Content, INSTALLED, Origin, RepoPath, RepoPathBuf, SKILL_FILE, Unit};
use gate::Snapshot;

use super::apm::ApmLock;
use super::skills_lock::SkillsLock;
use super::{Fit, Stated};

/// What a lock file states of a unit's source. Nothing in it has been checked.
#[derive(Clone, Debug, PartialEq)]
pub struct LockedSource {
    /// The source and the revision in the file's own words, without secrets.
    pub origin: Origin,
    /// Where git can fetch it. A folder on the disk and a web site have no such address.
    pub url: Option<String>,
    /// The branch or the tag that it was installed from.
    pub branch: Option<String>,
    /// The unit's path in the source, where the file tells.
    pub path: Option<RepoPathBuf>,
}

/// One installer's lock file.
pub(super) trait Lock {
    /// `name` is what a review calls the file.
    fn source(&self, unit: &Unit, name: &str) -> Option<LockedSource>;

    /// How a text stands to the hashes that it has for a unit which it lists.
    fn fit(&self, unit: &Unit, text: &Content) -> Fit;

    /// Whether it knows a skill by its name alone, which another kind of unit may share.
    fn lists_names(&self) -> bool;
}

/// Reads a lock file that lies in a folder.
type Parse = fn(&str, &RepoPath) -> Result<Box<dyn Lock>>;

/// The one that knows a unit by its path comes first.
const LOCK_FILES: [(&str, Parse); 3] = [
    ("apm.lock.yaml", ApmLock::parse),
    ("skills-lock.json", SkillsLock::parse),
    ("skills.lock", SkillsLock::parse),
];

const MEND: &str = "mend it, or have its installer write it again";

/// The lock files of one folder, each with its path.
type InFolder = Vec<(RepoPathBuf, Box<dyn Lock>)>;

/// The lock files among some files. Each is read once, and only if a unit of its project is asked for.
pub struct Locks<'a> {
    files: &'a dyn Snapshot,
    by_project: BTreeMap<RepoPathBuf, InFolder>,
    /// Why each of those that could not be read states nothing.
    pub problems: Vec<Error>,
}

/// Every unit of the work tree that a lock file lists, and why any lock file could not be read.
pub fn locked_sources(project: &Project) -> Result<(BTreeMap<Unit, LockedSource>, Vec<Error>)> {
    let live = project.live()?;
    let mut locks = Locks::among(&live);
    let mut sources = BTreeMap::new();
    for (unit, found) in &project.verdict()?.units {
        if !found.entries.is_empty() {
            sources.extend(locks.source(unit)?.map(|source| (unit.clone(), source)));
        }
    }
    Ok((sources, locks.problems))
}

impl<'a> Locks<'a> {
    pub fn among(files: &'a dyn Snapshot) -> Self {
        Self {
            files,
            by_project: BTreeMap::new(),
            problems: Vec::new(),
        }
    }

    /// The source that is stated for a unit, and whether this is its text.
    pub fn stated(&mut self, unit: &Unit, text: &Content) -> Option<Stated> {
        let is_skill = text.files.contains_key(&unit.path().join(SKILL_FILE));
        let (lock, LockedSource { origin, .. }) = self.listing(unit, is_skill)?;
        let fit = lock.fit(unit, text);
        Some(Stated { origin, fit })
    }

    fn source(&mut self, unit: &Unit) -> Result<Option<LockedSource>> {
        let is_skill = self.files.has(&unit.path().join(SKILL_FILE))?;
        Ok(self.listing(unit, is_skill).map(|(_, source)| source))
    }

    /// An installer writes its lock file beside the client's folder: in `app`, for
    /// `app/.claude/skills/pdf`.
    fn listing(&mut self, unit: &Unit, is_skill: bool) -> Option<(&dyn Lock, LockedSource)> {
        if *unit == Unit::Policy || unit.path().is_within(INSTALLED) {
            return None;
        }
        let folder = project_of(unit.path(), |places| places.skills)
            .or_else(|| project_of(unit.path(), |places| places.texts))
            .unwrap_or(RepoPath::TOP);
        let locks = self.by_project.entry(folder.to_owned());
        let locks = locks.or_insert_with(|| read_all(self.files, folder, &mut self.problems));
        let mut able = locks
            .iter()
            .filter(|(_, lock)| is_skill || !lock.lists_names());
        able.find_map(|(path, lock)| Some((&**lock, lock.source(unit, path)?)))
    }
}

fn read_all(files: &dyn Snapshot, folder: &RepoPath, problems: &mut Vec<Error>) -> InFolder {
    let mut locks = Vec::new();
    for (name, parse) in LOCK_FILES {
        let path = folder.join(name);
        match read(files, &path, parse) {
            Ok(lock) => locks.extend(lock.map(|lock| (path, lock))),
            Err(error) => problems.push(error.in_file(path).help(MEND)),
        }
    }
    locks
}

fn read(files: &dyn Snapshot, path: &RepoPath, parse: Parse) -> Result<Option<Box<dyn Lock>>> {
    let Some(entry) = files.entry(path)? else {
        return Ok(None);
    };
    let Some(bytes) = files.small_file(path, &entry, limits::DOCUMENT_BYTES)? else {
        let limit = limits::describe(limits::DOCUMENT_BYTES);
        let message = format!("it is not an ordinary file of at most {limit}");
        return Err(Error::input(message));
    };
    parse(text::decode(&bytes)?, path.parent()).map(Some)
}

/// A path that a lock file states, if it stays inside its repository.
pub(super) fn stated_path(path: &str) -> Option<RepoPathBuf> {
    RepoPath::parse(path).ok().map(RepoPath::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The URL and the path that a lock file gives for the skill `pdf`.
    fn place_by(parse: Parse, text: &str) -> (Option<String>, Option<String>) {
        let unit = Unit::from_target(".claude/skills/pdf");
        let lock = parse(text, RepoPath::TOP).unwrap();
        let source = lock.source(&unit, "lock").unwrap();
        (source.url, source.path.map(|path| path.to_string()))
    }

    #[test]
    fn a_source_in_git_has_a_url_and_no_other_has() {
        let on_github = Some("https://github.com/a/b");
        for (entry, url, path) in [
            (
                r#""sourceType": "github", "skillPath": "s/pdf/SKILL.md""#,
                on_github,
                Some("s/pdf"),
            ),
            (
                r#""sourceType": "github", "skillPath": "../SKILL.md""#,
                on_github,
                None,
            ),
            (
                r#""sourceType": "git", "sourceUrl": "git@h.example:a""#,
                Some("git@h.example:a"),
                None,
            ),
            (
                r#""sourceType": "well-known", "sourceUrl": "https://h.example""#,
                None,
                None,
            ),
            (r#""sourceType": "local""#, None, None),
        ] {
            let text = format!(r#"{{"skills": {{"pdf": {{"source": "a/b", {entry}}}}}}}"#);
            let (found, inside) = place_by(SkillsLock::parse, &text);
            assert_eq!(
                (found.as_deref(), inside.as_deref()),
                (url, path),
                "{entry}"
            );
        }
        for (entry, url, path) in [
            ("virtual_path: s/pdf", on_github, Some("s/pdf")),
            (
                "host: h.example, port: 8443",
                Some("https://h.example:8443/a/b"),
                None,
            ),
            ("source: local, local_path: ../b", None, None),
        ] {
            let files = "deployed_files: [.claude/skills/pdf/]";
            let text = format!("dependencies: [{{repo_url: a/b, {files}, {entry}}}]");
            let (found, inside) = place_by(ApmLock::parse, &text);
            assert_eq!(
                (found.as_deref(), inside.as_deref()),
                (url, path),
                "{entry}"
            );
        }
    }
}
