//! Key files as people save them, and as accidents leave them.

use super::gpg::COMPROMISED;
use super::*;
use format::RepoPath;

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap()
}

#[test]
fn untidy_files_read_as_clean_ones() {
    let (owner, other) = (Owner::new("ed25519"), Owner::new("ed25519"));
    let (key, other) = (text(owner.export()), text(other.export()));
    let signature = owner.sign(2);
    let with_trust = owner.run(2, "--export-options=backup --export");
    let variants = [
        key.replace('\n', "\r\n"),
        key.replace('\n', "\r"),
        key.replace('\n', " \n\t"),
        key.replace("\n\n", "\nComment: mine\n\n"),
        key.replace("\n\n", "\n"),
        key.trim_end().to_owned(),
        format!("\u{feff}{key}"),
        format!("Étienne's key:\n{other}And mine:\n{key}That is all."),
        format!("{}{key}", other.trim_end()),
        format!("\u{feff}{other}\u{feff}{key}"),
    ];
    let variants = variants.map(String::into_bytes);
    for file in variants.iter().chain([&with_trust]) {
        let shown = String::from_utf8_lossy(file);
        assert_eq!(verify(&[file], &signature), [sound(&owner, 2)], "{shown}");
        assert_eq!(unusable(&[file]), [].into(), "{shown}");
    }
}

#[test]
fn damage_is_reported_and_hides_no_revocation() {
    let owner = Owner::new("ed25519");
    let (key, signature) = (owner.export(), owner.sign(2));
    let revocation = text(owner.revocation(5, COMPROMISED));
    let (clean, raw) = (text(key.clone()), binary(&packets(&key)));
    let block = |bytes: &[u8]| text(armoured(bytes));
    let (before_checksum, _) = clean.rsplit_once("\n=").unwrap();
    let begin = "-----BEGIN PGP PUBLIC KEY BLOCK-----\n";
    let end = "-----END PGP PUBLIC KEY BLOCK-----\n";
    for (damaged, problem) in [
        (clean.replace("\n\n", "\n\n*"), "not valid base64"),
        (clean.replace("BEGIN", "BEGUN"), "no BEGIN line"),
        (clean.replace(end, ""), "no END line"),
        (format!("{before_checksum}\n=AAAA\n{end}"), "checksum"),
        (format!("{begin}\n{end}"), "empty"),
        (block(b"These are only words."), "not OpenPGP data"),
        (block(&raw[..raw.len() - 9]), "damaged"),
        (block(&binary(&packets(&key)[1..])), "no public key"),
        (String::from_utf8_lossy(&raw).into_owned(), "binary data"),
        (text(owner.export_secret()), "secret key material"),
    ] {
        for file in [damaged.clone() + &revocation, revocation.clone() + &damaged] {
            let files = [&key[..], file.as_bytes()];
            assert_eq!(ours(&files, TEXT, &signature), "revoked");
            let problems = unusable(&files);
            assert_eq!(problems.len(), 1, "{problem}: {problems:?}");
            assert!(problems["1"].contains(problem), "{problem}: {problems:?}");
        }
    }
}

#[test]
fn a_revocation_counts_though_its_block_is_cut_short_after_it() {
    let owner = Owner::new("ed25519");
    let (key, signature) = (owner.export(), owner.sign(2));
    let revocation = binary(&packets(&owner.revocation(5, COMPROMISED)));
    let cut_trust_packet = [0xb0, 9, 0];
    for tail in [
        &[0x99][..],
        &[0x99, 1],
        &[0x99, 1, 0],
        &cut_trust_packet,
        &[0; 40_000],
    ] {
        let cut = [&revocation, tail].concat();
        let files = [&key[..], &cut];
        assert_eq!(ours(&files, TEXT, &signature), "revoked");
        assert!(unusable(&files).contains_key("1"));
    }
}

