//! Putting a try to the checks: as the try has them, and as they were when the run began.

use std::collections::BTreeSet;

use base::error::Result;
use base::text::quote;
use bober::checkpoint::{Answer, Question};
use git::CommitId;
use system::terminal::{self, Page, YELLOW};

use super::checkpoints::ask_if_attended;
use super::driver::Driver;
use crate::checks::definitions::{self, Change};
use crate::checks::{self, Check, Checked, Mark};
use crate::plan::Contract;
use crate::run::Supervisor;
use crate::words::some_of;
use crate::worktree::Committed;

/// What the checks found.
#[derive(Default)]
pub struct Trial {
    pub results: Vec<Checked>,
    /// The files that define the checks, and the tests, that the sprint changed or removed.
    pub changed: Vec<String>,
    /// The checks are as they were fixed, or as a person has accepted them.
    pub are_accepted: bool,
}

pub fn check_try(driver: &mut Driver, contract: &Contract) -> Result<Trial> {
    let supervisor = &mut driver.supervisor;
    let head = supervisor.workspace.head()?;
    let start = driver.run.checks_from.unwrap_or(head);
    let base = driver.run.sprint(contract).base.unwrap_or(head);
    let fixed = Committed::at(&supervisor.workspace, start)?;
    let before = Committed::at(&supervisor.workspace, base)?;
    let now = Committed::at(&supervisor.workspace, head)?;
    let mut results = run_checks(supervisor, &before, &now)?;

    let checks = fixed_checks(supervisor);
    let changes = changes_to(supervisor, &checks, &fixed, &now)?;
    let mut changed = BTreeSet::from_iter(definitions::touched_tests(&before, &now)?);
    changed.extend(changes.iter().map(|change| change.path.clone()));
    let changed = Vec::from_iter(changed);
    if !changed.is_empty() {
        let line = format!("  Changed checks and tests: {}", some_of(&changed));
        Page::default().styled(YELLOW, line).print();
    }
    let mut are_accepted = changes.is_empty();
    if !changes.is_empty()
        && !results.iter().any(Checked::blocks)
        && let Some(failure) = failure_without(supervisor, &changes, &checks, start)?
    {
        are_accepted = ask_to_accept(driver, &changes, start, head)?;
        results.extend((!are_accepted).then_some(failure));
    }
    Ok(Trial {
        results,
        changed,
        are_accepted,
    })
}

fn run_checks(
    supervisor: &mut Supervisor,
    before: &Committed,
    now: &Committed,
) -> Result<Vec<Checked>> {
    let tree = supervisor.clean_tree()?;
    let lacking = tree.lacking_submodules(before, now);
    let mut results = supervisor.check_in(tree, &supervisor.checks())?;
    if !lacking.is_empty() {
        let lacking = some_of(&lacking);
        let why = format!("names a commit that nobody else can fetch, in {lacking}");
        let failure = Check::new("of submodules", None).came_out(Mark::Fail, why);
        failure.print();
        results.push(failure);
    }
    Ok(results)
}

/// The required checks that the run began with.
fn fixed_checks(supervisor: &Supervisor) -> Vec<Check> {
    let mut checks = checks::configured(&supervisor.config, &supervisor.fixed_commands);
    checks.retain(|check| check.required && check.command.is_some());
    checks
}

/// How the definitions of those checks have changed since.
fn changes_to(
    supervisor: &Supervisor,
    checks: &[Check],
    fixed: &Committed,
    now: &Committed,
) -> Result<Vec<Change>> {
    let commands = Vec::from_iter(checks.iter().filter_map(|check| check.command.as_deref()));
    let mut changes = definitions::changes(&commands, fixed, now)?;
    // A new project gets its first manifest and settings from a sprint. A new Python file still
    // counts, since it can stand in for the test runner.
    if supervisor.fixed_commands.is_empty() && !supervisor.config.is_brownfield() {
        changes.retain(|change| fixed.has(&change.path) || change.path.ends_with(".py"));
    }
    Ok(changes)
}

/// The first check that fails once the changes are undone.
fn failure_without(
    supervisor: &mut Supervisor,
    changes: &[Change],
    checks: &[Check],
    start: CommitId,
) -> Result<Option<Checked>> {
    let paths = some_of(&Vec::from_iter(changes.iter().map(|change| &change.path)));
    terminal::say(format!("  Once more, without the changes to {paths}:"));
    let tree = supervisor.clean_tree()?;
    tree.undo(changes, start)?;
    let results = supervisor.check_in(tree, checks)?;
    let mut failure = results.into_iter().find(Checked::blocks);
    if let Some(failure) = &mut failure {
        failure.details += &format!(
            " without the changes to {paths}, which only a person can accept: \
             at a terminal, or with skill-pipeline run --approval-timeout 3600"
        );
    }
    Ok(failure)
}

fn ask_to_accept(
    driver: &mut Driver,
    changes: &[Change],
    start: CommitId,
    head: CommitId,
) -> Result<bool> {
    let mut diff = format!("git diff {} {} --", start.short(), head.short());
    for change in changes {
        let path = driver.supervisor.workspace.project.join(&change.path);
        diff += &format!(" {}", quote(&format!(":/{path}")));
    }
    let question = Question {
        kind: "changed-checks",
        about: vec![
            "The sprint passes only because it changed what defines the checks.".to_owned(),
            format!("To see how: {diff}"),
        ],
        question: "Accept the checks as they are now?",
        is_grave: true,
        ..Question::default()
    };
    Ok(ask_if_attended(driver, &question)? == Answer::Yes)
}
