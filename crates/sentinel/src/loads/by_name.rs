//! The doors by which a skill reaches the model by its name: a tool, a typed command, and a subagent's preload.

use std::collections::BTreeSet;
use std::time::Duration;

use base::error::{Error, Result};
use base::text::visible;
use checkout::{Finding, Installed, Project, Site};
use format::clients::Client;
use format::{RepoPath, RepoPathBuf, SKILL_FILE, SKILLS_FOLDER};
use system::real_path;

use super::by_path::{mentioned, take_in};
use super::plugins;
use crate::answer::{Answer, Check, Stop, Warning, each};
use crate::event::Event;
use crate::opened;
use crate::places::{Locator, all_folders, all_sites, own_folders};
use crate::session::{Fact, Session};
use crate::skills::definitions::{self, Definition};
use crate::skills::{Inspection, Unapproved, hiding, inspect};

/// How long the client is given to finish a reload that we let through.
const RELOAD: Duration = Duration::from_millis(500);

/// A tool that loads a skill, or a typed command.
pub fn load(event: &Event, name: &str) -> Answer {
    let name = name.trim().trim_start_matches('/');
    if event.client != Client::Claude {
        return Session::each(event, |session| {
            among(session, &inspect(session.project, event)?, name)
        });
    }
    // A skill can name a subagent to run in.
    load_in_claude(event, name, |skill| {
        each(skill.names_under("agent"), |kind| start(event, Some(&kind)))
    })
}

pub fn delegate(event: &Event, kind: Option<&str>, prompt: &str) -> Answer {
    let files = take_in(&Locator::new(event), mentioned(prompt, &event.folder))?;
    Ok(start(event, kind)?.or(files))
}

/// A subagent's own text and its `skills:` are loaded with no event of their own.
fn start(event: &Event, kind: Option<&str>) -> Answer {
    let mut agents = definitions::subagents(event);
    agents.retain(|agent| kind.is_none_or(|kind| agent.is_called(kind)));
    let preloads = BTreeSet::from_iter(agents.iter().flat_map(|agent| agent.names_under("skills")));
    let own = take_in(
        &Locator::new(event),
        agents.into_iter().map(|agent| agent.path),
    )?;
    Ok(each(&preloads, |name| load_in_claude(event, name, |_| Ok(None)))?.or(own))
}

/// Checks a skill, the files that it mentions, and `more`. Claude Code takes those files from the
/// project, and not from the skill.
fn load_in_claude(event: &Event, name: &str, more: impl Fn(&Definition) -> Answer) -> Answer {
    let folders_in = |site: &Site| Vec::from_iter(folders_called(site, event, name));
    let own = Session::each_about(event, folders_in, |session| claudes_choice(session, name))?;
    let mut skills = definitions::filed_under(event, name);
    if skills.is_empty() && has_violations(event)? {
        skills = definitions::called(event, name);
    }
    let brought = each(&skills, |skill| {
        let folders = own_folders(event);
        let files = folders
            .iter()
            .flat_map(|folder| mentioned(&skill.text, folder));
        let files = take_in(&Locator::new(event), files)?;
        Ok(more(skill)?.or(files))
    })?;
    Ok(brought.or(own))
}

