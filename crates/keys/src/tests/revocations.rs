//! Each way to revoke a key, and each place to publish that.

use super::gpg::{COMPROMISED, NO_REASON, RETIRED, SUPERSEDED};
use super::*;

#[test]
fn a_revocation_counts_whatever_its_reason_and_its_date() {
    for algorithm in ALGORITHMS {
        let owner = Owner::new(algorithm);
        let subkey = owner.add_subkey(algorithm, "never");
        let key = owner.export();
        let signatures = [owner.sign(2), owner.sign_with(9, &subkey, "")];
        for reason in [NO_REASON, COMPROMISED, SUPERSEDED, RETIRED] {
            let bare = owner.revocation(5, reason);
            for signature in &signatures {
                assert_eq!(compare(&[&key, &bare], signature), "revoked / REVKEYSIG");
            }
            let published = SignatureChecker::default().published(&keyring(&[&bare, &key]));
            assert!(published.keys[0].revoked);
            assert_eq!(published.unusable, [].into());
        }
    }
}

#[test]
fn a_later_self_signature_undoes_no_revocation() {
    let owner = Owner::new("ed25519");
    let retired = owner.revocation(5, RETIRED);
    owner.set_expiry(6, "never");
    let answers = compare(&[&owner.export(), &retired], &owner.sign(7));
    assert_eq!(answers, "revoked / REVKEYSIG");
}

#[test]
fn a_revoked_copy_counts_beside_the_old_one() {
    for algorithm in ALGORITHMS {
        let owner = Owner::new(algorithm);
        let (old, signature) = (owner.export(), owner.sign(2));
        owner.import(&owner.revocation(5, COMPROMISED));
        let new = owner.export();
        for files in [&[&new[..]][..], &[&old, &new], &[&new, &old]] {
            assert_eq!(compare(files, &signature), "revoked / REVKEYSIG");
        }
    }
}

#[test]
fn revoking_a_subkey_leaves_the_other_keys() {
    for algorithm in ALGORITHMS {
        let owner = Owner::new(algorithm);
        let subkey = owner.add_subkey(algorithm, "never");
        let (old, signature) = (owner.export(), owner.sign_with(2, &subkey, ""));
        owner.edit(5, &format!("key 1,revkey,y,{SUPERSEDED},,y"));
        let new = owner.export();
        assert_eq!(compare(&[&old, &new], &signature), "revoked / REVKEYSIG");
        assert_eq!(compare(&[&old, &new], &owner.sign(6)), "sound / GOODSIG");
        assert_eq!(unusable(&[&old, &new]), [].into());
        let answers = compare(&[&new, &owner.revocation(7, COMPROMISED)], &signature);
        assert_eq!(answers, "revoked / REVKEYSIG");
    }
}

#[test]
fn the_revocation_that_gpg_stores_counts_as_it_is() {
    let owner = Owner::new("ed25519");
    let (key, stored) = (owner.export(), owner.stored_revocation());
    let answers = compare(&[&key, &stored], &owner.sign(2));
    assert_eq!(answers, "revoked / GOODSIG");
    assert_eq!(unusable(&[&key, &stored]), [].into());
}

#[test]
fn a_revocation_finds_its_key_from_behind_another() {
    let (owner, other) = (Owner::new("ed25519"), Owner::new("ed25519"));
    let parts = [owner.export(), other.export(), owner.revocation(5, RETIRED)];
    let file = binary(&parts.map(|part| packets(&part)).concat());
    assert_eq!(ours(&[&file], TEXT, &owner.sign(2)), "revoked");
    assert_eq!(verify(&[&file], &other.sign(2)), [sound(&other, 2)]);
}

#[test]
fn a_revocation_that_revokes_nothing_is_reported() {
    let (owner, other) = (Owner::new("ed25519"), Owner::new("ed25519"));
    let key = owner.export();
    let false_one = spoiled(&packets(&owner.revocation(5, COMPROMISED)));
    let files = [&key[..], &false_one, &other.revocation(5, COMPROMISED)];
    assert_eq!(compare(&files, &owner.sign(2)), "sound / GOODSIG");
    let problems = unusable(&files);
    assert_eq!(problems.len(), 2);
    assert!(problems["1"].contains("does not verify"));
    assert!(problems["2"].contains("not in the keyring"));
}

#[test]
fn only_a_designated_revoker_may_revoke_for_another() {
    let (owner, revoker) = (Owner::new("ed25519"), Owner::new("ed25519"));
    let (before, signature) = (owner.export(), owner.sign(2));
    owner.import(&revoker.export());
    owner.edit(3, &format!("addrevoker,{},y", revoker.primary));
    revoker.import(&owner.export());
    let arguments = format!("-a -o - --desig-revoke {}", owner.primary);
    let revoked = revoker.answer(5, &arguments, &format!("y,{COMPROMISED},,y"));
    let (key, revoker) = (owner.export(), revoker.export());
    let files = [&revoker[..], &key, &revoked];
    assert_eq!(compare(&files, &signature), "revoked / REVKEYSIG");
    assert_eq!(unusable(&files), [].into());

    let bare = &packets(&revoked)[1..2];
    let never_designated = [&revoker[..], &before, &binary(bare)];
    let false_one = [&revoker[..], &key, &spoiled(bare)];
    let revoker_absent = [&before[..], &key, &revoked];
    for files in [never_designated, false_one, revoker_absent] {
        assert_eq!(verify(&files, &signature), [sound(&owner, 2)]);
        assert!(unusable(&files)["2"].starts_with("a revocation"));
    }
}
