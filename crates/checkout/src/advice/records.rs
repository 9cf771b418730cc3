//! The words for a record that is damaged, lost, or signed by a key that may no longer sign.

use base::error::Result;
use format::{Fingerprint, ProposalName, Record, RepoPath, RepoPathBuf, StatementId, Unit};
use gate::{Records, Snapshot, Violation};
use git::CommitId;
use ledger::Loss;

use super::{Advice, quoted};
use crate::texts::fullest;
use crate::{Finding, Rule};

const SIGN_AGAIN: &str = "skill-patch sign --now --reason \"...\"";

impl Advice<'_> {
    pub(super) fn bad_record(self, path: &RepoPath, why: &str) -> Result<Finding> {
        let paths = [path.to_owned()];
        let message = format!("{path} is no record: {why}");
        let mut finding = Finding::error(Rule::BadProposal, &Unit::Path(path.to_owned()), message);
        finding
            .help
            .push(match self.commit_with_record(path, |_| true)? {
                Some(commit) => format!("restore it: {}", self.restore(&commit.short(), &paths)),
                None if self.project.is_some() && !self.is_committed(path)? => {
                    format!(
                        "set it aside: {} stash push --all -- {}",
                        self.git(),
                        quoted(&paths)
                    )
                }
                None => format!("remove it, and commit: {}", self.remove(&paths)),
            });
        if why.contains("statement") {
            finding.help.push(base::version::MAY_BE_NEWER.to_owned());
        }
        Ok(finding.about(paths))
    }

    pub(super) fn altered_proposal(self, name: &ProposalName) -> Result<Finding> {
        let (path, number) = (name.text_path(), name.id());
        let state = if self.on.case.files.has(&path)? {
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
        let record = self
            .on
            .verdict
            .records
            .all()
            .find(|record| record.name() == *name);
        let source = match record {
            Some(record) => self.source_of_proposal(record)?,
            None => None,
        };
        let help = match source {
            Some(source) => format!("restore it: {}", self.restore(&source, &finding.paths)),
            None => {
                "copy that file from the clone in which it was signed, and commit it".to_owned()
            }
        };
        Ok(finding.help(help))
    }

    /// A commit on any branch, or else a tree that a command kept.
    fn source_of_proposal(self, record: &Record) -> Result<Option<String>> {
        if let Some((commit, _)) = self.texts().proposal_of(record)? {
            return Ok(Some(commit.short()));
        }
        let kept = self
            .project
            .and_then(|project| project.written_for(&record.name()));
        Ok(kept.and_then(|tree| tree.id()).map(|id| id.to_string()))
    }

    pub(super) fn lost(self, loss: Loss) -> Result<Finding> {
        let (Loss::Statement(id) | Loss::Mark(id)) = loss;
        let in_base = self.on.case.base.map(Records::read).transpose()?;
        let in_base = in_base.as_ref().and_then(|records| records.by_id.get(&id));
        let before = in_base
            .map(AsRef::as_ref)
            .or_else(|| fullest(self.on.case.history, id));
        let Some(record) = before.or_else(|| self.record(id)) else {
            let message = format!("{} counted before, and does not now", self.title(id));
            return Ok(Finding::error(
                Rule::EvidenceAltered,
                &Unit::Policy,
                message,
            ));
        };
        let (name, is_here) = (
            record.name(),
            self.on.verdict.records.by_id.contains_key(&id),
        );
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
            let paths = self.to_bring_back(record, commit)?;
            finding.help.push(format!(
                "bring it back, and commit: {}",
                self.restore(&commit.short(), &paths)
            ));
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
        let Some(repo) = self.on.repo else {
            return Ok(Vec::new());
        };
        let (then, verdict) = (repo.tree_of(Some(commit))?, self.on.verdict);
        let mut paths = vec![record.name().record_path()];
        paths.extend(
            then.has(&record.name().text_path())?
                .then(|| record.name().text_path()),
        );
        let policy = record.statement.policy.as_ref().map(|_| &Unit::Policy);
        for unit in record.statement.changes.keys().chain(policy) {
            let fails = |violation: &Violation| matches!(violation, Violation::Unit { unit: own, .. } if own == unit);
            if verdict.trust.is_none() || verdict.violations.iter().any(fails) {
                continue;
            }
            let old = verdict.layout.entries(unit, &then)?;
            let new = verdict.layout.entries(unit, self.on.case.files)?;
            let all = format::Paths::from_iter(old.keys().chain(new.keys()).cloned());
            paths.extend(
                all.into_iter()
                    .filter(|path| old.get(path) != new.get(path)),
            );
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
        Finding::error(
            Rule::BadSignature,
            &unit,
            format!("{} {why}", self.title(id)),
        )
        .notes(["whoever holds such a key can date a signature as they like".to_owned()])
        .help(format!(
            "take in the default branch, and then the Owner signs the text again: {SIGN_AGAIN}"
        ))
        .about(path)
    }

    /// The newest commit that holds a wanted version of a record.
    pub(super) fn commit_with_record(
        self,
        path: &RepoPath,
        is_wanted: impl Fn(&Record) -> bool,
    ) -> Result<Option<CommitId>> {
        let Some(repo) = self.on.repo.filter(|_| !self.on.tips.is_empty()) else {
            return Ok(None);
        };
        let mut candidates = Vec::from_iter(self.on.tips.iter().take(2).copied());
        for commit in repo.commits(self.on.tips, &[], &[path])? {
            candidates.push(commit);
            // The parent of the commit that dropped it has the newest text too.
            candidates.extend(
                repo.parents(commit)?
                    .into_iter()
                    .filter(|parent| repo.has_commit(*parent)),
            );
        }
        for commit in candidates {
            let files = repo.tree_of(Some(commit))?;
            if let Some(entry) = files.entry(path)?
                && gate::read_record(&files, path, &entry)?.is_ok_and(|record| is_wanted(&record))
            {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }

    fn is_committed(self, path: &RepoPath) -> Result<bool> {
        match self.project {
            Some(project) => project.repo.tree_of(project.head)?.has(path),
            None => Ok(true),
        }
    }
}
