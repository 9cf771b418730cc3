//! Signatures that real gpg made, with our answer beside that of `gpg --verify`.

mod bindings;
mod files;
mod gpg;
mod revocations;
mod ssh;

use std::collections::BTreeMap;
use std::sync::Arc;

use format::{KeyFile, Keyring, RepoPathBuf, StatementId};
use gate::{KeyMaterial, Question, Sound, Verifier};
use sequoia_openpgp::armor::{Kind, Writer};
use sequoia_openpgp::parse::Parse;
use sequoia_openpgp::serialize::Serialize;
use sequoia_openpgp::{Packet, PacketPile};

use super::{Signature, SignatureChecker, WORTH_THREADS, contain, locked};
use gpg::{Owner, TEXT, day, gpg_says};

const ALGORITHMS: [&str; 4] = ["rsa2048", "ed25519", "nistp256", "nistp384"];

/// The files are named by their positions: "0", "1" and so on.
fn keyring(files: &[&[u8]]) -> Keyring {
    let file = |(index, bytes): (usize, &&[u8])| KeyFile {
        path: RepoPathBuf::new(index.to_string()),
        bytes: (*bytes).into(),
    };
    let files = files.iter().enumerate().map(file).collect();
    Keyring::of(files)
}

/// The best listing of a key, where several certificates bind it.
fn material(ring: &Keyring, sound: &Sound) -> KeyMaterial {
    let all = SignatureChecker::default().keys(ring).into_iter();
    let listings = all.filter(|listed| listed.key == sound.key);
    listings.min_by_key(|listed| listed.is_revoked).unwrap()
}

/// The answers, each sound one under the fingerprint of its signer, which must not be revoked.
fn verify(files: &[&[u8]], signature: &[u8]) -> Vec<Signature> {
    let ring = keyring(files);
    let mut answers = SignatureChecker::default().examine(&ring, TEXT, signature);
    for answer in &mut answers {
        if let Signature::Sound(sound) = answer {
            let listed = material(&ring, sound);
            assert!(!listed.is_revoked);
            sound.key = listed.signer;
        }
    }
    answers
}

fn unusable(files: &[&[u8]]) -> BTreeMap<String, String> {
    let unusable = SignatureChecker::default()
        .published(&keyring(files))
        .unusable;
    unusable
        .into_iter()
        .map(|(path, why)| (path.to_string(), why))
        .collect()
}

fn describe(ring: &Keyring, answer: &Signature) -> &'static str {
    let sound = match answer {
        Signature::Sound(sound) => sound,
        Signature::UnknownKey(_) => return "unknown",
        Signature::UnfitKey(_) => return "unfit",
        Signature::Bad => return "bad",
    };
    let all = SignatureChecker::default().keys(ring);
    if all.iter().all(|listed| listed.key != sound.key) {
        return "withdrawn";
    }
    match material(ring, sound) {
        listed if listed.is_revoked => "revoked",
        listed if listed.expires.is_some() && listed.expires <= sound.made => "expired",
        _ => "sound",
    }
}

fn ours(files: &[&[u8]], text: &[u8], signature: &[u8]) -> String {
    let ring = keyring(files);
    let answers = SignatureChecker::default().examine(&ring, text, signature);
    Vec::from_iter(answers.iter().map(|answer| describe(&ring, answer))).join(" ")
}

/// Our answers, a slash, and gpg's.
fn compare_over(text: &[u8], files: &[&[u8]], signature: &[u8]) -> String {
    format!(
        "{} / {}",
        ours(files, text, signature),
        gpg_says(files, text, signature)
    )
}

fn compare(files: &[&[u8]], signature: &[u8]) -> String {
    compare_over(TEXT, files, signature)
}

fn sound(owner: &Owner, on: i64) -> Signature {
    Signature::Sound(Sound {
        key: owner.primary.parse().unwrap(),
        made: Some(day(on)),
    })
}

fn packets(file: &[u8]) -> Vec<Packet> {
    PacketPile::from_bytes(file).unwrap().into()
}

fn binary(packets: &[Packet]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for packet in packets {
        packet.serialize(&mut bytes).unwrap();
    }
    bytes
}

fn armoured(bytes: &[u8]) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new(), Kind::PublicKey).unwrap();
    std::io::Write::write_all(&mut writer, bytes).unwrap();
    writer.finalize().unwrap()
}

