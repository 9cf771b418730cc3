//! The doors by which a file reaches the model by its path: a mention, an attachment, and a read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::error::Result;
use checkout::{Finding, Project};
use format::clients::Client;
use format::{SKILL_FILE, Unit};
use gate::Class;
use system::real_path;

use crate::answer::{Answer, Stop, Warning, each};
use crate::event::{Event, path_from};
use crate::opened;
use crate::places::{Governed, Locator, Target};
use crate::session::DO_NOT_OBEY;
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

/// Reading is how a tampered file gets repaired, so in Claude Code it passes with a warning. The
/// others load a skill's files by reading them, and their models hear nothing of a call that passes.
pub fn read(event: &Event, paths: &[String]) -> Answer {
    let mut files = paths.iter().map(|path| event.path(path));
    let locator = Locator::new(event);
    if event.client != Client::Claude {
        return take_in(&locator, files);
    }
    let error = match files.find_map(|file| violation_at(&locator, &file).transpose()) {
        Some(Ok((project, finding))) if !opened::may_load(&project, &finding) => finding.to_error(),
        Some(Err(error)) => error,
        _ => return Ok(None),
    };
    Ok(Some(Warning::ForAll(format!(
        "skill-patch: {error}\n{DO_NOT_OBEY}"
    ))))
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
    let Some(project) = Project::for_hook(site)? else {
        return Ok(None);
    };
    let unit = project.layout().unit_of(
        &path,
        &[&project.repo.tree_of(project.head)?, &project.live()?],
    )?;
    // The unit speaks for the file, unless that lies behind a link or is a dependency's own skill.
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
