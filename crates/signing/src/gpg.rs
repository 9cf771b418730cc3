//! GnuPG, through gpgme: the user's own keyring, and signing through their gpg-agent.

use std::process::Command;
use std::sync::{Once, mpsc};
use std::time::Duration;

use base::error::{Error, Kind, Result, Violation};
use base::limits::{KEYRING_DEADLINE, SIGN_DEADLINE};
use format::Fingerprint;
use gpgme::{Context, ExportMode, Key, PinentryMode, Protocol};
use keys::KeyFacts;

use crate::program::answer_of;

const NO_PROMPT: &str = "if no passphrase prompt came up: export GPG_TTY=$(tty)";

/// The usable primary keys that match `pattern`, or all; with `secret`, only those that the user can sign with.
pub(crate) fn keys(pattern: Option<&str>, secret: bool) -> Result<Vec<KeyFacts>> {
    // A fingerprint that was pasted may have spaces in it.
    let pattern = pattern.map(|given| match given.parse::<Fingerprint>() {
        Ok(fingerprint) => fingerprint.to_string(),
        Err(_) => given.to_owned(),
    });
    with_context(KEYRING_DEADLINE, move |mut context| {
        let found = match secret {
            true => context.find_secret_keys(pattern),
            false => context.find_keys(pattern),
        };
        // A key that gpg cannot list ends the list. Those before it can still be used.
        let keys = found.map_err(failed)?.map_while(std::result::Result::ok);
        let usable = keys.filter(|key| !secret || !key.is_bad());
        Ok(usable.filter_map(|key| facts_of(&key)).collect())
    })
}

fn facts_of(key: &Key) -> Option<KeyFacts> {
    let primary = key.primary_key()?;
    let name = key.user_ids().next().and_then(|user| user.id_raw());
    Some(KeyFacts {
        primary: fingerprint_of(&primary)?,
        name: name.map_or(String::new(), |name| name.to_string_lossy().into_owned()),
        expires: primary.expiration_time().map(Into::into),
        revoked: primary.is_revoked(),
    })
}

/// `None` for a kind of key that no policy could list.
fn fingerprint_of(key: &gpgme::Subkey) -> Option<Fingerprint> {
    key.fingerprint_raw()?.to_string_lossy().parse().ok()
}

/// The one key that the user means.
pub fn one_key(pattern: Option<&str>) -> Result<KeyFacts> {
    let mut found = keys(pattern, pattern.is_none())?;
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
    let key = key.to_string();
    with_context(KEYRING_DEADLINE, move |mut context| {
        let mut armoured = Vec::new();
        context.set_armor(true);
        let exported = context.export([key], ExportMode::MINIMAL, &mut armoured);
        exported.map(|()| armoured).map_err(failed)
    })
}

/// One of the user's keys.
pub struct GpgKey {
    pub(crate) primary: Fingerprint,
    /// All the key material that may sign.
    pub(crate) listed: Vec<Fingerprint>,
}

impl GpgKey {
    /// An armoured detached signature. Gpg's agent asks for a passphrase or a card.
    ///
    /// Gpg would take the newest subkey, such as one that was made later for signing commits. That
    /// signs nothing until the policy lists it, so then a listed one is named.
    pub(crate) fn sign(&self, text: &[u8]) -> Result<Vec<u8>> {
        let usable = signing_subkeys(&self.primary)?;
        let has_unlisted = usable.iter().any(|key| !self.listed.contains(key));
        match usable.iter().rfind(|key| self.listed.contains(key)) {
            Some(subkey) if has_unlisted => sign_with_exactly(subkey, text),
            _ => sign(&self.primary, text.to_vec()),
        }
    }
}

/// The key and its subkeys, as far as the user can sign with them today. The newest is last.
fn signing_subkeys(key: &Fingerprint) -> Result<Vec<Fingerprint>> {
    with_signer(key, KEYRING_DEADLINE, |_, key| {
        let subkeys = key.subkeys();
        let usable = subkeys.filter(|key| key.can_sign() && key.is_secret() && !key.is_bad());
        Ok(usable.filter_map(|key| fingerprint_of(&key)).collect())
    })
}

/// Gpgme before 1.23 cannot name a subkey, so this runs gpg itself.
fn sign_with_exactly(subkey: &Fingerprint, text: &[u8]) -> Result<Vec<u8>> {
    let mut command = Command::new("gpg");
    command.args(["--quiet", "--batch", "--armor", "--detach-sign"]);
    command.args(["--local-user", &format!("{subkey}!")]);
    let signature = answer_of(command, text).map_err(|_| no_gpg())?;
    let message = format!("gpg did not sign with {subkey}");
    signature.ok_or_else(|| Error::new(Violation::Signature, message).help(NO_PROMPT))
}

fn sign(key: &Fingerprint, text: Vec<u8>) -> Result<Vec<u8>> {
    with_signer(key, SIGN_DEADLINE, move |mut context, _| {
        let mut signature = Vec::new();
        context.set_armor(true);
        match context.sign_detached(&text[..], &mut signature) {
            Ok(_) => Ok(signature),
            Err(error) => Err(failed(error).help(NO_PROMPT)),
        }
    })
}

/// Whether a key signs although gpg may ask for nothing. A card is not tried, since it would
/// wait for its touch.
pub(crate) fn signs_unasked(key: &Fingerprint) -> Result<bool> {
    with_signer(key, KEYRING_DEADLINE, |mut context, key| {
        if key.subkeys().any(|subkey| subkey.is_card_key()) {
            return Ok(false);
        }
        let no_prompt = context.set_pinentry_mode(PinentryMode::Error);
        no_prompt.map_err(failed)?;
        let probe = "skill-patch doctor probe";
        Ok(context.sign_detached(probe, Vec::new()).is_ok())
    })
}

/// Runs a job on a context that signs with one of the user's keys.
fn with_signer<T: Send + 'static>(
    key: &Fingerprint,
    deadline: Duration,
    job: impl FnOnce(Context, Key) -> Result<T> + Send + 'static,
) -> Result<T> {
    let key = key.to_string();
    with_context(deadline, move |mut context| {
        let key = context.get_secret_key(key).map_err(failed)?;
        context.add_signer(&key).map_err(failed)?;
        job(context, key)
    })
}

/// Runs a job on a fresh context. Gpgme has no deadline of its own, so the job gets a thread that can be left behind.
fn with_context<T: Send + 'static>(
    deadline: Duration,
    job: impl FnOnce(Context) -> Result<T> + Send + 'static,
) -> Result<T> {
    // Asking gpgconf where gpg is would be slow, and the gpg on PATH is the user's own.
    static FLAGS: Once = Once::new();
    FLAGS.call_once(|| _ = gpgme::set_flag("disable-gpgconf", "1"));
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let engine = gpgme::init().check_engine_version(Protocol::OpenPgp);
        let context = engine.and_then(|()| Context::from_protocol(Protocol::OpenPgp));
        sender.send(context.map_err(|_| no_gpg()).and_then(job))
    });
    receiver.recv_timeout(deadline).unwrap_or_else(|_| {
        let message = format!("gpg gave no answer in {} seconds", deadline.as_secs());
        let help = "stop what hangs, and try again: gpgconf --kill all";
        Err(Error::new(Violation::Signature, message).help(help))
    })
}

fn no_gpg() -> Error {
    Error::new(Kind::Ours, "gpg cannot be run").help("install GnuPG, and put gpg on PATH")
}

fn failed(error: gpgme::Error) -> Error {
    let message = format!("gpg: {}", error.description());
    Error::new(Violation::Signature, message)
}
