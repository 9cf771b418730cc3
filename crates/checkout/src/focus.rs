//! The part of a work tree that bears on a few files. Where the gate last had nothing against any
//! unit, a hook that asks about one skill checks only that this part is as it was. So its cost
//! hardly grows with the number of skills. Any change there brings a full judgement.

use std::collections::HashMap;
use std::ops::Range;

use format::{FOLDER, Paths, RepoPath, RepoPathBuf, Unit};
use gate::{Layout, Verdict};

/// Sorts the files that the gate has read into parts. Part 0 has those of no one skill, and the
/// others are numbered as the skills are.
pub(crate) struct Subjects<'a> {
    skills: HashMap<&'a RepoPath, usize>,
    /// The files of each proposal that changes one skill, and does nothing else.
    proposals: HashMap<RepoPathBuf, usize>,
}

impl<'a> Subjects<'a> {
    pub fn of(skills: &'a Paths, verdict: &Verdict) -> Self {
        let skills = HashMap::from_iter(skills.iter().map(RepoPathBuf::as_path).zip(1..));
        let mut proposals = HashMap::new();
        for record in verdict.records.all() {
            let (statement, name) = (&record.statement, record.name());
            let is_plain = statement.policy.is_none()
                && statement.bans.is_empty()
                && statement.retires.is_empty();
            if let [unit] = Vec::from_iter(statement.changes.keys())[..]
                && let Some(part) = skills.get(unit.path()).filter(|_| is_plain)
            {
                let files = [name.record_path(), name.text_path(), name.signature_path()];
                proposals.extend(files.map(|path| (path, *part)));
            }
        }
        Self { skills, proposals }
    }

    pub fn parts(&self) -> usize {
        1 + self.skills.len()
    }

    pub fn part_of(&self, path: &RepoPath) -> usize {
        let in_skill = || path.prefixes().find_map(|folder| self.skills.get(folder));
        self.proposals
            .get(path)
            .or_else(in_skill)
            .map_or(0, |part| *part)
    }
}

/// The stamps that are to be checked.
pub(crate) struct Focus {
    pub parts: Vec<Range<usize>>,
    /// With none, it is every stamp in those parts.
    paths: Option<Paths>,
}

impl Focus {
    pub fn on_all(skills: &Paths) -> Self {
        let parts = Vec::from_iter(Some(0..1 + skills.len()));
        Self { parts, paths: None }
    }

    /// Some files, with their skills and all that links lead through or to from there.
    pub fn on(files: &[RepoPathBuf], layout: &Layout, skills: &Paths) -> Self {
        let links = &layout.links;
        let mut paths = Paths::from_iter(files.iter().flat_map(|file| links.reach(file)));
        let on_the_way = links.targets.keys();
        let on_the_way = on_the_way.filter(|link| links.affects(link, &paths));
        paths.extend(Vec::from_iter(on_the_way.cloned()));

        let mut numbered = Vec::from_iter(skills.iter().zip(1..));
        numbered.retain(|(skill, _)| paths.iter().any(|path| path.overlaps(skill)));
        paths.extend(numbered.iter().map(|(skill, _)| (*skill).clone()));
        paths.extend(Unit::Policy.roots().into_iter().map(RepoPath::to_owned));
        paths.insert(FOLDER.to_owned());
        let numbers = [0]
            .into_iter()
            .chain(numbered.iter().map(|(_, part)| *part));
        Self {
            parts: numbers.map(|part| part..part + 1).collect(),
            paths: Some(paths),
        }
    }

    /// Git's own files, such as `.gitattributes`, say what the files around them are.
    pub fn takes_in(&self, path: &RepoPath) -> bool {
        self.paths.as_ref().is_none_or(|paths| {
            path.is_top()
                || path.file_name().starts_with(".git")
                || paths.iter().any(|own| own.overlaps(path))
        })
    }
}
