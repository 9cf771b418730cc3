//! The doors by which a file reaches the model by its path: a mention, an attachment, a read and a search.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::error::Result;
use checkout::{Finding, Project, Site};
use format::{RepoPathBuf, SKILL_FILE, Unit};
use gate::Class;
use system::real_path;

use crate::answer::{Answer, Stop, each};
use crate::event::{Event, path_from};
use crate::opened;
use crate::places::{Governed, Locator, Target, all_sites};
use crate::skills::{concerns, of_each_unit};

const LONGEST_PATH: usize = 4096;

/// The files that a text names as `@path`, from a folder. A client puts them in with no further event.
pub fn mentioned(text: &str, folder: &Path) -> Vec<PathBuf> {
    // A space that is escaped belongs to the path.
    let text = text.replace("\\ ", "\0");
    let mut paths = BTreeSet::new();
    for (at, _) in text.match_indices('@') {
        let path = path_at_start(&text[at + 1..]).replace('\0', " ");
        // The mention may end a sentence.
        paths.insert(
            path.trim_end_matches(|c: char| !c.is_alphanumeric())
                .to_owned(),
        );
        paths.insert(path);
    }
    let full = paths.iter().map(|path| path_from(folder, path));
    full.filter(|path| path.is_file()).collect()
}

/// `"a b"` ends at its quote, and `a#L3` before its line numbers.
fn path_at_start(text: &str) -> String {
    let chars = text.trim_start_matches('"').chars().take(LONGEST_PATH);
    if text.starts_with('"') {
        chars.take_while(|c| *c != '"').collect()
    } else {
        chars
            .take_while(|c| !c.is_whitespace() && *c != '#')
            .collect()
    }
}

/// Denies what would give the model an unapproved file.
pub fn take_in(locator: &Locator, files: impl IntoIterator<Item = PathBuf>) -> Answer {
    each(files, |file| {
        let Some((project, finding)) = violation_at(locator, &file)? else {
            return Ok(None);
        };
        if !opened::may_load(&project, &finding) {
            return Err(Stop::for_finding(&finding).at(&project.site));
        }
        let slug = finding.unit.slug();
        let is_load = file.ends_with(SKILL_FILE);
        Ok(Some(opened::announce(
            &project,
            locator.event,
            slug,
            &finding,
            is_load,
        )?))
    })
}

pub fn read(event: &Event, paths: &[String]) -> Answer {
    take_in(
        &Locator::new(event),
        paths.iter().map(|path| event.path(path)),
    )
}

/// Denies a search that could print an unapproved file.
pub fn search(locator: &Locator, top: &Path) -> Answer {
    let top = real_path(top);
    if !top.is_dir() {
        return take_in(locator, [top]);
    }
    let around = Site::of(&top).filter(Project::may_be_at);
    let mut sites = all_sites(locator.event);
    // Installed text lies outside the repository that answers for it.
    if around.as_ref().is_some_and(|site| sites.contains(site)) {
        sites.clear();
    }
    each(
        around.into_iter().chain(sites),
        |site| match Project::may_be_at(&site)
            .then(|| Project::for_hook(site))
            .transpose()?
            .flatten()
        {
            Some(project) => search_of(&project, &top),
            None => Ok(None),
        },
    )
}

fn search_of(project: &Project, top: &Path) -> Answer {
    for finding in of_each_unit(project, &project.findings()?)? {
        let paths = finding.paths.iter().map(RepoPathBuf::as_path);
        let mut files = paths
            .chain([finding.unit.path()])
            .map(|path| project.site.root.join(path));
        let installed = project.installed_as(&finding.unit);
        let is_met = files.any(|file| file.starts_with(top) && file.exists())
            || installed
                .is_some_and(|one| one.folder.starts_with(top) || top.starts_with(&one.folder));
        if is_met && finding.unit != Unit::Policy && !opened::may_load(project, &finding) {
            let other = "or search only folders that do not hold it";
            let finding = finding.clone().help(other);
            return Err(Stop::for_finding(&finding).at(&project.site));
        }
    }
    Ok(None)
}

/// The violation, if any, of the unit that a file belongs to.
fn violation_at(locator: &Locator, file: &Path) -> Result<Option<(Project, Finding)>> {
    let Some(Target::Governed(Governed {
        site,
        path,
        class: Class::Protected,
    })) = locator.locate(file)?
    else {
        return Ok(None);
    };
    let Some(project) = Project::about(site, std::slice::from_ref(&path))? else {
        return Ok(None);
    };
    let unit = project.layout().unit_of(
        &path,
        &[&project.repo.tree_of(project.head)?, &project.live()?],
    )?;
    // The unit speaks for the file, unless that lies behind a link or is a dependency's own skill.
    let is_direct = project.site.root.join(&path) == real_path(file);
    let is_own_skill = path.file_name() == SKILL_FILE && project.is_installed(&path)?;
    let is_approved = is_direct
        && !is_own_skill
        && (unit == Unit::Policy || project.is_surely_approved(unit.path())?);
    let mut finding = None;
    if !is_approved {
        let mut findings = of_each_unit(&project, &project.findings()?)?.into_iter();
        finding = findings.find(|finding| concerns(&project, finding, &path));
    }
    // Some clients load a skill by reading it.
    if finding.is_none() && path.file_name() == SKILL_FILE {
        finding = project.clear_for_load(unit.path())?;
    }
    Ok(finding.map(|finding| (project, finding)))
}
