//! The single steps of `init`, with what each asks and prints.

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::text::quote;
use ceremony::Done;
use ceremony::founding::{self, RootKind};
use checkout::{Project, Site};
use format::{Paths, Unit};
use git::Repo;
use owner::proposals::Request;
use setup::{Report, Step, home_policy};
use system::real_path;
use system::terminal::{say, warn};

use crate::ui::ceremony::{Flags, hold_as_it_stands};
use crate::ui::drafting::submit;

/// Prints a report, and returns the files that are to be committed.
pub fn tell(site: &Site, report: Report) -> Vec<PathBuf> {
    for step in report.steps {
        say(match step {
            Step::ClientHooks(client, file) => {
                format!(
                    "registered the {} hooks in {}",
                    client.name(),
                    spell(site, &file)
                )
            }
            Step::Caveat(caveat) => format!("note: {caveat}"),
            Step::GitHooks(places) => {
                format!(
                    "registered the git hooks in {}",
                    spelled(site, &places).join(" and ")
                )
            }
            Step::Exclusion(file) => {
                format!(
                    "kept formatters away from signed files in {}",
                    spell(site, &file)
                )
            }
        });
    }
    report.warnings.iter().for_each(warn);
    report.to_commit
}

/// Paths as words for a shell at the top of the repository.
pub fn spelled(site: &Site, paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| spell(site, path)).collect()
}

fn spell(site: &Site, path: &Path) -> String {
    quote(
        &path
            .strip_prefix(&site.root)
            .unwrap_or(path)
            .to_string_lossy(),
    )
}

/// A key's name that still holds once the command has moved to another folder.
pub fn from_anywhere(key: &str) -> String {
    match Path::new(key).is_file() {
        true => real_path(key.as_ref()).to_string_lossy().into_owned(),
        false => key.to_owned(),
    }
}

pub fn move_pin(repo: &Repo, root: Option<&str>) -> Result<()> {
    if let Some(name) = root {
        let id = founding::trust_root(repo, name)?;
        say(format!("the root of trust here is now {id}"));
    }
    Ok(())
}

pub fn settle_policy(site: &Site, keys: &[String], kind: RootKind) -> Result<()> {
    for key in founding::settle_policy(site, keys, kind)? {
        say(format!("signer: {} {}", key.primary, key.name));
    }
    Ok(())
}

/// Holds the ceremony for a root. With `--commit`, the files in `along` are committed with it.
pub fn sign_root(flags: &Flags, kind: RootKind, along: Paths) -> Result<Done> {
    let project = Project::here()?;
    let draft = founding::draft_root(&project, kind)?.committing(along);
    let command = match kind {
        RootKind::First => "skill-patch init",
        RootKind::New => "skill-patch init --new-root",
    };
    let done = hold_as_it_stands(&project, draft, flags, command)?;
    if kind == RootKind::New {
        founding::pin_new_root(&project.site, done.statement)?;
    }
    founding::require_guarded_keys(&project)
        .err()
        .iter()
        .for_each(warn);
    Ok(done)
}

/// Fails with the last of some failures, and tells of the others.
pub fn fail_on(mut failures: Vec<Error>) -> Result<()> {
    let last = failures.pop();
    failures.iter().for_each(system::terminal::error);
    last.map_or(Ok(()), Err)
}

/// A policy that is not committed yet is simply written. Any other changes by a proposal.
pub fn cover_home(project: &Project) -> Result<()> {
    let _lock = project.lock()?;
    if founding::needs_root(&project.site)? {
        let old = project.live_content(&Unit::Policy)?;
        return founding::rewrite_policy(&project.site, &old, &home_policy::widened(&old)?);
    }
    let mut request = Request::for_unit(project, Unit::Policy)?;
    request.after = home_policy::widened(&request.before)?;
    if request.after == request.before || request.made_before(project)?.is_some() {
        return Ok(());
    }
    request.rationale = "Covers each client's folder of skills in the home folder.".to_owned();
    submit(project, request, false).map(drop)
}
