//! The doors by which a skill reaches the model by its name: a tool, a prompt, and a subagent's preload.

use std::collections::BTreeSet;
use std::time::Duration;

use base::error::{Error, Result};
use base::text;
use checkout::{Finding, Project, audit};
use format::clients::Client;
use format::{RepoPath, RepoPathBuf, SKILL_FILE, SKILLS_FOLDER};
use serde_json::json;
use system::{real_path, variable};

use super::definitions::{self, Definition};
use super::event::Prompt;
use super::session::Session;
use super::skills::{self, Inspection, Unapproved, inspect};
use super::target::Locator;
use super::{Answer, Event, files, opened, watch};

/// How long the client is given to finish a reload that we let through.
const RELOAD: Duration = Duration::from_millis(500);

/// Asks each repository of the session in turn, until one denies.
pub fn in_projects(event: &Event, ask: impl Fn(&Project) -> Result<Answer>) -> Result<Answer> {
    event
        .all_sites()
        .into_iter()
        .filter(Project::may_be_at)
        .try_fold(Answer::Silent, |answer, site| {
            answer.and(|| {
                let Some(project) = Project::for_hook(site)? else {
                    return Ok(Answer::Silent);
                };
                let answer = ask(&project)?.at(&project.site);
                // The process ends with its answer, and freeing a large ledger would only delay that.
                if !project.repo.has_scratch_files() {
                    std::mem::forget(project);
                }
                Ok(answer)
            })
        })
}

/// Goes through some things in turn, until one is denied.
fn each<T>(
    items: impl IntoIterator<Item = T>,
    check: impl Fn(T) -> Result<Answer>,
) -> Result<Answer> {
    let next = |answer: Answer, item| answer.and(|| check(item));
    items.into_iter().try_fold(Answer::Silent, next)
}

/// A tool that loads a skill, or a typed command.
pub fn by_name(event: &Event, name: &str) -> Result<Answer> {
    let name = name.trim().trim_start_matches('/');
    if event.client != Client::Claude {
        return in_projects(event, |project| {
            among(project, event, &inspect(project, event)?, name)
        });
    }
    with_what_it_brings(event, name, |skill| {
        each(skill.names_under("agent"), |kind| {
            starting(event, Some(&kind))
        })
    })
}

/// Claude Code puts in the files that a skill mentions, from the project and not from the skill.
fn with_what_it_brings(
    event: &Event,
    name: &str,
    more: impl Fn(&Definition) -> Result<Answer>,
) -> Result<Answer> {
    in_projects(event, |project| named(project, event, name))?.and(|| {
        let mut skills = definitions::filed_under(event, name);
        if skills.is_empty() && has_violations(event)? {
            skills = definitions::called(event, name);
        }
        each(&skills, |skill| {
            let folders = event.folders();
            let mentioned = folders
                .iter()
                .flat_map(|it| files::mentioned(&skill.text, it));
            files::taking_in(&Locator::new(event), mentioned)?.and(|| more(skill))
        })
    })
}

fn has_violations(event: &Event) -> Result<bool> {
    let found = in_projects(event, |project| {
        let first = project.findings()?.into_iter().find(Finding::is_error);
        Ok(first.as_ref().map_or(Answer::Silent, Answer::for_finding))
    });
    Ok(found?.text().is_some())
}

/// The other clients go by the name in the frontmatter, and settle a clash each in its own way.
/// So no unapproved skill may have the name.
fn among(project: &Project, event: &Event, inspection: &Inspection, name: &str) -> Result<Answer> {
    let wanted = name.to_lowercase();
    let mut called = Vec::from_iter(&inspection.skills);
    called.retain(|skill| skill.names.iter().any(|it| it.to_lowercase() == wanted));
    let answer = each(called, |skill| refuse(project, event, skill))?;
    answer.and(|| Ok(unless_stale(project, event, name)))
}

fn unless_stale(project: &Project, event: &Event, name: &str) -> Answer {
    let session = Session::new(&project.site, &event.session);
    if !session.is_cached(name) || opened::has_name(name) {
        return Answer::Silent;
    }
    let help = match event.client {
        Client::Claude => {
            "try again in a few seconds, when it has reloaded; if that does not help, start a new session"
        }
        _ => "start the client again",
    };
    let message =
        format!("{name} is approved again, but the client may still hold its unapproved text");
    Answer::refuse("stale_cache", Error::refused(message).help(help))
}

