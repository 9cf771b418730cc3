//! The single steps of `init`, with what each asks and prints.

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::text::quote;
use ceremony::Done;
use ceremony::founding::{self, RootKind};
use checkout::{Project, Site};
use format::{Paths, Policy, RepoPath, Unit};
use git::Repo;
use owner::proposals::Request;
use setup::coverage::{self, Coverage};
use setup::{Report, Step};
use system::real_path;
use system::terminal::{self, say, warn};

use crate::ui::ceremony::{Flags, hold_as_it_stands};
use crate::ui::drafting::submit;

const INSTRUCTIONS: [&str; 3] = ["CLAUDE.md", "AGENTS.md", "GEMINI.md"];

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
    Ok(done)
}

/// At a terminal, shows what the policy leaves out, and asks whether to cover it.
pub fn ask_to_cover_all(project: &Project) -> Result<bool> {
    if !terminal::is_interactive() {
        return Ok(false);
    }
    let found = coverage::uncovered(project)?;
    if found.is_empty() {
        return Ok(false);
    }
    say("agents also take text from:");
    found.iter().for_each(|place| say(format!("  {place}")));
    let answer = terminal::ask("Protect these too, in every client? [Y/n]");
    Ok(answer.is_some_and(|typed| matches!(typed.to_lowercase().as_str(), "" | "y" | "yes")))
}

pub fn cover_every_client(project: &Project) -> Result<()> {
    let coverage = Coverage::of_all_clients(&project.repo)?;
    if !coverage.ignored.is_empty() {
        let places = coverage.ignored.join(", ");
        let warning = Error::input(format!("git ignores {places}, so that stays uncovered"));
        warn(&warning.help("take that rule out, then run: skill-patch init --all"));
    }
    cover(project, &coverage)?;
    let protect = &project.layout().protect;
    if !INSTRUCTIONS
        .iter()
        .any(|name| protect.matches(RepoPath::new(name)))
    {
        let file = Policy::SETTINGS;
        say(format!(
            "to protect instruction files too, add to `protect` in {file}:"
        ));
        say(format!("  \"{}\",", INSTRUCTIONS.join("\", \"")));
    }
    Ok(())
}

/// A policy that is not committed yet is simply written. Any other changes by a proposal.
pub fn cover(project: &Project, coverage: &Coverage) -> Result<()> {
    let _lock = project.lock()?;
    if founding::needs_root(&project.site)? {
        let old = project.live_content(&Unit::Policy)?;
        return founding::rewrite_policy(&project.site, &old, &coverage.added_to(&old)?);
    }
    let policy = project.policy()?;
    let wider = coverage.added_to(policy.files())?;
    if wider == *policy.files() {
        return Ok(());
    }
    let mut request = Request::for_unit(project, Unit::Policy)?;
    if let Some(id) = founding::draft_of_policy(project, &wider)? {
        say(format!(
            "{id} covers every client, and waits: skill-patch review"
        ));
        return Ok(());
    }
    request.after = wider;
    request.rationale =
        "Covers the skills, commands, subagents and rules of every client.".to_owned();
    submit(project, request, false).map(drop)
}
