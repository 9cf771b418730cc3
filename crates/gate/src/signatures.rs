//! From records to a ledger: which signatures are sound, and by keys that their policies list.

use std::collections::BTreeMap;
use std::sync::Arc;

use format::{Fingerprint, Keyring, Policy, Record, StatementId, Time};
use ledger::{Entry, Key, Keys, Ledger, Signature};

use crate::signed_file::signed_diff;

/// The cryptography. It reports facts and reads no clock, so its answers may be remembered.
pub trait Verifier {
    /// Each key and subkey that a keyring validly binds for signing, and each of its SSH keys.
    fn keys(&self, keyring: &Keyring) -> Vec<KeyMaterial>;

    /// For each question, in order, the signatures in it that are sound.
    fn check(&self, questions: &[Question]) -> Vec<Vec<Sound>>;
}

/// One key that can make signatures.
#[derive(Clone, Debug, PartialEq)]
pub struct KeyMaterial {
    pub key: Fingerprint,
    /// Its primary key. An SSH key is its own.
    pub signer: Fingerprint,
    /// When it, or its primary key, expires.
    pub expires: Option<Time>,
    /// It, or its primary key, is revoked, for whatever reason.
    pub is_revoked: bool,
}

/// Whether a detached signature is one of a message, by a key of a keyring.
pub struct Question<'a> {
    /// The statement that holds the keyring, and so a short name for it.
    pub policy: StatementId,
    pub keyring: &'a Keyring,
    pub message: &'a [u8],
    pub signature: &'a [u8],
}

/// A signature that is mathematically sound. A hardware key's is so only if the key was touched.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Sound {
    pub key: Fingerprint,
    /// The time that it states. An SSH signature states none.
    pub made: Option<Time>,
}

/// The keys that may sign under a policy: those of its signers that are not revoked.
pub fn keys_of(policy: &Policy, verifier: &dyn Verifier) -> Keys {
    let mut material = verifier.keys(&policy.keyring);
    let signers = policy.everyone();
    material.retain(|key| signers.contains(&key.signer) && !key.is_revoked);
    let listed = material.into_iter();
    listed
        .map(
            |KeyMaterial {
                 key,
                 signer,
                 expires,
                 ..
             }| (key, Key { signer, expires }),
        )
        .collect()
}

/// Checks the signatures of some records, of which there is one for each statement.
pub fn ledger_of<'a>(
    records: impl Iterator<Item = &'a Arc<Record>>,
    verifier: &dyn Verifier,
) -> Ledger {
    let entries = entries_of(&Vec::from_iter(records), verifier);
    entries.into_iter().collect()
}

/// The same for any records. A policy must be among them for a signature under it to be found.
pub(crate) fn entries_of(
    records: &[&Arc<Record>],
    verifier: &dyn Verifier,
) -> Vec<(StatementId, Entry)> {
    let policies = records
        .iter()
        .filter_map(|record| Some((record.id, record.statement.policy.as_ref()?)));
    let policies =
        BTreeMap::from_iter(policies.map(|(id, policy)| (id, (policy, keys_of(policy, verifier)))));
    let mut entries = Vec::from_iter(records.iter().map(|record| {
        let keys = policies
            .get(&record.id)
            .map_or(Keys::new(), |(_, keys)| keys.clone());
        let statement = Arc::clone(&record.statement);
        (
            record.id,
            Entry {
                statement,
                signatures: Vec::new(),
                is_promoted: record.is_promoted,
                keys,
                arrivals: record.arrivals.clone(),
            },
        )
    }));

    let (mut questions, mut asked_for) = (Vec::new(), Vec::new());
    for (index, record) in records.iter().enumerate() {
        for (message, signature, is_on_file) in claimed_signatures(record) {
            for id in entries[index].1.authorities(record.id) {
                if let Some((policy, keys)) = policies.get(&id) {
                    questions.push(Question {
                        policy: id,
                        keyring: &policy.keyring,
                        message,
                        signature,
                    });
                    asked_for.push((index, id, keys, is_on_file));
                }
            }
        }
    }

    for (answers, (index, policy, keys, is_on_file)) in
        verifier.check(&questions).into_iter().zip(asked_for)
    {
        let entry = &mut entries[index].1;
        for Sound { key, made } in answers {
            // Rule 4 counts the wait from a signature's date, so one on a file must have a date.
            if let Some(listed) = keys.get(&key)
                && was_valid(listed, entry.keys.get(&key), made)
                && (made.is_some() || !is_on_file)
            {
                let (signer, on_file_since) = (listed.signer.clone(), made.filter(|_| is_on_file));
                entry.signatures.push(Signature {
                    policy,
                    signer,
                    key,
                    on_file_since,
                });
            }
        }
    }
    entries
}

/// Each signature with the bytes that it must be over, and whether those are the proposal's file.
fn claimed_signatures(record: &Record) -> Vec<(&[u8], &[u8], bool)> {
    let mut all = Vec::from_iter(
        record
            .signatures
            .iter()
            .map(|signature| (&record.message[..], &signature.sig[..], false)),
    );
    if let Some(file) = &record.signed_file
        && signed_diff(record).is_some()
    {
        all.extend(
            file.signatures
                .iter()
                .map(|signature| (&file.bytes[..], &signature.sig[..], true)),
        );
    }
    all
}

/// Whether a key had not expired at the time that its signature states. A new policy may renew a
/// key that is listed, and be signed with it. A date can be false, so a range also asks about today.
fn was_valid(listed: &Key, renewed: Option<&Key>, made: Option<Time>) -> bool {
    let mut listings = renewed.into_iter().chain([listed]);
    made.is_none_or(|made| listings.any(|key| key.is_valid_at(made)))
}
