//! SSH: the files of listed keys are hidden, and each agent is reached through a relay.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Write};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use base::error::Result;
use base::limits::SMALL_FILE_BYTES;
use checkout::{Project, home};
use format::Fingerprint;
use rustix::process::getuid;
use system::{disk, real_path, variable};
use walkdir::WalkDir;

use super::{Hiding, listen, require_visible, runtime_folder};
use crate::unix::SUBSTITUTES;
use crate::unix::cover::{self, Cover};
use crate::unix::session::Session;

const FAILURE: u8 = 5;
const LIST: u8 = 11;
const LISTED: u8 = 12;
const SIGN: u8 = 13;
const EXTENSION: u8 = 27;
/// In a request to log in, this follows the session's id.
const LOGIN: u8 = 50;

/// Where agents listen by custom, whether or not a variable names them.
const IN_RUNTIME_FOLDER: [&str; 4] = [
    "ssh-agent.socket",
    "openssh_agent",
    "keyring/*ssh",
    "gcr/*ssh",
];
const IN_HOME: [&str; 2] = [".ssh/agent/*", ".1password/agent.sock"];
const SYSTEMS_SETTINGS: &str = "/etc/ssh/ssh_config.d";

type Signers = BTreeSet<Fingerprint>;

pub fn hide(
    session: &Session,
    projects: &[&Project],
    signers: Signers,
    hiding: &mut Hiding,
) -> Result<()> {
    let named = variable("SSH_AUTH_SOCK").map(|socket| real_path(socket.as_ref()));
    let mut agents = BTreeSet::from_iter(named.clone());
    if signers.iter().any(Fingerprint::is_ssh) {
        agents.extend(usual_agents());
        for file in key_files(projects, &signers)?.keys() {
            cover::add(&mut hiding.covers, file, Cover::Hidden);
            if public_beside(file).exists() {
                cover::add(&mut hiding.covers, &public_beside(file), Cover::ReadOnly);
            }
        }
    }
    for (number, agent) in agents.into_iter().enumerate() {
        let relay = session.file(&format!("ssh-{number}"));
        if named.as_ref() == Some(&agent) {
            hiding
                .variables
                .push(("SSH_AUTH_SOCK", Some(relay.clone().into())));
        }
        hiding
            .covers
            .insert(agent.clone(), Cover::Secret(relay.clone()));
        let signers = signers.clone();
        listen(&relay, move |client| serve(client, &agent, &signers))?;
    }
    // In the sandbox root's files seem to be nobody's, and ssh refuses such settings.
    let settings = Path::new(SYSTEMS_SETTINGS);
    if SUBSTITUTES && !getuid().is_root() && !disk::names_in(settings).is_empty() {
        let copy = session.file("ssh-settings");
        session.copy_folder(settings, &copy, |_| true)?;
        hiding.covers.insert(real_path(settings), Cover::Ours(copy));
    }
    Ok(())
}

fn usual_agents() -> Vec<PathBuf> {
    let below = |folder: &Path, pattern: &str| {
        format!(
            "{}/{pattern}",
            glob::Pattern::escape(&folder.to_string_lossy())
        )
    };
    let mut patterns = vec![below(&std::env::temp_dir(), "ssh-*/agent.*")];
    patterns.push("/tmp/ssh-*/agent.*".to_owned());
    patterns.extend(IN_RUNTIME_FOLDER.map(|name| below(&runtime_folder(), name)));
    patterns.extend(
        home::folder()
            .iter()
            .flat_map(|home| IN_HOME.map(|name| below(home, name))),
    );
    let found = patterns.iter().flat_map(|pattern| glob::glob(pattern));
    let is_own_socket = |path: &PathBuf| {
        let found = path.metadata();
        found.is_ok_and(|found| found.file_type().is_socket() && found.uid() == getuid().as_raw())
    };
    let sockets = found.flatten().flatten().filter(is_own_socket);
    sockets.map(|path| real_path(&path)).collect()
}

