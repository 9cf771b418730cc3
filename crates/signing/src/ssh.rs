//! The user's SSH keys. `ssh-keygen` does the signing, so ssh-agent and hardware keys work.

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::Command;

use base::error::{Error, Kind, Result, Violation};
use base::{limits, text};
use format::{Keyring, SSH_NAMESPACE, is_ssh_key_line};
use git::Repo;
use keys::ssh::{PublicKey, asks_for_touch};
use keys::{Signature, SignatureChecker};
use system::{disk, variable};

use crate::program::answer_of;

/// A git setting of the clone, with the path of each public key that `init` was given.
const SETTING: &str = "skill-patch.sshKey";

/// An SSH key, and where its private half is.
pub struct SshKey {
    pub public: PublicKey,
    /// The `.pub` file. A key that only the agent holds has none.
    pub path: Option<PathBuf>,
    is_in_agent: bool,
}

/// The public key in a file. `None` if the file is not meant as one.
pub fn read_public(path: &Path) -> Result<Option<PublicKey>> {
    let bytes = disk::read(path, limits::SMALL_FILE_BYTES)?;
    let Ok(lines) = text::decode(&bytes).map(str::lines) else {
        return Ok(None);
    };
    let keys: Vec<_> = lines.filter(|line| is_ssh_key_line(line)).collect();
    let key = match keys[..] {
        [] => return Ok(None),
        [line] => PublicKey::parse(line),
        _ => Err(Error::input("it holds several SSH keys").help("give each a file of its own")),
    };
    key.map(Some).map_err(|error| error.in_file(path.display()))
}

/// The `.pub` file beside a private key's.
pub(crate) fn public_beside(private: &Path) -> Option<PathBuf> {
    Some(private.with_added_extension("pub")).filter(|path| path.is_file())
}

/// Keeps the path of a public key in the clone's settings, so that `sign` finds its key.
pub fn remember(repo: &Repo, public: &Path) -> Result<()> {
    let path = std::path::absolute(public).map_err(|error| disk::failed("read", public, &error))?;
    if !remembered(repo).contains(&path) {
        repo.ask(&["config", "--add", SETTING, &path.to_string_lossy()], "")?;
    }
    Ok(())
}

fn remembered(repo: &Repo) -> Vec<PathBuf> {
    let paths = repo.ask(&["config", "-z", "--path", "--get-all", SETTING], "");
    // Git fails if the setting is not there.
    let paths = paths.unwrap_or_default();
    paths.split_terminator('\0').map(PathBuf::from).collect()
}

/// The keys that the user could sign with: those that `init` was given, those in `~/.ssh`, and
/// those of the agent.
pub fn at_hand(repo: &Repo) -> Vec<SshKey> {
    let mut paths = remembered(repo);
    if let Some(folder) = variable("HOME").map(|home| Path::new(&home).join(".ssh")) {
        let mut names = disk::names_in(&folder);
        names.retain(|name| name.ends_with(".pub"));
        paths.extend(names.iter().map(|name| folder.join(name)));
    }
    let held = in_agent();
    let in_files = paths.into_iter().filter_map(|path| SshKey::at(path, &held));
    let in_agent = held.iter().map(|public| SshKey {
        public: public.clone(),
        path: None,
        is_in_agent: true,
    });
    let mut seen = BTreeSet::new();
    let all = in_files.chain(in_agent);
    all.filter(|key| seen.insert(key.public.facts.primary.clone()))
        .collect()
}

/// The key whose public or private file the user named, if they could sign with it.
pub(crate) fn named(path: &Path) -> Option<SshKey> {
    let public = public_beside(path).unwrap_or(path.to_owned());
    SshKey::at(public, &in_agent())
}

