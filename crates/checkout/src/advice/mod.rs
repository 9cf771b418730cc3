//! The words for a violation, and its ways out: the commands that keep a change or undo it.
//!
//! Each line of help that ends in a command is a whole way out by itself. None loses work: a commit
//! is undone by another commit, and an edit is set aside. Nothing here can change a verdict.

mod causes;
mod edits;
mod records;
mod roots;
mod units;
mod warnings;
mod work_tree;

use base::error::Result;
use base::text::quote;
pub use causes::{FORMATTING, differs_in_formatting, ways_with_ignored};
use format::{Record, RepoPathBuf, StatementId, Unit, clients};
use gate::{Case, Verdict, Violation};
use git::{CommitId, Repo};
pub use warnings::{outside_links, uncovered_skills};

use crate::texts::{Texts, fullest};
use crate::{Finding, Project};

/// Explains a verdict on committed files.
#[derive(Clone, Copy)]
pub struct Adviser<'a> {
    /// `None` for a folder with no git.
    pub repo: Option<&'a Repo>,
    pub case: &'a Case<'a>,
    pub verdict: &'a Verdict,
    /// The commits whose history may hold what is missing. The one that was judged comes first.
    pub tips: &'a [CommitId],
    /// The command that pins a root at this door, up to its `--root`.
    pub pin_command: &'a str,
}

/// An adviser, and the checkout whose work tree or index was judged, if it was that.
#[derive(Clone, Copy)]
struct Advice<'a> {
    on: Adviser<'a>,
    project: Option<&'a Project>,
}

/// Past this many violations the history is not searched, since nobody would read that far.
const MOST_EXPLAINED: usize = base::limits::PRINTED_FINDINGS;

impl Adviser<'_> {
    /// An error for each violation, and a warning for each link that leads out.
    pub fn findings(&self) -> Result<Vec<Finding>> {
        let mut findings = Advice {
            on: *self,
            project: None,
        }
        .explain_all()?;
        findings.extend(outside_links(&self.verdict.layout));
        Ok(findings)
    }
}

impl<'a> Advice<'a> {
    fn explain_all(self) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for (number, violation) in self.on.verdict.violations.iter().enumerate() {
            let mut advice = self;
            if number >= MOST_EXPLAINED {
                advice.on.tips = self.on.tips.get(..1).unwrap_or_default();
                advice.on.repo = None;
            }
            let mut finding = advice.explain(violation)?;
            finding.is_general =
                !matches!(violation, Violation::Unit { .. }) && violation.bears_on(&Unit::Policy);
            findings.push(finding);
        }
        Ok(findings)
    }

    fn explain(self, violation: &Violation) -> Result<Finding> {
        Ok(match violation {
            Violation::NoRoot => roots::no_root(),
            Violation::NotMigrated => roots::not_migrated(),
            Violation::SeveralRoots(roots) => self.several_roots(roots),
            Violation::PinMissing { pin, others } => self.pin_missing(*pin, others)?,
            Violation::UntrustedRoot(root) => self.untrusted_root(*root),
            Violation::BadMigration { root, fault } => self.bad_migration(*root, fault),
            Violation::SecondRoot(root) => self.second_root(*root),
            Violation::RivalPolicies(rivals) => self.rival_policies(rivals),
            Violation::BadRecord { path, why } => self.bad_record(path, why)?,
            Violation::AlteredProposal(name) => self.altered_proposal(name)?,
            Violation::Lost(loss) => self.lost(*loss)?,
            Violation::RemovedKey { statement, key } => self.removed_key(*statement, key),
            Violation::ExpiredKey(statement) => self.expired_key(*statement),
            Violation::Unit { unit, found, flaw } => self.unit(unit, *found, flaw)?,
        })
    }

    fn texts(self) -> Texts<'a> {
        let Adviser {
            repo,
            case,
            verdict,
            tips,
            ..
        } = self.on;
        Texts {
            repo,
            files: case.files,
            verdict,
            tips,
        }
    }

    /// A statement's record: from the files, or else from the history or the default branch.
    fn record(self, id: StatementId) -> Option<&'a Record> {
        let elsewhere = || self.on.case.default_branch?.by_id.get(&id);
        let held = self.on.verdict.records.by_id.get(&id).or_else(elsewhere);
        held.map(AsRef::as_ref)
            .or_else(|| fullest(self.on.case.history, id))
    }

    /// `SP-004`.
    fn title(self, id: StatementId) -> String {
        match self.record(id) {
            Some(record) => record.statement.name.id().to_string(),
            None => format!("statement {:.12}", id.to_string()),
        }
    }

    /// What to call a proposal in a command: its number, unless another has that too.
    fn handle(self, record: &Record) -> String {
        let number = record.statement.name.id();
        let mut others = self
            .on
            .verdict
            .records
            .all()
            .filter(|other| other.id != record.id);
        if others.any(|other| other.statement.name.id() == number) {
            return quote(record.name().stem());
        }
        number.to_string()
    }

    fn git(self) -> String {
        self.project.map_or("git".to_owned(), Project::git)
    }

    fn restore(self, source: &str, paths: &[RepoPathBuf]) -> String {
        let (git, paths) = (self.git(), quoted(paths));
        format!("{git} restore --source={source} --staged --worktree -- {paths}")
    }

    fn remove(self, paths: &[RepoPathBuf]) -> String {
        format!(
            "{} rm -qf --ignore-unmatch -- {}",
            self.git(),
            quoted(paths)
        )
    }
}

/// The arguments that name a unit to `propose`.
pub fn selector(unit: &Unit) -> String {
    match unit {
        Unit::Policy => "--policy".to_owned(),
        Unit::Path(path) if known_skill_folders().root_of(path).is_some() => {
            format!("--skill {}", quote(path))
        }
        Unit::Path(path) => format!("--file {}", quote(path)),
    }
}

/// The command with which the Owner makes a unit live as it stands.
pub fn sign_command(unit: &Unit) -> String {
    format!(
        "skill-patch sign {} --now --reason \"...\"",
        quote(&unit.to_string())
    )
}

/// Paths as the words of a command. A character that cannot be typed back is matched by a wildcard.
pub fn quoted(paths: &[RepoPathBuf]) -> String {
    let is_untypable = |c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER;
    let words = paths.iter().map(|path| match path.require_plain() {
        Ok(()) => quote(path),
        Err(_) => quote(&path.replace('\\', "\\\\").replace(is_untypable, "*")),
    });
    words.collect::<Vec<_>>().join(" ")
}

/// Those of every known client, whatever a policy says.
pub fn known_skill_folders() -> format::SkillFolders {
    let all = clients::of_all(|places| places.skills).into_iter();
    Vec::from_iter(all.map(str::to_owned))
        .try_into()
        .unwrap_or_default()
}
