//! What a verdict takes on trust. These are warnings, and `--strict` makes errors of some.

use std::collections::BTreeSet;

use base::error::Result;
use format::{Digest, Unit};
use gate::{Verifier, present_policy};
use git::{CommitId, Repo};
use ledger::Trust;
use scan::Severity;

use super::span::Span;
use crate::{Finding, Rule};

pub fn make_strict(finding: &mut Finding) {
    if [Rule::Shallow, Rule::OutsideLink].contains(&finding.rule) {
        finding.severity = Severity::Error;
    }
}

pub fn of_plain_folder() -> Finding {
    let message = "this folder has no history, so nothing shows that its files are the newest";
    Finding::warning(Rule::Shallow, &Unit::Policy, message)
        .help("to check that too, run this in a clone of its repository")
}

/// A warning if the clone lacks some of a span's own commits. What is older than a base is not needed.
pub fn of_shallow_clone(repo: &Repo, span: Span) -> Result<Option<Finding>> {
    let cut_at = repo.cut_at()?;
    if cut_at.is_empty() {
        return Ok(None);
    }
    for commit in repo.commits(&[span.tip()], span.base().as_slice(), &[])? {
        if cut_at.contains(&commit) && !are_behind(repo, &repo.parents(commit)?, span.base()) {
            let message = match span.base() {
                Some(_) => "this clone is shallow, and may lack some commits of the range",
                None => "this clone is shallow, so nothing shows that these files are the newest",
            };
            let finding = Finding::warning(Rule::Shallow, &Unit::Policy, message);
            return Ok(Some(finding.help("fetch the rest: git fetch --unshallow")));
        }
    }
    Ok(None)
}

fn are_behind(repo: &Repo, commits: &[CommitId], base: Option<CommitId>) -> bool {
    let mut commits = commits.iter();
    commits.all(|commit| base.is_some_and(|base| repo.is_ancestor(*commit, base)))
}

/// Revoking a key does not reach back. The policy that publishes the revocation states every unit
/// anew, so what that key had approved, and is still live, is pointed out.
pub fn of_revoked_keys(trust: &Trust, verifier: &dyn Verifier) -> Vec<Finding> {
    let material = present_policy(trust).map(|policy| verifier.keys(&policy.keyring));
    let revoked = material.into_iter().flatten().filter(|key| key.is_revoked);
    let revoked = BTreeSet::from_iter(revoked.map(|key| key.key));
    let mut findings = Vec::new();
    for (id, entry) in trust.ledger() {
        let mut signatures = entry.signatures.iter();
        let Some(signature) = signatures.find(|signature| revoked.contains(&signature.key)) else {
            continue;
        };
        let statement = &entry.statement;
        let mut changes = statement.changes.iter();
        if let Some((unit, _)) = changes.find(|(unit, change)| is_live(trust, unit, change.digest))
            && trust.is_in_force(*id)
            && statement.policy.is_none()
        {
            let (number, signer) = (statement.name.id(), &signature.signer);
            let message = format!("{number} was signed by {signer}, which has since been revoked");
            let help = format!("read it again: skill-patch show {}", statement.name.stem());
            findings.push(Finding::warning(Rule::RevokedSince, unit, message).help(help));
        }
    }
    findings
}

fn is_live(trust: &Trust, unit: &Unit, text: Digest) -> bool {
    let heads = trust.heads().get(unit).into_iter().flatten();
    let mut live = heads.filter_map(|head| trust.change(*head, unit));
    live.any(|change| change.digest == text)
}
