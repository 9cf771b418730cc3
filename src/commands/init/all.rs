//! `init --all`: the policy that covers every client, and their hooks.

use std::path::PathBuf;

use base::error::{Error, Result};
use base::text::count;
use checkout::Project;
use format::{Content, Mode, Policy, RepoPath, Status, Unit};
use gate::Class;
use owner::proposals::{Request, Store};
use setup::coverage::{self, Coverage};
use setup::others::{self, Hooks};
use system::disk::Batch;
use system::terminal::{self, say};

use crate::ui::drafting::submit;

const INSTRUCTIONS: [&str; 3] = ["CLAUDE.md", "AGENTS.md", "GEMINI.md"];

/// At a terminal, shows what the policy leaves out, and asks whether to cover it.
pub fn is_wanted(project: &Project) -> Result<bool> {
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
    Ok(answer.is_some_and(|it| matches!(it.to_lowercase().as_str(), "" | "y" | "yes")))
}

pub fn cover_every_client(project: &Project) -> Result<()> {
    let (coverage, ignored) = Coverage::of_all_clients(&project.repo)?;
    if !ignored.is_empty() {
        let message = format!(
            "git ignores {}, so that stays uncovered",
            ignored.join(", ")
        );
        terminal::warn(
            &Error::input(message).help("take that rule out, then run: skill-patch init --all"),
        );
    }
    cover(project, &coverage)?;
    let protect = &project.layout().protect;
    if !INSTRUCTIONS
        .iter()
        .any(|it| protect.matches(RepoPath::new(it)))
    {
        say(format!(
            "to protect instruction files too, add to `protect` in {}:",
            Policy::SETTINGS
        ));
        say(format!(
            "  {}",
            INSTRUCTIONS.map(|it| format!("\"{it}\",")).join(" ")
        ));
    }
    Ok(())
}

/// A policy that is not committed yet is simply written. Any other changes by a proposal.
pub fn cover(project: &Project, coverage: &Coverage) -> Result<()> {
    let _lock = project.lock()?;
    if super::policy::needs_root(&project.site)? {
        let old = project.live_content(&Unit::Policy)?;
        let new = coverage.added_to(&old)?;
        let mut batch = Batch::new(&project.site.root);
        for (path, _, file) in old.changes(&new) {
            batch.set(path, file);
        }
        return batch.commit();
    }
    let policy = project.policy()?;
    let wider = coverage.added_to(policy.files())?;
    if wider == *policy.files() {
        return Ok(());
    }
    let mut request = Request::for_unit(project, Unit::Policy)?;
    request.after = wider;
    if let Some(id) = drafted_already(project, &request.after)? {
        say(format!(
            "{id} covers every client, and waits: skill-patch review"
        ));
        return Ok(());
    }
    request.rationale =
        "Covers the skills, commands, subagents and rules of every client.".to_owned();
    submit(project, request, false, false).map(drop)
}

fn drafted_already(project: &Project, policy: &Content) -> Result<Option<String>> {
    let store = Store::open(project)?;
    for name in store.listed() {
        // A draft that is damaged or stale covers nothing.
        if store.status(name) == Status::Draft
            && let Ok(stored) = store.read(name)
            && let Ok(contents) = store.contents(&stored)
            && contents.after.within(&Unit::Policy) == *policy
        {
            return Ok(Some(store.handle(name)));
        }
    }
    Ok(None)
}

/// Registers the other clients' hooks: all, or those that the policy calls for. Returns the files
/// that it changed.
pub fn register_in_repository(project: &Project, is_all: bool) -> Result<Vec<PathBuf>> {
    let live = project.live()?;
    let mut wanted = others::in_repository(&project.site);
    wanted.retain(|it| is_all || it.is_wanted(project.layout()));
    wanted.retain(|it| {
        live.require_checked_out(RepoPath::new(it.registration.file))
            .inspect_err(terminal::warn)
            .is_ok()
    });
    let changed = register(project, &wanted)?;
    let files: Vec<_> = changed
        .iter()
        .map(|it| RepoPath::new(it.registration.file))
        .collect();
    let ignored = project.repo.ignored(&files)?;
    let kept = files.into_iter().filter(|it| !ignored.contains(*it));
    Ok(kept.map(|it| project.site.root.join(it)).collect())
}

/// One client's unreadable settings do not keep the others unguarded.
pub fn register<'a>(project: &Project, wanted: &'a [Hooks]) -> Result<Vec<&'a Hooks>> {
    let on_error = project.policy()?.settings.on_error;
    let mut changed = Vec::new();
    for hooks in wanted {
        let name = hooks.client().name();
        let registered = match setup::require_free(project, &hooks.path) {
            Err(error) if !hooks.is_whole(on_error).unwrap_or(false) => Err(error),
            _ => hooks.register(on_error),
        };
        match registered {
            Ok(has_changed) => {
                let file = hooks
                    .path
                    .strip_prefix(&project.site.root)
                    .unwrap_or(&hooks.path);
                say(format!("registered the {name} hooks in {}", file.display()));
                changed.extend(has_changed.then_some(hooks));
            }
            Err(error) => terminal::warn(&error.note(format!("so {name} is not guarded"))),
        }
    }
    for caveat in wanted.iter().filter_map(|it| it.registration.caveat) {
        say(format!("note: {caveat}"));
    }
    Ok(changed)
}

/// Names the protected files that git ignores. No commit takes them, so they would stay unapproved.
pub fn require_signable(project: &Project) -> Result<()> {
    let mut untracked = project.changed()?;
    untracked.retain(|it| project.layout().classify(it, Mode::Plain) == Class::Protected);
    let ignored = project
        .repo
        .ignored(&Vec::from_iter(untracked.iter().map(|it| it.as_path())))?;
    let Some(first) = ignored.first() else {
        return Ok(());
    };
    let message = format!(
        "git ignores {}, such as {first}",
        count(ignored.len(), "protected file")
    );
    Err(Error::input(message)
        .note("nobody can sign such a file, and agents that read it are held back")
        .help(format!(
            "move it out of the repository, or add it to `ignore` in {}",
            Policy::SETTINGS
        )))
}
