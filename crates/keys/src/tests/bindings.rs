//! Subkeys, key flags and expiry.

use sequoia_openpgp::Cert;
use sequoia_openpgp::crypto::KeyPair;
use sequoia_openpgp::packet::signature::SignatureBuilder;
use sequoia_openpgp::packet::signature::subpacket::SubpacketTag;
use sequoia_openpgp::types::{KeyFlags, SignatureType};

use super::*;

/// Lets a test make signatures that gpg declines to. The primary key has index 0.
fn secret(owner: &Owner, index: usize) -> KeyPair {
    let cert = Cert::from_bytes(&owner.export_secret()).unwrap();
    let key = cert.keys().secret().nth(index).unwrap().key().clone();
    key.into_keypair().unwrap()
}

fn builder(kind: SignatureType, on: i64) -> SignatureBuilder {
    let time = std::time::SystemTime::from(day(on));
    let builder = SignatureBuilder::new(kind);
    builder.set_signature_creation_time(time).unwrap()
}

fn sign_regardless(owner: &Owner, index: usize, on: i64) -> Vec<u8> {
    let builder = builder(SignatureType::Binary, on);
    let signature = builder.sign_message(&mut secret(owner, index), TEXT);
    binary(&[signature.unwrap().into()])
}

/// The owner's primary key and name, and `subkey` under a binding that has no back-signature.
fn claiming(owner: &Owner, subkey: &KeyPair, binding: SignatureBuilder) -> Vec<Packet> {
    let subkey = subkey.public().clone().role_into_subordinate();
    let binding = binding.sign_subkey_binding(&mut secret(owner, 0), None, &subkey);
    let mut parts = packets(&owner.export());
    parts.truncate(3);
    parts.extend([subkey.into(), binding.unwrap().into()]);
    parts
}

#[test]
fn a_subkey_signs_for_its_primary_key_only_if_both_agreed() {
    for algorithm in ALGORITHMS {
        let owner = Owner::new(algorithm);
        let subkey = owner.add_subkey(algorithm, "never");
        let (key, signature) = (owner.export(), owner.sign_with(2, &subkey, ""));
        assert_eq!(verify(&[&key], &signature), [sound(&owner, 2)]);
        assert_eq!(compare(&[&key], &signature), "sound / GOODSIG");

        let trust_packet = vec![0xb0, 2, 0, 3];
        let noted_as_good = armoured(&[spoiled(&packets(&key)), trust_packet].concat());
        assert_eq!(compare(&[&noted_as_good], &signature), "unknown / ERRSIG");
        let problem = format!("subkey {subkey} is not validly bound to its primary key");
        assert!(unusable(&[&noted_as_good])["0"].contains(&problem));
        let beside = [&noted_as_good[..], &key];
        assert_eq!(verify(&beside, &signature), [sound(&owner, 2)]);
        let blamed = ("0".into(), "a self-signature does not verify".into());
        assert_eq!(unusable(&beside), [blamed].into());

        let parts = packets(&key);
        let Some(Packet::Signature(binding)) = parts.last() else {
            panic!("an export ends in a binding");
        };
        let mut binding = SignatureBuilder::from(binding.clone());
        let tag = SubpacketTag::EmbeddedSignature;
        binding.hashed_area_mut().remove_all(tag);
        binding.unhashed_area_mut().remove_all(tag);
        let time = std::time::SystemTime::from(day(1));
        let binding = binding.set_signature_creation_time(time).unwrap();
        let parts = claiming(&owner, &secret(&owner, 1), binding);
        assert_eq!(compare(&[&binary(&parts)], &signature), "unknown / ERRSIG");
    }
}

