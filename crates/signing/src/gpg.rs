//! GnuPG, through gpgme: the user's own keyring, and signing through their gpg-agent.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::{Once, mpsc};
use std::time::Duration;

use base::error::{Error, Kind, Result, Violation};
use base::limits::{KEYRING_DEADLINE, SIGN_DEADLINE};
use format::Fingerprint;
use gpgme::{Context, ExportMode, PinentryMode, Protocol};
use keys::KeyFacts;

const NO_PROMPT: &str = "if no passphrase prompt came up: export GPG_TTY=$(tty)";

/// The usable primary keys that match `pattern`, or all; with `secret`, only those that the user can sign with.
pub fn keys(pattern: Option<&str>, secret: bool) -> Result<Vec<KeyFacts>> {
    let spaceless = |pattern: &str| {
        pattern
            .parse::<Fingerprint>()
            .map_or(pattern.to_owned(), |key| key.to_string())
    };
    let pattern = pattern.map(spaceless);
    with_context(KEYRING_DEADLINE, move |mut context| {
        let found = if secret {
            context.find_secret_keys(pattern)
        } else {
            context.find_keys(pattern)
        };
        let keys = found
            .map_err(failed)?
            .map_while(|key| key.ok())
            .filter(|key| !secret || !key.is_bad());
        Ok(keys.filter_map(|key| facts_of(&key)).collect())
    })
}

fn facts_of(key: &gpgme::Key) -> Option<KeyFacts> {
    let primary = key.primary_key()?;
    let id = key.user_ids().next();
    Some(KeyFacts {
        primary: primary.fingerprint().ok()?.parse().ok()?,
        name: id
            .and_then(|id| id.id().ok())
            .unwrap_or_default()
            .to_owned(),
        expires: primary.expiration_time().map(Into::into),
        revoked: primary.is_revoked(),
    })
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
pub fn export(key: &Fingerprint) -> Result<Vec<u8>> {
    let key = key.to_string();
    with_context(KEYRING_DEADLINE, move |mut context| {
        let mut armoured = Vec::new();
        context.set_armor(true);
        context
            .export([key], ExportMode::MINIMAL, &mut armoured)
            .map_err(failed)?;
        Ok(armoured)
    })
}

/// One of the user's keys.
pub struct GpgKey {
    pub primary: Fingerprint,
    /// All the key material that may sign.
    pub listed: Vec<Fingerprint>,
}

impl GpgKey {
    /// An armoured detached signature. Gpg's agent asks for a passphrase or a card.
    ///
    /// Gpg would take the newest subkey, such as one that was made later for signing commits. That
    /// signs nothing until the policy lists it, so then a listed one is named.
    pub fn sign(&self, text: &[u8]) -> Result<Vec<u8>> {
        let usable = signing_subkeys(&self.primary)?;
        let is_listed = |key: &&Fingerprint| self.listed.contains(key);
        match usable.iter().rfind(is_listed) {
            Some(subkey) if !usable.iter().all(|key| is_listed(&key)) => {
                sign_with_exactly(subkey, text)
            }
            _ => sign(&self.primary, text),
        }
    }
}

/// The key and its subkeys, as far as the user can sign with them today. The newest is last.
fn signing_subkeys(key: &Fingerprint) -> Result<Vec<Fingerprint>> {
    let key = key.to_string();
    with_context(KEYRING_DEADLINE, move |mut context| {
        let key = context.get_secret_key(key).map_err(failed)?;
        let usable = key
            .subkeys()
            .filter(|key| key.can_sign() && key.is_secret() && !key.is_bad());
        Ok(usable
            .filter_map(|key| key.fingerprint().ok()?.parse().ok())
            .collect())
    })
}

/// Gpgme before 1.23 cannot name a subkey, so this runs gpg itself.
fn sign_with_exactly(subkey: &Fingerprint, text: &[u8]) -> Result<Vec<u8>> {
    let mut command = Command::new("gpg");
    command.args([
        "--quiet",
        "--batch",
        "--armor",
        "--detach-sign",
        "--local-user",
    ]);
    command.arg(format!("{subkey}!"));
    let mut run = || {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        child
            .stdin
            .take()
            .map(|mut input| input.write_all(text))
            .transpose()?;
        child.wait_with_output()
    };
    match run() {
        Ok(output) if output.status.success() => Ok(output.stdout),
        _ => Err(Error::new(
            Violation::Signature,
            format!("gpg did not sign with {subkey}"),
        )
        .help(NO_PROMPT)),
    }
}

fn sign(key: &Fingerprint, text: &[u8]) -> Result<Vec<u8>> {
    let key = key.to_string();
    let text = text.to_vec();
    with_context(SIGN_DEADLINE, move |mut context| {
        let mut signature = Vec::new();
        let key = context.get_secret_key(key).map_err(failed)?;
        context.set_armor(true);
        context
            .add_signer(&key)
            .and_then(|()| context.sign_detached(&text[..], &mut signature))
            .map_err(|error| failed(error).help(NO_PROMPT))?;
        Ok(signature)
    })
}

/// Whether a key signs although gpg may ask for nothing. A card is not tried, since it would
/// wait for its touch.
pub fn signs_unasked(key: &Fingerprint) -> Result<bool> {
    let key = key.to_string();
    with_context(KEYRING_DEADLINE, move |mut context| {
        let key = context.get_secret_key(key).map_err(failed)?;
        if key.subkeys().any(|subkey| subkey.is_card_key()) {
            return Ok(false);
        }
        context
            .set_pinentry_mode(PinentryMode::Error)
            .map_err(failed)?;
        context.add_signer(&key).map_err(failed)?;
        let probe = "skill-patch doctor probe";
        Ok(context.sign_detached(probe, Vec::new()).is_ok())
    })
}

/// Runs a job on a fresh context. Gpgme has no deadline of its own, so the job gets a thread that can be left behind.
fn with_context<T: Send + 'static>(
    deadline: Duration,
    job: impl FnOnce(Context) -> Result<T> + Send + 'static,
) -> Result<T> {
    // Asking gpgconf where gpg is costs more than checking a signature. The gpg on PATH is the user's own.
    static FLAGS: Once = Once::new();
    FLAGS.call_once(|| _ = gpgme::set_flag("disable-gpgconf", "1"));
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let missing = |_| {
            Error::new(Kind::Ours, "gpg cannot be run").help("install GnuPG, and put gpg on PATH")
        };
        let engine = gpgme::init().check_engine_version(Protocol::OpenPgp);
        sender.send(
            engine
                .and_then(|()| Context::from_protocol(Protocol::OpenPgp))
                .map_err(missing)
                .and_then(job),
        )
    });
    // A crafted signature might be what hangs gpg, so this is not a failure of ours and never fails open.
    receiver.recv_timeout(deadline).unwrap_or_else(|_| {
        Err(Error::new(
            Violation::Signature,
            format!("gpg gave no answer in {} seconds", deadline.as_secs()),
        )
        .help("stop what hangs, and try again: gpgconf --kill all"))
    })
}

fn failed(error: gpgme::Error) -> Error {
    Error::new(
        Violation::Signature,
        format!("gpg: {}", error.description()),
    )
}
