//! The door of a commit. It answers only for what it makes worse than its first parent.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use base::error::Result;
use base::limits;
use format::{FOLDER, Paths, Policy, ProposalName, Record};
use gate::{Layout, Records, Snapshot, Verdict};
use git::{Repo, Tree};
use system::disk;

use super::answer::{Answer, Remark, relax_on};
use super::trailers;
use crate::cache::Caches;
use crate::history::layout_of;
use crate::judging::{Clerk, Surroundings};
use crate::stated::{has_committed_policy, has_records, stated_settings};
use crate::{Finding, Project, RememberingVerifier, Rule, audit, bootstrap_slug, screen};

const ON_BOOTSTRAP: &str =
    "CEO_SKILL_BOOTSTRAP opens it in this checkout alone; it is signed before it is shared";

/// The commit that is being made.
struct Commit<'a> {
    clerk: Clerk<'a>,
    parent: Tree<'a>,
    staged: Tree<'a>,
    changed: Paths,
}

/// What is held against a commit, apart from its message.
#[derive(Default)]
struct Judged {
    findings: Vec<Finding>,
    /// The statements that it makes live, which its message must name. A merge has none.
    landing: Vec<Arc<Record>>,
    /// The policy in force before it, and with it.
    policies: Vec<Policy>,
}

/// The staged change must be approved, and the message must name each proposal.
pub fn commit_msg(message_file: &Path) -> Result<Answer> {
    let repo = Repo::from_environment()?;
    if !Project::may_be_at(repo.site()) && !has_committed_policy(&repo)? {
        return Ok(Answer::default());
    }
    let clerk = Clerk {
        repo: &repo,
        verifier: &RememberingVerifier::new(repo.site(), Caches::Believed),
        now: system::now(),
        around: &Surroundings::of(&repo)?,
    };
    let judged = Commit::being_made(clerk)?.judge()?;
    let message = disk::read(message_file, limits::FILE_BYTES)?;
    let message = String::from_utf8_lossy(&message);
    let mut findings = judged.findings;
    findings.extend(trailers::missing(&repo, &judged.landing, &message)?);

    let policies = Vec::from_iter(&judged.policies);
    let unsigned = relax_on(&[repo.ref_behind("HEAD")], &policies, &mut findings);
    for finding in &mut findings {
        if bootstrap_slug().is_some_and(|slug| slug == finding.unit.slug()) {
            finding.notes.push(ON_BOOTSTRAP.to_owned());
        }
        let (site, rule) = (Some(repo.site()), finding.rule.id());
        audit::veto(site, "commit-msg", rule, &finding.message, "git commit", "");
    }
    Ok(Answer {
        remarks: Vec::from_iter(Remark::on_unsigned(unsigned)),
        refusals: findings.iter().map(Finding::to_error).collect(),
    })
}

impl<'a> Commit<'a> {
    fn being_made(clerk: Clerk<'a>) -> Result<Self> {
        let repo = clerk.repo;
        let (staged, parent) = (repo.being_committed()?, repo.tree_of(repo.head()?)?);
        Ok(Self {
            clerk,
            parent,
            staged,
            changed: parent.changed(&staged)?,
        })
    }

    fn is_merge(&self) -> bool {
        self.clerk.around.tips().len() > 1
    }

    fn judge(&self) -> Result<Judged> {
        let layout = self.parents_layout()?;
        let mut judged = match layout.judges_any(&self.changed) || self.is_merge() {
            true => self.ask_the_gate()?,
            false => Judged::default(),
        };
        for path in &self.changed {
            let hidden = screen::hidden_text_added(path, &layout, &self.parent, &self.staged)?;
            judged.findings.extend(hidden);
        }
        Ok(judged)
    }

    /// What the parent says is guarded. Were that unsigned, it would be refused wherever it went.
    fn parents_layout(&self) -> Result<Layout> {
        let lender = self.clerk.lender(&self.parent)?;
        let settings = stated_settings(&lender.map_or(self.parent, |(_, tree)| tree))?;
        layout_of(self.clerk.repo, &settings.unwrap_or_default(), &self.parent)
    }

    fn ask_the_gate(&self) -> Result<Judged> {
        let (clerk, repo) = (self.clerk, self.clerk.repo);
        let mut history = Vec::new();
        for tip in clerk.around.tips() {
            let records = Records::read(&repo.tree_of(Some(*tip))?)?;
            history.extend(records.all().chain(records.brought()).cloned());
        }
        let before = clerk.after_records(&self.parent, Vec::new())?.verdict()?;
        let facts = clerk.after_records(&self.staged, history)?;
        let after = self.without_old_violations(facts.verdict()?, &before);

        let mut findings = Vec::new();
        // The ways out depend on the work tree, which a commit that passes need not look at.
        if !after.passes()
            && let site = repo.site().clone()
            && let Some(project) =
                Project::new(site, Repo::from_environment()?, Caches::Believed, &[])?
        {
            findings = project.explain(&facts.case(), &after)?;
        }
        if !has_records(&self.staged)? {
            self.say_what_is_lacking(&mut findings)?;
        }
        let policies = before.policy().into_iter().chain(after.policy());
        Ok(Judged {
            findings,
            landing: self.to_be_named(landing(&before, &after))?,
            policies: policies.cloned().collect(),
        })
    }

    /// With no root nothing is approved, so then no change to a guarded file can pass.
    fn without_old_violations(&self, mut after: Verdict, before: &Verdict) -> Verdict {
        let is_guarded =
            before.layout.judges_any(&self.changed) || after.layout.judges_any(&self.changed);
        if after.trust.is_some() || !is_guarded {
            after
                .violations
                .retain(|violation| !before.violations.contains(violation));
        }
        after
    }

    /// For a commit with no record: the root is not staged yet, or is on another branch.
    fn say_what_is_lacking(&self, findings: &mut [Finding]) -> Result<()> {
        let on_disk = disk::names_in(&self.clerk.repo.site().root.join(FOLDER));
        let is_unstaged = on_disk
            .iter()
            .any(|name| ProposalName::is_record(&FOLDER.join(name)));
        let is_lent = self.clerk.lender(&self.staged)?.is_some();
        for finding in findings {
            let is_about_the_root = matches!(finding.rule, Rule::UntrustedRoot | Rule::NotMigrated);
            if is_lent {
                let help = "this branch lacks the policy; merge the branch that has it";
                finding.help.push(help.to_owned());
            } else if is_unstaged && is_about_the_root {
                finding.rule = Rule::UntrustedRoot;
                finding.message = "this commit lacks the signed root of trust".to_owned();
                finding.help = vec!["commit the root with it: git add .claude".to_owned()];
            }
        }
        Ok(())
    }

    /// A record that a commit only merges or brings back was named when it first landed.
    fn to_be_named(&self, landing: Vec<Arc<Record>>) -> Result<Vec<Arc<Record>>> {
        let mut new = Vec::new();
        for record in landing.into_iter().filter(|_| !self.is_merge()) {
            let path = record.name().record_path();
            let entry = self.staged.entry(&path)?;
            let mut versions = self.clerk.history()?.versions().iter();
            if !versions.any(|old| old.path == path && Some(&old.entry) == entry.as_ref()) {
                new.push(record);
            }
        }
        Ok(new)
    }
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
