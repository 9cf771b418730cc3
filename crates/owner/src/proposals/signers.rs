//! Who has signed a proposal: in its record, or with plain gpg beside its file.

use base::error::Result;
use base::{limits, text};
use format::{Fingerprint, Policy, Proposal, ProposalName, StatementId, Time};
use gate::{Question, Snapshot, Sound, Verifier};
use keys::Signature;
use serde::Serialize;

use super::store::Store;

/// A listed signer whose signature is sound.
#[derive(Clone, Serialize)]
pub struct Signer {
    pub fingerprint: Fingerprint,
    pub name: String,
    pub signed_at: Time,
    /// They signed the proposal's file with plain gpg, so no program of ours showed it to them.
    #[serde(skip)]
    pub signed_the_file: bool,
}

impl Store<'_> {
    /// The signers of a statement, each once, in the order of their dates.
    pub fn signers(&self, id: StatementId) -> Vec<Signer> {
        let Some(entry) = self.trust.and_then(|trust| trust.ledger().get(&id)) else {
            return Vec::new();
        };
        let mut signers = Vec::from_iter(entry.signatures.iter().map(|signature| Signer {
            fingerprint: signature.signer.clone(),
            name: self.name_of(&signature.signer, signature.policy),
            signed_at: signature.on_file_since.unwrap_or(entry.statement.made),
            signed_the_file: signature.on_file_since.is_some(),
        }));
        // Of one signer's signatures, that from a ceremony is kept, and else the earliest.
        signers.sort_by_key(|own| (own.fingerprint.clone(), own.signed_the_file, own.signed_at));
        signers.dedup_by_key(|signer| signer.fingerprint.clone());
        signers.sort_by_key(|signer| signer.signed_at);
        signers
    }

    /// A signer's name, as a policy publishes it.
    fn name_of(&self, signer: &Fingerprint, policy: StatementId) -> String {
        let policy = self.policy_in(policy).into_iter();
        let mut published = policy.flat_map(|policy| self.checker.published(&policy.keyring).keys);
        let own = published.find(|key| key.primary == *signer);
        own.map_or("a former signer".to_owned(), |key| key.name)
    }

    /// Those who made the `.asc` beside a draft.
    pub(super) fn signers_beside(&self, proposal: &Proposal) -> Result<Vec<Signer>> {
        Ok(match self.signature_beside(&proposal.name)? {
            Some(signature) => self.signers_of_file(&proposal.bytes, &signature),
            None => Vec::new(),
        })
    }

    pub(super) fn signature_beside(&self, name: &ProposalName) -> Result<Option<Vec<u8>>> {
        let (live, path) = (self.project.live()?, name.signature_path());
        let Some(entry) = live.entry(&path)? else {
            return Ok(None);
        };
        let bytes = live.small_file(&path, &entry, limits::SIGNATURE_BYTES)?;
        Ok(bytes.as_deref().map(with_plain_lines))
    }

    /// The present signers who made a detached signature of a file, with keys that are valid today.
    pub(super) fn signers_of_file(&self, file: &[u8], signature: &[u8]) -> Vec<Signer> {
        let Some((id, policy)) = self.present_policy() else {
            return Vec::new();
        };
        let keys = gate::keys_of(policy, &self.project.verifier);
        let question = Question {
            policy: id,
            keyring: &policy.keyring,
            message: file,
            signature,
        };
        let (verifier, now) = (&self.project.verifier, self.project.now);
        let answers = verifier.check(&[question]).into_iter().flatten();
        answers
            .filter_map(|Sound { key, made }| {
                let key = keys.get(&key).filter(|key| key.is_valid_at(now))?;
                Some(Signer {
                    fingerprint: key.signer.clone(),
                    name: self.name_of(&key.signer, id),
                    signed_at: made?,
                    signed_the_file: true,
                })
            })
            .collect()
    }

    fn present_policy(&self) -> Option<(StatementId, &Policy)> {
        let id = *self.trust?.current().first()?;
        Some((id, self.policy_in(id)?))
    }

    /// Why the `.asc` beside a proposal is no signer's signature of it, if there is one.
    pub fn objections_beside(&self, name: &ProposalName) -> Result<Vec<String>> {
        Ok(self.examine_beside(name)?.iter().map(objection).collect())
    }

    /// Whether the `.asc` beside a proposal is of a known key, and was made over other text.
    pub(super) fn breaks_signature_beside(&self, name: &ProposalName) -> bool {
        matches!(self.examine_beside(name).as_deref(), Ok([Signature::Bad]))
    }

    /// Why a detached signature is no signer's.
    pub(super) fn objections(&self, file: &[u8], signature: &[u8]) -> Vec<String> {
        Vec::from_iter(self.examine(file, signature).iter().map(objection))
    }

    fn examine_beside(&self, name: &ProposalName) -> Result<Vec<Signature>> {
        Ok(match (self.bytes_of(name)?, self.signature_beside(name)?) {
            (Some(file), Some(signature)) if self.signers_of_file(&file, &signature).is_empty() => {
                self.examine(&file, &signature)
            }
            _ => Vec::new(),
        })
    }

    fn examine(&self, file: &[u8], signature: &[u8]) -> Vec<Signature> {
        match self.present_policy() {
            Some((_, policy)) => self.checker.examine(&policy.keyring, file, signature),
            None => Vec::new(),
        }
    }
}

fn objection(signature: &Signature) -> String {
    match signature {
        Signature::Sound(Sound { key, .. }) => {
            format!("key {key} is not a listed signer's, or has expired or been revoked")
        }
        Signature::UnknownKey(key) => format!("key {key} is not published in {}", Policy::KEYS),
        Signature::UnfitKey(why) => why.clone(),
        Signature::Bad => "a signature is damaged, or was made over other text".to_owned(),
    }
}

/// An armoured signature as gpg wrote it, whatever an editor or a mail program made of its lines.
pub(super) fn with_plain_lines(signature: &[u8]) -> Vec<u8> {
    let Ok(armoured) = text::decode(signature) else {
        return signature.to_vec();
    };
    let lines = armoured.trim().lines();
    String::from_iter(lines.flat_map(|line| [line.trim_end(), "\n"])).into_bytes()
}
