//! The keyring through GPGME.

use std::sync::Once;

use base::error::Result;
use base::limits::KEYRING_DEADLINE;
use gpgme::{Context, Key, Protocol};

use super::{Listed, Part};
use crate::program::Program;

pub fn list(gpg: &Program, pattern: Option<String>, secret: bool) -> Result<Vec<Listed>> {
    // Asking gpgconf where gpg is would be slow, and the gpg on PATH is the one that git runs.
    static FLAGS: Once = Once::new();
    FLAGS.call_once(|| _ = gpgme::set_flag("disable-gpgconf", "1"));
    gpg.within(KEYRING_DEADLINE, move || {
        gpgme::init().check_engine_version(Protocol::OpenPgp)?;
        let mut context = Context::from_protocol(Protocol::OpenPgp)?;
        let found = match secret {
            true => context.find_secret_keys(pattern)?,
            false => context.find_keys(pattern)?,
        };
        // A key that gpg cannot list ends the list. Those before it can still be used.
        let keys = found.map_while(std::result::Result::ok);
        Ok(keys.map(|key| listed(&key)).collect())
    })
}

fn listed(key: &Key) -> Listed {
    let name = key.user_ids().next().and_then(|user| user.id_raw());
    let parts = key.subkeys().map(|part| Part {
        fingerprint: part.fingerprint().ok().and_then(|hex| hex.parse().ok()),
        expires: part.expiration_time().map(Into::into),
        is_revoked: part.is_revoked(),
        is_valid: !part.is_bad() && !key.is_disabled(),
        signs: part.can_sign() && part.is_secret(),
        is_on_card: part.is_card_key(),
    });
    Listed {
        name: name.map(|name| name.to_string_lossy().into_owned()),
        parts: parts.collect(),
    }
}
