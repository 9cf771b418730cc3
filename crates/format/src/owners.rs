//! Paths that have signers of their own.

use std::collections::BTreeSet;

use serde::Deserialize;

use crate::{Fingerprint, Patterns, is_ssh_key_line};

/// One `[[owners]]` table of the policy's settings.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Owners {
    /// They are matched against the path of each unit.
    pub paths: Patterns,
    signers: Vec<Listed>,
    #[serde(default = "one")]
    pub threshold: usize,
}

fn one() -> usize {
    1
}

/// A signer, as a line of the list of signers names one.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct Listed {
    fingerprint: Fingerprint,
    line: String,
}

impl TryFrom<String> for Listed {
    type Error = String;

    fn try_from(line: String) -> Result<Self, String> {
        let fingerprint = Fingerprint::listed_by(&line).map_err(|error| error.message)?;
        Ok(Self { fingerprint, line })
    }
}

impl Owners {
    pub fn signers(&self) -> BTreeSet<Fingerprint> {
        let listed = self.signers.iter();
        listed.map(|one| one.fingerprint.clone()).collect()
    }

    /// The SSH public keys that it lists whole.
    pub(crate) fn ssh_keys(&self) -> impl Iterator<Item = String> {
        let lines = self.signers.iter().map(|one| one.line.clone());
        lines.filter(|line| is_ssh_key_line(line))
    }
}
