//! Editing the signers of a policy, and checking that the result can be used.

use std::path::Path;

use base::error::{Error, Result};
use base::limits;
use base::text::{self, visible};
use format::{Content, File, Fingerprint, KeyFile, Keyring, Mode, Policy, RepoPathBuf};
use git::Repo;
use keys::ssh::PublicKey;
use keys::{KeyFacts, SignatureChecker};
use system::disk;

use crate::{gpg, ssh};

/// One public key, from a file or from the user's keyring, with the text that publishes it.
pub fn public_key(given: &str) -> Result<(KeyFacts, Vec<u8>)> {
    if let Some(key) = ssh_key(given)? {
        return Ok((key.facts, key.line.into_bytes()));
    }
    if !Path::new(given).is_file() {
        let facts = gpg::one_key(Some(given))?;
        return gpg::export(&facts.primary).map(|armoured| (facts, armoured));
    }
    let bytes = disk::read(Path::new(given), limits::SMALL_FILE_BYTES)?;
    let text = text::decode(&bytes)
        .unwrap_or_default()
        .replace("\r\n", "\n");
    let is_secret = text.contains("PRIVATE KEY");
    let armoured = text.into_bytes();
    if !is_secret && let [only] = keys_in(&armoured).as_slice() {
        return Ok((only.clone(), armoured));
    }
    let message = format!("{given} must hold exactly one armoured public key, and nothing secret");
    Err(Error::input(message).help("make it with: gpg --armor --export FINGERPRINT"))
}

/// `None` for what is not meant as an SSH key.
fn ssh_key(given: &str) -> Result<Option<PublicKey>> {
    if let Some(wanted) = given.parse().ok().filter(Fingerprint::is_ssh) {
        let mut own = ssh::at_hand(&Repo::from_environment()?).into_iter();
        let missing =
            || Error::input(format!("you have no SSH key {wanted}")).help("name its .pub file");
        let key = own.find(|key| key.public.facts.primary == wanted);
        return key.map(|key| Some(key.public)).ok_or_else(missing);
    }
    let path = Path::new(given);
    if !path.is_file() && !given.ends_with(".pub") {
        return Ok(None);
    }
    match (ssh::read_public(path)?, ssh::public_beside(path)) {
        (None, Some(public)) => Err(Error::input(format!("{given} is not a public key"))
            .help(format!("name the public half: {}", public.display()))),
        (key, _) => Ok(key),
    }
}

fn keys_in(armoured: &[u8]) -> Vec<KeyFacts> {
    let files = vec![KeyFile {
        path: RepoPathBuf::default(),
        bytes: armoured.into(),
    }];
    SignatureChecker::default()
        .published(&Keyring::of(files))
        .keys
}

/// Lists a signer if they are not listed, and puts their key in place of any older copy.
/// An SSH key is published in the list itself.
pub fn publish(policy: &mut Content, key: &KeyFacts, armoured: Vec<u8>) -> Result<()> {
    let listed = policy
        .files
        .get(Policy::SIGNERS)
        .and_then(File::text)
        .unwrap_or("# One OpenPGP fingerprint, or one SSH public key, a line.\n")
        .to_owned();
    if !Policy::parse_signers(listed.as_bytes())?.contains(&key.primary) {
        let eol = if listed.contains("\r\n") {
            "\r\n"
        } else {
            "\n"
        };
        let finish = if listed.is_empty() || listed.ends_with('\n') {
            ""
        } else {
            eol
        };
        let entry = if key.primary.is_ssh() {
            String::from_utf8_lossy(&armoured).into_owned()
        } else {
            format!("# {}{eol}{}", visible(&key.name), key.primary)
        };
        let text = format!("{listed}{finish}{entry}{eol}");
        policy.files.insert(
            Policy::SIGNERS.to_owned(),
            File::new(Mode::Plain, text.into_bytes()),
        );
    }
    if key.primary.is_ssh() {
        return Ok(());
    }
    let mut path = None;
    let published: Vec<_> = policy
        .files
        .iter()
        .filter(|(path, _)| path.ends_with(".asc"))
        .collect();
    for (file_path, file) in &published {
        let held = keys_in(file.bytes.as_deref().unwrap_or_default());
        if held.iter().any(|held| held.primary == key.primary) {
            if held.len() > 1 {
                return Err(Error::input(format!("{file_path} holds this key among others"))
                    .help("export them all into a file of that name, then: skill-patch propose --policy --from FILE"));
            }
            path = Some((*file_path).clone());
        }
    }
    let name = if published.is_empty() {
        "owner".to_owned()
    } else {
        key.primary.to_string()
    };
    policy.files.insert(
        path.unwrap_or_else(|| Policy::KEYS.join(&format!("{name}.asc"))),
        File::new(Mode::Plain, armoured),
    );
    Ok(())
}