#[test]
fn a_back_signature_may_be_newer_than_its_binding() {
    let owner = Owner::new("ed25519");
    let signature = owner.sign_with(2, &owner.add_subkey("ed25519", "never"), "");
    let mut subkey = secret(&owner, 1);
    let public = subkey.public().clone().role_into_subordinate();
    let back = builder(SignatureType::PrimaryKeyBinding, 3).sign_primary_key_binding(
        &mut subkey,
        owner.public().primary_key().key(),
        &public,
    );
    let binding = builder(SignatureType::SubkeyBinding, 1)
        .set_key_flags(KeyFlags::signing())
        .and_then(|binding| binding.set_embedded_signature(back?));
    let key = binary(&claiming(&owner, &subkey, binding.unwrap()));
    assert_eq!(compare(&[&key], &signature), "sound / GOODSIG");
}

#[test]
fn key_flags_are_those_in_force_at_the_signature() {
    let owner = Owner::new("ed25519");
    let (old, early, late) = (owner.export(), owner.sign(2), owner.sign(9));
    owner.edit(5, "change-usage,S,Q");
    let new = owner.export();
    assert_eq!(compare(&[&old, &new], &early), "sound / ERRSIG");
    assert_eq!(compare(&[&old, &new], &late), "unfit / ERRSIG");
}

#[test]
fn a_key_without_a_valid_self_signature_is_unknown() {
    let owner = Owner::new("ed25519");
    let key = spoiled(&packets(&owner.export()));
    assert_eq!(compare(&[&key], &owner.sign(2)), "unknown / ERRSIG");
    assert!(unusable(&[&key])["0"].ends_with("has no valid self-signature"));
}

#[test]
fn keys_for_certifying_or_encrypting_do_not_sign() {
    for algorithm in ALGORITHMS {
        let owner = Owner::with(algorithm, "cert never", "");
        let signature = sign_regardless(&owner, 0, 2);
        assert_eq!(compare(&[&owner.export()], &signature), "unfit / ERRSIG");

        owner.add_subkey(algorithm, "never");
        let flags = KeyFlags::empty().set_storage_encryption();
        let binding = builder(SignatureType::SubkeyBinding, 1).set_key_flags(flags);
        let key = binary(&claiming(&owner, &secret(&owner, 1), binding.unwrap()));
        let signature = sign_regardless(&owner, 1, 2);
        assert_eq!(compare(&[&key], &signature), "unfit / ERRSIG");
    }
}

#[test]
fn without_flags_a_primary_key_signs_and_a_subkey_does_not() {
    let owner = Owner::new("ed25519");
    let mut primary = secret(&owner, 0);
    let mut parts = packets(&owner.export());
    let certification = builder(SignatureType::PositiveCertification, 0);
    let certification = certification.sign_userid_binding(&mut primary, None, &"Owner".into());
    parts[2] = certification.unwrap().into();
    assert_eq!(
        compare(&[&binary(&parts)], &owner.sign(2)),
        "sound / GOODSIG"
    );

    // The subkey must not inherit the flag from a signature on the primary key.
    let subkey = owner.add_subkey("ed25519", "never");
    let binding = builder(SignatureType::SubkeyBinding, 1);
    let mut parts = claiming(&owner, &secret(&owner, 1), binding);
    let direct = builder(SignatureType::DirectKey, 0).set_key_flags(KeyFlags::signing());
    let direct = direct.unwrap().sign_direct_key(&mut primary, None);
    parts.insert(1, direct.unwrap().into());
    let signature = owner.sign_with(2, &subkey, "");
    assert_eq!(compare(&[&binary(&parts)], &signature), "unfit / ERRSIG");
}

#[test]
fn claiming_a_key_as_a_subkey_does_not_hide_its_owner() {
    // The claim is made both ways, since the order of the fingerprints decides which is tried first.
    let (one, other) = (Owner::new("ed25519"), Owner::new("ed25519"));
    for (owner, claimant) in [(&one, &other), (&other, &one)] {
        let binding = builder(SignatureType::SubkeyBinding, 1);
        let claim = binary(&claiming(claimant, &secret(owner, 0), binding));
        let answers = verify(&[&claim, &owner.export()], &owner.sign(2));
        assert_eq!(answers, [sound(owner, 2)]);
    }
}

