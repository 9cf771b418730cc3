//! Real gpg in private homes, on days that the test chooses.

use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use chrono::{DateTime, Utc};
use sequoia_openpgp::Cert;
use sequoia_openpgp::parse::Parse;
use tempfile::TempDir;

pub const TEXT: &[u8] = b"Be tidy.\nBe kind. \n";

/// The items of gpg's menu of reasons for a revocation.
pub const NO_REASON: u8 = 0;
pub const COMPROMISED: u8 = 1;
pub const SUPERSEDED: u8 = 2;
pub const RETIRED: u8 = 3;

/// Day 0 is in September 2020, so every expiry in these tests has passed.
pub fn day(number: i64) -> DateTime<Utc> {
    DateTime::from_timestamp(1_600_000_000 + number * 86_400, 0).unwrap()
}

pub struct Home(TempDir);

impl Home {
    fn new() -> Self {
        let home = Self(TempDir::new().unwrap());
        home.write("text", TEXT);
        home
    }

    pub fn write(&self, name: &str, bytes: &[u8]) {
        fs::write(self.path().join(name), bytes).unwrap();
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn gpg(&self, arguments: &str) -> Output {
        Command::new("gpg")
            .current_dir(self.path())
            .arg("--homedir")
            .arg(self.path())
            .args(["--no-tty", "--pinentry-mode=loopback", "--passphrase="])
            .args(["--disable-dirmngr", "--trust-model=always"])
            .args(arguments.split_whitespace())
            .stdin(Stdio::null())
            .output()
            .expect("these tests need gpg")
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        let mut stop = Command::new("gpgconf");
        stop.arg("--homedir").arg(self.path());
        drop(stop.args(["--kill", "gpg-agent"]).output());
    }
}

/// What `gpg --verify` says of each signature, after importing the files.
pub fn gpg_says(files: &[&[u8]], text: &[u8], signature: &[u8]) -> String {
    let home = Home::new();
    for file in files {
        home.write("key", file);
        home.gpg("--batch --no-autostart --import key");
    }
    home.write("text", text);
    home.write("signature", signature);
    let output = home.gpg("--batch --no-autostart --status-fd=1 --verify signature text");
    let known = [
        "GOODSIG",
        "BADSIG",
        "ERRSIG",
        "EXPSIG",
        "EXPKEYSIG",
        "REVKEYSIG",
    ];
    let status = String::from_utf8_lossy(&output.stdout);
    let words = status.split_whitespace();
    let verdicts: Vec<_> = words.filter(|word| known.contains(word)).collect();
    verdicts.join(" ")
}

/// A person with one primary key, made on day 0.
pub struct Owner {
    pub home: Home,
    pub primary: String,
}

impl Owner {
    pub fn new(algorithm: &str) -> Self {
        Self::with(algorithm, "sign never", "")
    }

    pub fn with(algorithm: &str, usage_and_expiry: &str, options: &str) -> Self {
        let mut owner = Self {
            home: Home::new(),
            primary: String::new(),
        };
        let generate = format!("--quick-gen-key Owner {algorithm} {usage_and_expiry}");
        owner.run(0, &format!("--batch {options} {generate}"));
        owner.primary = owner.public().fingerprint().to_hex();
        owner
    }

    pub fn run(&self, on: i64, arguments: &str) -> Vec<u8> {
        let time = day(on).timestamp();
        let arguments = format!("--faked-system-time={time}! {arguments}");
        let output = self.home.gpg(&arguments);
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "gpg {arguments}: {complaint}");
        output.stdout
    }

    /// Runs a command that asks questions. The answers are separated by commas.
    pub fn answer(&self, on: i64, arguments: &str, answers: &str) -> Vec<u8> {
        let lines = answers.replace(',', "\n") + "\n";
        self.home.write("answers", lines.as_bytes());
        self.run(on, &format!("--command-file=answers {arguments}"))
    }

    pub fn edit(&self, on: i64, answers: &str) {
        let arguments = format!("--expert --edit-key {}", self.primary);
        self.answer(on, &arguments, &format!("{answers},save"));
    }

    /// Adds a signing subkey on day 1, and returns its fingerprint.
    pub fn add_subkey(&self, algorithm: &str, expiry: &str) -> String {
        let suffix = if algorithm.contains('p') {
            "/ecdsa"
        } else {
            ""
        };
        let add = format!("{} {algorithm}{suffix} sign {expiry}", self.primary);
        self.run(1, &format!("--batch --quick-add-key {add}"));
        let cert = self.public();
        cert.keys().last().unwrap().key().fingerprint().to_hex()
    }

    pub fn set_expiry(&self, on: i64, expiry: &str) {
        self.run(on, &format!("--quick-set-expire {} {expiry}", self.primary));
    }

    pub fn sign(&self, on: i64) -> Vec<u8> {
        self.sign_with(on, &self.primary, "")
    }

    pub fn sign_with(&self, on: i64, key: &str, options: &str) -> Vec<u8> {
        let sign = format!("-a -u {key}! {options} -o - --detach-sign text");
        self.run(on, &sign)
    }

    pub fn import(&self, file: &[u8]) {
        self.home.write("key", file);
        self.run(50, "--batch --import key");
    }

    pub fn export(&self) -> Vec<u8> {
        self.run(50, &format!("-a --export {}", self.primary))
    }

    pub fn public(&self) -> Cert {
        Cert::from_bytes(&self.export()).unwrap()
    }

    pub fn export_secret(&self) -> Vec<u8> {
        self.run(50, "--batch -a --export-secret-keys")
    }

    /// A bare revocation certificate, which this home does not import.
    pub fn revocation(&self, on: i64, reason: u8) -> Vec<u8> {
        let arguments = format!("-a -o - --gen-revoke {}", self.primary);
        self.answer(on, &arguments, &format!("y,{reason},,y"))
    }

    /// The revocation that gpg made with the key, with its prose and its colon.
    pub fn stored_revocation(&self) -> Vec<u8> {
        let name = format!("openpgp-revocs.d/{}.rev", self.primary);
        fs::read(self.home.path().join(name)).unwrap()
    }
}
