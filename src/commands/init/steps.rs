//! The single steps of `init`, with what each asks and prints.

use std::path::{Path, PathBuf};

use base::error::Result;
use base::text::quote;
use ceremony::Done;
use ceremony::founding::{self, RootKind};
use checkout::{Project, Site};
use format::Paths;
use git::Repo;
use setup::{Report, Step};
use system::real_path;
use system::terminal::{say, warn};

use crate::ui::ceremony::{Flags, hold_as_it_stands};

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

/// Paths as words for a command at the top of the repository.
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
