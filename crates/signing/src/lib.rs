//! The Owner's own keys, of either kind, and signing with them. Checking signatures needs none of this.

pub mod gpg;
mod listing;
pub mod ssh;

use std::path::Path;

use base::error::{Error, Result, Violation};
use format::{EnvelopeSignature, Fingerprint, Policy, Record};
use git::Repo;
use gpg::GpgKey;
use keys::SignatureChecker;
pub use listing::{public_key, publish, require_workable, unlist};
use ssh::SshKey;

/// A key of a listed signer that the user can sign with.
pub enum SigningKey {
    Gpg(GpgKey),
    Ssh(SshKey),
}

impl SigningKey {
    /// The user's keys among the policies' signers. `wanted` narrows them down: to a file, a
    /// fingerprint, or whatever gpg finds by it.
    pub fn all(repo: &Repo, policies: &[&Policy], wanted: Option<&str>) -> Result<Vec<Self>> {
        let signers: Vec<_> = policies.iter().flat_map(|policy| &policy.signers).collect();
        let file = wanted.map(Path::new).filter(|path| path.is_file());
        let mut keys = Vec::new();
        if let Some(file) = file {
            keys.extend(ssh::named(file).map(Self::Ssh));
        } else if signers.iter().any(|signer| signer.is_ssh()) {
            let is_wanted = |key: &SshKey| {
                let facts = &key.public.facts;
                wanted.is_none_or(|name| name == facts.name || name == facts.primary.to_string())
            };
            let own = ssh::at_hand(repo).into_iter().filter(is_wanted);
            keys.extend(own.map(Self::Ssh));
        }
        keys.retain(|key| signers.contains(&key.fingerprint()));
        if file.is_none() && signers.iter().any(|signer| !signer.is_ssh()) {
            // Someone who has an SSH key need not have gpg, although a teammate signs with it.
            let own = match gpg::keys(wanted, true) {
                Err(_) if !keys.is_empty() => Vec::new(),
                own => own?,
            };
            let checker = SignatureChecker::default();
            let listed = policies
                .iter()
                .flat_map(|policy| gate::keys_of(policy, &checker).into_keys());
            let listed = Vec::from_iter(listed);
            for key in own
                .into_iter()
                .filter(|key| signers.contains(&&key.primary))
            {
                let (primary, listed) = (key.primary, listed.clone());
                keys.push(Self::Gpg(GpgKey { primary, listed }));
            }
        }
        Ok(keys)
    }

    /// Of several, the first that is not among `signed`.
    pub fn choose(
        repo: &Repo,
        policies: &[&Policy],
        wanted: Option<&str>,
        signed: &[Fingerprint],
    ) -> Result<Self> {
        let keys = Self::all(repo, policies, wanted)?.into_iter();
        if let Some(key) = keys.min_by_key(|key| signed.contains(key.fingerprint())) {
            return Ok(key);
        }
        let message = "you have no usable secret key of a listed signer";
        let mut error = Error::new(Violation::Signature, message)
            .help("see who can sign: skill-patch signers list");
        let signers = || policies.iter().flat_map(|policy| &policy.signers);
        if signers().any(|signer| !signer.is_ssh()) {
            error =
                error.help("renew a key that has expired: gpg --quick-set-expire FINGERPRINT 2y");
        }
        if signers().any(Fingerprint::is_ssh) {
            error = error.help("say where your SSH key is, with: --key FILE");
        }
        Err(error)
    }

    pub fn fingerprint(&self) -> &Fingerprint {
        match self {
            Self::Gpg(key) => &key.primary,
            Self::Ssh(key) => &key.public.facts.primary,
        }
    }

    /// A signature of the record's statement, for its envelope.
    pub fn sign(&self, record: &Record) -> Result<EnvelopeSignature> {
        let message = record.signed_bytes();
        let sig = match self {
            Self::Gpg(key) => key.sign(&message)?,
            Self::Ssh(key) => key.sign(&message)?,
        };
        let keyid = self.fingerprint().to_string();
        Ok(EnvelopeSignature { keyid, sig })
    }

    /// Refuses a key that can be used, as things are now, without a passphrase or a touch.
    pub fn require_guarded(&self) -> Result<()> {
        match self {
            Self::Ssh(key) => key.require_guarded(),
            Self::Gpg(GpgKey { primary: key, .. }) if gpg::signs_unasked(key)? => {
                Err(unguarded(key)
                    .help(format!(
                        "give it a passphrase: gpg --change-passphrase {key}"
                    ))
                    .help("if it has one, add `ignore-cache-for-signing` to gpg-agent.conf"))
            }
            Self::Gpg(_) => Ok(()),
        }
    }
}

fn unguarded(key: &Fingerprint) -> Error {
    Error::input(format!("key {key} signs without a passphrase or a touch"))
        .note("so an agent could sign with it")
}
