//! Merges a keyring's files into one entry for each primary key, and validates only those that are asked for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use format::{Keyring, RepoPath, RepoPathBuf};
use gate::KeyMaterial;
use sequoia_openpgp::packet::{Signature, Tag};
use sequoia_openpgp::types::SignatureType;
use sequoia_openpgp::{Cert, Fingerprint, KeyHandle, Packet};

use super::certificate::{self, AnyKey, PublicKey};
use super::packets::Packets;
use super::panics::contain;
use crate::{KeyFacts, Published};

/// All that a keyring's files hold.
#[derive(Default)]
pub struct Ring {
    entries: BTreeMap<Fingerprint, Entry>,
    /// These are kept apart from the keys, since one may be in any file, and after any other key.
    revocations: Vec<InFile<Signature>>,
    problems: Problems,
    published: OnceLock<Published>,
}

struct InFile<T> {
    path: RepoPathBuf,
    item: T,
}

/// Every copy of one primary key.
#[derive(Default)]
struct Entry {
    copies: Vec<InFile<Vec<Packet>>>,
    merged: OnceLock<Option<Cert>>,
}

/// What is wrong, by the file's path.
#[derive(Clone, Default)]
struct Problems(BTreeMap<RepoPathBuf, BTreeSet<String>>);

impl Problems {
    fn add(&mut self, path: &RepoPath, problem: impl Into<String>) {
        let of_file = self.0.entry(path.to_owned()).or_default();
        of_file.insert(problem.into());
    }

    fn joined(self) -> BTreeMap<RepoPathBuf, String> {
        let join = |(path, problems)| (path, Vec::from_iter(problems).join("; "));
        self.0.into_iter().map(join).collect()
    }
}

impl Ring {
    pub fn read(keyring: &Keyring) -> Self {
        let mut ring = Self::default();
        for file in &keyring.files {
            let Packets { blocks, problems } = Packets::read(&file.bytes);
            for problem in problems {
                ring.problems.add(&file.path, problem);
            }
            for block in blocks {
                ring.add_block(&file.path, block);
            }
        }
        ring
    }

    fn add_block(&mut self, path: &RepoPath, block: Vec<Packet>) {
        let mut copy = Vec::new();
        let mut is_foreign = false;
        for packet in block {
            // The signatures that follow such a subkey are about it.
            is_foreign =
                is_foreign_subkey(&packet) || (is_foreign && packet.tag() == Tag::Signature);
            if is_foreign {
                continue;
            }
            if matches!(packet.tag(), Tag::PublicKey | Tag::SecretKey) {
                self.add_copy(path, std::mem::take(&mut copy));
            }
            match packet {
                Packet::Signature(item) if revokes_a_key(&item) => {
                    let path = path.to_owned();
                    self.revocations.push(InFile { path, item });
                }
                Packet::PublicKey(_)
                | Packet::PublicSubkey(_)
                | Packet::UserID(_)
                | Packet::UserAttribute(_)
                | Packet::Signature(_) => copy.push(packet),
                _ if matches!(packet.tag(), Tag::SecretKey | Tag::SecretSubkey) => {
                    self.problems.add(path, "it holds secret key material");
                }
                _ => {
                    let tag = packet.tag();
                    let problem = format!("a packet is damaged or not supported ({tag})");
                    self.problems.add(path, problem);
                }
            }
        }
        self.add_copy(path, copy);
    }

    fn add_copy(&mut self, path: &RepoPath, item: Vec<Packet>) {
        match item.first() {
            Some(Packet::PublicKey(key)) => {
                let entry = self.entries.entry(key.fingerprint()).or_default();
                let path = path.to_owned();
                entry.copies.push(InFile { path, item });
            }
            Some(_) => self.problems.add(path, "a part belongs to no public key"),
            None => {}
        }
    }

