//! Signers' fingerprints, and the files that hold their public keys.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use base::error::{Error, Result};
use base::text::excerpt;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::RepoPathBuf;

/// A key's fingerprint. An OpenPGP key's is hex in upper case without spaces, and an SSH key's is
/// as `ssh-keygen -l` shows it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Fingerprint(String);

impl Fingerprint {
    const SSH: &str = "SHA256:";

    /// Of an SSH public key, in the binary form that its line holds in base64.
    pub fn of_ssh_key(key: &[u8]) -> Self {
        Self::of_ssh_hash(&Sha256::digest(key))
    }

    fn of_ssh_hash(hash: &[u8]) -> Self {
        Self(format!("{}{}", Self::SSH, STANDARD_NO_PAD.encode(hash)))
    }

    pub fn is_ssh(&self) -> bool {
        self.0.starts_with(Self::SSH)
    }

    /// The signer that a line of the policy lists: by a fingerprint, or by a whole SSH public key.
    pub fn listed_by(line: &str) -> Result<Self> {
        if !is_ssh_key_line(line) {
            return line.parse();
        }
        let key = line.split_whitespace().nth(1).unwrap_or_default();
        let key = STANDARD.decode(key).ok().filter(|key| !key.is_empty());
        let cut_short = || {
            Error::input("this SSH public key is damaged")
                .help("copy the whole line of its .pub file")
        };
        Ok(Self::of_ssh_key(&key.ok_or_else(cut_short)?))
    }
}

/// Whether a line starts as an SSH public key does.
pub fn is_ssh_key_line(line: &str) -> bool {
    let kinds = ["ssh-", "ecdsa-sha2-", "sk-"];
    kinds.iter().any(|kind| line.trim_start().starts_with(kind))
}

impl FromStr for Fingerprint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some((start, hash)) = text.trim().split_at_checked(Self::SSH.len())
            && start.eq_ignore_ascii_case(Self::SSH)
        {
            return match STANDARD_NO_PAD.decode(hash) {
                Ok(hash) if hash.len() == 32 => Ok(Self::of_ssh_hash(&hash)),
                _ => Err(not_full(text).help("copy it from: ssh-keygen -l -f KEY.pub")),
            };
        }
        let joined: String = text.split_whitespace().collect();
        let upper = joined.to_ascii_uppercase();
        let digits = upper.trim_start_matches("0X");
        let is_hex = digits.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_hex && matches!(digits.len(), 40 | 64) {
            return Ok(Self(digits.to_owned()));
        }
        Err(not_full(text).help("write all 40 hex digits, as `gpg --fingerprint` shows them"))
    }
}

fn not_full(text: &str) -> Error {
    let shown = excerpt(text.trim(), 80);
    Error::input(format!("\"{shown}\" is not a full fingerprint"))
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// A file of public keys or revocations, exactly as the repository holds it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KeyFile {
    pub path: RepoPathBuf,
    pub bytes: Arc<[u8]>,
}

/// Key files that are read together: all that they say of one key is merged.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Keyring {
    pub files: Vec<KeyFile>,
    /// The lines of the list of signers that hold an SSH key.
    pub ssh_keys: Vec<String>,
}

impl Keyring {
    pub fn of(files: Vec<KeyFile>) -> Self {
        Self {
            files,
            ssh_keys: Vec::new(),
        }
    }
}
