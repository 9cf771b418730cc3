//! Turning the gate's findings, which are about units, into the skills that a client would load.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use base::error::Result;
use checkout::home::claude_folder;
use checkout::{Finding, Origin, Project, ProtectedPaths, Rule};
use format::clients::Client;
use format::{RepoPath, RepoPathBuf, SKILL_FILE, SKILLS_FOLDER, Unit};
use serde::{Deserialize, Serialize};
use system::disk;
use system::platform::spelled;

use super::definitions::{files_below, plugin_name};
use super::unapproved::{Unapproved, hiding};
use crate::event::Event;
use crate::opened;
use crate::places::own_sites;

/// What is wrong in a work tree.
#[derive(Serialize, Deserialize)]
pub struct Inspection {
    /// As the user is told of them.
    pub violations: Vec<Finding>,
    /// The same, by the units that they keep from loading.
    pub of_units: Vec<Finding>,
    pub skills: Vec<Unapproved>,
}

pub fn inspect(project: &Project, event: &Event) -> Result<Inspection> {
    let client = event.client;
    let facts = format!("{client:?} {:?}", opened::OPENERS.map(system::variable));
    let mut found = project.of_edits(&facts, || {
        let mut violations = project.findings()?;
        violations.retain(Finding::is_error);
        let of_units = of_each_unit(project, &violations)?;
        let skills = unapproved(project, client, &of_units)?;
        Ok(Inspection {
            violations,
            of_units,
            skills,
        })
    })?;
    if let Some(home) = claude_folder().filter(|_| client == Client::Claude) {
        for name in disk::names_in(&home.join("skills")) {
            found.skills.extend(hiding(project, &name)?);
        }
    }
    if !found.skills.is_empty() && !has_settings_here(project, event) {
        found
            .skills
            .iter_mut()
            .for_each(|skill| skill.can_be_hidden = false);
    }
    Ok(found)
}

/// The errors among some findings. One that leaves no unit approved, such as a lost record, is
/// repeated for each.
pub fn of_each_unit(project: &Project, findings: &[Finding]) -> Result<Vec<Finding>> {
    let errors = findings.iter().filter(|finding| finding.is_error());
    let (general, own): (Vec<_>, Vec<_>) = errors.partition(|finding| finding.is_general);
    let mut all = Vec::new();
    if let Some(&finding) = general.first() {
        for (unit, found) in &project.verdict()?.units {
            all.push(Finding {
                unit: unit.clone(),
                paths: found.entries.keys().cloned().collect(),
                ..finding.clone()
            });
        }
    }
    all.extend(own.into_iter().cloned());
    Ok(all)
}

/// Whether a finding is about what is read at a path.
pub fn concerns(project: &Project, finding: &Finding, file: &RepoPath) -> bool {
    let links = &project.layout().links;
    let reached = BTreeSet::from([file.to_owned()]);
    finding.unit.contains(file)
        || finding
            .paths
            .iter()
            .any(|path| links.affects(path, &reached))
}

/// Whether the client is Claude Code, and reads this repository's settings.
pub fn has_settings_here(project: &Project, event: &Event) -> bool {
    event.client == Client::Claude && own_sites(event).contains(&project.site)
}

fn unapproved(project: &Project, client: Client, findings: &[Finding]) -> Result<Vec<Unapproved>> {
    let mut skills = Vec::new();
    let mut of_whole_skills = Vec::new();
    for finding in findings {
        let places = project
            .installed()
            .iter()
            .filter(|own| own.unit == finding.unit);
        let mut is_elsewhere = false;
        for installed in places {
            let (top, is_read) = match &installed.origin {
                Origin::Nested(top) => (top, client == Client::Claude),
                Origin::Own(top) => (top, client.reads_skills_in(top.parent())),
                Origin::Plugin(..) | Origin::Link(_) => continue,
            };
            is_elsewhere = true;
            if is_read {
                skills.extend(unapproved_in(
                    project,
                    client,
                    top,
                    &installed.folder,
                    |_| Some(finding),
                )?);
            }
        }
        if is_elsewhere {
            continue;
        }
        match Unapproved::installed(project, finding)? {
            Some(skill) => skills.push(skill),
            None if finding.rule == Rule::OutsideLink => {}
            None => of_whole_skills.push(finding),
        }
    }
    if !of_whole_skills.is_empty() {
        for top in outer_folders(project, client)? {
            let loaded = project.site.root.join(&top);
            skills.extend(unapproved_in(project, client, &top, &loaded, |folder| {
                finding_at(project, folder, &of_whole_skills)
            })?);
        }
    }

    skills.extend(
        findings
            .iter()
            .filter_map(|finding| Unapproved::command(project, client, finding)),
    );
    Ok(skills)
}

/// All that lies directly in the folders of skills that a client reads.
fn outer_folders(project: &Project, client: Client) -> Result<Vec<RepoPathBuf>> {
    let protected = ProtectedPaths::of(&project.site)?;
    let roots = protected.iter().flat_map(ProtectedPaths::skill_folders);
    let roots = BTreeSet::from_iter(roots.chain([SKILLS_FOLDER]));
    let mut folders = Vec::new();
    for root in roots
        .into_iter()
        .filter(|root| client.reads_skills_in(root))
    {
        let names = disk::names_in(&project.site.root.join(root));
        folders.extend(names.iter().map(|name| root.join(name)));
    }
    Ok(folders)
}

/// The skill at `top`, which the client really reads in `loaded`, and those further down. Claude
/// Code looks there only in a plugin.
fn unapproved_in<'a>(
    project: &Project,
    client: Client,
    top: &RepoPath,
    loaded: &Path,
    finding_at: impl Fn(&RepoPath) -> Option<&'a Finding>,
) -> Result<Vec<Unapproved>> {
    if finding_at(top).is_none() {
        return Ok(Vec::new());
    }
    let plugin = plugin_name(loaded);
    let mut folders = BTreeMap::from([(top.to_owned(), loaded.to_owned())]);
    if client != Client::Claude || plugin.is_some() {
        let files = files_below(vec![loaded.to_owned()]).into_iter();
        folders.extend(
            files
                .filter(|file| file.ends_with(SKILL_FILE))
                .filter_map(|file| {
                    let inside = top.join(&spelled(file.strip_prefix(loaded).ok()?));
                    Some((inside.parent().to_owned(), file.parent()?.to_owned()))
                }),
        );
    }
    let mut skills = Vec::new();
    for (folder, loaded) in &folders {
        if let Some(finding) = finding_at(folder)
            && let Some(mut skill) = Unapproved::skill(project, folder, loaded, finding)?
        {
            if let Some(plugin) = &plugin {
                let qualified =
                    Vec::from_iter(skill.names.iter().map(|name| format!("{plugin}:{name}")));
                skill.names.extend(qualified);
                skill.can_be_hidden = false;
            }
            skills.push(skill);
        }
    }
    Ok(skills)
}

/// The first finding about anything in a folder, or anything that it links to.
fn finding_at<'a>(
    project: &Project,
    folder: &RepoPath,
    findings: &[&'a Finding],
) -> Option<&'a Finding> {
    let links = &project.layout().links;
    let reached = links.reach(folder);
    findings.iter().copied().find(|finding| {
        finding
            .paths
            .iter()
            .any(|path| links.affects(path, &reached))
            || (finding.unit != Unit::Policy && links.affects(finding.unit.path(), &reached))
    })
}
