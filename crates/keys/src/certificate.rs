//! Asks the library what a certificate says of one of its keys. Every question states its time.

use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::time::{SystemTime, UNIX_EPOCH};

use format::Fingerprint;
use gate::KeyMaterial;
use sequoia_openpgp::cert::prelude::*;
use sequoia_openpgp::crypto::mpi;
use sequoia_openpgp::packet::key::{PublicParts, UnspecifiedRole};
use sequoia_openpgp::packet::{Key, Signature};
use sequoia_openpgp::policy::StandardPolicy;
use sequoia_openpgp::types::HashAlgorithm;
use sequoia_openpgp::{Cert, KeyHandle};

use crate::KeyFacts;

pub type PublicKey = Key<PublicParts, UnspecifiedRole>;
/// A primary key or a subkey, with the certificate that holds it.
pub type AnyKey<'a> = ErasedKeyAmalgamation<'a, PublicParts>;
/// A key whose binding the library has validated at some time.
pub type BoundKey<'a> = ValidErasedKeyAmalgamation<'a, PublicParts>;

/// The algorithms that gpg accepts. The library retires algorithms by date, so its date is fixed
/// before all of those, and an approval never lapses as time passes.
pub static POLICY: LazyLock<StandardPolicy> = LazyLock::new(|| {
    let mut policy = StandardPolicy::at(UNIX_EPOCH);
    policy.reject_hash(HashAlgorithm::MD5);
    policy
});

/// The key as it was bound at `time`, or else when it was next bound.
///
/// Gpg exports only the newest self-signature, so extending an expiry drops the one that was in force.
pub fn bound_at<'a>(key: &AnyKey<'a>, time: SystemTime) -> Option<BoundKey<'a>> {
    let at = |time| key.with_policy(&*POLICY, time).ok();
    at(time).or_else(|| binding_times(key).range(time..).copied().find_map(at))
}

/// The key under its newest valid self-signatures.
pub fn latest<'a>(key: &AnyKey<'a>) -> Option<BoundKey<'a>> {
    let at = |time| key.with_policy(&*POLICY, time).ok();
    binding_times(key).into_iter().rev().find_map(at)
}

/// The times at which the key's standing can have changed.
fn binding_times(key: &AnyKey) -> BTreeSet<SystemTime> {
    let cert = key.cert();
    let mut bindings: Vec<_> = key.self_signatures().collect();
    bindings.extend(cert.primary_key().self_signatures());
    bindings.extend(cert.userids().flat_map(|id| id.self_signatures()));
    let back_signatures = bindings
        .iter()
        .flat_map(|binding| binding.embedded_signatures());
    let all = bindings.iter().copied().chain(back_signatures);
    all.filter_map(|binding| binding.signature_creation_time())
        .collect()
}

pub fn may_sign(key: &BoundKey) -> bool {
    if key.primary() {
        // A primary key from before there were key flags may do anything.
        return key.key_flags().is_none_or(|flags| flags.for_signing());
    }
    // The library demands a back-signature only if the binding itself has the signing flag.
    let flags = key.binding_signature().key_flags();
    flags.is_some_and(|flags| flags.for_signing())
}

/// The earlier of the key's expiry and its primary key's.
pub fn expiry(key: &BoundKey) -> Option<SystemTime> {
    let of_primary = key.valid_cert().primary_key().key_expiration_time();
    key.key_expiration_time()
        .into_iter()
        .chain(of_primary)
        .min()
}

/// Says so if the library lacks the mathematics for this key, or for the primary key that binds it.
pub fn unsupported(key: &AnyKey) -> Option<String> {
    let primary = key.cert().primary_key().key().role_as_unspecified();
    [primary, key.key()].into_iter().find_map(|key| {
        let lacking = match key.mpis() {
            mpi::PublicKey::ECDSA { curve, .. } | mpi::PublicKey::EdDSA { curve, .. } => {
                (!curve.is_supported()).then(|| format!("the curve {curve}"))
            }
            _ => {
                let algorithm = key.pk_algo();
                (!algorithm.is_supported()).then(|| algorithm.to_string())
            }
        }?;
        let name = key.fingerprint();
        Some(format!(
            "key {name:X} uses {lacking}, which is not supported"
        ))
    })
}

/// Why the key is not validly bound at any time, if it is not.
pub fn flaw(key: &AnyKey) -> Option<String> {
    if latest(key).is_some() {
        return None;
    }
    let name = key.key().fingerprint();
    let unbound = if key.primary() {
        format!("key {name:X} has no valid self-signature")
    } else {
        format!("subkey {name:X} is not validly bound to its primary key")
    };
    Some(unsupported(key).unwrap_or(unbound))
}

/// A key that could sign at some time. Its newest expiry counts, so a renewal covers the time before it.
pub fn material(key: &AnyKey, is_revoked: bool) -> Option<KeyMaterial> {
    let times = binding_times(key).into_iter().rev();
    let mut bindings = times.filter_map(|time| key.with_policy(&*POLICY, time).ok());
    let bound = bindings.next()?;
    if !may_sign(&bound) && !bindings.any(|older| may_sign(&older)) {
        return None;
    }
    Some(KeyMaterial {
        key: fingerprint(key)?,
        signer: primary_fingerprint(key)?,
        expires: expiry(&bound).map(Into::into),
        is_revoked,
    })
}

pub fn fingerprint(key: &AnyKey) -> Option<Fingerprint> {
    key.key().fingerprint().to_hex().parse().ok()
}

fn primary_fingerprint(key: &AnyKey) -> Option<Fingerprint> {
    key.cert().fingerprint().to_hex().parse().ok()
}

pub fn facts(primary: &AnyKey, revoked: bool) -> Option<KeyFacts> {
    let bound = latest(primary)?;
    let user = bound.valid_cert().primary_userid().ok();
    let name = user.map(|user| String::from_utf8_lossy(user.userid().value()).into_owned());
    Some(KeyFacts {
        primary: primary_fingerprint(primary)?,
        name: name.unwrap_or_default(),
        expires: expiry(&bound).map(Into::into),
        revoked,
    })
}

/// The other keys that this certificate allows to revoke it.
pub fn designated_revokers(cert: &Cert) -> Vec<KeyHandle> {
    let revokers = cert.revocation_keys(&*POLICY);
    revokers.map(|named| named.revoker().1.into()).collect()
}

/// Whether `revoker` made this revocation of `key`.
pub fn revokes(revocation: &Signature, revoker: &AnyKey, key: &AnyKey) -> bool {
    let primary = key.cert().primary_key().key();
    let outcome = if key.primary() {
        revocation.verify_primary_key_revocation(revoker.key(), primary)
    } else {
        let subkey = key.key().role_as_subordinate();
        revocation.verify_subkey_revocation(revoker.key(), primary, subkey)
    };
    outcome.is_ok()
}
