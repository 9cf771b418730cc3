//! The findings of a checkout, and the ways out of an edit in its work tree or its index.

use base::error::Result;
use format::{Digest, Mode, RepoPath, RepoPathBuf, Unit};
use gate::{Case, Class, Snapshot, Verdict, Violation};

use super::edits::Edit;
use super::warnings::skill_among_dependencies;
use super::{Advice, Adviser, outside_links, quoted, selector, ways_with_ignored};
use crate::{Finding, Project, ProtectedPaths, Rule, screen};

impl Project {
    /// Nothing can be proposed, signed or put back in a folder with no git.
    pub const HELP_WITHOUT_GIT: &str =
        "this copy has no git: make any change where it came from, and then take a new copy";

    /// All that is wrong in the work tree, each with its way out.
    pub fn findings(&self) -> Result<Vec<Finding>> {
        ProtectedPaths::refresh(self);
        let mut findings = Vec::new();
        if !self.survey.passes {
            findings = self.findings_of(self.verdict()?, &self.live()?)?;
        }
        if !self.site.has_git() {
            for finding in &mut findings {
                finding.help = vec![Self::HELP_WITHOUT_GIT.to_owned()];
            }
        }
        let installed = self.survey.installed_skills.iter();
        findings.extend(installed.map(|path| skill_among_dependencies(path)));
        findings.extend(self.ways_round_the_store());
        findings.extend(outside_links(self.layout()));
        Ok(findings)
    }

    /// The violations of a verdict from [`Self::judge`] on these files, in words.
    pub fn findings_of(&self, verdict: &Verdict, files: &dyn Snapshot) -> Result<Vec<Finding>> {
        let lender = self.gate().lender(files)?;
        let mut findings = self
            .gate()
            .with_history(files, |case| self.explain(case, verdict))?;
        if let Some((branch, _)) = lender.filter(|_| verdict.trust.is_some()) {
            findings = self.on_older_branch(findings, verdict, &branch.name)?;
        }
        Ok(findings)
    }

    pub(crate) fn explain(&self, case: &Case, verdict: &Verdict) -> Result<Vec<Finding>> {
        // With no git, no way out may be a command of git's.
        let project = self.site.has_git().then_some(self);
        let adviser = Adviser {
            repo: project.map(|project| &project.repo),
            case,
            verdict,
            tips: &self.all_tips()?,
            pin_command: "skill-patch init",
        };
        Advice {
            on: adviser,
            project,
        }
        .explain_all()
    }

