//! The words for a record that is damaged, lost, or signed by a key that may no longer sign.

use base::error::Result;
use format::{Fingerprint, Paths, ProposalName, Record, RepoPath, RepoPathBuf, StatementId, Unit};
use gate::{Records, Snapshot, Verdict, Violation};
use git::CommitId;
use ledger::Loss;

use super::Adviser;
use crate::texts::fullest;
use crate::{Finding, Rule};

const SIGN_AGAIN: &str = "skill-patch sign --now --reason \"...\"";

impl Adviser<'_> {
    pub(super) fn bad_record(self, path: &RepoPath, why: &str) -> Result<Finding> {
        let paths = [path.to_owned()];
        let message = format!("{path} is no record: {why}");
        let help = match self.commit_with_record(path, |_| true)? {
            Some(commit) => format!("restore it: {}", self.restore(&commit.short(), &paths)),
            None if self.is_committed(path)? => {
                format!("remove it, and commit: {}", self.remove(&paths))
            }
            None => format!("set it aside: {}", self.stash(&paths)),
        };
        let unit = Unit::Path(path.to_owned());
        let mut finding = Finding::error(Rule::BadProposal, &unit, message).help(help);
        if why.contains("statement") {
            finding.help.push(base::version::MAY_BE_NEWER.to_owned());
        }
        Ok(finding.about(paths))
    }

    pub(super) fn altered_proposal(self, name: &ProposalName) -> Result<Finding> {
        let (path, number) = (name.text_path(), name.id());
        let state = if self.case.files.has(&path)? {
            "was changed after it was signed"
        } else {
            "is missing"
        };
        let message = format!("the text of {number} {state}");
        let mut finding = Finding::error(Rule::EvidenceAltered, &Unit::Path(path.clone()), message)
            .notes([format!("it is {path}")])
            .about([path]);
        if let Some(report) = self.project.and_then(|project| project.reformatted(name)) {
            finding.notes = [vec![report.message], report.notes].concat();
            finding.help = report.help;
            return Ok(finding);
        }
        let help = match self.source_of_proposal(name)? {
            Some(source) => format!("restore it: {}", self.restore(&source, &finding.paths)),
            None => {
                "copy that file from the clone in which it was signed, and commit it".to_owned()
            }
        };
        Ok(finding.help(help))
    }

    /// A commit on any branch, or else a tree that a command kept.
    fn source_of_proposal(self, name: &ProposalName) -> Result<Option<String>> {
        let mut records = self.verdict.records.all();
        let Some(record) = records.find(|record| record.name() == *name) else {
            return Ok(None);
        };
        if let Some((commit, _)) = self.texts().proposal_of(record)? {
            return Ok(Some(commit.short()));
        }
        let kept = self.project.and_then(|project| project.written_for(name));
        Ok(kept.and_then(|tree| tree.id()).map(|id| id.to_string()))
    }

    pub(super) fn lost(self, loss: Loss) -> Result<Finding> {
        let (Loss::Statement(id) | Loss::Mark(id)) = loss;
        let in_base = self.case.base.map(Records::read).transpose()?;
        let in_base = in_base.as_ref().and_then(|records| records.by_id.get(&id));
        let before = in_base
            .map(AsRef::as_ref)
            .or_else(|| fullest(self.case.history, id));
        let Some(record) = before.or_else(|| self.record(id)) else {
            let message = format!("{} counted before, and does not now", self.title(id));
            let finding = Finding::error(Rule::EvidenceAltered, &Unit::Policy, message);
            return Ok(finding);
        };
        let name = record.name();
        let is_here = self.verdict.records.by_id.contains_key(&id);
        let what = match loss {
            Loss::Mark(_) => "was promoted, and its record no longer says so",
            Loss::Statement(_) if is_here => "counted before, and does not now",
            Loss::Statement(_) => "was signed, and its record is gone",
        };
        let path = name.record_path();
        let message = format!("{} {what}", name.id());
        let mut finding = Finding::error(Rule::EvidenceAltered, &Unit::Path(path.clone()), message)
            .notes(["a record stays for good, or old text could come back unseen".to_owned()])
            .about([path.clone()]);
        if before.is_none() {
            return Ok(finding.help("bring back the earlier record that it names"));
        }
        if let Some(commit) = self.commit_with_record(&path, |found| found == record)? {
            let restore = self.restore(&commit.short(), &self.to_bring_back(record, commit)?);
            finding = finding.help(format!("bring it back, and commit: {restore}"));
        }
        if !record.statement.is_root() {
            finding.help.push(format!(
                "or the Owner brings it back, and signs the text as it stands: {SIGN_AGAIN}"
            ));
        }
        Ok(finding)
    }

    /// A record, its proposal, and the text that it approved where the files have gone back to an
    /// older signed one. Any other text may be someone's work, and is left alone.
    fn to_bring_back(self, record: &Record, commit: CommitId) -> Result<Vec<RepoPathBuf>> {
        let Some(repo) = self.repo else {
            return Ok(Vec::new());
        };
        let (then, verdict) = (repo.tree_of(Some(commit))?, self.verdict);
        let mut paths = vec![record.name().record_path()];
        let proposal = record.name().text_path();
        paths.extend(then.has(&proposal)?.then_some(proposal));
        let policies = record.statement.policy.iter();
        for name in policies.flat_map(|policy| policy.settings.sources.keys()) {
            let (folder, here) = (format::Source::folder(name), self.case.files);
            let mut brought = then.list(&folder)?;
            let kept = here.list(&folder)?;
            brought.retain(|path, _| !kept.contains_key(path));
            paths.extend(brought.into_keys());
        }
        let policy = record.statement.policy.as_ref().map(|_| &Unit::Policy);
        for unit in record.statement.changes.keys().chain(policy) {
            if verdict.trust.is_none() || fails(verdict, unit) {
                continue;
            }
            let old = verdict.layout.entries(unit, &then)?;
            let new = verdict.layout.entries(unit, self.case.files)?;
            let mut changed = Paths::from_iter(old.keys().chain(new.keys()).cloned());
            changed.retain(|path| old.get(path) != new.get(path));
            paths.extend(changed);
        }
        Ok(paths)
    }

    pub(super) fn removed_key(self, statement: StatementId, key: &Fingerprint) -> Finding {
        let why = format!("is signed by {key}, which the policy no longer lists");
        self.to_be_signed_again(statement, &why)
    }

    pub(super) fn expired_key(self, statement: StatementId) -> Finding {
        self.to_be_signed_again(statement, "needs a key that has expired")
            .help("or the Owner renews that key, and signs a policy that holds the renewal")
    }

    fn to_be_signed_again(self, id: StatementId, why: &str) -> Finding {
        let path = self.record(id).map(|record| record.name().record_path());
        let unit = path.clone().map_or(Unit::Policy, Unit::Path);
        let message = format!("{} {why}", self.title(id));
        let lead = "take in the default branch, and then the Owner signs the text again";
        Finding::error(Rule::BadSignature, &unit, message)
            .notes(["whoever holds such a key can date a signature as they like".to_owned()])
            .help(format!("{lead}: {SIGN_AGAIN}"))
            .about(path)
    }

    /// The newest commit that holds a wanted version of a record.
    pub(super) fn commit_with_record(
        self,
        path: &RepoPath,
        is_wanted: impl Fn(&Record) -> bool,
    ) -> Result<Option<CommitId>> {
        let Some(repo) = self.repo.filter(|_| !self.tips.is_empty()) else {
            return Ok(None);
        };
        let mut candidates = Vec::from_iter(self.tips.iter().take(2).copied());
        for commit in repo.commits(self.tips, &[], &[path])? {
            candidates.push(commit);
            // The parent of the commit that dropped it has the newest text too.
            let parents = repo.parents(commit)?.into_iter();
            candidates.extend(parents.filter(|parent| repo.has_commit(*parent)));
        }
        for commit in candidates {
            let files = repo.tree_of(Some(commit))?;
            if let Some(entry) = files.entry(path)?
                && files
                    .record(path, &entry)?
                    .is_ok_and(|record| is_wanted(&record))
            {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }

    fn is_committed(self, path: &RepoPath) -> Result<bool> {
        match self.project {
            Some(project) => project.committed()?.has(path),
            None => Ok(true),
        }
    }
}

fn fails(verdict: &Verdict, wanted: &Unit) -> bool {
    let mut violations = verdict.violations.iter();
    violations.any(|violation| matches!(violation, Violation::Unit { unit, .. } if unit == wanted))
}
