//! The doors by which a file reaches the model by its path: a mention, an attachment, and a read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use checkout::{Finding, Project};
use format::clients::Client;
use format::{RepoPath, SKILL_FILE, Unit};
use gate::Class;
use system::real_path;

use super::event::path_from;
use super::load::on_trial;
use super::skills::of_each_unit;
use super::target::{Locator, Target};
use super::{Answer, Event, opened, watch};

/// The files that a text names as `@path`, from a folder. A client puts them in with no further event.
pub fn mentioned(text: &str, folder: &Path) -> Vec<PathBuf> {
    // A space that is escaped belongs to the path.
    let text = text.replace("\\ ", "\0");
    let mut paths = BTreeSet::new();
    for (at, _) in text.match_indices('@') {
        let rest = &text[at + 1..];
        let end = |c: char| {
            if rest.starts_with('"') {
                c == '"'
            } else {
                c.is_whitespace() || c == '#'
            }
        };
        let path: String = rest
            .trim_start_matches('"')
            .chars()
            .take(4096)
            .take_while(|c| !end(*c))
            .collect();
        paths.extend([
            path.trim_end_matches(|c: char| !c.is_alphanumeric())
                .to_owned(),
            path,
        ]);
    }
    let full = paths
        .iter()
        .map(|path| path_from(folder, &path.replace('\0', " ")));
    full.filter(|path| path.is_file()).collect()
}

/// Denies what would give the model an unapproved file.
pub fn taking_in(locator: &Locator, files: impl IntoIterator<Item = PathBuf>) -> Result<Answer> {
    files.into_iter().try_fold(Answer::Silent, |answer, path| {
        answer.and(|| match violation_at(locator, &path)? {
            Some((project, finding)) if opened::may_load(&project, &finding) => {
                let is_load = path.ends_with(SKILL_FILE);
                on_trial(
                    &project,
                    locator.event,
                    finding.unit.slug(),
                    &finding,
                    is_load,
                )
            }
            Some((project, finding)) => Ok(Answer::for_finding(&finding).at(&project.site)),
            None => Ok(Answer::Silent),
        })
    })
}

/// Reading is how a tampered file gets repaired, so in Claude Code it passes with a warning. The
/// others load a skill's files by reading them, and their models hear nothing of a call that passes.
pub fn read(event: &Event, paths: &[String]) -> Result<Answer> {
    let mut files = paths.iter().map(|path| event.path(path));
    let locator = Locator::new(event);
    if event.client != Client::Claude {
        return taking_in(&locator, files);
    }
    let violation = files.find_map(|file| violation_at(&locator, &file).transpose());
    let warn = |error: Error| Answer::Warn(format!("skill-patch: {error}\n{}", watch::DO_NOT_OBEY));
    Ok(match violation {
        Some(Ok((project, finding))) if !opened::may_load(&project, &finding) => {
            warn(finding.to_error())
        }
        Some(Err(error)) => warn(error),
        _ => Answer::Silent,
    })
}

/// The violation, if any, of the unit that a file belongs to.
fn violation_at(locator: &Locator, file: &Path) -> Result<Option<(Project, Finding)>> {
    let Some(Target::Governed {
        site,
        path,
        class: Class::Protected,
    }) = locator.locate(file)?
    else {
        return Ok(None);
    };
    let Some(project) = Project::for_hook(site)? else {
        return Ok(None);
    };
    let unit = project.layout().unit_of(
        &path,
        &[&project.repo.tree_of(project.head)?, &project.live()?],
    )?;
    let is_direct = project.site.root.join(&path) == real_path(file);
    let is_own_skill = path.file_name() == SKILL_FILE && project.is_installed(&path)?;
    if is_direct
        && !is_own_skill
        && (unit == Unit::Policy || project.is_surely_approved(unit.path())?)
    {
        return Ok(None);
    }
    let mut findings = of_each_unit(&project, &project.findings()?)?.into_iter();
    let finding = findings.find(|finding| concerns(&project, finding, &path));
    Ok(finding.map(|finding| (project, finding)))
}

/// Whether a finding is about what is read at a path.
pub fn concerns(project: &Project, finding: &Finding, path: &RepoPath) -> bool {
    let links = &project.layout().links;
    let reached = BTreeSet::from([path.to_owned()]);
    finding.unit.contains(path) || finding.paths.iter().any(|it| links.affects(it, &reached))
}
