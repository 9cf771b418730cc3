//! Editing the signers of a policy, and checking that the result can be used.

use std::collections::BTreeSet;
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

const NEW_LIST: &str = "# One OpenPGP fingerprint, or one SSH public key, a line.\n";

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
    if let Ok(text) = text::decode(&bytes)
        && !text.contains("PRIVATE KEY")
    {
        let armoured = text.replace("\r\n", "\n").into_bytes();
        if let [only] = &keys_in(&armoured)[..] {
            return Ok((only.clone(), armoured));
        }
    }
    let message = format!("{given} must hold exactly one armoured public key, and nothing secret");
    Err(Error::input(message).help("make it with: gpg --armor --export FINGERPRINT"))
}

/// `None` for what is not meant as an SSH key.
fn ssh_key(given: &str) -> Result<Option<PublicKey>> {
    if let Ok(wanted) = given.parse::<Fingerprint>()
        && wanted.is_ssh()
    {
        let mut own = ssh::at_hand(&Repo::from_environment()?).into_iter();
        return match own.find(|key| key.public.facts.primary == wanted) {
            Some(key) => Ok(Some(key.public)),
            None => {
                Err(Error::input(format!("you have no SSH key {wanted}"))
                    .help("name its .pub file"))
            }
        };
    }
    ssh::public_key(given)
}

fn keys_in(armoured: &[u8]) -> Vec<KeyFacts> {
    let files = vec![KeyFile {
        path: RepoPathBuf::default(),
        bytes: armoured.into(),
    }];
    let checker = SignatureChecker::default();
    checker.published(&Keyring::of(files)).keys
}

/// Lists a signer if they are not listed, and puts their key in place of any older copy.
/// An SSH key is published in the list itself.
pub fn publish(policy: &mut Content, key: &KeyFacts, armoured: Vec<u8>) -> Result<()> {
    let mut list = list_in(policy).unwrap_or(NEW_LIST).to_owned();
    if !Policy::parse_signers(list.as_bytes())?.contains(&key.primary) {
        let eol = if list.contains("\r\n") { "\r\n" } else { "\n" };
        if !list.is_empty() && !list.ends_with('\n') {
            list += eol;
        }
        list += &match key.primary.is_ssh() {
            true => format!("{}{eol}", String::from_utf8_lossy(&armoured)),
            false => format!("# {}{eol}{}{eol}", visible(&key.name), key.primary),
        };
        put(policy, Policy::SIGNERS.to_owned(), list.into_bytes());
    }
    publish_key(policy, key, armoured)
}

/// Puts an OpenPGP key in place of any older copy, and lists nobody.
pub fn publish_key(policy: &mut Content, key: &KeyFacts, armoured: Vec<u8>) -> Result<()> {
    if !key.primary.is_ssh() {
        let path = file_for(policy, &key.primary)?;
        put(policy, path, armoured);
    }
    Ok(())
}

fn list_in(policy: &Content) -> Option<&str> {
    policy.files.get(Policy::SIGNERS)?.text()
}

fn put(policy: &mut Content, path: RepoPathBuf, bytes: Vec<u8>) {
    policy.files.insert(path, File::new(Mode::Plain, bytes));
}

/// The file that publishes an OpenPGP key, or else a new one.
fn file_for(policy: &Content, key: &Fingerprint) -> Result<RepoPathBuf> {
    let published = policy.only(|path, _| path.ends_with(".asc"));
    let mut found = match published.is_empty() {
        true => Policy::KEYS.join("owner.asc"),
        false => Policy::KEYS.join(&format!("{key}.asc")),
    };
    for (path, file) in published.files {
        let held = file.bytes.as_deref().map_or(Vec::new(), keys_in);
        if !held.iter().any(|held| held.primary == *key) {
            continue;
        }
        if held.len() > 1 {
            return Err(Error::input(format!("{path} holds this key among others"))
                .help("export them all into a file of that name, then: skill-patch propose --policy --from FILE"));
        }
        found = path;
    }
    Ok(found)
}

/// Takes a signer off the list. An OpenPGP key stays published, so that `log` can still name who signed what.
pub fn unlist(policy: &mut Content, key: &Fingerprint) -> Result<()> {
    let mut lines = Vec::from_iter(list_in(policy).unwrap_or("").split_inclusive('\n'));
    let Some(at) = lines.iter().position(|line| names(line, key)) else {
        let help = "see who is: skill-patch signers list";
        return Err(Error::input(format!("{key} is not a signer")).help(help));
    };
    // The comment just above a fingerprint is its owner's name, unless it heads the list.
    if at > 1 && !key.is_ssh() && lines[at - 1].starts_with('#') {
        lines.remove(at - 1);
    }
    lines.retain(|line| !names(line, key));
    let list = lines.concat().into_bytes();
    put(policy, Policy::SIGNERS.to_owned(), list);
    Ok(())
}

fn names(line: &str, key: &Fingerprint) -> bool {
    Policy::parse_signers(line.as_bytes()).is_ok_and(|keys| keys.contains(key))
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
    let usable = BTreeSet::from_iter(usable.map(|key| key.signer));
    for owners in &policy.settings.owners {
        let (able, threshold) = ((&owners.signers() & &usable).len(), owners.threshold);
        if !(1..=able).contains(&threshold) {
            let (paths, able) = (Vec::from(owners.paths.clone()), text::count(able, "signer"));
            let paths = paths.join(", ");
            let message = format!("{paths} has threshold {threshold}, and {able} who can sign");
            let help = "keep it between 1 and their number, and give each one's key: \
                skill-patch signers add KEY --for PATH";
            return Err(Error::input(message).help(help));
        }
    }
    let able = (&policy.signers & &usable).len();
    if able < threshold {
        let able = text::count(able, "signer");
        let message =
            format!("the policy has threshold {threshold}, and {able} with a key that can sign");
        let help = "first add a signer whose key is not revoked: skill-patch signers add KEY";
        return Err(Error::input(message).help(help));
    }
    Ok(())
}
