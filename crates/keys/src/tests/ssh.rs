//! SSH signatures that real `ssh-keygen` made, and one in the form that a hardware key makes.

use std::path::Path;
use std::process::Command;

use format::{Fingerprint, Keyring};

use crate::ssh::PublicKey;
use crate::{Signature, SignatureChecker};

const MESSAGE: &str = "A statement\n";

/// Made in software, with a token's flags and counter. `ssh-keygen -Y verify` accepts all three.
const TOKEN_KEY: &str = "sk-ssh-ed25519@openssh.com AAAAGnNrLXNzaC1lZDI1NTE5QG9wZW5zc2guY29tAAAAILojXq1Zytd14nucs0grruiuwRH1NaBb5CIn9u33T5HWAAAABHNzaDo= token";
const TOUCHED: &str = "\
-----BEGIN SSH SIGNATURE-----
U1NIU0lHAAAAAQAAAEoAAAAac2stc3NoLWVkMjU1MTlAb3BlbnNzaC5jb20AAAAguiNerV
nK13Xie5yzSCuu6K7BEfU1oFvkIif27fdPkdYAAAAEc3NoOgAAAAtza2lsbC1wYXRjaAAA
AAAAAAAGc2hhNTEyAAAAZwAAABpzay1zc2gtZWQyNTUxOUBvcGVuc3NoLmNvbQAAAED6d+
TZSXARaeKCK7dO2AMb81l608Dd+h9VFu0YIyJX69d/T3QeWCNNzi5s5nSvZ2dsbjZpJo0S
oUyGpHC2CywHAQAAAAE=
-----END SSH SIGNATURE-----
";
const NOT_TOUCHED: &str = "\
-----BEGIN SSH SIGNATURE-----
U1NIU0lHAAAAAQAAAEoAAAAac2stc3NoLWVkMjU1MTlAb3BlbnNzaC5jb20AAAAguiNerV
nK13Xie5yzSCuu6K7BEfU1oFvkIif27fdPkdYAAAAEc3NoOgAAAAtza2lsbC1wYXRjaAAA
AAAAAAAGc2hhNTEyAAAAZwAAABpzay1zc2gtZWQyNTUxOUBvcGVuc3NoLmNvbQAAAED2aK
fe8PpQ4jok/E9uhPHEsVbIuc8lCx6KOI4yrHJn++xV0apJOPpG0unGgAeQE+WAkbArlpcN
QPgH3lGC5r4JAAAAAAE=
-----END SSH SIGNATURE-----
";
const WITH_PIN_ALONE: &str = "\
-----BEGIN SSH SIGNATURE-----
U1NIU0lHAAAAAQAAAEoAAAAac2stc3NoLWVkMjU1MTlAb3BlbnNzaC5jb20AAAAguiNerV
nK13Xie5yzSCuu6K7BEfU1oFvkIif27fdPkdYAAAAEc3NoOgAAAAtza2lsbC1wYXRjaAAA
AAAAAAAGc2hhNTEyAAAAZwAAABpzay1zc2gtZWQyNTUxOUBvcGVuc3NoLmNvbQAAAED3Me
6VixdbVM0zIbavJIdw9ES+C466hucDqiiNi0oLboR5o6zTiXs9tM6iyySFC2zPuljwtZtz
FLhzVmyZxBkPBAAAAAE=
-----END SSH SIGNATURE-----
";

fn shell(folder: &Path, script: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(folder);
    let output = command.env_remove("SSH_AUTH_SOCK").output().unwrap();
    assert!(output.status.success(), "{script}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn with_key(kind: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    shell(
        folder.path(),
        &format!("ssh-keygen -q -t {kind} -N '' -f id"),
    );
    std::fs::write(folder.path().join("message"), MESSAGE).unwrap();
    folder
}

fn signed(folder: &Path, namespace: &str) -> String {
    let script = format!("ssh-keygen -q -Y sign -n {namespace} -f id < message");
    shell(folder, &script)
}

fn examine(key: &str, message: &str, block: &str) -> Signature {
    let keyring = Keyring {
        ssh_keys: vec![key.to_owned()],
        ..Keyring::default()
    };
    let mut answers =
        SignatureChecker::default().examine(&keyring, message.as_bytes(), block.as_bytes());
    assert_eq!(answers.len(), 1);
    answers.remove(0)
}

#[test]
fn each_kind_of_key_signs_under_the_fingerprint_that_openssh_shows() {
    for kind in [
        "ed25519",
        "rsa -b 2048",
        "ecdsa -b 256",
        "ecdsa -b 384",
        "ecdsa -b 521",
    ] {
        let folder = with_key(kind);
        let shown = shell(folder.path(), "ssh-keygen -l -f id.pub | cut -d' ' -f2");
        let shown: Fingerprint = shown.parse().unwrap();
        let line = shell(folder.path(), "cat id.pub");
        assert_eq!(Fingerprint::listed_by(&line).unwrap(), shown);
        assert_eq!(PublicKey::parse(&line).unwrap().facts.primary, shown);
        // Half of all P-521 signatures hold a number that is a byte short.
        for _ in 0..8 {
            let block = signed(folder.path(), "skill-patch");
            let sound = examine(&line, MESSAGE, &block).sound().unwrap();
            assert_eq!((&sound.key, sound.made), (&shown, None), "{kind}");
        }
    }
}

#[test]
fn a_hardware_keys_signature_is_sound_only_if_the_key_was_touched() {
    let key = PublicKey::parse(TOKEN_KEY).unwrap().facts.primary;
    assert_eq!(
        examine(TOKEN_KEY, MESSAGE, TOUCHED).sound().unwrap().key,
        key
    );
    for block in [NOT_TOUCHED, WITH_PIN_ALONE] {
        let unfit = Signature::UnfitKey(format!("key {key} was not touched"));
        assert_eq!(examine(TOKEN_KEY, MESSAGE, block), unfit);
    }
}

#[test]
fn another_namespace_message_or_key_is_no_signature() {
    let folder = with_key("ed25519");
    let key = shell(folder.path(), "cat id.pub");
    assert_eq!(
        examine(&key, MESSAGE, &signed(folder.path(), "git")),
        Signature::Bad
    );
    let block = signed(folder.path(), "skill-patch");
    assert_eq!(examine(&key, "Another statement\n", &block), Signature::Bad);
    assert!(matches!(
        examine(TOKEN_KEY, MESSAGE, &block),
        Signature::UnknownKey(_)
    ));
}

#[test]
fn a_key_whose_signatures_cannot_be_checked_is_refused() {
    let small = with_key("rsa -b 1024");
    for line in [&shell(small.path(), "cat id.pub"), &TOKEN_KEY[..60]] {
        assert!(PublicKey::parse(line).is_err(), "{line}");
    }
}