fn has_violations(event: &Event) -> Result<bool> {
    for site in all_sites(event).into_iter().filter(Project::may_be_at) {
        if let Some(project) = Project::for_hook(site)?
            && project.findings()?.iter().any(Finding::is_error)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The other clients go by the name in the frontmatter, and settle a clash each in its own way.
/// So no unapproved skill may have the name.
pub fn among(session: &Session, inspection: &Inspection, name: &str) -> Answer {
    plugins::check_called(session, &inspection.of_units, name)?;
    let wanted = name.to_lowercase();
    let skills = inspection.skills.iter();
    let called =
        skills.filter(|skill| skill.names.iter().any(|name| name.to_lowercase() == wanted));
    let warning = each(called, |skill| refuse_unless_open(session, skill))?;
    check_not_stale(session, name)?;
    clear_for_load(session.project, name)?;
    Ok(warning)
}

/// Checks the one skill that Claude Code loads under a name.
fn claudes_choice(session: &Session, name: &str) -> Answer {
    let project = session.project;
    let folders = folders_called(&project.site, session.event, name);
    let unapproved = if are_surely_approved(project, &folders) {
        hiding(project, name)?
    } else {
        let inspection = inspect(project, session.event)?;
        if folders.is_empty() {
            plugins::check_called(session, &inspection.of_units, name)?;
        }
        let mut skills = inspection.skills.into_iter();
        // A folder's own name wins over any alias, and the outer project's over a nested one's.
        skills.find(|skill| match folders.is_empty() {
            true => skill.names.contains(name),
            false => skill.slug == name && folders.contains(&skill.folder),
        })
    };
    if let Some(skill) = unapproved {
        return refuse_unless_open(session, &skill);
    }
    check_not_stale(session, name)?;
    clear_for_load(project, name)?;
    if let Some(age) = session.memory.age(Fact::Reloaded) {
        std::thread::sleep(RELOAD.saturating_sub(age));
    }
    Ok(link_out_of(project, &folders))
}

/// Clears what could run unsigned in each skill that may be meant by a name.
fn clear_for_load(project: &Project, name: &str) -> Check {
    let slug = name.rsplit(':').next().unwrap_or(name);
    let links = &project.layout().links.targets;
    let linked = links.iter().filter(|(link, _)| link.file_name() == slug);
    let mut skills = project.skills()?;
    skills.retain(|skill| skill.file_name() == slug);
    skills.extend(linked.filter_map(|(_, target)| target.clone()));
    let installed = project.installed().iter();
    let called = installed.filter(|own| own.place().is_some_and(|place| place.file_name() == slug));
    skills.extend(called.map(|own| own.unit.path().to_owned()));
    for skill in &skills {
        if let Some(finding) = project.clear_for_load(skill)? {
            return Err(Stop::for_finding(&finding));
        }
    }
    Ok(())
}

/// The skill folders of exactly this name, from the session's folders up to the top of the repository.
fn folders_called(site: &Site, event: &Event, name: &str) -> BTreeSet<RepoPathBuf> {
    if name.contains('/') || !RepoPath::new(name).is_plain() {
        return BTreeSet::new();
    }
    let starts = all_folders(event);
    let above = starts.iter().flat_map(|start| start.ancestors());
    above
        .filter_map(|top| Some(site.relative(top)?.join(SKILLS_FOLDER).join(name)))
        .filter(|folder| site.root.join(folder).join(SKILL_FILE).exists())
        .collect()
}

/// The quick way, which needs no findings. Where it fails or is unsure, the inspection decides.
fn are_surely_approved(project: &Project, folders: &BTreeSet<RepoPathBuf>) -> bool {
    let links = &project.layout().links;
    let reached = BTreeSet::from_iter(folders.iter().flat_map(|folder| links.reach(folder)));
    let root = &project.site.root;
    let mut used = links
        .targets
        .iter()
        .filter(|(link, _)| links.affects(link, &reached));
    !folders.is_empty()
        && reached.iter().all(|path| matches!(project.is_surely_approved(path), Ok(true)))
        // A link on the way can turn a link that is itself unchanged.
        && used.all(|(link, target)| target.iter().all(|target| real_path(&root.join(link)) == root.join(target)))
}

fn link_out_of(project: &Project, folders: &BTreeSet<RepoPathBuf>) -> Option<Warning> {
    let links = project.layout().links.targets.iter();
    let installed = Vec::from_iter(project.installed().iter().filter_map(Installed::place));
    let leaving = links.filter_map(|(link, target)| target.is_none().then_some(link));
    let mut leaving = leaving.filter(|link| !installed.contains(&link.as_path()));
    let link = visible(leaving.find(|link| folders.iter().any(|folder| link.overlaps(folder)))?);
    Some(Warning::ForUser(format!(
        "skill-patch: {link} links out of the repository, or to a part that cannot be protected"
    )))
}

fn refuse_unless_open(session: &Session, skill: &Unapproved) -> Answer {
    if !skill.is_open {
        return Err(Stop::for_finding(&skill.finding));
    }
    let Session { project, event, .. } = session;
    Ok(Some(opened::announce(
        project,
        event,
        &skill.slug,
        &skill.finding,
        true,
    )?))
}

fn check_not_stale(session: &Session, name: &str) -> Check {
    if !session.memory.has(Fact::Cached(name)) || opened::has_name(name) {
        return Ok(());
    }
    let help = match session.event.client {
        Client::Claude => {
            "try again in a few seconds, when it has reloaded; if that does not help, start a new session"
        }
        _ => "start the client again",
    };
    let message =
        format!("{name} is approved again, but the client may still hold its unapproved text");
    Err(Stop::by("stale_cache", Error::refused(message).help(help)))
}
