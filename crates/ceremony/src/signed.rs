//! Signing what was confirmed, and asking the gate what those signatures come to.

use base::error::{Error, Result, Violation};
use format::{Fingerprint, Policy, Statement, StatementId};
use ledger::{Ledger, Quorum, Trust};
use signing::SigningKey;

use crate::ground::signatures_of;
use crate::review::{Confirmed, Review};

/// A review whose records hold their new signatures. Nothing is on the disk yet.
pub struct Signed<'a> {
    pub(crate) review: Review<'a>,
    /// What counts once the records are written.
    pub(crate) trust: Trust,
}

impl<'a> Confirmed<'a> {
    /// `wanted` names a key. With none, one of the signer's own is taken, and for a root each one.
    pub fn sign(self, wanted: Option<&str>) -> Result<Signed<'a>> {
        let mut review = self.0;
        let id = review.main.record.id;
        let signed = signers_of(&ledger_of(&review), id);
        let mut keys = keys_for(&review, wanted, &signed)?;
        keys.retain(|key| !signed.contains(key.fingerprint()));
        for key in &keys {
            key.sign(&mut review.main.record)?;
        }
        if keys.is_empty() && signed.is_empty() {
            keys.extend(root_signed_by_a_program(&mut review));
        }
        sign_followers(&mut review, &keys)?;

        let ledger = ledger_of(&review);
        let counted = signers_of(&ledger, id);
        let mut used = keys.iter().map(SigningKey::fingerprint);
        if let Some(key) = used.find(|key| !counted.contains(key)) {
            let number = review.id();
            let message = format!("what your key made is not a signer's signature of {number}");
            let help = format!("publish your key as it is today: skill-patch signers add {key}");
            return Err(Error::new(Violation::Signature, message).help(help));
        }
        // Typing a passphrase takes time too.
        review.require_unchanged()?;
        let root = match review.statement().is_root() {
            true => id,
            false => review.ground.trust()?.root(),
        };
        let trust = Trust::new(ledger, root);
        Ok(Signed { review, trust })
    }
}

impl Review<'_> {
    /// Nobody should type a phrase only to hear that they cannot sign.
    pub fn require_key(&self, wanted: Option<&str>) -> Result<()> {
        keys_for(self, wanted, &[]).map(drop)
    }
}

impl Signed<'_> {
    /// Whether the main statement is in force once it is written.
    pub(crate) fn is_live(&self) -> bool {
        self.trust.is_in_force(self.review.main.record.id)
    }

    pub(crate) fn counts(&self) -> bool {
        self.trust.counted().contains(&self.review.main.record.id)
    }

    pub(crate) fn signers(&self) -> Vec<Fingerprint> {
        signers_of(self.trust.ledger(), self.review.main.record.id)
    }
}

fn keys_for(
    review: &Review,
    wanted: Option<&str>,
    signed: &[Fingerprint],
) -> Result<Vec<SigningKey>> {
    let (repo, statement) = (&review.ground.project.repo, review.statement());
    let mut policies = review.ground.policies(&statement.under);
    if statement.is_root() {
        policies.extend(&statement.policy);
        let keys = SigningKey::all(repo, &policies, wanted)?;
        // Whoever sets a repository up for another person's key leaves the root for them to sign.
        let may_leave_a_draft = statement.migrates.is_none() && wanted.is_none();
        if !keys.is_empty() || may_leave_a_draft {
            return Ok(keys);
        }
    }
    let narrowed = Vec::from_iter(policies.iter().map(|policy| narrowed(policy, statement)));
    let key = SigningKey::choose(repo, &Vec::from_iter(&narrowed), wanted, signed);
    let has_owners = policies.iter().any(|one| !one.settings.owners.is_empty());
    Ok(vec![key.map_err(|error| match has_owners {
        true => error.note(who_may_sign(&narrowed)),
        false => error,
    })?])
}

/// A policy that lists only those whose signatures bring a statement nearer to counting.
fn narrowed(policy: &Policy, statement: &Statement) -> Policy {
    let quorums = Quorum::ways(policy, statement).into_iter().flatten();
    let mut narrowed = policy.clone();
    narrowed.signers = quorums.flat_map(|quorum| quorum.signers).collect();
    narrowed
}

fn who_may_sign(policies: &[Policy]) -> String {
    let signers = policies.iter().flat_map(|policy| &policy.signers);
    let signers = Vec::from_iter(signers.map(ToString::to_string)).join(", ");
    format!("some paths have owners of their own, and this is for {signers} to sign")
}

/// They are under the new policy, so a signer whom that removes cannot sign them.
fn sign_followers(review: &mut Review, keys: &[SigningKey]) -> Result<()> {
    let Some(policy) = &review.main.record.statement.policy else {
        return Ok(());
    };
    let listed = policy.everyone();
    let ledger = ledger_of(review);
    for follower in &mut review.followers {
        let signed = signers_of(&ledger, follower.record.id);
        for key in keys {
            if listed.contains(key.fingerprint()) && !signed.contains(key.fingerprint()) {
                key.sign(&mut follower.record)?;
            }
        }
    }
    review
        .followers
        .retain(|part| !part.record.signatures.is_empty());
    Ok(())
}

fn ledger_of(review: &Review) -> Ledger {
    let records = review.parts().map(|part| &part.record);
    review.ground.ledger_with(records)
}

/// Those whose signatures of a statement are sound, in the order of the record.
fn signers_of(ledger: &Ledger, id: StatementId) -> Vec<Fingerprint> {
    let mut signers = Vec::new();
    for signature in signatures_of(ledger, id) {
        if !signers.contains(&signature.signer) {
            signers.push(signature.signer.clone());
        }
    }
    signers
}

/// Only trying tells whether such a program holds the key. If it does not, the root stays a draft.
fn root_signed_by_a_program(review: &mut Review) -> Option<SigningKey> {
    let policy = review.statement().policy.as_ref()?;
    let key = SigningKey::behind_a_program(&review.ground.project.repo, &[policy], None)?;
    let signed = key.sign(&mut review.main.record);
    signed
        .inspect_err(system::terminal::warn)
        .ok()
        .map(|()| key)
}