    /// The keys that go by one of these names, whether or not they are validly bound.
    pub fn keys_named(&self, names: &[KeyHandle]) -> Vec<AnyKey<'_>> {
        let is_named = |key: &PublicKey| names.iter().any(|name| name.aliases(key.key_handle()));
        let mut found = Vec::new();
        for entry in self.entries.values() {
            let mut keys = entry.copies.iter().flat_map(|copy| keys_in(&copy.item));
            if keys.any(is_named)
                && let Some(cert) = self.merged(entry)
            {
                found.extend(cert.keys().filter(|key| is_named(key.key())));
            }
        }
        found
    }

    fn merged<'a>(&self, entry: &'a Entry) -> Option<&'a Cert> {
        let merge = || {
            let mut merged: Option<Cert> = None;
            for copy in &entry.copies {
                let mut packets = copy.item.clone();
                // The library moves each revocation to the key that it is about, or sets it aside.
                if merged.is_none() {
                    let revocations = self.revocations.iter();
                    packets.splice(
                        1..1,
                        revocations.map(|revocation| revocation.item.clone().into()),
                    );
                }
                let cert = Cert::from_packets(packets.into_iter()).ok()?;
                merged = Some(match merged {
                    Some(earlier) => earlier.merge_public(cert).ok()?,
                    None => cert,
                });
            }
            merged
        };
        entry.merged.get_or_init(merge).as_ref()
    }

    #[cfg(test)]
    pub fn merged_count(&self) -> usize {
        let entries = self.entries.values();
        entries.filter(|entry| entry.merged.get().is_some()).count()
    }

    /// Every key and subkey that is validly bound for signing.
    pub fn material(&self) -> Vec<KeyMaterial> {
        let mut material = Vec::new();
        for entry in self.entries.values() {
            let own = contain(|| {
                let keys = self.merged(entry).into_iter().flat_map(Cert::keys);
                let own = keys.filter_map(|key| certificate::material(&key, self.is_revoked(&key)));
                own.collect::<Vec<_>>()
            });
            material.extend(own.into_iter().flatten());
        }
        material
    }

    /// Whether this key, or the primary key above it, is revoked. No date, no reason and no later
    /// self-signature undoes that.
    fn is_revoked(&self, key: &AnyKey) -> bool {
        let primary = key.cert().primary_key().into();
        !self.revocations_of(key).is_empty() || !self.revocations_of(&primary).is_empty()
    }

    /// The revocations that verify: the primary key's own, and those of a revoker that it designated.
    fn revocations_of<'a>(&self, key: &AnyKey<'a>) -> Vec<&'a Signature> {
        let mut found: Vec<_> = key.self_revocations().collect();
        for revocation in key.other_revocations() {
            let revokers = self.keys_named(&certificate::designated_revokers(key.cert()));
            let made_it = |revoker: &AnyKey| certificate::revokes(revocation, revoker, key);
            if revokers.iter().any(made_it) {
                found.push(revocation);
            }
        }
        found
    }

    /// Validates every key, which checking a signature never needs.
    pub fn published(&self) -> &Published {
        self.published.get_or_init(|| {
            let mut problems = self.problems.clone();
            let mut honoured = Vec::new();
            let mut keys = Vec::new();
            for (primary, entry) in &self.entries {
                let survey = || {
                    let cert = self.merged(entry)?;
                    honoured.extend(cert.keys().flat_map(|key| self.revocations_of(&key)));
                    keys.extend(self.survey(entry, cert, &mut problems));
                    Some(())
                };
                if contain(survey).flatten().is_none() {
                    for copy in &entry.copies {
                        problems.add(&copy.path, format!("key {primary:X} cannot be read"));
                    }
                }
            }
            for InFile { path, item } in &self.revocations {
                if !honoured.iter().any(|known| known.normalized_eq(item)) {
                    problems.add(path, self.why_not_honoured(item));
                }
            }
            let unusable = problems.joined();
            Published { keys, unusable }
        })
    }

    /// Describes the primary key, and reports each faulty part against the files that hold it.
    fn survey(&self, entry: &Entry, cert: &Cert, problems: &mut Problems) -> Option<KeyFacts> {
        // A subkey whose mathematics the library lacks is a fault only where nothing else can sign.
        let can_sign = cert
            .keys()
            .any(|key| certificate::material(&key, false).is_some());
        let (spared, keys): (Vec<_>, Vec<_>) = cert
            .keys()
            .partition(|key| can_sign && certificate::unsupported(key).is_some());
        for key in keys {
            let Some(problem) = certificate::flaw(&key) else {
                continue;
            };
            for copy in &entry.copies {
                if keys_in(&copy.item).any(|held| held.public_eq(key.key())) {
                    problems.add(&copy.path, &problem);
                }
            }
        }
        // A self-signature that fails may be a damaged renewal or revocation.
        let by_primary = |issuer: &KeyHandle| issuer.aliases(cert.key_handle());
        for bad in cert.bad_signatures() {
            let may_be_of_spared = !spared.is_empty() && bad.typ() == SignatureType::SubkeyBinding;
            if may_be_of_spared || !bad.get_issuers().iter().any(by_primary) {
                continue;
            }
            let is_it = |packet: &Packet| matches!(packet, Packet::Signature(held) if held.normalized_eq(bad));
            for copy in &entry.copies {
                let is_explained = problems.0.contains_key(&copy.path);
                if !is_explained && copy.item.iter().any(is_it) {
                    problems.add(&copy.path, "a self-signature does not verify");
                }
            }
        }
        let primary = cert.primary_key().into();
        certificate::facts(&primary, self.is_revoked(&primary))
    }

    fn why_not_honoured(&self, revocation: &Signature) -> String {
        let issuers = revocation.get_issuers();
        let Some(issuer) = issuers.first() else {
            return "a revocation names no key, and does not verify".to_owned();
        };
        let is_issuer = |primary| issuer.aliases(KeyHandle::from(primary));
        if self.entries.keys().any(is_issuer) {
            format!("a revocation by {issuer:X} does not verify for any key here")
        } else {
            format!("a revocation is by {issuer:X}, which is not in the keyring")
        }
    }
}

/// GnuPG writes its Kyber and Ed448 keys as version 5, which is no part of OpenPGP.
fn is_foreign_subkey(packet: &Packet) -> bool {
    matches!(packet, Packet::Unknown(unread) if unread.tag() == Tag::PublicSubkey && unread.body().starts_with(&[5]))
}

fn revokes_a_key(signature: &Signature) -> bool {
    matches!(
        signature.typ(),
        SignatureType::KeyRevocation | SignatureType::SubkeyRevocation
    )
}

fn keys_in(packets: &[Packet]) -> impl Iterator<Item = &PublicKey> {
    packets.iter().filter_map(|packet| match packet {
        Packet::PublicKey(key) => Some(key.role_as_unspecified()),
        Packet::PublicSubkey(key) => Some(key.role_as_unspecified()),
        _ => None,
    })
}
