//! OpenPGP and SSH signatures, checked by libraries. This crate reports facts, and the gate
//! decides what counts. It runs no program and reads no clock.

mod armour;
mod certificate;
mod facts;
mod packets;
mod panics;
mod ring;
mod signature;
pub mod ssh;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub use facts::{KeyFacts, Published, Signature};
use format::{Digest, Keyring, Policy};
use gate::{KeyMaterial, Question, Sound, Verifier};
use panics::contain;
use rayon::prelude::*;
use ring::Ring;

/// A smaller batch is done before threads would have started.
const WORTH_THREADS: usize = 32;

/// It parses each keyring, and checks each signature, once.
#[derive(Default)]
pub struct SignatureChecker {
    sessions: Mutex<HashMap<Keyring, Arc<Session>>>,
}

/// A parsed keyring, and the answers that it has given.
struct Session {
    ring: Ring,
    ssh_keys: Vec<base::error::Result<ssh::PublicKey>>,
    material: OnceLock<Vec<KeyMaterial>>,
    /// By the hashes of the message and of the signature.
    answers: Mutex<HashMap<[Digest; 2], Vec<Signature>>>,
}

impl Verifier for SignatureChecker {
    fn keys(&self, keyring: &Keyring) -> Vec<KeyMaterial> {
        self.session(keyring).material().to_vec()
    }

    fn check(&self, questions: &[Question]) -> Vec<Vec<Sound>> {
        // Comparing keyrings is slow, and thousands of questions may share one.
        let mut sessions = HashMap::new();
        for question in questions {
            let session = sessions.entry(question.policy);
            session.or_insert_with(|| self.session(question.keyring));
        }
        let answer = |question: &Question| {
            let found = sessions[&question.policy].examine(question.message, question.signature);
            found.into_iter().filter_map(Signature::sound).collect()
        };
        if questions.len() < WORTH_THREADS {
            return questions.iter().map(answer).collect();
        }
        questions.par_iter().map(answer).collect()
    }
}

impl SignatureChecker {
    /// What each signature in a detached block is, or why it is not sound. The answer is never empty.
    pub fn examine(&self, keyring: &Keyring, message: &[u8], signature: &[u8]) -> Vec<Signature> {
        self.session(keyring).examine(message, signature)
    }

    /// The primary keys of a keyring, and what is wrong with its files.
    pub fn published(&self, keyring: &Keyring) -> Published {
        let session = self.session(keyring);
        let mut published = session.ring.published().clone();
        for key in &session.ssh_keys {
            match key {
                Ok(key) => published.keys.push(key.facts.clone()),
                Err(error) => {
                    let signers = Policy::SIGNERS.to_owned();
                    published.unusable.insert(signers, error.message.clone());
                }
            }
        }
        published
    }

    fn session(&self, keyring: &Keyring) -> Arc<Session> {
        let mut sessions = locked(&self.sessions);
        if let Some(session) = sessions.get(keyring) {
            return Arc::clone(session);
        }
        let lines = keyring.ssh_keys.iter();
        let session = Arc::new(Session {
            ring: Ring::read(keyring),
            ssh_keys: lines.map(|line| ssh::PublicKey::parse(line)).collect(),
            material: OnceLock::new(),
            answers: Mutex::default(),
        });
        sessions.insert(keyring.clone(), Arc::clone(&session));
        session
    }
}

impl Session {
    fn material(&self) -> &[KeyMaterial] {
        self.material.get_or_init(|| {
            let ssh_keys = self.ssh_keys.iter().flatten().map(ssh::PublicKey::material);
            self.ring.material().into_iter().chain(ssh_keys).collect()
        })
    }

    fn examine(&self, message: &[u8], signature: &[u8]) -> Vec<Signature> {
        let question = [message, signature].map(Digest::of);
        if let Some(answer) = locked(&self.answers).get(&question) {
            return answer.clone();
        }
        let answer = if ssh::is_signature(signature) {
            let keys = self.ssh_keys.iter().flatten();
            let answer = contain(|| ssh::check(keys, message, signature)).flatten();
            vec![answer.unwrap_or(Signature::Bad)]
        } else {
            signature::check_all(&self.ring, message, signature)
        };
        locked(&self.answers).insert(question, answer.clone());
        answer
    }
}

/// These maps only grow by whole entries, so one is fit for use even after a panic.
fn locked<T>(map: &Mutex<T>) -> MutexGuard<'_, T> {
    map.lock().unwrap_or_else(PoisonError::into_inner)
}