#[test]
fn expiry_is_judged_at_the_time_of_the_signature() {
    for algorithm in ALGORITHMS {
        let owner = Owner::with(algorithm, "sign 10d", "");
        let key = owner.export();
        assert_eq!(compare(&[&key], &owner.sign(9)), "sound / EXPKEYSIG");
        let late = sign_regardless(&owner, 0, 10);
        assert_eq!(compare(&[&key], &late), "expired / EXPKEYSIG");
    }
}

#[test]
fn a_subkey_expires_by_itself_or_with_its_primary_key() {
    for (primary, subkey) in [("sign 10d", "99d"), ("sign 99d", "9d")] {
        let owner = Owner::with("ed25519", primary, "");
        owner.add_subkey("ed25519", subkey);
        for (on, expected) in [(9, "sound / EXPKEYSIG"), (10, "expired / EXPKEYSIG")] {
            let signature = sign_regardless(&owner, 1, on);
            assert_eq!(compare(&[&owner.export()], &signature), expected);
        }
    }
}

#[test]
fn a_renewed_key_keeps_its_signatures() {
    for algorithm in ALGORITHMS {
        let owner = Owner::with(algorithm, "sign 10d", "");
        let subkey = owner.add_subkey(algorithm, "9d");
        let old = owner.export();
        let (early, by_subkey) = (owner.sign(2), owner.sign_with(2, &subkey, ""));
        owner.set_expiry(8, "30d");
        let between = owner.sign(20);
        owner.set_expiry(30, "never");
        owner.set_expiry(31, &format!("never {subkey}"));
        let new = owner.export();
        assert_eq!(packets(&new).len(), 5, "gpg keeps only the newest bindings");
        for signature in [early, by_subkey, between] {
            assert_eq!(compare(&[&new], &signature), "sound / GOODSIG");
            assert_eq!(compare(&[&old, &new], &signature), "sound / GOODSIG");
            assert_eq!(
                verify(&[&new, &old], &signature),
                verify(&[&new], &signature)
            );
        }
    }
}

#[test]
fn a_key_is_published_once_with_its_newest_facts() {
    let owner = Owner::with("ed25519", "sign 10d", "");
    let old = owner.export();
    owner.run(
        1,
        &format!("--quick-add-key {} cv25519 encr", owner.primary),
    );
    owner.set_expiry(5, "20d");
    let published = SignatureChecker::default().published(&keyring(&[&old, &owner.export()]));
    assert_eq!(published.unusable, [].into());
    let [key] = &published.keys[..] else {
        panic!("{published:?}");
    };
    assert_eq!(key.primary.to_string(), owner.primary);
    assert_eq!(key.name, "Owner");
    assert_eq!(key.expires, Some(day(25)));
    assert!(!key.revoked);
}

#[test]
fn a_subkey_of_two_primary_keys_signs_once_for_the_one_still_in_use() {
    let (one, other) = (Owner::new("ed25519"), Owner::new("ed25519"));
    let signature = one.sign_with(2, &one.add_subkey("ed25519", "never"), "");
    let mut subkey = secret(&one, 1);
    let public = subkey.public().clone().role_into_subordinate();
    let back = builder(SignatureType::PrimaryKeyBinding, 1).sign_primary_key_binding(
        &mut subkey,
        other.public().primary_key().key(),
        &public,
    );
    let binding = builder(SignatureType::SubkeyBinding, 1)
        .set_key_flags(KeyFlags::signing())
        .and_then(|binding| binding.set_embedded_signature(back?));
    let moved = binary(&claiming(&other, &subkey, binding.unwrap()));
    for (retired, current) in [(&one, &other), (&other, &one)] {
        let files = [&one.export()[..], &moved, &retired.stored_revocation()];
        assert_eq!(verify(&files, &signature), [sound(current, 2)]);
    }
}
