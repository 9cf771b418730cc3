//! Private keys and tokens, known by their shapes. A guess at any password would be wrong too often
//! for an error, so only what an issuer marks as its own is found.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use crate::{Finding, Rule};

/// In JSON, a key's line ends are escapes.
const PRIVATE_KEY: &str =
    r"-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\s|\\[nr]|[\w-]+: [^\n\\]*)*[A-Za-z0-9+/]{40,}";
const TOKEN: &str = r"\b(gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,}|glpat-[\w-]{20,}|(AKIA|ASIA)[A-Z2-7]{16}\b|xox[abeprs]-\d{6,}-[\w-]{20,}|[sr]k_live_[A-Za-z0-9]{24,}|sk-(ant|proj)-[\w-]{40,}|AIza[\w-]{35}|(npm|hf)_[A-Za-z0-9]{34,}|pypi-AgE[\w-]{50,}|AGE-SECRET-KEY-1[A-Z0-9]{58})";

/// What manuals put in place of a real one, in lower case.
const PLACEHOLDERS: [&str; 5] = ["example", "xxxx", "0000", "123456", "abcdef"];

static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = RegexBuilder::new(&format!("{PRIVATE_KEY}|{TOKEN}"))
        .unicode(false)
        .build();
    pattern.expect("the pattern is a constant")
});

/// The message never quotes the secret.
pub fn find(text: &str, found: &mut Vec<Finding>) {
    for secret in SECRET.find_iter(text.as_bytes()) {
        let words = String::from_utf8_lossy(secret.as_bytes()).to_lowercase();
        let message = match words.starts_with('-') {
            _ if PLACEHOLDERS.iter().any(|word| words.contains(word)) => continue,
            true => "a private key",
            false => "an access token",
        };
        found.push(Finding::at(Rule::Secret, secret.range(), message));
    }
}
