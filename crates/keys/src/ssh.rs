//! SSH keys, and signatures in the form that `ssh-keygen -Y sign` writes.

use base::error::{Error, Result};
use base::text::{excerpt, visible};
use format::{Fingerprint, SSH_NAMESPACE};
use gate::{KeyMaterial, Sound};
use ssh_key::public::KeyData;
use ssh_key::{PrivateKey, SshSig};

use crate::{KeyFacts, Signature};

/// The library checks no smaller or larger RSA key.
const RSA_BYTES: std::ops::RangeInclusive<usize> = 256..=512;
/// Among a hardware key's flags.
const NEEDS_TOUCH_OR_PIN: u8 = 0b101;
/// Among the flags of a hardware key's signature.
const WAS_TOUCHED: u8 = 0b1;

/// An SSH public key whose signatures can be checked.
#[derive(Clone)]
pub struct PublicKey {
    pub facts: KeyFacts,
    /// As a `.pub` file has it, without the line's end.
    pub line: String,
    pub is_on_hardware: bool,
}

impl PublicKey {
    pub fn parse(line: &str) -> Result<Self> {
        let words: Vec<_> = line.split_whitespace().collect();
        let line = visible(&words.join(" ")).into_owned();
        let refuse = |why: &str| {
            Error::input(format!("the SSH key \"{}\" {why}", excerpt(&line, 40)))
                .help("make one that works: ssh-keygen -t ed25519")
        };
        if words.first().is_some_and(|kind| kind.contains("-cert-")) {
            let message =
                "this is an SSH certificate, whose expiry and authority a policy cannot follow";
            return Err(Error::input(message).help("name the key itself: the file without `-cert`"));
        }
        let key = ssh_key::PublicKey::from_openssh(&line)
            .map_err(|error| refuse(&format!("cannot be read: {error}")))?;
        let data = key.key_data();
        let is_on_hardware = data.is_sk_ed25519() || data.is_sk_ecdsa_p256();
        let is_supported = match data {
            KeyData::Rsa(key) => {
                RSA_BYTES.contains(&key.n.as_positive_bytes().map_or(0, <[u8]>::len))
            }
            _ => is_on_hardware || data.is_ed25519() || data.is_ecdsa(),
        };
        let (Some(primary), true) = (fingerprint(&key), is_supported) else {
            return Err(refuse("is not Ed25519, ECDSA, or RSA of 2048 to 4096 bits"));
        };
        let facts = KeyFacts {
            primary,
            name: key.comment().trim_start_matches(['#', ' ']).to_owned(),
            expires: None,
            revoked: false,
        };
        Ok(Self {
            facts,
            line,
            is_on_hardware,
        })
    }

    /// The public half that a private key's file shows, with no passphrase. An old PEM file shows none.
    pub fn of_private(text: &str) -> Option<Result<Self>> {
        let private = PrivateKey::from_openssh(text).ok()?;
        Some(Self::parse(&private.public_key().to_openssh().ok()?))
    }

    pub(crate) fn material(&self) -> KeyMaterial {
        KeyMaterial {
            key: self.facts.primary.clone(),
            signer: self.facts.primary.clone(),
            expires: None,
            is_revoked: false,
        }
    }
}

fn fingerprint(key: &ssh_key::PublicKey) -> Option<Fingerprint> {
    Some(Fingerprint::of_ssh_key(&key.to_bytes().ok()?))
}

pub(crate) fn is_signature(block: &[u8]) -> bool {
    block.starts_with(b"-----BEGIN SSH SIGNATURE-----")
}

/// `None` unless the block is a signature of the message, in our namespace.
pub(crate) fn check<'a>(
    mut keys: impl Iterator<Item = &'a PublicKey>,
    message: &[u8],
    block: &[u8],
) -> Option<Signature> {
    let signature = SshSig::from_pem(block).ok()?;
    let public = ssh_key::PublicKey::from(signature.public_key().clone());
    let key = fingerprint(&public)?;
    let Some(listed) = keys.find(|listed| listed.facts.primary == key) else {
        return Some(Signature::UnknownKey(key.to_string()));
    };
    public.verify(SSH_NAMESPACE, message, &signature).ok()?;
    if listed.is_on_hardware && !was_touched(&signature) {
        return Some(Signature::UnfitKey(format!("key {key} was not touched")));
    }
    Some(Signature::Sound(Sound { key, made: None }))
}

/// Any program can ask a token to sign without a touch. The token then says so, in a byte of flags
/// that it signs too, and that comes before a counter of four bytes.
fn was_touched(signature: &SshSig) -> bool {
    matches!(signature.signature_bytes(), [.., flags, _, _, _, _] if flags & WAS_TOUCHED != 0)
}

/// Whether a private key's file is the handle of a hardware key that asks for a touch or a PIN.
pub fn asks_for_touch(private: &[u8]) -> bool {
    let flags = |key: PrivateKey| {
        let data = key.key_data();
        let of_ecdsa = data.sk_ecdsa_p256().map(|key| key.flags());
        data.sk_ed25519().map(|key| key.flags()).or(of_ecdsa)
    };
    let flags = PrivateKey::from_openssh(private).ok().and_then(flags);
    flags.is_some_and(|flags| flags & NEEDS_TOUCH_OR_PIN != 0)
}
