//! What is protected in a repository, in a form that a hook can load without git.

use std::path::{Path, PathBuf};

use base::error::Result;
use format::{FOLDER, Paths, Policy, RepoPath, RepoPathBuf, SKILLS_FOLDER};
use gate::Layout;
use git::Site;
use serde::{Deserialize, Serialize};
use system::platform::spelled;
use system::real_path;

use crate::Project;
use crate::cache::{self, Stamp};

const FILE: &str = "reach";

/// What is protected in a work tree, as of the last commit or checkout.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct ProtectedPaths {
    stamps: [Stamp; 4],
    pub layout: Layout,
    roots: Paths,
    /// Where each protected link on the disk really leads, and the link. A person's own skills
    /// are here too, each with its unit.
    targets: Vec<(PathBuf, RepoPathBuf)>,
}

impl ProtectedPaths {
    /// `None` where skill-patch is not set up.
    pub fn of(site: &Site) -> Result<Option<Self>> {
        match cache::load::<Self>(&site.state(FILE)) {
            Some(last) if last.stamps == stamps(site) => Ok(Some(last)),
            // While the repository cannot be read, work on other files goes on. A write to a protected
            // one opens the repository again, and is denied.
            Some(last) => Self::survey(site).or(Ok(Some(last))),
            None => Self::survey(site),
        }
    }

    fn survey(site: &Site) -> Result<Option<Self>> {
        if !Project::may_be_at(site) {
            return Ok(None);
        }
        Ok(Project::for_hook(site.clone())?.as_ref().map(Self::refresh))
    }

    pub(crate) fn refresh(project: &Project) -> Self {
        let (site, survey) = (&project.site, &project.survey);
        let mut links = Paths::from_iter(survey.layout.links.targets.keys().cloned());
        if site.root.join(".claude").is_symlink() {
            links.insert(SKILLS_FOLDER.to_owned());
        }
        let mut roots = survey.roots.clone();
        roots.extend([Policy::SIGNERS, Policy::KEYS, FOLDER].map(RepoPath::to_owned));
        let own = project
            .own_skills()
            .map(|(_, skill)| (skill.folder.clone(), skill.unit.path().to_owned()));
        let targets = links
            .into_iter()
            .map(|link| (real_path(&site.root.join(&link)), link))
            .chain(own)
            .collect();
        let protected = Self {
            stamps: stamps(site),
            layout: project.layout().clone(),
            roots,
            targets,
        };
        if cache::load::<Self>(&site.state(FILE)).as_ref() != Some(&protected) {
            cache::save(&site.state(FILE), &protected);
        }
        protected
    }

    /// Something protected that lies at or below a folder.
    pub fn below(&self, folder: &RepoPath) -> impl Iterator<Item = &RepoPath> {
        self.roots
            .iter()
            .map(RepoPathBuf::as_path)
            .filter(move |root| folder.is_top() || root.is_within(folder))
    }

    /// The protected spelling of a real path that a protected link leads to.
    pub fn through_link(&self, real: &Path) -> Option<RepoPathBuf> {
        self.targets.iter().find_map(|(target, link)| {
            let rest = spelled(real.strip_prefix(target).ok()?);
            Some(if rest.is_empty() {
                link.clone()
            } else {
                link.join(&rest)
            })
        })
    }

    /// The folders of skills, at every depth.
    pub fn skill_folders(&self) -> impl Iterator<Item = &RepoPath> {
        let folders = &self.layout.skill_folders;
        let found = self.roots.iter().map(RepoPathBuf::as_path);
        found.filter(|root| folders.has(root)).chain(folders.iter())
    }
}

/// The index changes with every commit and checkout.
fn stamps(site: &Site) -> [Stamp; 4] {
    let in_tree = [SKILLS_FOLDER.parent(), SKILLS_FOLDER, Policy::SETTINGS];
    let [claude, skills, settings] = in_tree.map(|path| site.root.join(path));
    [site.git_dir.join("index"), claude, skills, settings].map(|path| Stamp::of(&path))
}
