//! Telling a file that a later release wrote from a damaged one.

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::{frontmatter, text};

pub const UPGRADE: &str = "upgrade skill-patch to read it";
/// For a file that states no format, where something unknown may be a mistake or may be new.
pub const MAY_BE_NEWER: &str = "if a later release wrote it, upgrade skill-patch";

/// The format that a file states. It is read by itself, since a later format may change all the rest.
#[derive(Default, Deserialize)]
pub struct Stated {
    #[serde(alias = "formatVersion")]
    pub format_version: u32,
}

impl Stated {
    pub fn in_json(bytes: &[u8]) -> Self {
        let source = text::decode(bytes).unwrap_or_default();
        serde_json::from_str(source).unwrap_or_default()
    }

    pub fn in_frontmatter(document: &str) -> Self {
        let (yaml, _) = frontmatter::split(document).unwrap_or_default();
        frontmatter::parse(yaml).unwrap_or_default()
    }

    pub fn require_at_most(&self, newest: u32) -> Result<()> {
        if self.format_version <= newest {
            return Ok(());
        }
        let message = format!("it has format {}", self.format_version);
        Err(Error::malformed(message).help(UPGRADE))
    }
}
