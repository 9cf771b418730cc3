//! All that is wrong in a checkout, in words.

use base::error::Result;
use base::text::quote;
use format::{Digest, RepoPath, Unit};
use gate::{Case, Snapshot, Verdict, Violation};
use ledger::Trust;

use super::Adviser;
use super::warnings::{outside_links, skill_among_dependencies};
use crate::project::no_policy;
use crate::{Finding, Project, ProtectedPaths, screen};

impl Project {
    /// Nothing can be proposed, signed or put back in a folder with no git.
    pub const HELP_WITHOUT_GIT: &str =
        "this copy has no git: make any change where it came from, and then take a new copy";

    /// All that is wrong in the work tree, each with its way out.
    pub fn findings(&self) -> Result<Vec<Finding>> {
        if !self.survey.is_partial {
            ProtectedPaths::refresh(self);
        }
        let mut findings = Vec::new();
        if !self.survey.passes {
            findings = self.findings_of(self.verdict()?, &self.live()?)?;
        }
        for finding in &mut findings {
            if let Some(installed) = self.installed_as(&finding.unit) {
                installed.explain(finding);
            }
        }
        if !self.site.has_git() {
            for finding in &mut findings {
                finding.help = vec![Self::HELP_WITHOUT_GIT.to_owned()];
            }
        }
        let installed = self.survey.installed_skills.iter();
        findings.extend(installed.map(|path| skill_among_dependencies(path)));

        let is_installed = |unit: &Unit| self.installed_as(unit).is_some();
        findings.extend(outside_links(self.layout(), is_installed));
        Ok(findings)
    }

    /// What counts in the work tree. Where no root does, the error says why, and what to do.
    pub fn trust(&self) -> Result<&Trust> {
        if let Some(trust) = &self.verdict()?.trust {
            return Ok(trust);
        }
        let cause = self
            .findings()?
            .into_iter()
            .find(|finding| finding.is_general);
        Err(cause.map_or_else(no_policy, |finding| finding.to_error()))
    }

    /// The violations of a verdict from [`Self::judge`] on these files, in words.
    pub fn findings_of(&self, verdict: &Verdict, files: &dyn Snapshot) -> Result<Vec<Finding>> {
        let findings = self.explain(&self.clerk().after_history(files)?.case(), verdict)?;
        match self.clerk().lender(files)? {
            Some((lender, _)) if verdict.trust.is_some() => {
                self.on_older_branch(findings, verdict, &lender.name)
            }
            _ => Ok(findings),
        }
    }

    pub(crate) fn explain(&self, case: &Case, verdict: &Verdict) -> Result<Vec<Finding>> {
        // With no git, no way out may be a command of git's.
        let project = self.site.has_git().then_some(self);
        let adviser = Adviser {
            asked: &Default::default(),
            repo: project.map(|project| &project.repo),
            project,
            case,
            verdict,
            tips: &self.all_tips()?,
            pin_command: "skill-patch init",
        };
        adviser.findings()
    }

    /// A branch from before the policy lacks the units that came later, and nobody removed those.
    /// No command of ours works there until it has taken the policy in.
    fn on_older_branch(
        &self,
        findings: Vec<Finding>,
        verdict: &Verdict,
        lender: &str,
    ) -> Result<Vec<Finding>> {
        let merge = format!("{} merge --no-edit {}", self.git(), quote(lender));
        let merge = format!("this branch lacks the policy; take in the one that has it: {merge}");
        let mut kept = Vec::new();
        for (mut finding, violation) in findings.into_iter().zip(&verdict.violations) {
            let is_absent =
                matches!(violation, Violation::Unit { found, .. } if *found == Digest::ABSENT);
            if !is_absent || !self.committed()?.list(finding.unit.path())?.is_empty() {
                finding.help.retain(|help| !help.contains("skill-patch"));
                finding.help.insert(0, merge.clone());
                kept.push(finding);
            }
        }
        Ok(kept)
    }

    /// Refuses hidden text that a write adds to a file which the policy's `scan` names.
    pub fn hidden_text_added(
        &self,
        path: &RepoPath,
        before: &dyn Snapshot,
        after: &dyn Snapshot,
    ) -> Result<Option<Finding>> {
        screen::hidden_text_added(path, self.layout(), before, after)
    }
}
