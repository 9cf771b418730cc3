//! What a root must be, where the repository was of format 1 or 2 before it.
//!
//! Anyone can make a root, and those formats had none to pin it against. So it must have the
//! signers that the repository had: those of a range's base, or else those to whom signed proposals
//! lead from the first policy. The text that it approves is then their word, as in any statement.

use std::collections::BTreeSet;

use base::error::Result;
use base::limits::{PROPOSAL_BYTES, SMALL_FILE_BYTES};
use format::older::{Filed, State};
use format::{Content, Digest, FOLDER, Migration, Policy, ProposalName, RepoPath, SHADOW_SUFFIX};
use format::{Statement, Unit};
use ledger::{Ids, Trust};

use crate::earlier::{Earlier, Rooted};
pub use crate::older_policies::{Past, Start, signed_at, signers_of};
pub use crate::violation::Fault;
use crate::{Case, Layout, Snapshot, Verifier, keys_of, present_policy, units_in};

const PYTHON_HOOK: &RepoPath = RepoPath::new(".claude/hooks/check_skill_patch_sentinel.py");

/// Whether files that hold no root have a policy of format 1 or 2. The Python tool kept its
/// signers in the same file and enforced nothing, so beside its hook that takes settings too.
pub fn is_older(files: &dyn Snapshot) -> Result<bool> {
    let Some(entry) = files.entry(Policy::SIGNERS)? else {
        return Ok(false);
    };
    let list = files.small_file(Policy::SIGNERS, &entry, SMALL_FILE_BYTES)?;
    let lists_nobody =
        list.is_some_and(|list| Policy::parse_signers(&list).is_ok_and(|all| all.is_empty()));
    Ok(!lists_nobody && (files.has(Policy::SETTINGS)? || !files.has(PYTHON_HOOK)?))
}

/// What is wrong with a root that nobody chose.
pub(crate) fn fault(case: &Case, rooted: &Rooted, earlier: &Earlier) -> Result<Option<Fault>> {
    let trust = &rooted.trust;
    let id = trust.root();
    let Some(root) = trust.ledger().get(&id).map(|entry| &entry.statement) else {
        return Ok(None);
    };
    let is_remembered = case.remembered == Some(id);
    if let Some(base) = case.base {
        let is_in_base = earlier.base_roots().contains(&id);
        let fault = match rooted.base.as_ref().filter(|_| is_in_base) {
            Some(_) if is_remembered => None,
            Some(held) => was_planted(held, trust, base, case.verifier)?.then_some(Fault::Planted),
            None if is_older(base)? => against_base(case, root, base, earlier)?,
            None => is_by_strangers(trust, base)?.then_some(Fault::Policy),
        };
        if fault.is_some() || is_in_base {
            return Ok(fault);
        }
    }
    let past = case.older.filter(|_| !is_remembered);
    Ok(past.and_then(|past| against_history(root, past, case.verifier).err()))
}

/// Anyone can add a file with the name of the Python tool's hook. So where a base lists signers,
/// in whatever format, one of them must have signed the root.
fn is_by_strangers(trust: &Trust, base: &dyn Snapshot) -> Result<bool> {
    let listed = policy_in(base)?.map(|policy| policy.signers);
    let root = trust.ledger().get(&trust.root());
    let mut signatures = root.into_iter().flat_map(|root| &root.signatures);
    Ok(listed.is_some_and(|listed| {
        !listed.is_empty() && !signatures.any(|signature| listed.contains(&signature.signer))
    }))
}

fn against_history(
    root: &Statement,
    past: &Past,
    verifier: &dyn Verifier,
) -> std::result::Result<(), Fault> {
    let (Some(_), Some(policy)) = (&root.migrates, &root.policy) else {
        return Err(Fault::NoMigration);
    };
    // Whoever merges in a second history adds a start, so the root must follow from each.
    for start in &past.starts {
        if !continues(policy, &past.last_policy(start, verifier)?, verifier) {
            return Err(Fault::Policy);
        }
    }
    Ok(())
}

fn against_base(
    case: &Case,
    root: &Statement,
    base: &dyn Snapshot,
    earlier: &Earlier,
) -> Result<Option<Fault>> {
    let is_remembered = case.remembered == Some(root.id());
    let is_on_default = earlier.default_roots().contains(&root.id());
    // The receiver has let it in before, and now another branch takes it.
    if is_on_default && is_remembered && case.is_push {
        return Ok(None);
    }
    let old = policy_in(base)?;
    let policy = root.policy.as_ref().zip(old);
    let Some((policy, _)) = policy.filter(|(new, old)| continues(new, old, case.verifier)) else {
        return Ok(Some(Fault::Policy));
    };
    let Some(migration) = &root.migrates else {
        // A base that `init` left with a root for others to sign was never of an older format.
        let was_drafted = base.has(&root.name.ending_in(root.id()).record_path())?;
        return Ok((!was_drafted).then_some(Fault::NoMigration));
    };
    // Another branch that takes the migration from the default branch is behind it.
    if is_on_default {
        return Ok(None);
    }
    let layout = Layout::of(&policy.settings, base)?;
    for unit in &migration.carried {
        let held = without_shadows(&layout.content(unit, base)?).digest_as(unit);
        if root
            .changes
            .get(unit)
            .is_none_or(|change| change.digest != held)
        {
            return Ok(Some(Fault::Carried(unit.clone())));
        }
    }
    left_out_revocation(migration, base)
}

