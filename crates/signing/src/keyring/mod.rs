//! Reading the user's GnuPG keyring. GPGME does that for gpg itself. It cannot drive every program
//! that git would take in gpg's place, and Windows lacks it, so those are asked directly.

mod colons;
#[cfg(unix)]
mod library;

use base::error::Result;
use format::{Fingerprint, Time};
use keys::KeyFacts;

use crate::program::Program;

/// The keys that match `pattern`, or all; with `secret`, only those whose secret half the user has.
pub(crate) fn list(gpg: &Program, pattern: Option<String>, secret: bool) -> Result<Vec<Listed>> {
    #[cfg(unix)]
    if !gpg.is_users_own() {
        return library::list(gpg, pattern, secret);
    }
    colons::list(gpg, pattern, secret)
}

/// A primary key and its subkeys.
#[derive(Default)]
pub(crate) struct Listed {
    name: Option<String>,
    /// The primary key comes first, and the newest subkey last.
    pub parts: Vec<Part>,
}

/// One key or subkey.
pub(crate) struct Part {
    /// `None` for a kind of key that no policy could list.
    pub fingerprint: Option<Fingerprint>,
    expires: Option<Time>,
    is_revoked: bool,
    /// It is not revoked, expired, disabled or invalid.
    pub is_valid: bool,
    /// It is made for signing, and the user has its secret half.
    pub signs: bool,
    pub is_on_card: bool,
}

impl Listed {
    pub fn facts(&self) -> Option<KeyFacts> {
        let primary = self.parts.first()?;
        Some(KeyFacts {
            primary: primary.fingerprint.clone()?,
            name: self.name.clone().unwrap_or_default(),
            expires: primary.expires,
            revoked: primary.is_revoked,
        })
    }
}
