//! The first policy, with its signers and their keys, and the root that signs it.

use std::path::Path;

use base::error::{Error, Result};
use base::text::quote;
use ceremony::{Done, Draft, Root, Writes};
use checkout::history::{History, Pin, default_records, pin};
use checkout::{Project, Site, WorkTree};
use format::{Content, FOLDER, File, Mode, Paths, Policy, ProposalName, Status, Unit};
use gate::{Layout, Snapshot, migration};
use git::Repo;
use keys::SignatureChecker;
use owner::proposals::Store;
use signing::{gpg, ssh};
use system::disk::Batch;
use system::terminal::say;
use system::variable;

use crate::ui::ceremony::{Flags, hold_as_it_stands};

const SETTINGS: &str = "\
# Every key is optional, and these are the defaults. A change takes effect once it is signed.
# soak_days = 7
# threshold = 1
# max_diff_lines = 200
# bootstrap = true
# on_error = \"allow\"
# protect = []
# To let edits wait for their signature on other branches: guard_branches = [\"main\"]
";

/// Whether no root has been committed: not here, not on the default branch, and not in an older
/// format. Until one is, `init` makes it anew, also for a `.claude` that was copied from elsewhere.
pub fn needs_root(site: &Site) -> Result<bool> {
    let repo = Repo::open(&site.root)?;
    let head = repo.head()?;
    let tips = Vec::from_iter(head.into_iter().chain(repo.merge_heads()?));
    Ok(!pin::exists(site)
        && !migration::is_older(&repo.tree_of(head)?)?
        && History::remembered(&repo, &tips)?.versions().is_empty()
        && default_records(&repo, &repo.default_branches())?.is_none())
}

/// Signs the policy's files and all that they guard, as they stand, in place of any earlier root.
pub fn sign_root(flags: &Flags, is_new_root: bool) -> Result<Done> {
    sign_root_with(flags, is_new_root, Paths::new())
}

/// The same, where `--commit` takes some other files along.
pub(super) fn sign_root_with(flags: &Flags, is_new_root: bool, others: Paths) -> Result<Done> {
    let project = Project::here()?;
    let mut root = Root::as_it_stands(&project)?;
    root.files = earlier_records(&project)?;
    if let Some(trust) = project.verdict()?.trust.as_ref().filter(|_| is_new_root) {
        root.bans.clone_from(trust.bans());
    }
    let command = if is_new_root {
        "skill-patch init --new-root"
    } else {
        "skill-patch init"
    };
    let done = hold_as_it_stands(
        &project,
        Draft::root(root).committing(others),
        flags,
        command,
    )?;
    if is_new_root {
        // The history holds the old root too, so the new one must be named.
        pin::save(
            &project.site,
            &Pin {
                id: done.statement,
                is_chosen: true,
            },
        )?;
    }
    Ok(done)
}

/// Removes what was signed under another root. A proposal that was not live yet is a draft again.
fn earlier_records(project: &Project) -> Result<Writes> {
    let store = Store::open(project)?;
    let mut files = Writes::new();
    for path in project.live()?.list(FOLDER)?.into_keys() {
        if let Some(name) = ProposalName::of_path(&path).filter(|_| ProposalName::is_record(&path))
        {
            files.extend([(path, None), (name.signature_path(), None)]);
            files.extend((store.status(&name) != Status::Shadow).then(|| (name.text_path(), None)));
        }
    }
    Ok(files)
}

/// Writes the policy where there is no root. Where there is one, the given keys must be its signers'.
pub fn settle(site: &Site, keys: &[String]) -> Result<()> {
    if needs_root(site)? {
        write_policy(site, keys, false)?;
    } else if let Some(project) = Project::open(site.clone())? {
        require_listed(&project, keys)?;
    }
    remember_ssh_keys(site, keys)
}

/// The same for a new root. The keys that are given take the place of all the old signers.
pub(super) fn settle_anew(site: &Site, keys: &[String]) -> Result<()> {
    write_policy(site, keys, !keys.is_empty())?;
    remember_ssh_keys(site, keys)
}

fn remember_ssh_keys(site: &Site, keys: &[String]) -> Result<()> {
    for path in keys.iter().map(Path::new) {
        if path.is_file() && ssh::read_public(path)?.is_some() {
            ssh::remember(&Repo::open(&site.root)?, path)?;
        }
    }
    Ok(())
}

fn require_listed(project: &Project, given: &[String]) -> Result<()> {
    for key in given {
        if !project
            .policy()?
            .signers
            .contains(&signing::public_key(key)?.0.primary)
        {
            return Err(Error::input(format!(
                "the policy is committed, and {key} is not one of its signers"
            ))
            .help(format!(
                "propose them: skill-patch signers add {}",
                quote(key)
            )));
        }
    }
    Ok(())
}

/// Keeps the signers and keys that are there, from an earlier run or from the Python tool.
fn write_policy(site: &Site, given: &[String], replaces_signers: bool) -> Result<()> {
    let repo = Repo::open(&site.root)?;
    let verifier = SignatureChecker::default();
    let layout = Layout::default();
    let live = WorkTree::new(&repo, &site.root, repo.tree_of(repo.head()?)?, &layout);
    let old: Content = layout.content(&Unit::Policy, &live)?;
    let mut new = old.only(|path, _| !replaces_signers || path == Policy::SETTINGS);
    let known = Policy::parse(&new)?;
    let mut wanted = given.to_vec();
    if given.is_empty() && known.signers.is_empty() {
        let key = gpg::one_key(None).map_err(|error| offer_ssh_keys(&repo, error))?;
        wanted.push(key.primary.to_string());
    }
    let published = verifier.published(&known.keyring).keys;
    let unpublished = known
        .signers
        .iter()
        .filter(|key| published.iter().all(|facts| facts.primary != **key));
    let at_hand = unpublished.filter_map(|key| signing::public_key(&key.to_string()).ok());
    for (facts, armoured) in wanted
        .iter()
        .map(|key| signing::public_key(key))
        .chain(at_hand.map(Ok))
        .collect::<Result<Vec<_>>>()?
    {
        signing::publish(&mut new, &facts, armoured)?;
        say(format!("signer: {} {}", facts.primary, facts.name));
    }
    let defaults = File::new(Mode::Plain, SETTINGS.as_bytes());
    new.files
        .entry(Policy::SETTINGS.to_owned())
        .or_insert(defaults);
    signing::require_workable(&Policy::parse(&new)?, &[])?;

    let mut batch = Batch::new(&site.root);
    for (path, _, file) in old.changes(&new) {
        batch.set(path, file);
    }
    batch.commit()
}

/// No SSH key is picked for the user, since an agent can use the one that signs every commit.
fn offer_ssh_keys(repo: &Repo, error: Error) -> Error {
    let mut error = error.help("then run: skill-patch init --signer FINGERPRINT");
    for key in ssh::at_hand(repo) {
        let facts = &key.public.facts;
        let name = match &key.path {
            Some(path) => quote(&path.to_string_lossy()),
            None => facts.primary.to_string(),
        };
        let lead = format!("or, if no agent can use your SSH key \"{}\"", facts.name);
        error = error.help(format!("{lead}: skill-patch init --signer {name}"));
    }
    if variable("HOME").is_some_and(|home| Path::new(&home).join(".ssh/skills").exists()) {
        // The command below would write over that key.
        return error;
    }
    error.help(
        "or make an SSH key for skills alone, with a passphrase: \
         ssh-keygen -t ed25519 -f ~/.ssh/skills && skill-patch init --signer ~/.ssh/skills.pub",
    )
}
