//! What a package manager installs inside a skill. Git does not track it, so nobody signs it, and
//! the work tree passes over it. No commit gets that allowance.

use base::error::Result;
use format::{Mode, RepoPath, SKILL_FILE};
use gate::{Entries, Snapshot};

use super::WorkTree;

/// Where package managers install what a skill's scripts need.
const FOLDERS: [&str; 3] = ["node_modules", ".venv", "venv"];

/// The files that say what a package manager is to install.
pub(crate) const MANIFESTS: [&str; 9] = [
    "package.json",
    "package-lock.json",
    "yarn.lock",
    "pnpm-lock.yaml",
    "bun.lock",
    "requirements.txt",
    "pyproject.toml",
    "uv.lock",
    "poetry.lock",
];

impl WorkTree<'_> {
    /// The folder of installed dependencies that a path is, or lies in.
    ///
    /// A folder with such a name counts in full if a client would load it as a skill, or if a
    /// guarded link leads into it, since a SKILL.md may be such a link.
    pub fn dependencies_at<'p>(&self, path: &'p RepoPath) -> Option<&'p RepoPath> {
        let mut named_so = path
            .prefixes()
            .filter(|folder| FOLDERS.contains(&folder.file_name()));
        named_so.find(|folder| {
            let mut targets = self.layout.links.targets.values().flatten();
            (self.is_inside_skill(folder) || self.has_guarded_manifest(folder.parent()))
                && !targets.any(|target| target.is_within(folder))
                && !self.is_skill(folder)
                && !self.root.join(folder).is_file()
        })
    }

    /// Whether a path is among installed dependencies, and git does not track it.
    pub(crate) fn is_installed(&self, path: &RepoPath) -> Result<bool> {
        Ok(self.dependencies_at(path).is_some()
            && !self.head.has(path)?
            && !self.is_tracked(path)?)
    }

    /// The files of such a folder that count, because git tracks them.
    pub(super) fn tracked_in(&self, folder: &RepoPath) -> Result<Entries> {
        let near = self.index()?.range(folder.to_owned()..);
        let near = near.take_while(|path| path.starts_with(folder.as_str()));
        let staged = near.filter(|path| path.is_within(folder)).cloned();
        let mut files = Entries::new();
        for path in self.head.list(folder)?.into_keys().chain(staged) {
            files.extend(self.entry(&path)?.map(|entry| (path, entry)));
        }
        Ok(files)
    }

    /// Whether a file among dependencies could give a client a skill to load: a SKILL.md, or a link
    /// that stands for a folder of skills, for the way to one, or for one skill there.
    pub(super) fn could_be_loaded(&self, path: &RepoPath, is_link: bool) -> bool {
        let folders = &self.layout.skill_folders;
        let is_way_to_skills = is_link
            && (folders.leads_through(path) || folders.has(path) || folders.has(path.parent()));
        is_way_to_skills || path.file_name() == SKILL_FILE
    }

    /// Whether a guarded file says what is to be installed in a folder, as in a plugin.
    fn has_guarded_manifest(&self, folder: &RepoPath) -> bool {
        let mut manifests = MANIFESTS.iter().map(|name| folder.join(name));
        self.layout.skill_folders.root_of(folder).is_none()
            && self.layout.needs_approval(folder, Mode::Plain)
            && manifests.any(|file| self.root.join(file).exists())
    }

    /// A skill that was deleted, or is on another branch, leaves its dependencies behind. So in a
    /// folder of skills it is enough to lie deeper than a skill does.
    pub(super) fn is_inside_skill(&self, path: &RepoPath) -> bool {
        let above = path.parent();
        let root = self.layout.skill_folders.root_of(above);
        let is_among_skills =
            root == Some(above) || above.file_name().eq_ignore_ascii_case("skills");
        !is_among_skills && (root.is_some() || self.has_skill_above(path))
    }

    pub(super) fn has_skill_above(&self, path: &RepoPath) -> bool {
        let mut folders = path.parent().prefixes();
        folders.any(|folder| self.layout.can_hold_skill(folder) && self.is_skill(folder))
    }

    fn is_skill(&self, folder: &RepoPath) -> bool {
        self.root.join(folder).join(SKILL_FILE).exists()
    }
}