    /// A branch from before the policy lacks the units that came later, and nobody removed those.
    fn on_older_branch(
        &self,
        findings: Vec<Finding>,
        verdict: &Verdict,
        lender: &str,
    ) -> Result<Vec<Finding>> {
        let head = self.repo.tree_of(self.head)?;
        let merge = format!(
            "{} merge --no-edit {}",
            self.git(),
            base::text::quote(lender)
        );
        let mut kept = Vec::new();
        for (mut finding, violation) in findings.into_iter().zip(&verdict.violations) {
            let is_absent =
                matches!(violation, Violation::Unit { found, .. } if *found == Digest::ABSENT);
            if !is_absent || !head.list(finding.unit.path())?.is_empty() {
                finding.help.retain(|help| !help.contains("skill-patch"));
                finding.help.insert(
                    0,
                    format!("this branch lacks the policy; take in the one that has it: {merge}"),
                );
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

    /// Returns whether the cause is a sparse checkout that holds only a part of a skill.
    fn advise_on_cone(&self, finding: &mut Finding) -> Result<bool> {
        let live = self.live()?;
        let mut is_cause = false;
        for path in &finding.paths {
            is_cause |= self.repo.is_left_out(path)? && !live.has(path)?;
        }
        let (true, Err(cause)) = (is_cause, live.require_whole(&finding.unit)) else {
            return Ok(false);
        };
        finding.message = format!("{} is only partly checked out", finding.unit);
        finding.notes = vec![cause.message];
        finding.help = cause.help;
        Ok(true)
    }

    /// Adds the ways with new files that git ignores. Returns whether those are all that is wrong.
    fn advise_on_ignored(&self, finding: &mut Finding, added: &[&RepoPath]) -> Result<bool> {
        let is_content =
            |path: &&RepoPath| self.layout().classify(path, Mode::Plain) == Class::Protected;
        let asked = Vec::from_iter(added.iter().copied().filter(is_content));
        let ignored = Vec::from_iter(self.repo.ignored(&asked)?);
        let Some(first) = ignored.first() else {
            return Ok(false);
        };
        finding
            .notes
            .push(format!("git ignores {first}, so no proposal takes it in"));
        finding
            .help
            .extend(ways_with_ignored(&self.git(), &ignored));
        Ok(ignored.len() == finding.paths.len())
    }
}

impl Advice<'_> {
    pub(super) fn advise_in(
        self,
        project: &Project,
        finding: &mut Finding,
        edit: &Edit,
    ) -> Result<()> {
        if self.on.repo.is_none() || project.advise_on_cone(finding)? {
            return Ok(());
        }
        let live = project.live()?;
        let paths = Vec::from_iter(finding.paths.iter().filter(|path| path.is_plain()).cloned());
        if let Some(cause) = paths
            .iter()
            .find_map(|path| live.require_not_in_lfs(path).err())
        {
            finding.notes.push(cause.message);
            finding.help.extend(cause.help);
        }
        let is_new = |path: &&RepoPath| {
            edit.approved
                .as_ref()
                .is_some_and(|text| !text.files.contains_key(*path))
        };
        let added = Vec::from_iter(paths.iter().map(RepoPathBuf::as_path).filter(is_new));
        let among_dependencies = added
            .iter()
            .filter(|path| live.dependencies_at(path).is_some());
        if !paths.is_empty() && among_dependencies.count() == paths.len() {
            let untrack = format!("{} rm --cached -- {}", project.git(), quoted(&paths));
            finding
                .help
                .push(format!("untrack it, and commit: {untrack}"));
            return Ok(());
        }
        let is_all_ignored = project.advise_on_ignored(finding, &added)?;
        if !is_all_ignored && finding.rule != Rule::Unreadable {
            finding.help.push(keeping(project, edit));
        }
        let dropping = self.dropping(project, edit, &paths)?.join(" && ");
        if !dropping.is_empty() {
            // Git sets nothing aside while any file is in conflict.
            let wait = if project.repo.has_conflicts()? {
                "once the conflicts are resolved, "
            } else {
                ""
            };
            finding.help.push(format!("{wait}to drop it: {dropping}"));
        }
        Ok(())
    }

    /// The commands that bring back what is approved. What is not committed goes to the stash.
    fn dropping(
        self,
        project: &Project,
        edit: &Edit,
        paths: &[RepoPathBuf],
    ) -> Result<Vec<String>> {
        let (Some(approved), Some(_)) = (&edit.approved, project.head) else {
            return Ok(Vec::new());
        };
        let (live, head) = (project.live()?, project.repo.tree_of(project.head)?);
        let index = project
            .repo
            .staged_at(&Vec::from_iter(paths.iter().map(RepoPathBuf::as_path)))?;
        let (mut edited, mut to_restore) = (Vec::new(), Vec::new());
        for path in paths {
            let (found, committed) = (live.entry(path)?, head.entry(path)?);
            let is_staged = index
                .get(path)
                .is_some_and(|staged| Some(staged) != committed.as_ref());
            let is_edited = is_staged || (found.is_some() && found != committed);
            let in_head =
                committed.map(|entry| head.digest(path, &entry).map(|digest| (entry.mode, digest)));
            let is_right_in_head = in_head.transpose()?
                == approved
                    .files
                    .get(path)
                    .map(|file| (file.mode, file.digest));
            if is_edited {
                edited.push(path.clone());
            }
            if !is_edited || !is_right_in_head {
                to_restore.push(path.clone());
            }
        }
        let stash = format!("{} stash push --all -- {}", project.git(), quoted(&edited));
        let mut commands = Vec::from_iter((!edited.is_empty()).then_some(stash));
        commands.extend(self.restoring(edit, &to_restore)?);
        Ok(commands)
    }
}

/// A proposal is a diff, so it needs an approved text to start from.
fn keeping(project: &Project, edit: &Edit) -> String {
    let unit: &Unit = edit.unit;
    match edit.approved {
        _ if project.head.is_none() && project.site.has_git() => {
            "to keep it, the Owner signs the root anew: skill-patch init".to_owned()
        }
        Some(_) => format!(
            "to keep it, make it a proposal: skill-patch propose {} --worktree",
            selector(unit)
        ),
        None => format!("to keep it, the Owner runs: {}", super::sign_command(unit)),
    }
}
