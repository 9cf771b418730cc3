//! Skills that an installer such as `npx skills` or apm has put here, and where its lock file says
//! that they came from. Anyone can write a lock file, so it only spares the Owner some typing: the
//! review shows the address and its signers.

use base::error::{Error, Result};
use checkout::Project;
use owner::vendors::locked_sources;

use crate::address::Address;
use crate::choosing::Places;

/// The URL that is stated for a skill, by its name or its path. `None` if no lock file lists it.
pub fn url_of(project: &Project, skill: &str) -> Result<Option<String>> {
    let (skill, (stated, mut problems)) = (skill.trim_end_matches('/'), locked_sources(project)?);
    let mut stated = stated.into_iter();
    let found = stated.find(|(unit, _)| unit.slug() == skill || unit.path().as_str() == skill);
    let Some((unit, source)) = found else {
        // A lock file that cannot be read may be the one that lists it.
        let is_here = project
            .skills()?
            .iter()
            .any(|own| own.file_name() == skill || own.as_str() == skill);
        return problems.pop().filter(|_| is_here).map_or(Ok(None), Err);
    };
    source.url.map(Some).ok_or_else(|| {
        Error::input(format!("the lock file names no git repository for {unit}"))
            .help("give the URL of one that has its publisher's ledger")
    })
}

/// The names of the skills that are stated to come from a repository.
pub fn skills_from(project: &Project, address: &Address) -> Result<Vec<String>> {
    let (mut stated, _) = locked_sources(project)?;
    stated.retain(|_, source| source.url.as_ref().is_some_and(|url| address.has_url(url)));
    Ok(stated.keys().map(|unit| unit.slug().to_owned()).collect())
}

/// A line of the review for each skill whose lock file names a branch or a tag that is not followed.
pub fn other_branches(
    project: &Project,
    address: &Address,
    places: &Places,
) -> Result<Vec<(&'static str, String)>> {
    let (stated, _) = locked_sources(project)?;
    let lines = stated.iter().filter_map(|(unit, source)| {
        let branch = source
            .branch
            .as_ref()
            .filter(|_| places.contains_key(unit))?;
        let (file, flag) = (&source.origin.stated_by, base::text::quote(branch));
        let line = format!("{file} has {unit} at {branch}; to follow that, add: --branch {flag}");
        address.branch.is_none().then_some(("locked", line))
    });
    Ok(lines.collect())
}