/// The private files of listed keys: those that the user has chosen, and any in `~/.ssh`.
pub(super) fn key_files(
    projects: &[&Project],
    signers: &Signers,
) -> Result<BTreeMap<PathBuf, Fingerprint>> {
    let mut files = BTreeSet::new();
    for name in (projects.iter()).flat_map(|project| signing::ssh::chosen(&project.repo)) {
        let private = name.trim_end_matches(".pub").trim_end_matches("-cert");
        files.insert(PathBuf::from(private));
    }
    for folder in home::folder().iter().map(|home| home.join(".ssh")) {
        let walk = WalkDir::new(&folder).max_depth(3).into_iter().flatten();
        files.extend(walk.map(walkdir::DirEntry::into_path).chain([folder]));
    }
    let mut listed = BTreeMap::new();
    for file in files {
        require_visible(&file)?;
        let bytes = disk::read(&file, SMALL_FILE_BYTES).unwrap_or_default();
        if String::from_utf8_lossy(&bytes).contains("PRIVATE KEY-----") {
            // Only an old kind of key needs the second, which anyone could have put there.
            let halves = [file.clone(), public_beside(&file)].into_iter();
            let keys = halves.filter_map(|half| signing::ssh::read_public(&half).ok()?);
            let key = (keys.map(|key| key.facts.primary)).find(|key| signers.contains(key));
            listed.extend(key.map(|key| (file, key)));
        }
    }
    Ok(listed)
}

fn public_beside(private: &Path) -> PathBuf {
    private.with_added_extension("pub")
}

fn serve(mut client: UnixStream, agent: &Path, signers: &Signers) -> io::Result<()> {
    let mut agent = UnixStream::connect(agent)?;
    loop {
        let request = receive(&mut client)?;
        let mut answer = vec![FAILURE];
        if is_allowed(&request, signers) {
            agent.write_all(&framed(&request))?;
            answer = receive(&mut agent)?;
        }
        if let [LISTED, _, _, _, _, keys @ ..] = &answer[..] {
            answer = without_listed(keys, signers);
        }
        client.write_all(&framed(&answer))?;
    }
}

fn receive(stream: &mut UnixStream) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let length = u32::from_be_bytes(length) as usize;
    if length > SMALL_FILE_BYTES {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut message = vec![0; length];
    stream.read_exact(&mut message).map(|()| message)
}

fn framed(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

/// The first field of a message, and the rest.
fn field(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(u32::from_be_bytes(*length) as usize)
}

/// A key signs only a login, or a text in a namespace that is not ours. So neither a certificate
/// for a listed key, nor an OpenPGP key that gpg-agent lends to ssh, can sign a statement.
fn is_allowed(request: &[u8], signers: &Signers) -> bool {
    let may_sign = |fields| {
        let (key, rest) = field(fields)?;
        let (data, _) = field(rest)?;
        let is_harmless = match data.strip_prefix(b"SSHSIG") {
            Some(rest) => field(rest)?.0 != format::SSH_NAMESPACE.as_bytes(),
            None => data.len() > 64 && field(data)?.1.first() == Some(&LOGIN),
        };
        Some(is_harmless && !signers.contains(&Fingerprint::of_ssh_key(key)))
    };
    match request {
        [LIST] => true,
        [SIGN, fields @ ..] => may_sign(fields) == Some(true),
        [EXTENSION, fields @ ..] => {
            field(fields).is_some_and(|(name, _)| name == b"session-bind@openssh.com")
        }
        _ => false,
    }
}

fn without_listed(mut keys: &[u8], signers: &Signers) -> Vec<u8> {
    let mut kept = Vec::new();
    while let Some((key, rest)) = field(keys)
        && let Some((comment, rest)) = field(rest)
    {
        if !signers.contains(&Fingerprint::of_ssh_key(key)) {
            kept.push([framed(key), framed(comment)].concat());
        }
        keys = rest;
    }
    [
        &[LISTED][..],
        &(kept.len() as u32).to_be_bytes(),
        &kept.concat(),
    ]
    .concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_key_signs_logins_and_commits_and_nothing_else() {
        let signers = Signers::from([Fingerprint::of_ssh_key(b"listed")]);
        let signs = |key: &[u8], data: &[u8]| {
            is_allowed(&[vec![SIGN], framed(key), framed(data)].concat(), &signers)
        };
        let text = |namespace: &[u8]| [b"SSHSIG".to_vec(), framed(namespace)].concat();
        let login = [framed(&[7; 32]), vec![LOGIN; 60]].concat();
        assert!(signs(b"other", &login) && signs(b"other", &text(b"git")));
        assert!(!signs(b"listed", &login) && !signs(b"listed", &text(b"git")));
        assert!(!signs(b"other", &text(b"skill-patch")) && !signs(b"other", &[9; 32]));
        assert!(!is_allowed(&[SIGN, 0, 0], &signers) && !is_allowed(&[20], &signers));
    }
}
