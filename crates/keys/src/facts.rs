//! What people are told of keys and signatures. The gate needs less.

use std::collections::BTreeMap;

use format::{Fingerprint, RepoPathBuf, Time};
use gate::Sound;

/// What a keyring says of one primary key.
#[derive(Clone, Debug)]
pub struct KeyFacts {
    pub primary: Fingerprint,
    pub name: String,
    pub expires: Option<Time>,
    pub revoked: bool,
}

/// What a keyring's files hold.
#[derive(Clone, Debug, Default)]
pub struct Published {
    pub keys: Vec<KeyFacts>,
    /// Why a file, or a part of one, could not be used, by the file's path.
    pub unusable: BTreeMap<RepoPathBuf, String>,
}

/// What the library found of one signature.
#[derive(Clone, Debug, PartialEq)]
pub enum Signature {
    /// Its key may still be unlisted, expired or revoked.
    Sound(Sound),
    /// No key in the keyring is validly bound under this id or fingerprint.
    UnknownKey(String),
    /// The key is there and cannot make this signature. The text says why, and names the key.
    UnfitKey(String),
    /// It is not a signature, or not one over these bytes.
    Bad,
}

impl Signature {
    pub fn sound(self) -> Option<Sound> {
        match self {
            Self::Sound(sound) => Some(sound),
            _ => None,
        }
    }
}
