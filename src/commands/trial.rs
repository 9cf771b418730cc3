//! `try`: runs a command in a temporary worktree where a shadow is the live skill.

use std::ffi::OsString;
use std::path::Path;

use base::error::Result;
use checkout::Project;
use checkout::cache::Stamp;
use format::Content;
use format::Unit;
use git::{Repo, run_git};
use owner::proposals::Dossier;
use sentinel::opened;
use serde_json::json;
use setup::settings;
use system::disk::{self, Batch};
use system::terminal;

use crate::ui::lifecycle::ProposalArgument;
use system::process;

use crate::ui::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skill-patch try SP-001 -- claude")]
pub struct Arguments {
    #[command(flatten)]
    proposal: ProposalArgument,
    /// The command to run there
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let project = Project::here()?;
    let dossier = Dossier::open(&project, &arguments.proposal.find(&project)?)?;
    dossier.require_shadow()?;
    let after = &dossier.require_sound(&project)?.after;
    let head = project.repo.tree_of(project.head)?;
    let mut committed = Content::default();
    for unit in &dossier.stored.units {
        committed
            .files
            .extend(project.layout().content(unit, &head)?.files);
    }

    let scratch = tempfile::Builder::new()
        .prefix("skill-patch-try-")
        .tempdir();
    let scratch =
        scratch.map_err(|error| disk::failed("write to", &std::env::temp_dir(), &error))?;
    let tree = scratch
        .path()
        .join(project.site.root.file_name().unwrap_or("project".as_ref()));
    let place = tree.to_string_lossy();
    run_git(
        &project.site.root,
        &["worktree", "add", "--quiet", "--detach", &place],
    )?;
    let mut batch = Batch::new(&tree);
    let changes = committed.changes(after);
    for (path, _, file) in &changes {
        batch.set(path, *file);
    }
    let tracked: Vec<_> = changes
        .iter()
        .filter(|(_, old, _)| old.is_some())
        .map(|(path, ..)| path.as_str())
        .collect();
    if let Some(local) = disk::read_if_there(
        &project.site.root.join(settings::LOCAL),
        base::limits::SMALL_FILE_BYTES,
    )? {
        batch.write(settings::LOCAL, &local);
    }
    let outcome = batch.commit().and_then(|()| {
        // So that `git commit -a` takes the work, and not the text on trial.
        run_git(
            &tree,
            &[&["update-index", "--skip-worktree", "--"], &tracked[..]].concat(),
        )?;
        let prepared = state(&tree, &tracked)?;
        dossier.log(&project, "skill_patch_tried", json!({}))?;
        terminal::tell(format!("{} is live in {place}", dossier.id()));
        let slugs: Vec<_> = dossier.stored.units.iter().map(Unit::slug).collect();
        let code = process::in_foreground(&arguments.command, |command| {
            command.current_dir(&tree).env("PWD", &tree);
            command.env(opened::TRY, slugs.join(","));
            command.env(
                opened::TRIED_PROPOSAL,
                dossier.stored.proposal.sha.to_string(),
            );
            command.env_remove("CLAUDE_PROJECT_DIR");
        })?;
        Ok((code, state(&tree, &tracked).ok() != Some(prepared)))
    });
    if matches!(outcome, Ok((_, true))) {
        terminal::tell(format!(
            "your work is kept in {place}; when you are done: git worktree remove --force {place}"
        ));
        let _ = scratch.keep();
        name_commits(&project, &tree, &dossier)?;
    } else {
        run_git(
            &project.site.root,
            &["worktree", "remove", "--force", &place],
        )?;
    }
    outcome.map(|(code, _)| Exit::PassedOn(code))
}

/// Enough to tell whether any work was done: the commit, and each file that differs from it.
fn state(tree: &Path, on_trial: &[&str]) -> Result<(String, Vec<Stamp>)> {
    let status = run_git(
        tree,
        &[
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=all",
        ],
    )?;
    let paths = status
        .split('\0')
        .filter_map(|line| line.get(3..))
        .chain(on_trial.iter().copied());
    let stamps = paths.map(|path| Stamp::of(&tree.join(path))).collect();
    Ok((run_git(tree, &["rev-parse", "HEAD"])? + &status, stamps))
}

/// Commits on no branch would go with the worktree.
fn name_commits(project: &Project, tree: &Path, dossier: &Dossier) -> Result<()> {
    let is_detached = run_git(tree, &["branch", "--show-current"])?
        .trim()
        .is_empty();
    if let Some(head) = Repo::open(tree)?
        .head()?
        .filter(|head| is_detached && Some(*head) != project.head)
    {
        let branch = format!("try-{}-{}", dossier.id(), head.short());
        run_git(tree, &["branch", "--force", &branch])?;
        terminal::tell(format!("your commits are on the branch {branch}"));
    }
    Ok(())
}