fn in_agent() -> Vec<PublicKey> {
    if variable("SSH_AUTH_SOCK").is_none() {
        return Vec::new();
    }
    // An agent that cannot be asked cannot sign either.
    let listed = Command::new("ssh-add").arg("-L").output();
    let listed = listed.map(|output| output.stdout).unwrap_or_default();
    let listed = String::from_utf8_lossy(&listed);
    listed.lines().flat_map(PublicKey::parse).collect()
}

impl SshKey {
    /// `None` for a file that holds no key which the user could sign with.
    fn at(path: PathBuf, held: &[PublicKey]) -> Option<Self> {
        let public = read_public(&path).ok()??;
        let mut held = held.iter().map(|key| &key.facts.primary);
        let key = Self {
            is_in_agent: held.any(|key| *key == public.facts.primary),
            path: Some(path),
            public,
        };
        (key.is_in_agent || key.private_path().is_some()).then_some(key)
    }

    /// A key goes by its comment and by its fingerprint.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        name == self.public.facts.name || name == self.public.facts.primary.to_string()
    }

    fn private_path(&self) -> Option<PathBuf> {
        let public = self.path.as_ref()?;
        Some(public.with_extension("")).filter(|path| path != public && path.is_file())
    }

    /// An armoured signature.
    pub(crate) fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        let scratch = disk::scratch()?;
        let copy = scratch.path().join("key.pub");
        disk::replace(&copy, self.public.line.as_bytes(), 0o600)?;
        let mut command = Command::new("ssh-keygen");
        command.args(["-q", "-Y", "sign", "-n", SSH_NAMESPACE, "-f"]);
        command.arg(self.path.as_ref().unwrap_or(&copy));
        // With a pipe for its input, it would look for a window in which to ask for the passphrase.
        if std::io::stdin().is_terminal() && variable("SSH_ASKPASS_REQUIRE").is_none() {
            command.env("SSH_ASKPASS_REQUIRE", "never");
        }
        let answer = answer_of(command, message).map_err(|_| {
            Error::new(Kind::Ours, "ssh-keygen cannot be run")
                .help("install OpenSSH 8.2 or later, and put ssh-keygen on PATH")
        })?;
        let Some(signature) = answer else {
            let message = format!("ssh-keygen did not sign with {}", self.public.facts.primary);
            let help = "run this in a terminal, where it can ask for the passphrase or the touch";
            return Err(Error::new(Violation::Signature, message).help(help));
        };
        self.require_touched(message, &signature)?;
        Ok(signature)
    }

    /// The gate would only say that the signature does not count.
    fn require_touched(&self, message: &[u8], signature: &[u8]) -> Result<()> {
        let keyring = Keyring {
            ssh_keys: vec![self.public.line.clone()],
            ..Keyring::default()
        };
        match &SignatureChecker::default().examine(&keyring, message, signature)[..] {
            [Signature::UnfitKey(why)] => Err(Error::new(Violation::Signature, why)
                .help("sign with a key that was made without `no-touch-required`")),
            _ => Ok(()),
        }
    }

    /// Its private file, if that signs with no passphrase and no touch.
    pub(crate) fn unguarded_file(&self) -> Result<Option<PathBuf>> {
        let Some(private) = self.private_path() else {
            return Ok(None);
        };
        let mut opening = Command::new("ssh-keygen");
        opening.args(["-y", "-P", "", "-f"]).arg(&private);
        let is_unguarded = opening.output().is_ok_and(|output| output.status.success())
            && !asks_for_touch(&disk::read(&private, limits::SMALL_FILE_BYTES)?);
        Ok(is_unguarded.then_some(private))
    }

    /// An agent does not tell which of its keys it would ask about.
    pub(crate) fn require_not_in_agent(&self) -> Result<()> {
        let key = &self.public.facts.primary;
        if self.is_in_agent && !self.public.is_on_hardware {
            let message = format!("key {key} is in ssh-agent, which may sign for any program");
            let help = "unless it asks you each time, add the key again with: ssh-add -c";
            return Err(Error::input(message).help(help));
        }
        Ok(())
    }
}