/// Takes a signer off the list. An OpenPGP key stays published, so that `log` can still name who signed what.
pub fn unlist(policy: &mut Content, key: &Fingerprint) -> Result<()> {
    let listed = policy
        .files
        .get(Policy::SIGNERS)
        .and_then(File::text)
        .unwrap_or_default();
    let names_key =
        |line: &&str| Policy::parse_signers(line.as_bytes()).is_ok_and(|keys| keys.contains(key));
    let lines: Vec<_> = listed.split_inclusive('\n').collect();
    let at = lines.iter().position(names_key).ok_or_else(|| {
        Error::input(format!("{key} is not a signer")).help("see who is: skill-patch signers list")
    })?;
    // The comment just above a fingerprint is its owner's name.
    let name = at
        .checked_sub(1)
        .filter(|above| *above > 0 && !key.is_ssh() && lines[*above].starts_with('#'));
    let kept = lines
        .iter()
        .enumerate()
        .filter(|(number, line)| Some(*number) != name && !names_key(line));
    let text: String = kept.map(|(_, line)| *line).collect();
    policy.files.insert(
        Policy::SIGNERS.to_owned(),
        File::new(Mode::Plain, text.into_bytes()),
    );
    Ok(())
}

/// Refuses a policy under which nothing could ever be approved, or one that brings a key file which
/// cannot be used. That file may be a revocation, so it must not be skipped.
pub fn require_workable(policy: &Policy, earlier: &[&Policy]) -> Result<()> {
    let threshold = policy.settings.threshold;
    if !(1..=policy.signers.len()).contains(&threshold) {
        let signers = text::count(policy.signers.len(), "signer");
        let message = format!("the policy has threshold {threshold} and {signers}");
        let help = "keep threshold between 1 and the number of signers";
        return Err(Error::input(message).help(help));
    }
    let export = "gpg --armor --export FINGERPRINT";
    let checker = SignatureChecker::default();
    let published = checker.published(&policy.keyring);
    if let Some(why) = published.unusable.get(Policy::SIGNERS) {
        let help = "remove that line, or copy it afresh from a .pub file";
        return Err(Error::input(why).in_file(Policy::SIGNERS).help(help));
    }
    if published.keys.is_empty() {
        let message = format!("the policy has no public key in {}", Policy::KEYS);
        let help = format!("export one: {export} > {}/owner.asc", Policy::KEYS);
        return Err(Error::input(message).help(help));
    }
    for file in &policy.keyring.files {
        let is_old = earlier.iter().any(|old| old.keyring.files.contains(file));
        if !is_old && let Some(why) = published.unusable.get(&file.path) {
            let help = format!("remove it, or write it afresh: {export}");
            return Err(Error::input(why).in_file(&file.path).help(help));
        }
    }
    let usable = gate::keys_of(policy, &checker).into_values();
    let able = std::collections::BTreeSet::from_iter(usable.map(|key| key.signer)).len();
    if able < threshold {
        let able = text::count(able, "signer");
        let message =
            format!("the policy has threshold {threshold}, and {able} with a key that can sign");
        let help = "first add a signer whose key is not revoked: skill-patch signers add KEY";
        return Err(Error::input(message).help(help));
    }
    Ok(())
}
