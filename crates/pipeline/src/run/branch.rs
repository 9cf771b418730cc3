//! Choosing a run's feature branch, and putting the worktree on it.

use base::error::{Error, Result};
use base::text::{count, slug};
use bober::config;
use git::CommitId;
use system::terminal;

use super::supervisor::Supervisor;
use crate::machine::Run;
use crate::plan::Spec;
use crate::words::first_free;
use crate::worktree::Workspace;

const TRUNKS: [&str; 2] = ["main", "master"];

/// Gives the commit whose files define the checks.
pub fn take_branch(supervisor: &mut Supervisor, spec: &Spec, run: &mut Run) -> Result<CommitId> {
    let workspace = &supervisor.workspace;
    let is_new = run.branch.is_empty();
    if is_new {
        run.branch = name_for(supervisor, spec);
    } else if run.tip.is_none() {
        workspace.release_from_checkout(&run.branch)?;
    }
    require_feature_branch(&run.branch)?;
    warn_of_branch(workspace, run, is_new);
    let held = supervisor.journal.held.remove(&run.branch);
    if workspace.is_with_user(&run.branch)? {
        run.branch = branch_off(workspace, &run.branch)?;
    } else if !workspace.has_own_commits(&run.branch) {
        // The user has merged all that was built, or nothing was, so the checks are their own.
        run.checks_from = None;
    }
    workspace.switch(&run.branch)?;
    if let Some(held) = held.filter(|held| workspace.is_behind_head(*held)) {
        workspace.set_aside(held, "commits from a step that was cut short")?;
    }
    let head = workspace.head()?;
    run.find_branch_at(head);
    let fixed = run
        .checks_from
        .and_then(|commit| workspace.shared_with_head(commit));
    Ok(fixed.unwrap_or(head))
}

/// A branch is named after the spec's title, or after its id if another run has that name.
fn name_for(supervisor: &Supervisor, spec: &Spec) -> String {
    let pattern = supervisor.config.generator.branch_pattern.as_deref();
    let pattern = pattern.unwrap_or("bober/{feature-name}");
    let by_title = pattern.replace("{feature-name}", &slug(&spec.title(), 6, 50));
    let mut runs = supervisor.journal.runs.values();
    if by_title.ends_with("untitled") || runs.any(|run| run.branch == by_title) {
        return pattern.replace("{feature-name}", &slug(&spec.id, 20, 80));
    }
    by_title
}

fn require_feature_branch(branch: &str) -> Result<()> {
    if TRUNKS.contains(&branch) || !git::is_valid_branch_name(branch) {
        let file = config::FILE;
        let help = format!("set generator.branchPattern in {file}, like bober/{{feature-name}}");
        return Err(Error::input(format!("\"{branch}\" cannot be the feature branch")).help(help));
    }
    Ok(())
}

/// Makes a new branch from one that the user has checked out, and gives its name.
fn branch_off(workspace: &Workspace, theirs: &str) -> Result<String> {
    let tip = workspace.tip_of(theirs)?.to_string();
    let ours = first_free(theirs, |name| workspace.has_branch(name));
    workspace.git(&["branch", "--no-track", &ours, &tip])?;
    terminal::say(format!(
        "You have {theirs} checked out, so the work goes on from it on {ours}."
    ));
    Ok(ours)
}

/// Either can be right, after a squash or in a teammate's clone, and nothing here can tell.
fn warn_of_branch(workspace: &Workspace, run: &Run, is_new: bool) {
    let branch = &run.branch;
    if run.completed() > 0 && !workspace.has_branch(branch) {
        let done = count(run.completed(), "finished sprint");
        let message = format!("the branch {branch} is gone, and it held {done}");
        let help =
            "unless you merged it, stop now, and set those contracts' status to \"proposed\"";
        terminal::warn(&Error::refused(message).help(help));
    } else if is_new && workspace.has_own_commits(branch) {
        let message =
            format!("the branch {branch} exists already, so the work goes on from its commits");
        let help = "if it is another's, stop now, and rename it";
        terminal::warn(&Error::refused(message).help(help));
    }
}
