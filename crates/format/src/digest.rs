//! The one kind of hash: SHA-256.

use std::fmt;
use std::io::BufRead;
use std::str::FromStr;

use base::error::{Error, Result};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest as _, Sha256};

/// A SHA-256 hash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest([u8; 32]);

/// People get hex. The caches, which hold thousands, get the bytes.
impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        if out.is_human_readable() {
            hex::serialize(self.0, out)
        } else {
            out.serialize_bytes(&self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        if input.is_human_readable() {
            hex::deserialize(input).map(Self)
        } else {
            let bytes = <&[u8]>::deserialize(input)?;
            bytes.try_into().map(Self).map_err(serde::de::Error::custom)
        }
    }
}

impl Digest {
    /// The digest of a unit that has no files. No bytes hash to it.
    pub const ABSENT: Self = Self([0; 32]);

    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// The same for a stream, which need not fit in memory.
    pub fn of_stream(mut stream: impl BufRead) -> std::io::Result<Self> {
        let mut hash = Sha256::new();
        while let chunk @ [_, ..] = stream.fill_buf()? {
            hash.update(chunk);
            let length = chunk.len();
            stream.consume(length);
        }
        Ok(Self(hash.finalize().into()))
    }
}

impl FromStr for Digest {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text.trim(), &mut bytes)
            .map_err(|_| Error::malformed(format!("\"{text}\" is not a SHA-256 hash")))?;
        Ok(Self(bytes))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&hex::encode(self.0))
    }
}

/// The hash of a statement's bytes. Statements name each other by it, so they cannot form a circle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StatementId(pub Digest);

impl FromStr for StatementId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse().map(Self)
    }
}

impl fmt::Display for StatementId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}
