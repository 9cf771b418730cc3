//! Telling the Owner that a key which signs skills also signs their commits, or logs them in.

use std::path::Path;
use std::process::Command;

use base::error::{Error, Result};
use base::limits::{KEYRING_DEADLINE, SMALL_FILE_BYTES};
use base::text::quote;
use checkout::{Project, home};
use format::{Fingerprint, Policy};
use system::{disk, process, terminal};

use super::ssh::key_files;

/// In the clone's state: the keys and settings that were last looked at.
const LOOKED_AT: &str = "keys-looked-at";

/// Fails if something that an agent may need takes a listed key, which it cannot reach.
pub fn require_key_of_its_own(project: &Project) -> Result<()> {
    let Ok(policy) = project.policy() else {
        return Ok(());
    };
    let commits = signs_commits(project, &policy).map(|key| (key, "signs your commits"));
    let Some((key, job)) = commits.or_else(|| Some((logs_in(project, &policy)?, "logs you in")))
    else {
        return Ok(());
    };
    let add = match key.is_ssh() {
        true => {
            "ssh-keygen -t ed25519 -f ~/.ssh/skills && skill-patch signers add ~/.ssh/skills.pub"
        }
        false => {
            "gpg --quick-generate-key 'Skills alone' ed25519 sign && skill-patch signers add 'Skills alone'"
        }
    };
    let remove = format!("skill-patch signers remove {}", quote(&key.to_string()));
    Err(
        Error::input(format!("key {key} signs skills, and also {job}"))
            .note("an agent under `skill-patch run` can do neither with it")
            .help(format!("add a key for skills alone: {add}"))
            .help(format!(
                "once that is signed, take this one off the list: {remove}"
            )),
    )
}

/// Says so the first time, and again only after the signers or git's key have changed.
pub fn tell_once(project: &Project) -> Result<()> {
    let (repo, note) = (&project.repo, project.site.shared_state(LOOKED_AT));
    let settings =
        ["commit.gpgSign", "user.signingKey", "gpg.format"].map(|name| repo.setting(name));
    let facts = format!("{:?} {settings:?}", project.policy()?.signers);
    if disk::read(&note, SMALL_FILE_BYTES).is_ok_and(|old| old == facts.as_bytes()) {
        return Ok(());
    }
    if let Err(warning) = require_key_of_its_own(project) {
        terminal::warn(&warning);
    }
    // A clone that cannot be written to is told each time.
    let _ = disk::replace(&note, facts.as_bytes(), 0o666);
    Ok(())
}

fn signs_commits(project: &Project, policy: &Policy) -> Option<Fingerprint> {
    let repo = &project.repo;
    repo.flag("commit.gpgSign").filter(|is_on| *is_on)?;
    let named = repo.setting("user.signingKey");
    let key = if repo.setting("gpg.format").as_deref() == Some("ssh") {
        let named = named?;
        let in_home = named.strip_prefix("~/").zip(home::folder());
        let given = in_home.map_or(named.clone(), |(rest, home)| {
            format!("{}/{rest}", home.display())
        });
        signing::ssh::public_key(&given).ok()??.facts.primary
    } else {
        let name = named.or_else(|| repo.setting("user.email"))?;
        let mut gpg = Command::new("gpg");
        gpg.args([
            "--batch",
            "--with-colons",
            "--list-secret-keys",
            "--",
            &name,
        ]);
        let listing = process::run(gpg, "", KEYRING_DEADLINE).ok()?.stdout;
        listed_openpgp_key(&listing, &name, project, policy)?
    };
    policy.signers.contains(&key).then_some(key)
}

/// The primary key, unless gpg would sign with a subkey that the policy does not list.
fn listed_openpgp_key(
    listing: &str,
    name: &str,
    project: &Project,
    policy: &Policy,
) -> Option<Fingerprint> {
    let rows = Vec::from_iter(listing.lines().map(|line| Vec::from_iter(line.split(':'))));
    let parts = rows
        .windows(2)
        .filter_map(|pair| match (&pair[0][..], &pair[1][..]) {
            (key @ ["sec" | "ssb", ..], ["fpr", rest @ ..]) => {
                Some((key.get(11)?.contains('s'), *rest.get(8)?))
            }
            _ => None,
        });
    let parts = Vec::from_iter(parts);
    let exactly = name
        .strip_suffix('!')
        .map(|id| id.trim_start_matches("0x").to_uppercase());
    let mut signing = parts.iter().filter(|(signs, _)| *signs);
    let (_, used) =
        signing.rfind(|(_, key)| exactly.as_ref().is_none_or(|id| key.ends_with(id)))?;
    let listed = gate::keys_of(policy, &project.verifier);
    listed
        .get(&used.parse().ok()?)
        .map(|key| key.signer.clone())
}

/// A listed key that ssh offers to every server, in a clone that pushes over SSH.
fn logs_in(project: &Project, policy: &Policy) -> Option<Fingerprint> {
    policy.signers.iter().find(|key| key.is_ssh())?;
    let remotes = project
        .repo
        .settings_matching(r"^remote\..*\.(push)?url$")
        .ok()?;
    let is_ssh =
        |url: &&String| url.starts_with("ssh://") || (url.contains(':') && !url.contains("://"));
    remotes.iter().find(is_ssh)?;
    let settings = disk::read(&home::folder()?.join(".ssh/config"), SMALL_FILE_BYTES);
    let settings = String::from_utf8_lossy(settings.as_deref().unwrap_or_default()).into_owned();
    let is_offered = |file: &Path| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let mut words = settings.split_whitespace();
        name.starts_with("id_") || words.any(|word| Path::new(word).ends_with(&*name))
    };
    let mut files = key_files(&[project], &policy.signers).ok()?.into_iter();
    files.find_map(|(file, key)| is_offered(&file).then_some(key))
}
