//! Following the policy of format 1 or 2 from its first version to its last, by signed proposals.

use std::collections::{BTreeMap, BTreeSet};

use format::older::{Filed, Signed, name_of};
use format::{Content, Digest, File, Policy, StatementId, Time, Unit};

use crate::violation::Fault;
use crate::{Question, Sound, Verifier, keys_of};

/// What a history holds of the older formats. The files of its tip would not do: a signer who was
/// removed could delete the proposal that removed them.
#[derive(Clone, Debug, Default)]
pub struct Past {
    pub starts: Vec<Start>,
    /// Each proposal that a commit called promoted, oldest first.
    pub promoted: Vec<Filed>,
    /// The names of those that a commit called retired.
    pub retired: BTreeSet<Digest>,
    /// Every version of each of the policy's files, since an adoption holds only their hashes.
    pub policy_files: BTreeMap<Digest, File>,
}

/// A commit that the older gate took as it stood.
#[derive(Clone, Debug)]
pub struct Start {
    pub policy: Content,
    /// What a proposal of format 2 had to name.
    pub repository: String,
    /// The names of the proposals that it held as promoted. It stood in for them.
    pub spent: BTreeSet<Digest>,
}

impl Past {
    /// The policy that was in force at the end.
    pub fn last_policy(&self, start: &Start, verifier: &dyn Verifier) -> Result<Policy, Fault> {
        let mut policy = Policy::parse(&start.policy).map_err(|_| Fault::Policy)?;
        let mut names = &start.spent | &[name_of(&Unit::Policy, &start.policy)].into();
        let mut since = None;
        let (mut landed, mut replaced, mut left_over) = (Vec::new(), Vec::new(), Vec::new());
        let changes = self
            .promoted
            .iter()
            .filter(|filed| filed.changes(&Unit::Policy));
        for filed in changes.filter(|filed| !start.spent.contains(&filed.name())) {
            let new = self.result(filed, &policy);
            let signed = signed_at(filed, &policy, new.as_ref(), verifier);
            // Format 1 does not say what it replaces, so only its date shows that it is next.
            let is_next = match filed
                .part(&Unit::Policy)
                .and_then(|part| part.follows.as_ref())
            {
                Some(follows) => !follows.is_disjoint(&names),
                None => since <= signed,
            };
            match new.filter(|_| is_next && signed.is_some() && self.could_land(filed, start)) {
                Some(new) if could_follow_a_forgery(filed, &policy, &new, &landed, verifier) => {
                    return Err(Fault::Fork(filed.proposal.name.clone()));
                }
                Some(new) => {
                    landed.push(filed);
                    replaced.push(std::mem::replace(&mut policy, new));
                    (names, since) = ([filed.name()].into(), signed);
                }
                None => left_over.push(filed),
            }
        }
        // Whoever can commit can put a proposal out of order, or call it retired. That must not
        // undo it, so nothing that was signed is ever passed over.
        let versions = || replaced.iter().chain([&policy]);
        left_over.retain(|filed| {
            versions().any(|version| self.is_signed_under(filed, version, verifier))
        });
        match left_over.first() {
            Some(filed) => Err(Fault::Fork(filed.proposal.name.clone())),
            None => Ok(policy),
        }
    }

    /// Whether a proposal is for this repository, and was never retired.
    pub fn could_land(&self, filed: &Filed, start: &Start) -> bool {
        let repository = filed.terms.repository.as_ref();
        repository.is_none_or(|id| *id == start.repository) && !self.retired.contains(&filed.name())
    }

    fn is_signed_under(&self, filed: &Filed, policy: &Policy, verifier: &dyn Verifier) -> bool {
        signed_at(filed, policy, self.result(filed, policy).as_ref(), verifier).is_some()
    }

    fn result(&self, filed: &Filed, old: &Policy) -> Option<Policy> {
        let mut new = filed.result(&Unit::Policy, old.files())?;
        for file in new.files.values_mut().filter(|file| file.bytes.is_none()) {
            file.bytes = self.policy_files.get(&file.digest)?.bytes.clone();
        }
        Policy::parse(&new).ok()
    }
}

/// A change that states no digests does not show which policy its signer read. So whoever it
/// removes could date a change of their own before it, and all earlier ones must stand without them.
fn could_follow_a_forgery(
    filed: &Filed,
    old: &Policy,
    new: &Policy,
    earlier: &[&Filed],
    verifier: &dyn Verifier,
) -> bool {
    let mut without_removed = old.clone();
    without_removed.signers = &old.signers & &new.signers;
    let mut earlier = earlier.iter();
    filed.part(&Unit::Policy).is_none()
        && without_removed.signers != old.signers
        && earlier.any(|earlier| signed_at(earlier, &without_removed, None, verifier).is_none())
}

/// When an older proposal had enough signers for a policy, if it has. One that brings a `new`
/// policy may be signed by a listed key that this renews.
pub fn signed_at(
    filed: &Filed,
    policy: &Policy,
    new: Option<&Policy>,
    verifier: &dyn Verifier,
) -> Option<Time> {
    if filed.proposal.header.format() < policy.settings.min_format {
        return None;
    }
    let mut times = signers_of(
        &filed.state.approvals(&filed.proposal),
        policy,
        new,
        verifier,
    );
    times.sort();
    times
        .get(policy.settings.threshold.checked_sub(1)?)
        .copied()
}

/// For each signer who made one of some signatures, the time of their first.
pub fn signers_of(
    all: &[Signed],
    policy: &Policy,
    new: Option<&Policy>,
    verifier: &dyn Verifier,
) -> Vec<Time> {
    let listed = keys_of(policy, verifier);
    let renewed = new.map(|new| keys_of(new, verifier)).unwrap_or_default();
    let questions = Vec::from_iter(all.iter().map(|signed| Question {
        policy: StatementId(policy.files().digest()),
        keyring: &policy.keyring,
        message: &signed.message,
        signature: &signed.signature,
    }));
    let mut first = BTreeMap::new();
    for (answers, signed) in verifier.check(&questions).into_iter().zip(all) {
        for Sound { key, made } in answers {
            if let (Some(listing), Some(made)) = (listed.get(&key), made.or(signed.time))
                && renewed
                    .get(&key)
                    .into_iter()
                    .chain([listing])
                    .any(|key| key.is_valid_at(made))
            {
                let time = first.entry(&listing.signer).or_insert(made);
                *time = made.min(*time);
            }
        }
    }
    first.into_values().collect()
}
