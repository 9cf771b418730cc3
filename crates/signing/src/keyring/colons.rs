//! What a program prints of a keyring under `--with-colons`, as GnuPG's `doc/DETAILS` lays that out.

use base::error::Result;
use base::limits::KEYRING_DEADLINE;
use chrono::DateTime;

use super::{Listed, Part};
use crate::program::Program;

pub fn list(gpg: &Program, pattern: Option<String>, secret: bool) -> Result<Vec<Listed>> {
    let list = match secret {
        true => "--list-secret-keys",
        false => "--list-keys",
    };
    let mut command = gpg.command(&["--batch", "--with-colons", list, "--"]);
    command.args(pattern);
    // Gpg fails where nothing matches, or one key is damaged. What it has listed can still be used.
    let output = gpg.run(command, b"", KEYRING_DEADLINE)?;
    Ok(parse(&String::from_utf8_lossy(&output.stdout)))
}

fn parse(listing: &str) -> Vec<Listed> {
    let mut keys = Vec::new();
    for line in listing.lines() {
        let fields = Vec::from_iter(line.split(':'));
        let field = |number: usize| fields.get(number - 1).copied().unwrap_or_default();
        if matches!(field(1), "pub" | "sec") {
            keys.push(Listed::default());
        }
        let Some(key) = keys.last_mut() else { continue };
        match (field(1), key.parts.last_mut()) {
            ("pub" | "sec" | "sub" | "ssb", _) => key.parts.push(Part {
                fingerprint: None,
                expires: field(7)
                    .parse()
                    .ok()
                    .and_then(DateTime::from_timestamp_secs),
                is_revoked: field(2) == "r",
                is_valid: !matches!(field(2), "r" | "e" | "d" | "i") && !field(12).contains('D'),
                signs: field(12).contains('s') && field(15) != "#",
                is_on_card: !matches!(field(15), "" | "+" | "#"),
            }),
            ("fpr", Some(part)) => part.fingerprint = field(10).parse().ok(),
            ("uid", _) if key.name.is_none() => {
                key.name = Some(field(10).replace(r"\x3a", ":").replace(r"\x5c", r"\"));
            }
            _ => {}
        }
    }
    keys
}
