//! The user's SSH keys. `ssh-keygen` does the signing, so ssh-agent and hardware keys work.

use std::collections::BTreeSet;

use std::path::{Path, PathBuf};
use std::process::Command;

use base::error::{Error, Result, Violation};
use base::{limits, text};
use format::{Keyring, SSH_NAMESPACE, is_ssh_key_line};
use git::Repo;
use keys::ssh::{PublicKey, asks_for_touch};
use keys::{Signature, SignatureChecker};
use system::{disk, variable};

use crate::program::{Program, setting};

/// A git setting of the clone, with the path of each public key that `init` was given.
const SETTING: &str = "skill-patch.sshKey";

/// An SSH key, and where its private half is.
pub struct SshKey {
    pub public: PublicKey,
    /// Its `.pub` file, or else its private one. A key that only an agent holds may have neither.
    pub path: Option<PathBuf>,
    is_in_agent: bool,
}

/// The public key that a user means by a line of text, or by either file of a key. `None` for
/// what is not meant as an SSH key.
pub fn public_key(given: &str) -> Result<Option<PublicKey>> {
    let (line, path) = (given.trim_start_matches("key::"), Path::new(given));
    if path.is_file() || (given.ends_with(".pub") && !given.contains(" AAAA")) {
        return read_public(&public_beside(path).unwrap_or(path.to_owned()));
    }
    let is_key = line != given || (is_ssh_key_line(line) && line.contains(' '));
    is_key.then(|| PublicKey::parse(line)).transpose()
}

/// `None` if the file is not meant as an SSH key.
pub fn read_public(path: &Path) -> Result<Option<PublicKey>> {
    let bytes = disk::read(path, limits::SMALL_FILE_BYTES)?;
    let Ok(text) = text::decode(&bytes) else {
        return Ok(None);
    };
    let keys: Vec<_> = text.lines().filter(|line| is_ssh_key_line(line)).collect();
    let key = match keys[..] {
        _ if text.contains(" PRIVATE KEY-----") => {
            PublicKey::of_private(text).unwrap_or_else(|| {
                let file = text::quote(&path.to_string_lossy());
                Err(
                    Error::input("this private key does not show its public half").help(format!(
                        "write that beside it: ssh-keygen -y -f {file} > {file}.pub"
                    )),
                )
            })
        }
        [] => return Ok(None),
        [line] => PublicKey::parse(line),
        _ => Err(Error::input("it holds several SSH keys").help("give each a file of its own")),
    };
    key.map(Some).map_err(|error| error.in_file(path.display()))
}

/// The `.pub` file beside a private key's.
fn public_beside(private: &Path) -> Option<PathBuf> {
    Some(private.with_added_extension("pub")).filter(|path| path.is_file())
}

/// Keeps the path of a key in the clone's settings, so that `sign` finds its key.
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

/// The keys that the user has chosen: those that `init` was given, and the one with which git signs.
pub fn chosen(repo: &Repo) -> Vec<String> {
    let remembered = remembered(repo).into_iter();
    let names = remembered.map(|path| path.to_string_lossy().into_owned());
    names
        .chain(setting(r"^user\.signingkey$").map(|key| key.value))
        .collect()
}

/// The keys that the user could sign with: the chosen ones, those in `~/.ssh`, and the agent's.
pub fn at_hand(repo: &Repo) -> Vec<SshKey> {
    let mut names = chosen(repo);
    if let Some(folder) = system::home().map(|home| format!("{}/.ssh", home.display())) {
        let mut files = disk::names_in(folder.as_ref());
        files.retain(|name| name.ends_with(".pub") || name.starts_with("id_"));
        names.extend(files.iter().map(|name| format!("{folder}/{name}")));
    }
    let held = in_agent();
    let named = names.iter().filter_map(|name| SshKey::named(name, &held));
    let in_agent = held.iter().map(|public| SshKey {
        is_in_agent: true,
        ..SshKey::of(public.clone())
    });
    let mut seen = BTreeSet::new();
    let all = named.filter(SshKey::is_at_hand).chain(in_agent);
    all.filter(|key| seen.insert(key.public.facts.primary.clone()))
        .collect()
}

/// The key that the user named, by a file or as text.
pub(crate) fn named(given: &str) -> Option<SshKey> {
    SshKey::named(given, &in_agent())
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
    pub(crate) fn of(public: PublicKey) -> Self {
        Self {
            public,
            path: None,
            is_in_agent: false,
        }
    }

    /// A certificate stands for the key beside it, as it does for ssh.
    fn named(given: &str, held: &[PublicKey]) -> Option<Self> {
        let given = given.strip_suffix("-cert.pub").unwrap_or(given);
        let path = public_beside(given.as_ref()).or(Some(given.into()));
        let path = path.filter(|path| path.is_file());
        let public = match &path {
            Some(path) => read_public(path),
            None => public_key(given),
        };
        let public = public.ok()??;
        let is_in_agent = held
            .iter()
            .any(|key| key.facts.primary == public.facts.primary);
        Some(Self {
            public,
            path,
            is_in_agent,
        })
    }

    pub(crate) fn is_at_hand(&self) -> bool {
        self.is_in_agent || self.private_path().is_some()
    }

    /// A key goes by its comment and by its fingerprint.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        name == self.public.facts.name || name == self.public.facts.primary.to_string()
    }

    fn private_path(&self) -> Option<PathBuf> {
        let path = self.path.as_ref()?;
        [path.clone(), path.with_extension("")]
            .into_iter()
            .find(|file| {
                let text = disk::read_text(file, limits::SMALL_FILE_BYTES);
                text.is_ok_and(|text| !text.lines().any(is_ssh_key_line))
            })
    }

    /// An armoured signature. The message goes in a file, as it does from git.
    pub(crate) fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        let (program, scratch) = (Program::ssh(), disk::scratch()?);
        let [copy, file, signed] =
            ["key.pub", "message", "message.sig"].map(|name| scratch.path().join(name));
        disk::replace(&copy, self.public.line.as_bytes(), 0o600)?;
        disk::replace(&file, message, 0o600)?;
        let mut command = program.command(&["-Y", "sign", "-n", SSH_NAMESPACE, "-f"]);
        command.args([self.path.as_ref().unwrap_or(&copy), &file]);
        program.announce();
        if self.public.is_on_hardware {
            system::terminal::tell("touch your key");
        }
        let output = program.run(command, b"", limits::SIGN_DEADLINE)?;
        let signature = disk::read_if_there(&signed, limits::SMALL_FILE_BYTES)?;
        let Some(signature) = signature.filter(|_| output.status.success()) else {
            let help = "run this in a terminal, where it can ask for the passphrase or the touch";
            let key = self.public.facts.primary.to_string();
            return Err(program.did_not_sign(&key, &output).help(help));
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