/// Changes the last byte of the last packet, which in a signature is part of its value.
fn spoiled(packets: &[Packet]) -> Vec<u8> {
    let mut bytes = binary(packets);
    *bytes.last_mut().unwrap() ^= 1;
    bytes
}

#[test]
fn a_signature_is_sound_over_its_own_text_only() {
    for algorithm in ALGORITHMS {
        let owner = Owner::new(algorithm);
        let (key, signature) = (owner.export(), owner.sign(2));
        assert_eq!(verify(&[&key], &signature), [sound(&owner, 2)]);
        assert_eq!(compare(&[&key], &signature), "sound / GOODSIG");
        assert_eq!(compare_over(b"Other", &[&key], &signature), "bad / BADSIG");
        let unknown = Signature::UnknownKey(owner.primary.clone());
        assert_eq!(verify(&[], &signature), [unknown]);
    }
}

#[test]
fn old_and_rare_algorithms_are_accepted() {
    let sha1 = "--cert-digest-algo=SHA1 --allow-weak-key-signatures";
    for (algorithm, options, digest) in [
        ("rsa1024", sha1, "SHA1"),
        ("rsa1024", "", "RIPEMD160"),
        ("dsa1024", sha1, "SHA1"),
        ("dsa1024", "", "SHA512"),
        ("dsa2048", "", "SHA256"),
        ("nistp256", "", "SHA512"),
        ("nistp521", "", "SHA512"),
    ] {
        let owner = Owner::with(algorithm, "sign never", options);
        let signature = owner.sign_with(2, &owner.primary, &format!("--digest-algo={digest}"));
        let answers = compare(&[&owner.export()], &signature);
        assert_eq!(answers, "sound / GOODSIG", "{algorithm} with {digest}");
    }
}

#[test]
fn md5_and_unknown_critical_notations_are_refused() {
    let owner = Owner::new("rsa1024");
    for (options, expected) in [
        (
            "--digest-algo=MD5 --allow-weak-digest-algos",
            "bad / ERRSIG",
        ),
        ("--sig-notation=!only@example.org=tests", "bad / BADSIG"),
    ] {
        let signature = owner.sign_with(2, &owner.primary, options);
        assert_eq!(compare(&[&owner.export()], &signature), expected);
    }
}

#[test]
fn a_curve_that_the_library_lacks_is_named() {
    for (curve, name) in [("brainpoolP256r1", "brainpool"), ("secp256k1", "curve")] {
        let (owner, other) = (Owner::new(curve), Owner::new("ed25519"));
        let of_lacking_primary = owner.add_subkey("ed25519", "never");
        let lacking_subkey = other.add_subkey(curve, "never");
        for (key, signature) in [
            (owner.export(), owner.sign(2)),
            (owner.export(), owner.sign_with(2, &of_lacking_primary, "")),
            (other.export(), other.sign_with(2, &lacking_subkey, "")),
        ] {
            assert_eq!(compare(&[&key], &signature), "unfit / GOODSIG");
            let [Signature::UnfitKey(cause)] = &verify(&[&key], &signature)[..] else {
                panic!("it is not unfit")
            };
            assert!(cause.contains(name), "{cause}");
            let is_spoiled = key == owner.export();
            assert_eq!(unusable(&[&key]).get("0"), is_spoiled.then_some(cause));
        }
    }
}

#[test]
fn text_mode_counts_only_without_carriage_returns() {
    let owner = Owner::new("ed25519");
    let key = owner.export();
    let signature = owner.sign_with(2, &owner.primary, "--textmode");
    assert_eq!(compare(&[&key], &signature), "sound / GOODSIG");
    let crlf = b"Be tidy.\r\nBe kind. \r\n";
    assert_eq!(compare_over(crlf, &[&key], &signature), "bad / GOODSIG");

    owner.home.write("text", b"Be tidy.\rBe kind.\n");
    let signature = owner.sign_with(2, &owner.primary, "--textmode");
    let answers = compare_over(b"Be tidy.\rBe kind.\n", &[&key], &signature);
    assert_eq!(answers, "bad / GOODSIG");
}

