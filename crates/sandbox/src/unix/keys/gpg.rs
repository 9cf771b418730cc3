//! GnuPG: a home with the public keys alone, and a relay to the user's own agent.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use base::error::Result;
use base::limits::KEYRING_DEADLINE;
use checkout::home;
use format::{Fingerprint, Policy};
use system::{process, variable};

use super::{Hiding, listen, require_visible, runtime_folder};
use crate::unix::SUBSTITUTES;
use crate::unix::cover::{self, Cover};
use crate::unix::session::{Session, make_private};

/// What a GnuPG home holds that is no secret.
const PUBLIC: [&str; 6] = [
    "pubring.kbx",
    "pubring.gpg",
    "public-keys.d",
    "trustdb.gpg",
    "gpg.conf",
    "common.conf",
];
/// The commands that sign, decrypt or ask, with whichever key was named before.
const HARMLESS: &str = "RESET NOP BYE END CAN D GETINFO AGENT_ID HAVEKEY KEYINFO READKEY \
    SETKEYDESC SETHASH PKSIGN PKDECRYPT";
/// The options that tell where to ask for a passphrase. Another could set a variable out there.
const OPTIONS: &str = "ttyname ttytype display xauthority lc-ctype lc-messages \
    allow-pinentry-notify agent-awareness pinentry-mode";
/// The protocol's own limit, with the line's end.
const LINE_BYTES: u64 = 1002;

#[derive(Debug, PartialEq)]
enum Ruling {
    Pass,
    Ignore,
    Refuse,
}

struct Relay {
    tools: PathBuf,
    policies: Vec<Policy>,
    /// The names by which the agent knows the listed keys. Most commands never need them.
    grips: OnceLock<Option<BTreeSet<String>>>,
}

pub fn hide(session: &Session, policies: &[Policy], hiding: &mut Hiding) -> Result<()> {
    let usual = home::folder().map(|home| home.join(".gnupg"));
    let in_use = variable("GNUPGHOME").map(PathBuf::from).or(usual.clone());
    let mut hidden = vec![runtime_folder().join("gnupg"), "/run/pcscd".into()];
    if runtime_folder().is_dir() {
        // An agent that starts later puts its sockets there.
        make_private(&hidden[0])?;
    }
    for home in usual.iter().chain(&in_use) {
        require_visible(home)?;
        hidden.extend([home.clone(), home.join("private-keys-v1.d")]);
    }
    for folder in hidden.iter().filter(|folder| folder.exists()) {
        cover::add(&mut hiding.covers, folder, Cover::Hidden);
    }
    let Some(home) = in_use.filter(|home| home.is_dir()) else {
        return Ok(());
    };
    let copy = session.file("gnupg");
    make_private(&copy)?;
    session.copy_folder(&home, &copy, |name| PUBLIC.contains(&name))?;
    let relay = Relay {
        tools: session.file("tools"),
        policies: policies.to_vec(),
        grips: OnceLock::new(),
    };
    listen(&copy.join("S.gpg-agent"), move |client| relay.serve(client))?;
    if !SUBSTITUTES {
        hiding
            .variables
            .push(("GNUPGHOME", Some(copy.clone().into())));
    }
    cover::add(&mut hiding.covers, &home, Cover::Secret(copy));
    Ok(())
}

impl Relay {
    fn serve(&self, mut client: UnixStream) -> io::Result<()> {
        let mut agent = self.agent()?;
        let (mut answers, mut back) = (agent.try_clone()?, client.try_clone()?);
        std::thread::Builder::new().spawn(move || {
            let _ = io::copy(&mut answers, &mut back);
            back.shutdown(Shutdown::Both)
        })?;
        let mut requests = BufReader::new(client.try_clone()?);
        let mut pass_on = || loop {
            let mut line = Vec::new();
            (&mut requests)
                .take(LINE_BYTES)
                .read_until(b'\n', &mut line)?;
            if !line.ends_with(b"\n") {
                return io::Result::Ok(());
            }
            match rule_on(&String::from_utf8_lossy(&line), |grip| self.is_free(grip)) {
                Ruling::Pass => agent.write_all(&line)?,
                Ruling::Ignore => client.write_all(b"OK\n")?,
                Ruling::Refuse => client.write_all(b"ERR 67109115 Forbidden <skill-patch>\n")?,
            }
        };
        let outcome = pass_on();
        agent.shutdown(Shutdown::Both).and(outcome)
    }

