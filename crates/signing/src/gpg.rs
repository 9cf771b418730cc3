//! GnuPG: the user's own keyring, and signing as git does it.

use base::error::{Error, Result};
use base::limits::{KEYRING_DEADLINE, SIGN_DEADLINE};
use format::Fingerprint;
use keys::KeyFacts;
use system::variable;

use crate::keyring::{self, Listed, Part};
use crate::program::Program;

/// The keys that match `pattern`, or all; with `secret`, only the user's own valid ones.
fn listed(gpg: &Program, pattern: Option<&str>, secret: bool) -> Result<Vec<Listed>> {
    // A fingerprint that was pasted may have spaces in it.
    let pattern = pattern.map(|given| match given.parse::<Fingerprint>() {
        Ok(fingerprint) => fingerprint.to_string(),
        Err(_) => given.to_owned(),
    });
    let mut keys = keyring::list(gpg, pattern, secret)?;
    keys.retain(|key| !secret || key.parts.first().is_some_and(|primary| primary.is_valid));
    Ok(keys)
}

/// The one key that the user means.
pub fn one_key(pattern: Option<&str>) -> Result<KeyFacts> {
    let keys = listed(&Program::gpg(), pattern, pattern.is_none())?;
    let mut found = Vec::from_iter(keys.iter().filter_map(Listed::facts));
    if found.len() > 1 {
        let error =
            Error::input("more than one key could be meant").help("name one by its fingerprint");
        return Err(found.iter().fold(error, |error, key| {
            error.note(format!("{} {}", key.primary, key.name))
        }));
    }
    found.pop().ok_or_else(|| match pattern {
        Some(pattern) => Error::input(format!("your keyring has no key for \"{pattern}\""))
            .help("import it first: gpg --import FILE"),
        None => Error::input("you have no GPG key that can sign")
            .help("make one, with a passphrase: gpg --quick-generate-key \"Your Name <you@example.com>\" ed25519"),
    })
}

/// A public key, armoured.
pub(crate) fn export(key: &Fingerprint) -> Result<Vec<u8>> {
    let gpg = Program::gpg();
    let mut command = gpg.command(&["--batch", "--armor", "--export-options", "export-minimal"]);
    command.args(["--export", &key.to_string()]);
    Ok(gpg.run(command, b"", KEYRING_DEADLINE)?.stdout)
}

/// One of the user's keys.
pub struct GpgKey {
    gpg: Program,
    pub(crate) primary: Fingerprint,
    /// What gpg is told to sign with.
    name: String,
    is_on_card: bool,
}

/// The user's keys that match `pattern`, or all. `may_sign` is all the key material that a policy lists.
pub(crate) fn at_hand(pattern: Option<&str>, may_sign: &[Fingerprint]) -> Result<Vec<GpgKey>> {
    let gpg = Program::gpg();
    let keys = listed(&gpg, pattern, true)?.into_iter().filter_map(|key| {
        let mut own = GpgKey::new(&gpg, key.facts()?.primary);
        own.is_on_card = key.parts.iter().any(|part| part.is_on_card);
        if let Some(subkey) = subkey_to_name(&key.parts, may_sign) {
            own.name = format!("{subkey}!");
        }
        Some(own)
    });
    Ok(keys.collect())
}

/// Gpg would take the newest subkey, such as one that was made later for signing commits. That
/// signs nothing until the policy lists it, so then a listed one is named.
fn subkey_to_name<'a>(parts: &'a [Part], may_sign: &[Fingerprint]) -> Option<&'a Fingerprint> {
    let usable = parts.iter().filter(|part| part.signs && part.is_valid);
    let (listed, unlisted): (Vec<_>, Vec<_>) = usable
        .filter_map(|part| part.fingerprint.as_ref())
        .partition(|key| may_sign.contains(key));
    listed.last().copied().filter(|_| !unlisted.is_empty())
}

impl GpgKey {
    pub(crate) fn new(gpg: &Program, primary: Fingerprint) -> Self {
        Self {
            gpg: gpg.clone(),
            name: primary.to_string(),
            primary,
            is_on_card: false,
        }
    }

    /// An armoured detached signature. Gpg or its agent asks for a passphrase or a card.
    pub(crate) fn sign(&self, text: &[u8]) -> Result<Vec<u8>> {
        // These are git's very arguments, since a program in gpg's place may know no others.
        let mut command = self.gpg.command(&["--status-fd=2", "-bsau", &self.name]);
        // With a pipe for its input, gpg cannot tell its agent at which terminal to ask.
        if variable("GPG_TTY").is_none()
            && let Some(terminal) = system::platform::terminal_name()
        {
            command.env("GPG_TTY", terminal);
        }
        self.gpg.announce();
        let output = self.gpg.run(command, text, SIGN_DEADLINE)?;
        if output.status.success() && !output.stdout.is_empty() {
            return Ok(output.stdout);
        }
        let help = "if no passphrase prompt came up: export GPG_TTY=$(tty)";
        Err(self.gpg.did_not_sign(&self.name, &output).help(help))
    }

    /// Whether it signs although gpg may ask for nothing. A card is not tried, since it would
    /// wait for its touch.
    pub(crate) fn signs_unasked(&self) -> Result<bool> {
        if self.is_on_card {
            return Ok(false);
        }
        let arguments = ["--batch", "--pinentry-mode", "error", "-bsau", &self.name];
        let probe = b"skill-patch doctor probe";
        let output = self
            .gpg
            .run(self.gpg.command(&arguments), probe, KEYRING_DEADLINE)?;
        Ok(output.status.success())
    }
}
