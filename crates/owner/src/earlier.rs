//! Who signed a proposal of format 1 or 2. This is for readers, and approves nothing.

use base::error::Result;
use checkout::Project;
use format::Proposal;
use format::older::{Signed, State, Terms};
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
        let checker = SignatureChecker::default();
        let (material, published) = (checker.keys(&keyring), checker.published(&keyring).keys);
        let signers_of =
            |signed: &Signed| {
                let answers = checker.examine(&keyring, &signed.message, &signed.signature);
                Vec::from_iter(answers.into_iter().filter_map(Signature::sound).filter_map(
                    |sound| {
                        let signer = &material
                            .iter()
                            .find(|listed| listed.key == sound.key)?
                            .signer;
                        Some(Signer {
                            name: published
                                .iter()
                                .find(|facts| facts.primary == *signer)?
                                .name
                                .clone(),
                            fingerprint: signer.clone(),
                            signed_at: sound.made.or(signed.time)?,
                            signed_the_file: true,
                        })
                    },
                ))
            };
        let signers = Vec::from_iter(state.approvals(proposal).iter().flat_map(signers_of));
        let own = Terms::of(proposal)?
            .waiver
            .map(|reason| (reason, signers.clone()));
        let apart = state
            .waivers
            .iter()
            .map(|waiver| (waiver.reason.clone(), signers_of(&waiver.signed(proposal))));
        let waiver = own
            .into_iter()
            .chain(apart)
            .find(|(_, signers)| !signers.is_empty());
        Ok(Self { signers, waiver })
    }
}
