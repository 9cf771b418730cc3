//! Who signed a proposal of format 1 or 2. This is for readers, and approves nothing.

use base::error::Result;
use checkout::Project;
use format::older::{Signed, State, Terms};
use format::{Keyring, Proposal};
use gate::Verifier;
use keys::{Signature, SignatureChecker};

use crate::proposals::Signer;

/// The sound signatures of an older proposal, by keys that the policy's files still hold.
#[derive(Default)]
pub struct Earlier {
    pub signers: Vec<Signer>,
    /// Why it did not wait, with whoever signed that.
    pub waiver: Option<(String, Vec<Signer>)>,
}

impl Earlier {
    pub fn of(project: &Project, proposal: &Proposal, state: &State) -> Result<Self> {
        let keyring = project.policy()?.keyring;
        let approvals = state.approvals(proposal);
        let signers = signers_of(&keyring, &approvals);
        let mut waivers = Vec::new();
        if let Some(reason) = Terms::of(proposal)?.waiver {
            waivers.push((reason, signers.clone()));
        }
        for waiver in &state.waivers {
            let signers = signers_of(&keyring, &[waiver.signed(proposal)]);
            waivers.push((waiver.reason.clone(), signers));
        }
        let waiver = waivers.into_iter().find(|(_, signers)| !signers.is_empty());
        Ok(Self { signers, waiver })
    }
}

fn signers_of(keyring: &Keyring, all: &[Signed]) -> Vec<Signer> {
    let checker = SignatureChecker::default();
    let (material, published) = (checker.keys(keyring), checker.published(keyring).keys);
    let mut signers = Vec::new();
    for signed in all {
        let answers = checker.examine(keyring, &signed.message, &signed.signature);
        for sound in answers.into_iter().filter_map(Signature::sound) {
            if let Some(listed) = material.iter().find(|listed| listed.key == sound.key)
                && let Some(facts) = published.iter().find(|key| key.primary == listed.signer)
                && let Some(signed_at) = sound.made.or(signed.time)
            {
                signers.push(Signer {
                    name: facts.name.clone(),
                    fingerprint: listed.signer.clone(),
                    signed_at,
                    signed_the_file: true,
                });
            }
        }
    }
    signers
}
