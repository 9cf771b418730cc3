//! Turning the gate's findings, which are about units, into the skills that a client would load.

use std::collections::BTreeSet;

use base::error::Result;
use checkout::home::claude_folder;
use checkout::{Finding, Origin, Project, ProtectedPaths, Rule};
use format::clients::Client;
use format::{RepoPath, RepoPathBuf, SKILL_FILE, SKILLS_FOLDER, Unit};
use system::disk;

use super::definitions::{files_below, plugin_name};
use super::unapproved::{Unapproved, hiding};
use crate::event::Event;
use crate::places::own_sites;

/// What is wrong in a work tree.
pub struct Inspection {
    /// As the user is told of them.
    pub violations: Vec<Finding>,
    /// The same, by the units that they keep from loading.
    pub of_units: Vec<Finding>,
    pub skills: Vec<Unapproved>,
}

pub fn inspect(project: &Project, event: &Event) -> Result<Inspection> {
    let mut violations = project.findings()?;
    violations.retain(Finding::is_error);
    let of_units = of_each_unit(project, &violations)?;
    let mut skills = unapproved(project, event.client, &of_units)?;
    if !skills.is_empty() && !has_settings_here(project, event) {
        skills
            .iter_mut()
            .for_each(|skill| skill.can_be_hidden = false);
    }
    Ok(Inspection {
        violations,
        of_units,
        skills,
    })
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
        if let Some(installed) = project.installed_as(&finding.unit)
            && let Origin::Nested(skill) = &installed.origin
        {
            if client == Client::Claude {
                skills.extend(Unapproved::skill(
                    project,
                    skill,
                    &installed.folder,
                    finding,
                )?);
            }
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
            skills.extend(unapproved_in(project, client, &top, &of_whole_skills)?);
        }
    }
    if let Some(home) = claude_folder().filter(|_| client == Client::Claude) {
        for name in disk::names_in(&home.join("skills")) {
            skills.extend(hiding(project, &name)?);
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

/// The skill at `top`, and those further down. Claude Code looks there only in a plugin.
fn unapproved_in(
    project: &Project,
    client: Client,
    top: &RepoPath,
    findings: &[&Finding],
) -> Result<Vec<Unapproved>> {
    if finding_at(project, top, findings).is_none() {
        return Ok(Vec::new());
    }
    let site = &project.site;
    let plugin = plugin_name(&site.root.join(top));
    let mut folders = BTreeSet::from([top.to_owned()]);
    if client != Client::Claude || plugin.is_some() {
        let files = files_below(vec![site.root.join(top)]).into_iter();
        let inner = files.filter(|file| file.ends_with(SKILL_FILE));
        folders.extend(inner.filter_map(|file| site.relative(file.parent()?)));
    }
    let mut skills = Vec::new();
    for folder in &folders {
        if let Some(finding) = finding_at(project, folder, findings)
            && let Some(mut skill) =
                Unapproved::skill(project, folder, &site.root.join(folder), finding)?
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
