//! Signing what was confirmed, and asking the gate what those signatures come to.

use base::error::{Error, Result, Violation};
use format::{Fingerprint, Policy, Record, StatementId};
use ledger::{Ledger, Trust};

use crate::review::{Confirmed, Review};
use crate::room::require_unchanged;
use signing::SigningKey;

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
        let repo = &review.ground.project.repo;
        let statement = review.main.record.statement.clone();
        let signed = signers_of(&ledger_of(&review), review.main.record.id);
        let under = statement
            .under
            .iter()
            .filter_map(|id| review.ground.record(*id)?.statement.policy.as_ref());
        let policies = match &statement.policy {
            Some(own) if statement.is_root() => vec![own],
            _ => Vec::from_iter(under),
        };
        // Whoever sets a repository up for another person's key leaves the root for them to sign.
        let leaves_a_draft = statement.migrates.is_none() && wanted.is_none();
        let mut keys = match statement.is_root() {
            true => SigningKey::all(repo, &policies, wanted)?,
            false => Vec::new(),
        };
        if keys.is_empty() && !(statement.is_root() && leaves_a_draft) {
            keys.push(SigningKey::choose(repo, &policies, wanted, &signed)?);
        }
        keys.retain(|key| !signed.contains(key.fingerprint()));
        for key in &keys {
            let signature = key.sign(&review.main.record)?;
            review.main.record.signatures.push(signature);
        }
        if let Some(policy) = &statement.policy {
            sign_followers(&mut review, policy, &keys)?;
        }
        let ledger = ledger_of(&review);
        let counted = signers_of(&ledger, review.main.record.id);
        if let Some(key) = keys.iter().find(|key| !counted.contains(key.fingerprint())) {
            let message = format!(
                "what your key made is not a signer's signature of {}",
                review.id()
            );
            let help = format!(
                "publish your key as it is today: skill-patch signers add {}",
                key.fingerprint()
            );
            return Err(Error::new(Violation::Signature, message).help(help));
        }
        // Typing a passphrase takes time too.
        require_unchanged(&review)?;
        let root = match statement.is_root() {
            true => review.main.record.id,
            false => review.ground.trust()?.root(),
        };
        Ok(Signed {
            trust: Trust::new(ledger, root),
            review,
        })
    }
}

/// They are under the new policy, so a signer whom that removes cannot sign them.
fn sign_followers(review: &mut Review, policy: &Policy, keys: &[SigningKey]) -> Result<()> {
    let ledger = ledger_of(review);
    for follower in &mut review.followers {
        let signed = signers_of(&ledger, follower.record.id);
        for key in keys {
            if policy.signers.contains(key.fingerprint()) && !signed.contains(key.fingerprint()) {
                let signature = key.sign(&follower.record)?;
                follower.record.signatures.push(signature);
            }
        }
    }
    review
        .followers
        .retain(|follower| !follower.record.signatures.is_empty());
    Ok(())
}

fn ledger_of(review: &Review) -> Ledger {
    let records: Vec<&Record> = review.parts().map(|part| &part.record).collect();
    review.ground.ledger_with(&records)
}

/// Those whose signatures of a statement are sound, in the order of the record.
pub(crate) fn signers_of(ledger: &Ledger, id: StatementId) -> Vec<Fingerprint> {
    let mut signers = Vec::new();
    for signature in ledger
        .get(&id)
        .into_iter()
        .flat_map(|entry| &entry.signatures)
    {
        if !signers.contains(&signature.signer) {
            signers.push(signature.signer.clone());
        }
    }
    signers
}
