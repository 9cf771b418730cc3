//! Who has signed a proposal: in its record, or with plain gpg beside its file.

use base::error::Result;
use base::{limits, text};
use format::{Fingerprint, Policy, Proposal, ProposalName, StatementId, Time};
use gate::{Question, Snapshot, Sound, Verifier};
use keys::Signature;
use serde::Serialize;

use super::Store;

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
        signers.sort_by_key(|signer| {
            (
                signer.fingerprint.clone(),
                signer.signed_the_file,
                signer.signed_at,
            )
        });
        signers.dedup_by_key(|signer| signer.fingerprint.clone());
        signers.sort_by_key(|signer| signer.signed_at);
        signers
    }

    /// A signer's name, as a policy publishes it.
    pub fn name_of(&self, signer: &Fingerprint, policy: StatementId) -> String {
        let policy = self
            .record(policy)
            .and_then(|record| record.statement.policy.as_ref());
        let published = policy
            .into_iter()
            .flat_map(|policy| self.checker.published(&policy.keyring).keys);
        let mut own = published.filter(|key| key.primary == *signer);
        own.next()
            .map_or("a former signer".to_owned(), |key| key.name)
    }

    /// Those who made the `.asc` beside a draft.
    pub(super) fn signers_beside(&self, proposal: &Proposal) -> Result<Vec<Signer>> {
        let signature = self.signature_beside(&proposal.name)?;
        Ok(signature.map_or(Vec::new(), |signature| {
            self.signers_of_file(&proposal.bytes, &signature)
        }))
    }

    pub(super) fn signature_beside(&self, name: &ProposalName) -> Result<Option<Vec<u8>>> {
        let (live, path) = (self.project.live()?, name.signature_path());
        let Some(entry) = live.entry(&path)? else {
            return Ok(None);
        };
        Ok(live
            .small_file(&path, &entry, limits::SIGNATURE_BYTES)?
            .as_deref()
            .map(with_plain_lines))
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
        let answers = self
            .project
            .verifier
            .check(&[question])
            .into_iter()
            .flatten();
        answers
            .filter_map(|Sound { key, made }| {
                let key = keys
                    .get(&key)
                    .filter(|key| key.is_valid_at(self.project.now))?;
                Some(Signer {
                    fingerprint: key.signer.clone(),
                    name: self.name_of(&key.signer, id),
                    signed_at: made?,
                    signed_the_file: true,
                })
            })
            .collect()
    }

    pub(super) fn present_policy(&self) -> Option<(StatementId, &Policy)> {
        let id = *self.trust?.current().first()?;
        Some((id, self.record(id)?.statement.policy.as_ref()?))
    }

    /// Why the `.asc` beside a proposal is no signer's signature of it, if there is one.
    pub fn objections_beside(&self, name: &ProposalName) -> Result<Vec<String>> {
        Ok(match (self.bytes_of(name)?, self.signature_beside(name)?) {
            (Some(file), Some(signature)) if self.signers_of_file(&file, &signature).is_empty() => {
                self.objections(&file, &signature)
            }
            _ => Vec::new(),
        })
    }

    pub(super) fn breaks_signature_beside(&self, name: &ProposalName) -> bool {
        self.objections_beside(name)
            .is_ok_and(|objections| objections == [DAMAGED])
    }

    /// Why a detached signature is no signer's.
    pub(super) fn objections(&self, file: &[u8], signature: &[u8]) -> Vec<String> {
        let Some((_, policy)) = self.present_policy() else {
            return Vec::new();
        };
        let examined = self
            .checker
            .examine(&policy.keyring, file, signature)
            .into_iter();
        let why = |signature| match signature {
            Signature::Sound(Sound { key, .. }) => {
                format!("key {key} is not a listed signer's, or has expired or been revoked")
            }
            Signature::UnknownKey(key) => format!("key {key} is not published in {}", Policy::KEYS),
            Signature::UnfitKey(why) => why,
            Signature::Bad => DAMAGED.to_owned(),
        };
        examined.map(why).collect()
    }
}

const DAMAGED: &str = "a signature is damaged, or was made over other text";

/// An armoured signature as gpg wrote it, whatever an editor or a mail program made of its lines.
pub(super) fn with_plain_lines(signature: &[u8]) -> Vec<u8> {
    match text::decode(signature) {
        Ok(armoured) => {
            let lines = armoured
                .trim()
                .lines()
                .flat_map(|line| [line.trim_end(), "\n"]);
            lines.collect::<String>().into_bytes()
        }
        Err(_) => signature.to_vec(),
    }
}
