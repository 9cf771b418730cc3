//! Putting a try to the checks: as the try has them, and as they were when the run began.

use std::collections::BTreeSet;

use base::error::{Error, Result};
use base::text::quote;
use git::CommitId;
use system::terminal::{self, Page, YELLOW};

use super::checks::{self, Check, Checked};
use super::clean_tree::CleanTree;
use super::committed::Committed;
use super::definitions::{self, Change};
use super::detect;
use super::documents::Contract;
use super::driver::Driver;
use super::supervisor::show;
use super::workspace::some_of;
use bober::checkpoint::{Answer, Question};

const CHECKPOINT: &str = "changed-checks";

/// What the checks found.
#[derive(Default)]
pub struct Checking {
    pub results: Vec<Checked>,
    /// The files that define the checks, and the tests, that the sprint changed or removed.
    pub changed: Vec<String>,
    /// The checks are as they were fixed, or as a person has accepted them.
    pub are_accepted: bool,
}

impl Driver {
    pub fn check_try(&mut self, contract: &Contract) -> Result<Checking> {
        let workspace = &self.supervisor.workspace;
        let head = workspace.head()?;
        let start = self.run.checks_from.unwrap_or(head);
        let base = self.run.sprint(contract).base.unwrap_or(head);
        let [fixed, before, now] =
            [&start, &base, &head].map(|commit| Committed::at(workspace, commit));
        let (fixed, before, now) = (fixed?, before?, now?);

        let tree = CleanTree::open(workspace, &self.supervisor.config)?;
        let lacking = tree.lacking_submodules(&before, &now);
        let mut results = self.supervisor.check_in(tree, &self.supervisor.checks())?;
        if !lacking.is_empty() {
            let why = format!(
                "names a commit that nobody else can fetch, in {}",
                some_of(&lacking)
            );
            let failure = Checked::failure("of submodules", why);
            show(&failure);
            results.push(failure);
        }

        let (checks, changes) = self.fixed_checks(&fixed, &now)?;
        let mut changed = BTreeSet::from_iter(definitions::touched_tests(&before, &now)?);
        changed.extend(changes.iter().map(|change| change.path.clone()));
        if !changed.is_empty() {
            let line = format!(
                "  Changed checks and tests: {}",
                some_of(&Vec::from_iter(&changed))
            );
            Page::default().styled(YELLOW, line).print();
        }
        let mut are_accepted = changes.is_empty();
        if !are_accepted && !results.iter().any(Checked::blocks) {
            let failure = self.failure_without(&changes, &checks, &start)?;
            are_accepted = failure.is_some() && self.ask_to_accept(&changes, &start, &head)?;
            results.extend(failure.filter(|_| !are_accepted));
        }
        Ok(Checking {
            results,
            changed: Vec::from_iter(changed),
            are_accepted,
        })
    }

    /// The required checks that the run began with, and how their definitions have changed since.
    fn fixed_checks(
        &self,
        fixed: &Committed,
        now: &Committed,
    ) -> Result<(Vec<Check>, Vec<Change>)> {
        let detected = &self.supervisor.fixed_commands;
        let mut checks = checks::configured(&self.supervisor.config, detected);
        checks.retain(|check| check.is_required && check.command.is_some());
        let commands = Vec::from_iter(checks.iter().filter_map(|check| check.command.as_deref()));
        let mut changes = definitions::changes(&commands, fixed, now)?;
        // A new project gets its first manifest and settings from a sprint.
        let is_new_project = detected.is_empty() && !self.supervisor.config.is_brownfield();
        let is_first_setting =
            |path: &str| !fixed.files.contains_key(path) && !path.ends_with(".py");
        changes.retain(|change| !(is_new_project && is_first_setting(&change.path)));
        Ok((checks, changes))
    }

    /// The first check that fails once the changes are undone.
    fn failure_without(
        &mut self,
        changes: &[Change],
        checks: &[Check],
        start: &CommitId,
    ) -> Result<Option<Checked>> {
        let paths = some_of(&Vec::from_iter(changes.iter().map(|change| &change.path)));
        terminal::say(format!("  Once more, without the changes to {paths}:"));
        let tree = CleanTree::open(&self.supervisor.workspace, &self.supervisor.config)?;
        tree.undo(changes, start)?;
        let mut failure = self
            .supervisor
            .check_in(tree, checks)?
            .into_iter()
            .find(Checked::blocks);
        if let Some(failure) = &mut failure {
            failure.details += &format!(
                " without the changes to {paths}, which only a person can accept: \
                 at a terminal, or with skill-pipeline run --approval-timeout 3600"
            );
        }
        Ok(failure)
    }

    fn ask_to_accept(
        &mut self,
        changes: &[Change],
        start: &CommitId,
        head: &CommitId,
    ) -> Result<bool> {
        let paths = changes.iter().map(|change| {
            quote(&format!(
                ":/{}",
                self.supervisor.workspace.project.join(&change.path)
            ))
        });
        let paths = Vec::from_iter(paths).join(" ");
        let about = vec![
            "The sprint passes only because it changed what defines the checks.".to_owned(),
            format!(
                "To see how: git diff {} {} -- {paths}",
                start.short(),
                head.short()
            ),
        ];
        let question = Question {
            kind: CHECKPOINT,
            about,
            question: "Accept the checks as they are now?",
            is_grave: true,
            ..Question::default()
        };
        match self.ask_if_attended(&question)? {
            answer @ Answer::Interrupted => Err(Error::refused(answer.describe())),
            answer => Ok(answer == Answer::Yes),
        }
    }

    /// From now on, the checks are held to this commit's definitions.
    pub fn fix_checks_at(&mut self, commit: CommitId) -> Result<()> {
        let files = Committed::at(&self.supervisor.workspace, &commit)?;
        self.supervisor.fixed_commands = detect::committed_commands(&files)?;
        self.run.checks_from = Some(commit);
        Ok(())
    }
}