#[test]
fn a_file_without_a_public_key_is_reported() {
    let owner = Owner::new("ed25519");
    let files = [&b""[..], b"Ask me for my key.", &owner.export_secret()];
    assert_eq!(unusable(&files).len(), 3);
    assert_eq!(compare(&files[..2], &owner.sign(2)), "unknown / ERRSIG");
    assert_eq!(ours(&files, TEXT, &owner.sign(2)), "unknown");
}

#[test]
fn no_damaged_byte_panics_or_loses_a_revocation_silently() {
    let owner = Owner::new("ed25519");
    let subkey = owner.add_subkey("ed25519", "never");
    let signature = binary(&packets(&owner.sign_with(2, &subkey, "")));
    let key = binary(&packets(&owner.export()));
    let revocation = binary(&packets(&owner.revocation(5, COMPROMISED)));
    let damaged = |whole: &[u8]| {
        let mut variants = Vec::new();
        for index in 0..whole.len() {
            variants.push(whole[..index].to_vec());
            for mask in [0x01, 0x80, 0xff] {
                let mut bytes = whole.to_vec();
                bytes[index] ^= mask;
                variants.push(bytes);
            }
        }
        variants
    };
    for revocation in damaged(&revocation) {
        let published = SignatureChecker::default().published(&keyring(&[&key, &revocation]));
        assert!(published.keys[0].revoked || published.unusable.contains_key(RepoPath::new("1")));
    }
    for key in damaged(&key) {
        assert_eq!(verify(&[&key], &signature).len(), 1);
        unusable(&[&key]);
    }
    for signature in damaged(&signature) {
        let answers = verify(&[&key], &signature);
        assert!(!answers.is_empty());
        for answer in answers {
            assert!(!matches!(answer, Signature::Sound(_)) || answer == sound(&owner, 2));
        }
    }
}

#[test]
fn a_stray_third_party_certification_is_no_problem() {
    let (owner, other) = (Owner::new("ed25519"), Owner::new("ed25519"));
    let mut parts = packets(&owner.export());
    parts.extend(packets(&other.export()).pop());
    assert_eq!(unusable(&[&binary(&parts)]), [].into());
}

#[test]
fn a_secret_key_does_not_spoil_the_public_key_before_it() {
    let (owner, other) = (Owner::new("ed25519"), Owner::new("ed25519"));
    other.add_subkey("ed25519", "never");
    let mut parts = packets(&owner.export());
    parts.extend(packets(&other.export_secret()).into_iter().take(1));
    parts.extend(packets(&other.export()).into_iter().skip(1));
    let problems = unusable(&[&binary(&parts)]);
    let expected = "a part belongs to no public key; it holds secret key material";
    assert_eq!(problems["0"], expected);
}

#[test]
fn a_key_is_used_though_its_checksum_fails() {
    let owner = Owner::new("ed25519");
    let (key, signature) = (text(owner.export()), owner.sign(2));
    let (body, _) = key.rsplit_once("\n=").unwrap();
    let key = format!("{body}\n=AAAA\n-----END PGP PUBLIC KEY BLOCK-----\n");
    assert_eq!(compare(&[key.as_bytes()], &signature), "sound / ERRSIG");
}

#[test]
fn a_subkey_that_the_library_cannot_use_does_not_spoil_the_key() {
    let owner = Owner::new("ed25519");
    let signature = owner.sign(2);
    owner.add_subkey("brainpoolP512r1", "never");
    let mut all = packets(&owner.export());
    let with_other_curve = binary(&all);
    // A subkey of version 5, as GnuPG writes one for Kyber, and a signature about it.
    let binding = all.split_off(all.len() - 2).split_off(1);
    let with_kyber = [
        binary(&all),
        vec![0xB8, 6, 5, 0, 0, 0, 0, 8],
        binary(&binding),
    ]
    .concat();
    for file in [with_other_curve, with_kyber] {
        assert_eq!(verify(&[&file], &signature), [sound(&owner, 2)]);
        assert_eq!(unusable(&[&file]), [].into());
    }
}
