//! Checks a detached signature against the keys that it names.

use std::borrow::Cow;

use gate::Sound;
use sequoia_openpgp::Packet;
use sequoia_openpgp::packet::{self, Tag};
use sequoia_openpgp::policy::{HashAlgoSecurity, Policy};
use sequoia_openpgp::types::SignatureType;

use super::certificate::{self, AnyKey, POLICY};
use super::packets::Packets;
use super::panics::contain;
use super::ring::Ring;
use crate::Signature;

/// Gives one answer for each signature in the file, or a single `Bad` if it holds anything else.
pub fn check_all(ring: &Ring, text: &[u8], file: &[u8]) -> Vec<Signature> {
    let Packets { blocks, problems } = Packets::read(file);
    let packets: Vec<_> = blocks.into_iter().flatten().collect();
    let is_detached = packets.iter().all(|packet| packet.tag() == Tag::Signature);
    if !problems.is_empty() || !is_detached {
        return vec![Signature::Bad];
    }
    let answer = |packet: &Packet| match packet {
        Packet::Signature(signature) => contain(|| check(ring, text, signature)).flatten(),
        _ => None,
    };
    let answers = packets.iter().map(answer);
    answers
        .map(|answer| answer.unwrap_or(Signature::Bad))
        .collect()
}

/// Gives `None` for a signature that no key could make sound.
fn check(ring: &Ring, text: &[u8], signature: &packet::Signature) -> Option<Signature> {
    let security = HashAlgoSecurity::CollisionResistance;
    POLICY.signature(signature, security).ok()?;
    let signed = signed_bytes(text, signature.typ())?;
    let issuers = signature.get_issuers();
    let unknown = Signature::UnknownKey(issuers.first()?.to_hex());

    // Any certificate can claim another's key as its subkey, and must not hide the true owner by it.
    let keys = ring.keys_named(&issuers);
    let answers = keys
        .iter()
        .filter_map(|key| check_with(key, &signed, signature));
    let best = answers.min_by_key(|answer| !matches!(answer, Signature::Sound(_)));
    Some(best.unwrap_or(unknown))
}

/// Text mode signs every line ending as CRLF. Without a CR in the text, only one text has that form.
fn signed_bytes(text: &[u8], mode: SignatureType) -> Option<Cow<'_, [u8]>> {
    match mode {
        SignatureType::Binary => Some(text.into()),
        SignatureType::Text if !text.contains(&b'\r') => {
            let lines: Vec<_> = text.split(|&byte| byte == b'\n').collect();
            Some(lines.join(&b"\r\n"[..]).into())
        }
        _ => None,
    }
}

/// Gives `None` if the key is not validly bound in this certificate.
fn check_with(key: &AnyKey, signed: &[u8], signature: &packet::Signature) -> Option<Signature> {
    if let Some(cause) = certificate::unsupported(key) {
        return Some(Signature::UnfitKey(cause));
    }
    let Some(made) = signature.signature_creation_time() else {
        return Some(Signature::Bad);
    };
    let bound = certificate::bound_at(key, made)?;
    let name = key.key().fingerprint();
    let unfit = |cause| Some(Signature::UnfitKey(format!("key {name:X} {cause}")));
    if made < key.key().creation_time() {
        return unfit("was created after the time that the signature states");
    }
    if !certificate::may_sign(&bound) {
        return unfit("is not marked for signing");
    }
    if signature.verify_message(key.key(), signed).is_err() {
        return Some(Signature::Bad);
    }
    Some(Signature::Sound(Sound {
        key: certificate::fingerprint(key)?,
        made: Some(made.into()),
    }))
}
