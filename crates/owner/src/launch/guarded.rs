//! The projects whose text an agent that starts here would load.

use std::path::Path;

use base::error::Result;
use checkout::{Finding, Project, Site, audit, home, known_skill_folders};
use format::Policy;
use system::real_path;

/// The projects whose text and keys are kept from an agent.
pub struct Guarded {
    /// The one that it works in.
    pub worked_in: Option<Project>,
    pub beside: Vec<Project>,
}

impl Guarded {
    /// All that must be approved before an agent starts in the current folder. Beside the user's
    /// own skills, a repository with none is passed over.
    pub fn here() -> Result<Self> {
        let store = own_skills()?;
        let site = Project::site_here();
        let mut worked_in = None;
        if site.is_err()
            && let Some(copy) = folder_without_git()
        {
            worked_in = Project::open(copy)?;
        } else if store.is_none() || site.is_ok_and(|site| has_skills(&site)) {
            worked_in = Some(Project::here()?);
        }
        Ok(Self::of(worked_in, Vec::from_iter(store)))
    }

    /// For an agent that one of our commands starts from here, in another folder. Those commands
    /// also work where there is no policy.
    pub fn around(folder: Option<&Path>) -> Result<Self> {
        let open = |site: Option<Site>| -> Result<Option<Project>> {
            let project = site.filter(Project::may_be_at).map(Project::open);
            Ok(project
                .transpose()?
                .flatten()
                .filter(|project| project.policy().is_ok()))
        };
        let mut beside = Vec::from_iter(open(Project::site_here().ok())?);
        if !beside.iter().any(|project| home::is_store(&project.site)) {
            beside.extend(own_skills()?);
        }
        Ok(Self::of(open(folder.and_then(Site::of))?, beside))
    }

    fn of(worked_in: Option<Project>, mut beside: Vec<Project>) -> Self {
        beside.retain(|other| worked_in.as_ref().is_none_or(|own| own.site != other.site));
        Self { worked_in, beside }
    }

    pub fn is_empty(&self) -> bool {
        self.worked_in.is_none() && self.beside.is_empty()
    }
}

fn own_skills() -> Result<Option<Project>> {
    Ok(home::store_in_use()
        .map(Project::open)
        .transpose()?
        .flatten())
}

/// The store of the user's own skills, unless it is this project.
pub fn own_skills_beside(project: &Project) -> Result<Option<Project>> {
    match home::is_store(&project.site) {
        true => Ok(None),
        false => own_skills(),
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
pub fn objections(project: &Project, is_open: impl Fn(&Finding) -> bool) -> Result<Vec<Finding>> {
    let mut findings = project.findings()?;
    findings.retain(|finding| finding.is_error() && !is_open(finding));
    if let Some(Finding { rule, message, .. }) = findings.first() {
        audit::veto(Some(&project.site), "run", rule.id(), message, "", "");
    }
    Ok(findings)
}