fn left_out_revocation(migration: &Migration, base: &dyn Snapshot) -> Result<Option<Fault>> {
    let mut revocations = filed_in(base)?.into_iter().filter(Filed::is_revocation);
    let left_out = revocations.find(|filed| {
        !migration
            .revocations
            .contains(&Digest::of(&filed.proposal.bytes))
    });
    Ok(left_out.map(|filed| Fault::Revocation(filed.proposal.name)))
}

/// The older gate let anyone commit a record. So a base's root is no pin if it would let other keys
/// sign than the policy's files there list, or approve other text there without them.
fn was_planted(
    held: &Trust,
    tip: &Trust,
    base: &dyn Snapshot,
    verifier: &dyn Verifier,
) -> Result<bool> {
    let (Some(own), Some(listed)) = (present_policy(held), policy_in(base)?) else {
        return Ok(false);
    };
    let threshold = listed.settings.threshold;
    if own.settings.threshold < threshold || brings_keys(own, &listed, verifier) {
        return Ok(true);
    }
    if is_adopted(held.current(), tip, &listed, verifier) {
        return Ok(false);
    }
    // Anyone can hand their own root over to the listed keys, and in the same breath approve text,
    // or guard less.
    if *own != listed {
        return Ok(true);
    }
    let units = units_in(base, &Layout::of_older(&listed.settings, base)?, Some(held))?;
    Ok(units.iter().any(|(unit, found)| {
        let mut heads = held.heads().get(unit).into_iter().flatten();
        let is_held = heads.any(|head| {
            held.change(*head, unit)
                .is_some_and(|change| change.digest == found.digest)
        });
        !is_held && *unit != Unit::Policy
    }))
}

/// Whether enough of the listed signers have signed the base's newest policy, or a statement under
/// it. A signature by plain gpg does not show that, since no program looked at the root for it.
fn is_adopted(newest: &Ids, tip: &Trust, listed: &Policy, verifier: &dyn Verifier) -> bool {
    let keys = keys_of(listed, verifier);
    let statements = tip.ledger().iter();
    statements
        .filter(|(id, entry)| newest.contains(id) || entry.statement.under == *newest)
        .any(|(_, entry)| {
            let signers = entry
                .signatures
                .iter()
                .filter(|signature| signature.on_file_since.is_none())
                .filter_map(|signature| Some(&keys.get(&signature.key)?.signer));
            BTreeSet::from_iter(signers).len() >= listed.settings.threshold
        })
}

/// Whether a policy is an older one, but for keys that were renewed or revoked. A key that has
/// expired could not sign the migration otherwise.
pub fn continues(new: &Policy, old: &Policy, verifier: &dyn Verifier) -> bool {
    let settings = |policy: &Policy| policy.files().files.get(Policy::SETTINGS).cloned();
    new.signers == old.signers && settings(new) == settings(old) && !brings_keys(new, old, verifier)
}

fn brings_keys(new: &Policy, old: &Policy, verifier: &dyn Verifier) -> bool {
    let known = keys_of(old, verifier);
    keys_of(new, verifier)
        .keys()
        .any(|key| !known.contains_key(key))
}

fn policy_in(files: &dyn Snapshot) -> Result<Option<Policy>> {
    Ok(Policy::parse(&Layout::default().content(&Unit::Policy, files)?).ok())
}

/// The older formats kept a waiting text beside the live one, and did not count it in the unit.
pub fn without_shadows(content: &Content) -> Content {
    content.only(|path, file| !(path.ends_with(SHADOW_SUFFIX) && file.mode.is_regular()))
}

/// The older proposals among some files that have a state.
pub fn filed_in(files: &dyn Snapshot) -> Result<Vec<Filed>> {
    let mut all = Vec::new();
    for path in files.list(FOLDER)?.keys() {
        all.extend(filed_at(files, path)?);
    }
    Ok(all)
}

/// The proposal whose state is at a path. One that cannot be understood never counted.
pub fn filed_at(files: &dyn Snapshot, path: &RepoPath) -> Result<Option<Filed>> {
    let Some(name) = ProposalName::of_path(path).filter(|name| State::path(name) == path) else {
        return Ok(None);
    };
    let read = |path: &RepoPath| match files.entry(path)? {
        Some(entry) => files.small_file(path, &entry, PROPOSAL_BYTES),
        None => Ok(None),
    };
    let both = read(&name.text_path())?.zip(read(path)?);
    Ok(both.and_then(|(text, state)| Filed::read(name, text, &state).ok()))
}
