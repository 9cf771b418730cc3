//! What is at hand when a violation is put into words, and the small phrases that all of them use.

use base::text::quote;
use format::{Record, RepoPathBuf, StatementId};
use gate::{Case, Verdict};
use git::{CommitId, Repo};
use ledger::Trust;
use system::variable;

use super::asked::Asked;
use super::commands::{quoted, restore_command};
use crate::Project;
use crate::project::git_at;
use crate::texts::{Texts, fullest};

/// Explains a verdict.
#[derive(Clone, Copy)]
pub struct Adviser<'a> {
    /// `None` for a folder with no git.
    pub repo: Option<&'a Repo>,
    /// The checkout whose work tree or index was judged. `None` where commits were.
    pub project: Option<&'a Project>,
    pub case: &'a Case<'a>,
    pub verdict: &'a Verdict,
    /// The commits whose history may hold what is missing. The one that was judged comes first.
    pub tips: &'a [CommitId],
    /// The command that pins a root at this door, up to its `--root`.
    pub pin_command: &'a str,
    pub asked: &'a Asked,
}

impl<'a> Adviser<'a> {
    pub(super) fn trust(self) -> Option<&'a Trust> {
        self.verdict.trust.as_ref()
    }

    pub(super) fn texts(self) -> Texts<'a> {
        Texts {
            repo: self.repo,
            files: self.case.files,
            verdict: self.verdict,
            tips: self.tips,
        }
    }

    /// A statement's record: from the files, or else from the default branch or the history.
    pub(super) fn record(self, id: StatementId) -> Option<&'a Record> {
        let own = self.verdict.records.by_id.get(&id);
        let held = own.or_else(|| self.case.default_branch?.by_id.get(&id));
        held.map(AsRef::as_ref)
            .or_else(|| fullest(self.case.history, id))
    }

    /// `SP-004`.
    pub(super) fn title(self, id: StatementId) -> String {
        match self.record(id) {
            Some(record) => record.statement.name.id().to_string(),
            None => format!("statement {:.12}", id.to_string()),
        }
    }

    /// What to call a proposal in a command: its number, unless another has that too.
    pub(super) fn handle(self, record: &Record) -> String {
        let number = record.statement.name.id();
        let mut all = self.verdict.records.all();
        if all.any(|other| other.id != record.id && other.statement.name.id() == number) {
            return quote(record.name().stem());
        }
        number.to_string()
    }

    /// The name of a default branch that has something which the judged commit lacks.
    pub(super) fn default_branch(self) -> String {
        let tip = self.tips.first();
        let ahead = self.repo.and_then(|repo| {
            let mut branches = repo.default_branches().into_iter();
            branches.find(|branch| tip.is_none_or(|tip| !repo.is_ancestor(branch.tip, *tip)))
        });
        ahead.map_or("main".to_owned(), |branch| quote(&branch.name))
    }

    pub(super) fn git(self) -> String {
        // A server's advice is for whoever pushed.
        let own = self
            .repo
            .filter(|repo| !repo.is_bare() && variable("GIT_QUARANTINE_PATH").is_none());
        own.map_or("git".to_owned(), |repo| git_at(repo.site()))
    }

    pub(super) fn restore(self, source: &str, paths: &[RepoPathBuf]) -> String {
        restore_command(&self.git(), source, paths)
    }

    pub(super) fn remove(self, paths: &[RepoPathBuf]) -> String {
        format!(
            "{} rm -qf --ignore-unmatch -- {}",
            self.git(),
            quoted(paths)
        )
    }

    pub(super) fn stash(self, paths: &[RepoPathBuf]) -> String {
        format!("{} stash push --all -- {}", self.git(), quoted(paths))
    }

    /// The way out for files that pass as long as git does not track them.
    pub(super) fn untracking(self, paths: &[RepoPathBuf]) -> String {
        let (git, paths) = (self.git(), quoted(paths));
        format!("untrack it, and commit: {git} rm --cached -- {paths}")
    }
}