/// What Claude Code loads under a name.
fn named(project: &Project, event: &Event, name: &str) -> Result<Answer> {
    let folders = folders_called(project, event, name);
    let links = &project.layout().links;
    let reached: BTreeSet<_> = folders.iter().flat_map(|it| links.reach(it)).collect();
    let is_sure = |path: &RepoPathBuf| project.is_surely_approved(path).unwrap_or(false);
    let is_approved =
        !folders.is_empty() && reached.iter().all(is_sure) && lead_as_approved(project, &reached);
    // A folder's own name wins over any alias, and the outer project's over a nested one's.
    let is_called = |skill: &Unapproved| {
        if folders.is_empty() {
            return skill.names.contains(name);
        }
        skill.slug == name && folders.contains(&skill.folder)
    };
    let unapproved = if is_approved {
        skills::hiding(project, name)?
    } else {
        inspect(project, event)?.skills.into_iter().find(is_called)
    };
    if let Some(skill) = unapproved {
        return refuse(project, event, &skill);
    }
    if let stale @ Answer::Deny { .. } = unless_stale(project, event, name) {
        return Ok(stale);
    }
    let session = Session::new(&project.site, &event.session);
    std::thread::sleep(RELOAD.saturating_sub(session.age(Session::RELOADED).unwrap_or(RELOAD)));
    let leaves = |(link, target): &(&RepoPathBuf, &Option<RepoPathBuf>)| {
        target.is_none() && folders.iter().any(|folder| link.overlaps(folder))
    };
    Ok(project.layout().links.targets.iter().find(leaves).map_or(Answer::Silent, |(link, _)| {
        let link = text::visible(link);
        Answer::WarnUser(format!("skill-patch: {link} links out of the repository, or to a part that cannot be protected"))
    }))
}

/// Whether the links at these paths still end where they did. A link on the way can turn them.
fn lead_as_approved(project: &Project, reached: &BTreeSet<RepoPathBuf>) -> bool {
    let links = &project.layout().links;
    let root = &project.site.root;
    let mut used = links
        .targets
        .iter()
        .filter(|(it, _)| links.affects(it, reached));
    used.all(|(link, target)| {
        let mut target = target.iter();
        target.all(|target| real_path(&root.join(link)) == root.join(target))
    })
}

/// The skill folders of exactly this name, from the session's folders up to the top of the repository.
fn folders_called(project: &Project, event: &Event, name: &str) -> Vec<RepoPathBuf> {
    let mut found = Vec::new();
    if name.contains('/') || !RepoPath::new(name).is_plain() {
        return found;
    }
    for start in event.all_folders() {
        for above in start
            .ancestors()
            .filter_map(|above| project.site.relative(above))
        {
            let folder = above.join(SKILLS_FOLDER).join(name);
            if !found.contains(&folder) && project.site.root.join(&folder).join(SKILL_FILE).exists()
            {
                found.push(folder);
            }
        }
    }
    found
}

fn refuse(project: &Project, event: &Event, skill: &Unapproved) -> Result<Answer> {
    if skill.is_open {
        on_trial(project, event, &skill.slug, &skill.finding, true)
    } else {
        Ok(Answer::for_finding(&skill.finding))
    }
}

/// `is_load` is false where the agent only reads one of the skill's other files.
pub fn on_trial(
    project: &Project,
    event: &Event,
    slug: &str,
    finding: &Finding,
    is_load: bool,
) -> Result<Answer> {
    let fields = json!({
        "skill_slug": slug,
        "session_id": event.session,
        "proposal": variable(opened::TRIED_PROPOSAL),
        "is_shadow_load": is_load && opened::is_tried(slug),
    });
    audit::record(Some(&project.site), "skill_try_used", fields)?;
    // A command is tried by its own name, which is not that of its file.
    let variable = opened::opener(project, finding).unwrap_or(opened::TRY);
    let slug = text::visible(slug);
    Ok(Answer::Warn(format!(
        "skill-patch: {slug} is loaded unapproved, because {variable} names it"
    )))
}

pub fn prompt(event: &Event, prompt: &Prompt) -> Result<Answer> {
    let names = BTreeSet::from_iter(&prompt.skills);
    let is_claude = event.client == Client::Claude;
    let typed = each(names.iter().filter(|_| is_claude), |name| {
        by_name(event, name)
    })?;
    let answer = typed.and(|| {
        in_projects(event, |project| {
            let inspection = watch::look(project, event)?;
            let others = names.iter().filter(|_| !is_claude);
            let named = each(others, |name| among(project, event, &inspection, name))?;
            named.and(|| watch::before_prompt(project, event, &inspection))
        })
    });
    let attached = prompt.attachments.iter().map(|it| event.path(it));
    let mentioned = || files::mentioned(&prompt.text, &event.folder);
    answer?.and(|| files::taking_in(&Locator::new(event), attached.chain(mentioned())))
}

pub fn subagent(event: &Event, kind: Option<&str>, prompt: &str) -> Result<Answer> {
    let mentioned = files::mentioned(prompt, &event.folder);
    files::taking_in(&Locator::new(event), mentioned)?.and(|| starting(event, kind))
}

/// A subagent's own text and its `skills:` are loaded with no event of their own.
fn starting(event: &Event, kind: Option<&str>) -> Result<Answer> {
    let mut agents = definitions::subagents(event);
    agents.retain(|agent| kind.is_none_or(|kind| agent.is_called(kind)));
    let preloads: BTreeSet<_> = agents
        .iter()
        .flat_map(|it| it.names_under("skills"))
        .collect();
    let own = files::taking_in(&Locator::new(event), agents.into_iter().map(|it| it.path))?;
    own.and(|| {
        each(&preloads, |name| {
            with_what_it_brings(event, name, |_| Ok(Answer::Silent))
        })
    })
}
