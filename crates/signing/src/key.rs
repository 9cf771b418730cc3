//! Finding the user's key among a policy's signers, and signing a record with it.

use std::path::Path;

use base::error::{Error, Result, Violation};
use base::text::quote;
use format::{EnvelopeSignature, Fingerprint, Policy, Record};
use git::Repo;
use keys::SignatureChecker;

use crate::gpg::{self, GpgKey};
use crate::ssh::{self, SshKey};

/// A key of a listed signer that the user can sign with.
pub enum SigningKey {
    Gpg(GpgKey),
    Ssh(SshKey),
}

impl SigningKey {
    /// The user's keys among the policies' signers. `wanted` narrows them down: to a file, a
    /// fingerprint, or whatever gpg finds by it.
    pub fn all(repo: &Repo, policies: &[&Policy], wanted: Option<&str>) -> Result<Vec<Self>> {
        let signers = signers_of(policies);
        let file = wanted.map(Path::new).filter(|path| path.is_file());
        let mut keys = Vec::new();
        if let Some(file) = file {
            keys.extend(ssh::named(file).map(Self::Ssh));
        } else if signers.iter().any(Fingerprint::is_ssh) {
            let mut own = ssh::at_hand(repo);
            own.retain(|key| wanted.is_none_or(|name| key.is_called(name)));
            keys.extend(own.into_iter().map(Self::Ssh));
        }
        keys.retain(|key| signers.contains(key.fingerprint()));
        if file.is_none() && !signers.iter().all(Fingerprint::is_ssh) {
            match gpg_keys(policies, wanted) {
                // Someone who has an SSH key need not have gpg, although a teammate signs with it.
                Err(_) if !keys.is_empty() => {}
                own => keys.extend(own?),
            }
        }
        keys.retain(|key| signers.contains(key.fingerprint()));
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
        let first = keys.min_by_key(|key| signed.contains(key.fingerprint()));
        first.ok_or_else(|| no_key_among(&signers_of(policies)))
    }

    pub fn fingerprint(&self) -> &Fingerprint {
        match self {
            Self::Gpg(key) => &key.primary,
            Self::Ssh(key) => &key.public.facts.primary,
        }
    }

    /// Adds a signature of its statement to a record.
    pub fn sign(&self, record: &mut Record) -> Result<()> {
        let message = record.signed_bytes();
        let sig = match self {
            Self::Gpg(key) => key.sign(&message)?,
            Self::Ssh(key) => key.sign(&message)?,
        };
        let keyid = self.fingerprint().to_string();
        record.signatures.push(EnvelopeSignature { keyid, sig });
        Ok(())
    }

    /// Refuses a key with which any program of the user's could sign unnoticed.
    pub fn require_guarded(&self) -> Result<()> {
        let key = self.fingerprint();
        let unguarded = Error::input(format!("key {key} signs without a passphrase or a touch"))
            .note("so an agent could sign with it");
        match self {
            Self::Gpg(_) if gpg::signs_unasked(key)? => Err(unguarded
                .help(format!(
                    "give it a passphrase: gpg --change-passphrase {key}"
                ))
                .help("if it has one, add `ignore-cache-for-signing` to gpg-agent.conf")),
            Self::Gpg(_) => Ok(()),
            Self::Ssh(own) => match own.unguarded_file()? {
                Some(file) => {
                    let file = quote(&file.to_string_lossy());
                    Err(unguarded.help(format!("give it a passphrase: ssh-keygen -p -f {file}")))
                }
                None => own.require_not_in_agent(),
            },
        }
    }
}

fn signers_of(policies: &[&Policy]) -> Vec<Fingerprint> {
    Vec::from_iter(policies.iter().flat_map(|policy| policy.signers.clone()))
}

fn gpg_keys(policies: &[&Policy], wanted: Option<&str>) -> Result<Vec<SigningKey>> {
    let checker = SignatureChecker::default();
    let mut listed = Vec::new();
    for policy in policies {
        listed.extend(gate::keys_of(policy, &checker).into_keys());
    }
    let own = gpg::keys(wanted, true)?.into_iter().map(|key| GpgKey {
        primary: key.primary,
        listed: listed.clone(),
    });
    Ok(own.map(SigningKey::Gpg).collect())
}

fn no_key_among(signers: &[Fingerprint]) -> Error {
    let message = "you have no usable secret key of a listed signer";
    let mut error = Error::new(Violation::Signature, message)
        .help("if you are no signer, propose your edits: skill-patch propose --worktree")
        .help("see who can sign: skill-patch signers list");
    if !signers.iter().all(Fingerprint::is_ssh) {
        error = error.help("renew a key that has expired: gpg --quick-set-expire FINGERPRINT 2y");
    }
    if signers.iter().any(Fingerprint::is_ssh) {
        error = error.help("say where your SSH key is, with: --key FILE");
    }
    error
}
