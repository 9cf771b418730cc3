//! Git's names for commits and trees. They are written and stored in hex.

use std::fmt;
use std::str::FromStr;

use base::error::{Error, Result};
use git2::Oid;
use serde::{Deserialize, Serialize};

macro_rules! object_id {
    ($name:ident, $noun:literal) => {
        #[doc = concat!("Git's name for a ", $noun, ".")]
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
        )]
        #[serde(try_from = "String", into = "String")]
        pub struct $name(pub(crate) Oid);

        impl FromStr for $name {
            type Err = Error;

            fn from_str(digits: &str) -> Result<Self> {
                let id = oid_from_hex(digits.trim().as_bytes()).map(Self);
                id.ok_or_else(|| Error::input(format!("\"{digits}\" is not a {} id", $noun)))
            }
        }

        impl TryFrom<String> for $name {
            type Error = Error;

            fn try_from(digits: String) -> Result<Self> {
                digits.parse()
            }
        }

        impl From<$name> for String {
            fn from(id: $name) -> Self {
                id.to_string()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(out)
            }
        }
    };
}

object_id!(CommitId, "commit");
object_id!(TreeId, "tree");

impl CommitId {
    /// The id as messages show it.
    pub fn short(&self) -> String {
        self.to_string().chars().take(12).collect()
    }
}

pub(crate) fn oid_from_hex(digits: &[u8]) -> Option<Oid> {
    Oid::from_bytes(&hex::decode(digits).ok()?).ok()
}
