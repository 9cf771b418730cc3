//! `run`: starts an agent only if everything is approved. It needs no hook of the agent's client.

use std::ffi::OsString;
use std::path::Path;

use base::error::{Error, Result};
use checkout::{Finding, Project, Site, audit, home, known_skill_folders};
use format::Policy;
use setup::coverage;
use system::real_path;
use system::terminal::{self, Page};

use system::process;

use crate::ui::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skill-patch run -- codex")]
pub struct Arguments {
    /// The agent, with its own arguments
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let store = home::store_in_use().and_then(|store| Site::of(&real_path(&store)));
    let mut projects = Vec::from_iter(store.map(Project::open).transpose()?.flatten());
    let site = Project::site_here();
    if let Some(copy) = site.is_err().then(folder_without_git).flatten() {
        projects.extend(Project::open(copy)?);
    } else if projects.is_empty() || site.is_ok_and(|site| has_skills(&site)) {
        // With a store, there is something to check where no project has skills too.
        let here = Project::here()?;
        if let Err(uncovered) = coverage::require_all_covered(&here) {
            terminal::warn(&uncovered);
        }
        projects.retain(|store| store.site != here.site);
        projects.push(here);
    }
    for project in projects {
        require_approved(&project)?;
    }
    process::in_foreground(&arguments.command, |_| {}).map(Exit::PassedOn)
}

fn has_skills(site: &Site) -> bool {
    let folders = known_skill_folders();
    Project::may_be_at(site) || folders.iter().any(|folder| site.root.join(folder).exists())
}

/// The outermost folder at or above this one that lists signers.
fn folder_without_git() -> Option<Site> {
    let here = real_path(Path::new("."));
    let guarded = here
        .ancestors()
        .filter(|folder| folder.join(Policy::SIGNERS).exists());
    guarded.last().map(Site::without_git)
}

fn require_approved(project: &Project) -> Result<()> {
    let (site, root) = (Some(&project.site), &project.site.root);
    let mut findings = project.findings()?;
    findings.retain(Finding::is_error);
    let Some(first) = findings.first() else {
        return Ok(());
    };
    audit::veto(site, "run", first.rule.id(), &first.message, "", "");
    let mut page = Page::default();
    for finding in &findings {
        page.problem(true, &finding.to_error());
    }
    page.tell();
    let message = format!(
        "nothing was started, since {} is not as approved",
        root.display()
    );
    Err(Error::refused(message).help("mend that, or have the Owner sign it, then run this again"))
}
