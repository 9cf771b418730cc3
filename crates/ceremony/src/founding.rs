//! What `init` does with keys: the first policy with its signers, and the root that signs it.

use std::path::Path;

use base::error::{Error, Result};
use base::text::quote;
use checkout::history::{History, Pin, default_records, pin};
use checkout::{Project, Site, WorkTree};
use format::{Content, FOLDER, File, Mode, Policy, ProposalName, StatementId, Status, Unit};
use gate::{Layout, Snapshot, migration};
use git::Repo;
use keys::{KeyFacts, SignatureChecker};
use owner::proposals::Store;
use owner::staging::Writes;
use signing::{SigningKey, gpg, ssh};
use system::disk::Batch;

use crate::draft::{Draft, Root};

const SETTINGS: &str = "\
# Every key is optional, and these are the defaults. A change takes effect once it is signed.
# soak_days = 7
# threshold = 1
# max_diff_lines = 200
# bootstrap = true
# on_error = \"allow\"
# protect = []
# leave_out = []
# To let edits wait for their signature on other branches: guard_branches = [\"main\"]
";

/// Which root `init` makes.
#[derive(Clone, Copy, PartialEq)]
pub enum RootKind {
    /// The first one, and only where none is committed.
    First,
    /// One in place of the committed root, as after a lost key. It keeps that root's bans.
    New,
}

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

/// Writes the policy for a root, and returns the keys that it published. Where the committed root
/// stays, nothing is written, and the given keys must be its signers'.
pub fn settle_policy(site: &Site, given: &[String], kind: RootKind) -> Result<Vec<KeyFacts>> {
    let repo = Repo::open(&site.root)?;
    let mut published = Vec::new();
    if kind == RootKind::New || needs_root(site)? {
        published = write_policy(&repo, given, kind)?;
    } else if let Some(project) = Project::open(site.clone())? {
        require_listed(&project, given)?;
    }
    for key in given {
        if Path::new(key).is_file() && ssh::public_key(key)?.is_some() {
            ssh::remember(&repo, key.as_ref())?;
        }
    }
    Ok(published)
}

fn require_listed(project: &Project, given: &[String]) -> Result<()> {
    for key in given {
        let (facts, _) = signing::public_key(key)?;
        if !project.policy()?.signers.contains(&facts.primary) {
            let message = format!("the policy is committed, and {key} is not one of its signers");
            let help = format!("propose them: skill-patch signers add {}", quote(key));
            return Err(Error::input(message).help(help));
        }
    }
    Ok(())
}

/// The given keys take the place of those that an earlier run has listed, which may have been
/// declined for that very key. They join a list that the Python tool has committed.
fn write_policy(repo: &Repo, given: &[String], kind: RootKind) -> Result<Vec<KeyFacts>> {
    let layout = Layout::default();
    let live = WorkTree::new(
        repo,
        &repo.site().root,
        repo.tree_of(repo.head()?)?,
        &layout,
    );
    let old: Content = layout.content(&Unit::Policy, &live)?;
    let is_committed = repo.tree_of(repo.head()?)?.has(Policy::SIGNERS)?;
    let keeps_signers = given.is_empty() || (kind == RootKind::First && is_committed);
    let mut new = old.only(|path, _| keeps_signers || path == Policy::SETTINGS);
    let mut published = Vec::new();
    for (facts, armoured) in keys_to_publish(repo, &Policy::parse(&new)?, given)? {
        signing::publish(&mut new, &facts, armoured)?;
        published.push(facts);
    }
    let defaults = File::new(Mode::Plain, SETTINGS.as_bytes());
    new.files
        .entry(Policy::SETTINGS.to_owned())
        .or_insert(defaults);
    signing::require_workable(&Policy::parse(&new)?, &[])?;
    rewrite_policy(repo.site(), &old, &new)?;
    Ok(published)
}

/// The given keys, or the user's only one if nobody is listed; and each listed key that the
/// policy lacks.
fn keys_to_publish(
    repo: &Repo,
    known: &Policy,
    given: &[String],
) -> Result<Vec<(KeyFacts, Vec<u8>)>> {
    let mut keys = Vec::new();
    for key in given {
        keys.push(signing::public_key(key)?);
    }
    if given.is_empty() && known.signers.is_empty() {
        let own = gpg::one_key(None).map_err(|error| offer_ssh_keys(repo, error))?;
        keys.push(signing::public_key(&own.primary.to_string())?);
    }
    let published = SignatureChecker::default().published(&known.keyring).keys;
    for signer in &known.signers {
        if published.iter().all(|key| key.primary != *signer) {
            // A teammate's key need not be at hand. `doctor` names one that stays unpublished.
            keys.extend(signing::public_key(&signer.to_string()).ok());
        }
    }
    Ok(keys)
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
    if system::home().is_some_and(|home| home.join(".ssh/skills").exists()) {
        // The command below would write over that key.
        return error;
    }
    error.help(
        "or make an SSH key for skills alone, with a passphrase: \
         ssh-keygen -t ed25519 -f ~/.ssh/skills && skill-patch init --signer ~/.ssh/skills.pub",
    )
}

/// Changes the files of a policy that a root is yet to sign.
pub fn rewrite_policy(site: &Site, old: &Content, new: &Content) -> Result<()> {
    let mut batch = Batch::new(&site.root);
    for (path, _, file) in old.changes(new) {
        batch.set(path, file);
    }
    batch.commit()
}

/// The policy's files and all that they guard, as they stand, in place of any earlier root.
pub fn draft_root(project: &Project, kind: RootKind) -> Result<Draft> {
    let mut root = Root::as_it_stands(project)?;
    root.files = earlier_records(project)?;
    if let (Some(trust), RootKind::New) = (&project.verdict()?.trust, kind) {
        root.bans.clone_from(trust.bans());
    }
    Ok(Draft::root(root))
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

/// The history holds the old root too, so a clone must be told to trust the new one.
pub fn pin_new_root(site: &Site, id: StatementId) -> Result<()> {
    pin::save(
        site,
        &Pin {
            id,
            is_chosen: true,
        },
    )
}

/// Trusts the root that a person has named, by its id or by a commit that holds it.
pub fn trust_root(repo: &Repo, name: &str) -> Result<StatementId> {
    let root = pin::chosen(Some(repo), name, &SignatureChecker::default())?;
    pin::save(repo.site(), &root)?;
    Ok(root.id)
}

/// Refuses a listed key of the user's with which an agent could sign.
pub fn require_guarded_keys(project: &Project) -> Result<()> {
    let own = SigningKey::all(&project.repo, &[&project.policy()?], None);
    // Someone who has no gpg has no key in it.
    own.unwrap_or_default()
        .iter()
        .try_for_each(SigningKey::require_guarded)
}