#[test]
fn a_signature_from_before_its_key_is_unfit() {
    let owner = Owner::new("ed25519");
    let options = "--ignore-time-conflict --ignore-valid-from";
    let signature = owner.sign_with(-1, &owner.primary, options);
    assert_eq!(compare(&[&owner.export()], &signature), "unfit / ERRSIG");
}

#[test]
fn no_clock_is_asked_about_a_signature() {
    let owner = Owner::new("ed25519");
    let key = owner.export();
    let lapsed = owner.sign_with(2, &owner.primary, "--default-sig-expire=1d");
    assert_eq!(compare(&[&key], &lapsed), "sound / EXPSIG");
    let future = owner.sign(25_000);
    assert_eq!(verify(&[&key], &future), [sound(&owner, 25_000)]);
}

#[test]
fn each_signature_in_a_block_gets_its_own_answer() {
    let owners = ALGORITHMS.map(Owner::new);
    let keys = owners.each_ref().map(Owner::export);
    let signatures = owners.each_ref().map(|owner| packets(&owner.sign(2)));
    let block = armoured(&spoiled(&signatures.concat()));
    let answers = compare(&[&keys[0], &keys[2], &keys[3]], &block);
    assert_eq!(
        answers,
        "sound unknown sound bad / GOODSIG ERRSIG GOODSIG BADSIG"
    );
}

#[test]
fn only_a_detached_signature_is_one() {
    let owner = Owner::new("ed25519");
    let key = owner.export();
    let inline = owner.run(2, "-z0 -o - --sign text");
    let clear = owner.run(2, "-o - --clearsign text");
    let revocation = owner.stored_revocation();
    for file in [&b""[..], b"words", &inline, &clear, &key, &revocation] {
        assert_eq!(verify(&[&key], file), [Signature::Bad]);
    }
}

#[test]
fn answers_are_remembered_by_keyring_text_and_signature() {
    let owner = Owner::new("ed25519");
    let (ring, signature) = (keyring(&[&owner.export()]), owner.sign(2));
    let verifier = SignatureChecker::default();
    let ask = |ring, text, signature| describe(ring, &verifier.examine(ring, text, signature)[0]);
    let empty = Keyring::default();
    assert_eq!(ask(&ring, TEXT, &signature), "sound");
    assert_eq!(ask(&ring, b"Other", &signature), "bad");
    assert_eq!(ask(&ring, TEXT, b"Other"), "bad");
    assert_eq!(ask(&empty, TEXT, &signature), "unknown");

    let session = verifier.session(&ring);
    assert!(Arc::ptr_eq(&session, &verifier.session(&ring)));
    for answer in locked(&session.answers).values_mut() {
        *answer = vec![Signature::UnfitKey("planted".to_owned())];
    }
    assert_eq!(ask(&ring, TEXT, &signature), "unfit");
}

#[test]
fn a_panic_is_contained() {
    assert_eq!(contain(|| panic!("in the library")), None::<()>);
}

#[test]
fn a_key_that_the_signature_does_not_name_is_not_validated() {
    let (owner, other) = (Owner::new("ed25519"), Owner::new("ed25519"));
    let ring = keyring(&[&other.export(), &owner.export()]);
    let verifier = SignatureChecker::default();
    verifier.examine(&ring, TEXT, &owner.sign(2));
    assert_eq!(verifier.session(&ring).ring.merged_count(), 1);
}

#[test]
fn a_large_batch_is_answered_in_order_and_each_question_by_its_own_keyring() {
    let owner = Owner::new("ed25519");
    let subkey = owner.add_subkey("ed25519", "never");
    let signature = owner.sign_with(2, &subkey, "");
    let rings = [keyring(&[&owner.export()]), Keyring::default()];
    let questions = Vec::from_iter((0..2 * WORTH_THREADS).map(|number| Question {
        policy: StatementId(format::Digest::of([number as u8 % 2])),
        keyring: &rings[number % 2],
        message: if number % 3 == 0 { TEXT } else { b"Other" },
        signature: &signature,
    }));
    let answers = SignatureChecker::default().check(&questions);
    assert_eq!(answers.len(), questions.len());
    for (number, answer) in answers.iter().enumerate() {
        let keys = Vec::from_iter(answer.iter().map(|sound| sound.key.to_string()));
        assert_eq!(
            keys,
            Vec::from_iter((number % 6 == 0).then(|| subkey.clone()))
        );
    }
}
