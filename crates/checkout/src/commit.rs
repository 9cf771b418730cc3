//! The door of a commit. It answers only for what it makes worse than its first parent.

use std::collections::BTreeSet;
use std::sync::Arc;

use base::error::Result;
use format::{Paths, Policy, Record};
use gate::{Layout, Records, Snapshot, Verdict};
use git::{Repo, Tree};

use crate::cache::Caches;
use crate::judging::{Judge, Surroundings, has_records, stated_settings};
use crate::project::has_committed_policy;
use crate::{Finding, Project, RememberingVerifier, Rule, screen};

/// What the gate has against the commit that is being made.
#[derive(Default)]
pub struct Commit {
    pub findings: Vec<Finding>,
    /// The statements that it makes live, which its message must name. A merge has none.
    pub landing: Vec<Arc<Record>>,
    /// The policy in force before it, and with it.
    pub policies: Vec<Policy>,
}

impl Commit {
    /// Judges the files that git is about to commit. `None` where there is no policy.
    pub fn judge(repo: &Repo) -> Result<Option<Self>> {
        let site = repo.site();
        let (staged, parent) = (repo.being_committed()?, repo.tree_of(repo.head()?)?);
        if !Project::may_be_at(site) && !has_committed_policy(repo)? {
            return Ok(None);
        }
        let (around, verifier) = (
            Surroundings::of(repo)?,
            RememberingVerifier::new(site, Caches::Believed),
        );
        let judge = Judge {
            repo,
            verifier: &verifier,
            now: system::now(),
            around: &around,
        };
        let changed = parent.changed(&staged)?;
        let layout = layout_of(&parent, judge)?;

        let mut commit = Self::default();
        if layout.judges_any(&changed) || around.tips().len() > 1 {
            commit = Self::ask_the_gate(judge, &staged, &parent, &changed)?;
        }
        for path in &changed {
            commit
                .findings
                .extend(screen::hidden_text_added(path, &layout, &parent, &staged)?);
        }
        Ok(Some(commit))
    }

    fn ask_the_gate(judge: Judge, staged: &Tree, parent: &Tree, changed: &Paths) -> Result<Self> {
        let mut history = Vec::new();
        for tip in judge.around.tips() {
            history.extend(
                Records::read(&judge.repo.tree_of(Some(*tip))?)?
                    .by_id
                    .into_values(),
            );
        }
        let before = judge.with_records(parent, &[], |case| judge.verdict(case))?;
        judge.with_records(staged, &history, |case| {
            let mut after = judge.verdict(case)?;
            // With no root nothing is approved, so no change to a guarded file can pass.
            if after.trust.is_some()
                || !after.layout.judges_any(changed) && !before.layout.judges_any(changed)
            {
                after
                    .violations
                    .retain(|violation| !before.violations.contains(violation));
            }
            let mut findings = Vec::new();
            // The ways out depend on the work tree, which a commit that passes need not look at.
            if !after.passes() {
                findings = explain(judge.repo, case, &after)?;
            }
            if !has_records(staged)? {
                say_what_is_lacking(&mut findings, judge, staged)?;
            }
            let is_merge = judge.around.tips().len() > 1;
            Ok(Self {
                findings,
                landing: if is_merge {
                    Vec::new()
                } else {
                    not_restored(landing(&before, &after), judge, staged)?
                },
                policies: [&before, &after]
                    .into_iter()
                    .filter_map(Verdict::policy)
                    .cloned()
                    .collect(),
            })
        })
    }
}

/// What a parent says is guarded. Were that unsigned, the parent would be refused wherever it went.
fn layout_of(parent: &Tree, judge: Judge) -> Result<Layout> {
    let lender = if parent.has(Policy::SIGNERS)? {
        None
    } else {
        judge.lender(parent)?
    };
    let settings = stated_settings(lender.as_ref().map_or(parent, |(_, tree)| tree))?;
    Layout::of(&settings.unwrap_or_default(), parent)
}

fn explain(repo: &Repo, case: &gate::Case, verdict: &Verdict) -> Result<Vec<Finding>> {
    match Project::new(
        repo.site().clone(),
        Repo::from_environment()?,
        Caches::Believed,
    )? {
        Some(project) => project.explain(case, verdict),
        None => Ok(Vec::new()),
    }
}

/// For a commit with no record: the root is not staged yet, or is on another branch.
fn say_what_is_lacking(findings: &mut [Finding], judge: Judge, staged: &Tree) -> Result<()> {
    let on_disk = system::disk::names_in(&judge.repo.site().root.join(format::FOLDER));
    let is_unstaged = on_disk
        .iter()
        .any(|name| format::ProposalName::is_record(&format::FOLDER.join(name)));
    let is_lent = judge.lender(staged)?.is_some();
    for finding in findings {
        if is_lent {
            finding
                .help
                .push("this branch lacks the policy; merge the branch that has it".to_owned());
        } else if is_unstaged && matches!(finding.rule, Rule::UntrustedRoot | Rule::NotMigrated) {
            finding.rule = Rule::UntrustedRoot;
            finding.message = "this commit lacks the signed root of trust".to_owned();
            finding.help = vec!["commit the root with it: git add .claude".to_owned()];
        }
    }
    Ok(())
}

/// A record that a commit only brings back was named when it first landed.
fn not_restored(
    records: Vec<Arc<Record>>,
    judge: Judge,
    staged: &Tree,
) -> Result<Vec<Arc<Record>>> {
    let mut new = Vec::new();
    for record in records {
        let path = record.name().record_path();
        let entry = staged.entry(&path)?;
        let mut versions = judge.around.history(judge.repo)?.versions().iter();
        if !versions.any(|old| old.path == path && Some(&old.entry) == entry.as_ref()) {
            new.push(record);
        }
    }
    Ok(new)
}

/// The heads and the policy that were not in force before. The root needs no trailer.
fn landing(before: &Verdict, after: &Verdict) -> Vec<Arc<Record>> {
    let (Some(old), Some(new)) = (&before.trust, &after.trust) else {
        return Vec::new();
    };
    let live = BTreeSet::from_iter(new.heads().values().flatten().chain(new.current()));
    let landed = live
        .into_iter()
        .filter(|id| !old.is_in_force(**id) && **id != new.root());
    landed
        .filter_map(|id| after.records.by_id.get(id).cloned())
        .collect()
}

/// The values that a message gives under a key. A squash indents them, or makes them a list.
pub fn trailers(message: &str, key: &str) -> Vec<String> {
    let lines = message
        .lines()
        .map(|line| line.trim_start_matches([' ', '\t', '*', '-']));
    let pairs = lines.filter_map(|line| line.split_once(':'));
    let own = pairs.filter(|(found, _)| found.eq_ignore_ascii_case(key));
    own.map(|(_, value)| value.trim().to_lowercase()).collect()
}
