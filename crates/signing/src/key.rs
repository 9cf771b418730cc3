//! Finding the user's key among a policy's signers, and signing a record with it.

use base::error::{Error, Result, Violation};
use base::text::quote;
use format::{EnvelopeSignature, Fingerprint, Policy, Record};
use git::Repo;
use keys::SignatureChecker;
use keys::ssh::PublicKey;

use crate::gpg::{self, GpgKey};
use crate::program::Program;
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
        let named = wanted.and_then(ssh::named);
        let may_be_gpg = named.is_none() && !signers.iter().all(Fingerprint::is_ssh);
        let mut keys = Vec::new();
        if let Some(key) = named {
            keys.extend(key.is_at_hand().then_some(Self::Ssh(key)));
        } else if signers.iter().any(Fingerprint::is_ssh) {
            let mut own = ssh::at_hand(repo);
            own.retain(|key| wanted.is_none_or(|name| key.is_called(name)));
            keys.extend(own.into_iter().map(Self::Ssh));
        }
        keys.retain(|key| signers.contains(key.fingerprint()));
        if may_be_gpg {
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
        first
            .or_else(|| Self::behind_a_program(repo, policies, wanted))
            .ok_or_else(|| no_key_among(&signers_of(policies)))
    }

    /// A signer whose key only the user's own program could hold, so that it can only be tried.
    /// That is one whom the user has named, or else the only one.
    pub fn behind_a_program(
        repo: &Repo,
        policies: &[&Policy],
        wanted: Option<&str>,
    ) -> Option<Self> {
        let mut keys = Vec::new();
        if Program::ssh().is_users_own() {
            let lines = policies.iter().flat_map(|policy| &policy.keyring.ssh_keys);
            let public = lines.flat_map(|line| PublicKey::parse(line));
            keys.extend(public.map(SshKey::of).map(Self::Ssh));
        }
        let gpg = Program::gpg();
        if gpg.is_users_own() && gpg::at_hand(None, &[]).is_ok_and(|keys| keys.is_empty()) {
            let signers = signers_of(policies).into_iter().filter(|key| !key.is_ssh());
            keys.extend(signers.map(|key| Self::Gpg(GpgKey::new(&gpg, key))));
        }
        let is_alone = wanted.is_none() && signers_of(policies).len() == 1;
        let names = wanted.map_or_else(|| ssh::chosen(repo), |name| vec![name.to_owned()]);
        let mut keys = keys.into_iter();
        keys.find(|key| is_alone || names.iter().any(|name| key.is_called(name)))
    }

    fn is_called(&self, name: &str) -> bool {
        match self {
            Self::Ssh(key) => {
                let named = ssh::named(name).map(|named| named.public.facts.primary);
                key.is_called(name) || named.as_ref() == Some(self.fingerprint())
            }
            Self::Gpg(key) => {
                let digits = name.trim_start_matches("0x").trim_end_matches('!');
                key.primary.to_string().ends_with(&digits.to_uppercase())
            }
        }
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
            Self::Gpg(own) if own.signs_unasked()? => Err(unguarded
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
    let own = gpg::at_hand(wanted, &listed)?.into_iter();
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
