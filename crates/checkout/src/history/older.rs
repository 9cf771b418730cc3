//! Searching a history that began in format 1 or 2 for what a migration must answer to.

use std::collections::{BTreeSet, HashSet};

use base::error::Result;
use base::limits;
use format::older::{Filed, State, repository_in};
use format::{
    Digest, FOLDER, Policy, ProposalName, RepoPath, SHADOW_SUFFIX, Settings, Status, Unit,
};
use gate::migration::{Past, Start, filed_at, filed_in, is_older};
use gate::{Class, Entries, Layout, Snapshot};
use git::{CommitId, Repo, Tree};

use crate::stated::has_records;
use crate::{Finding, Rule};

const PATHS: [&RepoPath; 4] = [FOLDER, Policy::SIGNERS, Policy::SETTINGS, Policy::KEYS];

/// `None` unless a commit behind `tips` began a policy with no signed root.
pub(crate) fn past(repo: &Repo, tips: &[CommitId]) -> Result<Option<Past>> {
    Ok(search(repo, tips)?.map(|(past, _)| past))
}

/// The same, with the commit of each start.
pub fn search(repo: &Repo, tips: &[CommitId]) -> Result<Option<(Past, Vec<CommitId>)>> {
    let mut past = Past::default();
    let mut starts = Vec::new();
    let mut seen = HashSet::new();
    let mut last = repo.tree_of(None)?;
    let mut began = HashSet::new();
    for (commit, parents) in repo.changes_in_order(tips, &PATHS)? {
        let files = repo.tree_of(Some(commit))?;
        if parents.iter().any(|parent| began.contains(parent)) {
            began.insert(commit);
        } else if is_older(&files)? {
            began.insert(commit);
            if !has_records(&files)? {
                past.starts.push(start_at(&files)?);
                starts.push(commit);
            }
        }
        for (path, entry) in Layout::default().entries(&Unit::Policy, &files)? {
            if seen.insert(entry.id.clone())
                && files.size(&path, &entry)? <= limits::SMALL_FILE_BYTES as u64
            {
                let file = files.file(&path, &entry)?;
                past.policy_files.insert(file.digest, file);
            }
        }
        for filed in changed_since(&last, &files)? {
            match filed.state.status {
                Status::Promoted => add(&mut past.promoted, filed),
                Status::Retired => _ = past.retired.insert(filed.name()),
                _ => {}
            }
        }
        last = files;
    }
    Ok((!starts.is_empty()).then_some((past, starts)))
}

/// Refuses a range that would change what the older history says of the policy. That approves
/// nothing once there is a root, but every clone without a pin would then doubt the root.
pub(crate) fn rewritten_by(repo: &Repo, base: CommitId, tip: CommitId) -> Result<Option<Finding>> {
    let (held, cut_at) = (repo.tree_of(Some(base))?, repo.cut_at()?);
    for commit in repo.commits(&[tip], &[base], &PATHS)? {
        if !cut_at.contains(&commit) && rewrites(repo, commit, &held)? {
            let message = "this brings in a policy of format 1 or 2, or a change to one";
            let finding = Finding::error(Rule::UntrustedRoot, &Unit::Policy, message)
                .help("copy the work, without its history, to a new branch");
            return Ok(Some(Finding {
                commit: Some(commit),
                ..finding
            }));
        }
    }
    Ok(None)
}

/// Whether a commit begins an older policy, or ends a change to one otherwise than `base` has it.
fn rewrites(repo: &Repo, commit: CommitId, base: &Tree) -> Result<bool> {
    let (files, parents) = (repo.tree_of(Some(commit))?, repo.parents(commit)?);
    let mut had_policy = false;
    for parent in &parents {
        had_policy |= is_older(&repo.tree_of(Some(*parent))?)?;
    }
    if !had_policy && is_older(&files)? && !has_records(&files)? {
        return Ok(true);
    }
    for filed in changed_since(&repo.tree_of(parents.first().copied())?, &files)? {
        if filed.state.status.is_final() && filed.changes(&Unit::Policy) {
            let name = &filed.proposal.name;
            for path in [name.text_path(), State::path(name)] {
                if files.entry(&path)? != base.entry(&path)? {
                    return Ok(true);
                }
            }
        }
    }
    Ok(false)
}

/// The proposals whose text or state differs, by their numbers.
fn changed_since(last: &Tree, files: &Tree) -> Result<Vec<Filed>> {
    let changed = files
        .subtree(FOLDER)?
        .files_not_in(&last.subtree(FOLDER)?)?;
    let names = changed
        .iter()
        .filter_map(|(name, _)| ProposalName::of_file(name));
    let mut all = Vec::new();
    for name in BTreeSet::from_iter(names) {
        all.extend(filed_at(files, &State::path(&name))?);
    }
    Ok(all)
}

/// A second copy only adds its signatures, so a copy without them cannot hide a proposal.
fn add(promoted: &mut Vec<Filed>, filed: Filed) {
    let Some(known) = promoted
        .iter_mut()
        .find(|known| known.proposal.bytes == filed.proposal.bytes)
    else {
        return promoted.push(filed);
    };
    for signature in filed.state.signatures {
        if !known.state.signatures.contains(&signature) {
            known.state.signatures.push(signature);
        }
    }
}

/// A commit as the older gate took it for its root.
pub fn start_at(files: &Tree) -> Result<Start> {
    let policy = Layout::default().content(&Unit::Policy, files)?;
    let repository = match repository_in(&policy) {
        Some(id) => id,
        None => {
            let settings =
                Policy::parse(&policy).map_or(Settings::default(), |policy| policy.settings);
            digest_of_root(files, &Layout::of_older(&settings, files)?)?.to_string()
        }
    };
    let promoted = filed_in(files)?.into_iter().filter(Filed::is_promoted);
    Ok(Start {
        policy,
        repository,
        spent: promoted.map(|filed| filed.name()).collect(),
    })
}

/// How format 2 named a repository whose settings held no id: by the guarded files of its root, and
/// the proposals there that had a signature or a state.
fn digest_of_root(files: &Tree, layout: &Layout) -> Result<Digest> {
    let held = files.find(&|path, mode| {
        let live = RepoPath::new(path.strip_suffix(SHADOW_SUFFIX).unwrap_or(path));
        matches!(
            layout.classify(live, mode),
            Class::Policy | Class::Protected | Class::Litter
        )
    })?;
    let all: Entries = files.list(FOLDER)?;
    let evidence = all.iter().filter(|(path, _)| {
        ProposalName::of_path(path).is_some_and(|name| {
            all.contains_key(&name.signature_path()) || all.contains_key(&State::path(&name))
        })
    });
    let lines = held.iter().chain(evidence).map(|(path, entry)| {
        let (mode, id) = (entry.mode.octal(), hex::encode(&entry.id.0));
        format!("{mode} {id} {path}\0")
    });
    Ok(Digest::of(String::from_iter(lines)))
}