    fn agent(&self) -> io::Result<UnixStream> {
        let gpgconf = |words: [&str; 2]| {
            Command::new(self.tools.join("gpgconf"))
                .args(words)
                .output()
        };
        let socket = gpgconf(["--list-dirs", "agent-socket"])?.stdout;
        let socket = String::from_utf8_lossy(&socket);
        let connect = || UnixStream::connect(Path::new(socket.trim_end_matches('\n')));
        connect().or_else(|_| gpgconf(["--launch", "gpg-agent"]).and_then(|_| connect()))
    }

    /// If the listed keys cannot be told, no key is free.
    fn is_free(&self, grip: &str) -> bool {
        let grips = self.grips.get_or_init(|| self.listed_grips());
        grips.as_ref().is_some_and(|grips| !grips.contains(grip))
    }

    fn listed_grips(&self) -> Option<BTreeSet<String>> {
        let mut grips = BTreeSet::new();
        for policy in &self.policies {
            for file in &policy.keyring.files {
                let mut gpg = Command::new(self.tools.join("gpg"));
                gpg.args(["--batch", "--with-colons", "--with-keygrip", "--show-keys"]);
                let armoured = String::from_utf8_lossy(&file.bytes);
                let listing = process::run(gpg, &armoured, KEYRING_DEADLINE).ok()?;
                grips.extend(signing_grips(&listing.stdout, &policy.signers));
            }
        }
        (!grips.is_empty()).then_some(grips)
    }
}

/// The keygrips of the signers' primary keys, and of their subkeys that sign.
fn signing_grips(listing: &str, signers: &BTreeSet<Fingerprint>) -> Vec<String> {
    let (mut is_primary, mut signs, mut is_listed) = (false, false, false);
    let mut grips = Vec::new();
    for line in listing.lines() {
        let field = |number: usize| line.split(':').nth(number - 1).unwrap_or_default();
        match field(1) {
            "pub" => (is_primary, signs) = (true, true),
            "sub" => (is_primary, signs) = (false, field(12).contains('s')),
            "fpr" if is_primary => {
                is_listed = field(10).parse().is_ok_and(|key| signers.contains(&key))
            }
            "grp" if is_listed && signs => grips.push(field(10).to_owned()),
            _ => {}
        }
    }
    grips
}

fn rule_on(line: &str, is_free: impl Fn(&str) -> bool) -> Ruling {
    let line = line.trim_end_matches(['\r', '\n']);
    let (command, rest) = line.split_once(' ').unwrap_or((line, ""));
    let is_among = |list: &str, word: &str| list.split_whitespace().any(|known| known == word);
    let is_allowed = match command {
        "OPTION" if !is_among(OPTIONS, rest.split('=').next().unwrap_or(rest)) => {
            return Ruling::Ignore;
        }
        "OPTION" => true,
        "SIGKEY" | "SETKEY" => {
            let is_grip = rest.len() == 40 && rest.bytes().all(|byte| byte.is_ascii_hexdigit());
            is_grip && is_free(&rest.to_ascii_uppercase())
        }
        "SCD" => rest.split(' ').next() == Some("SERIALNO"),
        _ => is_among(HARMLESS, command),
    };
    if is_allowed {
        Ruling::Pass
    } else {
        Ruling::Refuse
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_names_a_listed_key_and_no_key_is_exported() {
        let (listed, other) = ("AB".repeat(20), "CD".repeat(20));
        let ruling = |line: &str| rule_on(line, |grip| grip != listed);
        assert_eq!(ruling(&format!("SIGKEY {other}\n")), Ruling::Pass);
        assert_eq!(ruling("OPTION ttyname=/dev/pts/1\n"), Ruling::Pass);
        assert_eq!(ruling("OPTION putenv=LD_PRELOAD=x\n"), Ruling::Ignore);
        for line in [
            format!("SIGKEY {listed}"),
            format!("SIGKEY {}", listed.to_lowercase()),
            format!("sigkey {listed}"),
            format!("SIGKEY\t{listed}"),
            format!("SIGKEY {listed} {other}"),
            format!("SETKEY {listed}"),
            format!("EXPORT_KEY {other}"),
            "SCD PKSIGN OPENPGP.1".to_owned(),
            "GET_PASSPHRASE x".to_owned(),
        ] {
            assert_eq!(ruling(&line), Ruling::Refuse, "{line}");
        }
    }
}
