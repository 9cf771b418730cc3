//! What comes before any agent: the worktree, the settings, the prerequisites and the branch.

use base::error::{Error, Result};
use base::text::{count, json_escaping, slug};
use git::CommitId;
use serde_json::json;
use system::disk;
use system::terminal;

use super::agents::Role;
use super::checks::Check;
use super::clean_tree::CleanTree;
use super::detect;
use super::documents::Spec;
use super::journal::line;
use super::state::Run;
use super::supervisor::{Supervisor, require, show};
use super::workspace::Workspace;
use super::worktree::require_feature_branch;
use bober::config::{self, Config};
use system::process;

const PREREQUISITES: &str = "scripts/check-prereqs.sh";

/// Refuses whatever would waste the agents' time, and writes the settings if there are none.
pub fn prepare(supervisor: &mut Supervisor, task: Option<&str>, roles: &[Role]) -> Result<()> {
    for role in roles {
        supervisor.agents().ensure(*role)?;
    }
    process::catch_interrupts();
    supervisor.workspace.open(&supervisor.config)?;
    supervisor.remember_litter()?;
    if supervisor.workspace.user_has_changes()? {
        terminal::say(
            "Your uncommitted changes stay yours: the agents see only what is committed.",
        );
    }
    let checks = supervisor.checks();
    // In a new project, a first sprint may bring the manifest that a command is detected from.
    let is_lacking = |it: &&Check| {
        it.command.is_none() && (supervisor.config.is_brownfield() || !it.is_detectable)
    };
    if let Some(check) = checks.iter().filter(|it| it.is_required).find(is_lacking) {
        let error = Error::input(format!("the required check {} has no command", check.name));
        return Err(error
            .help("give its strategy a \"command\", or make it optional")
            .in_file(config::FILE));
    }
    if Config::path(&supervisor.bober).is_none() {
        let settings = json_escaping(&detect::default_config(&supervisor.bober.root), |_| false);
        disk::replace(
            &supervisor.bober.root.join(config::FILE),
            settings.as_bytes(),
            0o666,
        )?;
        supervisor.saved_config = Some(settings.into_bytes());
        terminal::say(format!("Wrote {}", config::FILE));
    }
    if checks.is_empty() {
        let warning =
            Error::input("this project has no checks yet, so the evaluator alone decides");
        terminal::warn(&warning.help(format!(
            "set commands.test or commands.build in {}",
            config::FILE
        )));
    }
    for folder in ["specs", "contracts", "handoffs", "eval-results"] {
        supervisor.bober.place(&format!("{folder}/any"))?;
    }
    if supervisor.workspace.folder().join(PREREQUISITES).exists() {
        let check = Check::new("prerequisites", &format!("bash {PREREQUISITES}"));
        // It comes before any installing, which may need what it looks for.
        let checked = CleanTree::open(&supervisor.workspace, &supervisor.config)?.run(&check)?;
        show(&checked);
        require(
            vec![checked],
            "a prerequisite is missing",
            "supply what it names, and run it again",
        )?;
    }
    supervisor.log(line("pipeline-started", "init", json!({"task": task})))
}

/// Puts the worktree on the run's feature branch. Gives the commit that the checks are fixed at.
pub fn take_branch(supervisor: &mut Supervisor, spec: &Spec, run: &mut Run) -> Result<CommitId> {
    let workspace = &supervisor.workspace;
    let is_new = run.branch.is_empty();
    if is_new {
        run.branch = branch_for(supervisor, spec);
    } else if run.tip.is_none() {
        workspace.release_from_checkout(&run.branch)?;
    }
    require_feature_branch(&run.branch)?;
    warn_of_branch(workspace, run, is_new);
    let held = supervisor.journal.held.remove(&run.branch);
    let is_with_user = workspace.is_with_user(&run.branch)?;
    // The user has merged all that was built, or nothing was, so the checks are their own.
    if !is_with_user && !workspace.has_own_commits(&run.branch) {
        run.checks_from = None;
    }
    if is_with_user {
        let theirs = std::mem::take(&mut run.branch);
        let mut names = (2..).map(|number| format!("{theirs}-{number}"));
        run.branch = names
            .find(|it| !workspace.has_branch(it))
            .unwrap_or_default();
        workspace.git(&[
            "branch",
            "--no-track",
            &run.branch,
            &workspace.tip_of(&theirs)?.to_string(),
        ])?;
        terminal::say(format!(
            "You have {theirs} checked out, so the work goes on from it on {}.",
            run.branch
        ));
    }
    workspace.switch(&run.branch)?;
    if let Some(held) = held.filter(|it| workspace.is_behind_head(it)) {
        workspace.set_aside(&held, "commits from a step that was cut short")?;
    }
    run.find_branch_at(workspace.head()?);
    let fixed = run
        .checks_from
        .as_ref()
        .and_then(|commit| workspace.shared_with_head(commit));
    fixed.map_or_else(|| workspace.head(), Ok)
}

fn branch_for(supervisor: &Supervisor, spec: &Spec) -> String {
    let pattern = supervisor
        .config
        .generator
        .branch_pattern
        .as_deref()
        .unwrap_or("bober/{feature-name}");
    let by_title = pattern.replace("{feature-name}", &slug(&spec.title(), 6, 50));
    let is_taken = by_title.ends_with("untitled")
        || supervisor
            .journal
            .runs
            .values()
            .any(|run| run.branch == by_title);
    if is_taken {
        pattern.replace("{feature-name}", &slug(&spec.id, 20, 80))
    } else {
        by_title
    }
}

/// Either can be right, after a squash or in a teammate's clone, and nothing here can tell.
fn warn_of_branch(workspace: &Workspace, run: &Run, is_new: bool) {
    let branch = &run.branch;
    let done = count(run.completed(), "finished sprint");
    if run.completed() > 0 && !workspace.has_branch(branch) {
        let warning = Error::refused(format!("the branch {branch} is gone, and it held {done}"));
        terminal::warn(&warning.help(
            "unless you merged it, stop now, and set those contracts' status to \"proposed\"",
        ));
    } else if is_new && workspace.has_own_commits(branch) {
        let warning = Error::refused(format!(
            "the branch {branch} exists already, so the work goes on from its commits"
        ));
        terminal::warn(&warning.help("if it is another's, stop now, and rename it"));
    }
}
