//! For `run`: the projects whose text an agent that starts here would load.

use std::path::Path;

use base::error::Result;
use checkout::{Finding, Project, Site, audit, home, known_skill_folders};
use format::Policy;
use system::real_path;

/// All that must be approved before an agent starts in the current folder.
pub struct Guarded {
    /// The user's own skills, and a copy of a project that has no git.
    pub others: Vec<Project>,
    /// The repository of this folder. Beside the user's own skills, one with none is passed over.
    pub repository: Option<Project>,
}

impl Guarded {
    pub fn here() -> Result<Self> {
        let store = home::store_in_use().and_then(|store| Site::of(&real_path(&store)));
        let mut others = Vec::from_iter(store.map(Project::open).transpose()?.flatten());
        let mut repository = None;
        let site = Project::site_here();
        if site.is_err()
            && let Some(copy) = folder_without_git()
        {
            others.extend(Project::open(copy)?);
        } else if others.is_empty() || site.is_ok_and(|site| has_skills(&site)) {
            let here = Project::here()?;
            others.retain(|store| store.site != here.site);
            repository = Some(here);
        }
        Ok(Self { others, repository })
    }
}

fn has_skills(site: &Site) -> bool {
    let folders = known_skill_folders();
    Project::may_be_at(site) || folders.iter().any(|folder| site.root.join(folder).exists())
}

/// The outermost folder at or above this one that lists signers.
fn folder_without_git() -> Option<Site> {
    let here = real_path(Path::new("."));
    let folders = here.ancestors();
    let guarded = folders.filter(|folder| folder.join(Policy::SIGNERS).exists());
    guarded.last().map(Site::without_git)
}

/// What keeps an agent from starting in a project. The first of them is logged.
pub fn objections(project: &Project) -> Result<Vec<Finding>> {
    let mut findings = project.findings()?;
    findings.retain(Finding::is_error);
    if let Some(Finding { rule, message, .. }) = findings.first() {
        audit::veto(Some(&project.site), "run", rule.id(), message, "", "");
    }
    Ok(findings)
}
