//! The policy's `skill_folders`: the folders whose subfolders are skills.
//!
//! Clients look in nested projects too, so a folder that starts with a dot counts at any depth.
//! Any other counts from the top alone. Letter case is ignored, as some file systems ignore it.

use std::collections::BTreeSet;

use base::text::differs_early;
use serde::{Deserialize, Serialize};

use crate::{FOLDER, RepoPath, RepoPathBuf, SKILLS_FOLDER, clients};

/// `.claude/skills` is always among them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct SkillFolders(BTreeSet<RepoPathBuf>);

impl Default for SkillFolders {
    fn default() -> Self {
        Self([SKILLS_FOLDER.to_owned()].into())
    }
}

impl SkillFolders {
    /// These, and those of every known client.
    pub fn and_known(mut self) -> Self {
        let known = clients::of_all(|places| places.skills);
        self.0.extend(known.into_iter().map(RepoPathBuf::new));
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = &RepoPath> {
        self.0.iter().map(RepoPathBuf::as_path)
    }

    /// The start of `path` up to its first folder of skills.
    pub fn root_of<'a>(&self, path: &'a RepoPath) -> Option<&'a RepoPath> {
        path.prefixes().find(|start| self.has(start))
    }

    pub fn has(&self, path: &RepoPath) -> bool {
        self.iter().any(|folder| stands_for(path, folder))
    }

    /// For a path that is on the way to folders of skills, the rest of the way to each.
    pub fn ways_on<'a>(&'a self, path: &'a RepoPath) -> impl Iterator<Item = &'a str> {
        self.iter().flat_map(move |folder| {
            let splits = folder.match_indices('/').map(|(at, _)| folder.split_at(at));
            splits
                .filter(move |(start, _)| stands_for(path, start))
                .map(|(_, rest)| &rest[1..])
        })
    }

    /// Whether a path is on the way to one of the folders.
    pub fn leads_through(&self, path: &RepoPath) -> bool {
        let mut ways = self.iter().flat_map(|folder| folder.parent().prefixes());
        ways.any(|way| !way.is_top() && stands_for(path, way))
    }
}

/// Whether a path is a listed folder, or the same in a nested project.
fn stands_for(path: &str, folder: &str) -> bool {
    if differs_early(path.bytes().rev(), folder.bytes().rev()) {
        return false;
    }
    let mut names = path.rsplit('/');
    let mut wanted = folder.rsplit('/');
    let ends_so = wanted.all(|part| names.next().is_some_and(|name| unicase::eq(name, part)));
    ends_so && (folder.starts_with('.') || names.next().is_none())
}

impl TryFrom<Vec<String>> for SkillFolders {
    type Error = String;

    fn try_from(sources: Vec<String>) -> Result<Self, String> {
        let mut folders = Self::default();
        for source in sources {
            let folder = RepoPath::new(source.trim_start_matches("./").trim_matches('/'));
            if !folder.is_plain() || folder.contains(['*', '?', '[']) {
                let how = "name a folder of the repository, with `/` and without wildcards";
                return Err(format!("\"{source}\": {how}"));
            }
            if folder.folded().overlaps(FOLDER) {
                return Err(format!("\"{source}\" shares a path with {FOLDER}"));
            }
            folders.0.insert(folder.to_owned());
        }
        Ok(folders)
    }
}

impl From<SkillFolders> for Vec<String> {
    fn from(folders: SkillFolders) -> Self {
        folders.iter().map(ToString::to_string).collect()
    }
}
