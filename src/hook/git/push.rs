//! pre-push and pre-receive: each ref that moves is judged as `verify` would judge it.

use std::path::Path;

use base::error::{Error, Result};
use base::limits;
use checkout::history::{Examiner, Pin, Receiver, Update, default_records, pin};
use checkout::{Finding, Rule, audit};
use format::Fingerprint;
use git::{Branch, Repo, Site};
use keys::SignatureChecker;
use system::{disk, now};

/// A git setting of the receiving repository, given once for each signer of its root.
const TRUST_SETTING: &str = "skill-patch.trust";

/// One end of a push, and the refs that tell what the receiver already has.
struct PushEnd {
    hook: &'static str,
    is_server: bool,
    /// The start of the names of the receiver's branches.
    prefix: String,
    /// The symbolic ref that names its default branch.
    head: String,
}

pub fn before_sending(remote: Option<&str>) -> Result<Vec<Error>> {
    let prefix = format!("refs/remotes/{}/", remote.unwrap_or("origin"));
    run(&PushEnd {
        hook: "pre-push",
        is_server: false,
        head: format!("{prefix}HEAD"),
        prefix,
    })
}

pub fn before_receiving() -> Result<Vec<Error>> {
    run(&PushEnd {
        hook: "pre-receive",
        is_server: true,
        prefix: "refs/heads/".to_owned(),
        head: "HEAD".to_owned(),
    })
}

fn run(end: &PushEnd) -> Result<Vec<Error>> {
    let input = disk::read_argument(Path::new("-"), limits::FILE_BYTES)?;
    let repo = Repo::from_environment()?;
    let branches = repo.branches_in(&end.prefix)?;
    let main = end.default_branch(&repo, &branches);
    let mut updates = Vec::new();
    for line in String::from_utf8_lossy(&input)
        .lines()
        .filter(|line| !line.trim().is_empty())
    {
        updates.extend(end.update(&repo, line)?);
    }
    if updates.is_empty() {
        return Ok(Vec::new());
    }

    let heard = match &main {
        Some(main) => vec![main.clone()],
        None => repo.default_branches(),
    };
    let pin = pin::load(repo.site());
    let examiner = Examiner {
        verifier: &SignatureChecker::default(),
        now: now(),
        chosen: pin.filter(|pin| pin.is_chosen).map(|pin| pin.id),
        remembered: pin.map(|pin| pin.id),
        trusted: &trusted_signers(&repo)?,
        default_branch: default_records(&repo, &heard)?,
        is_push: true,
        is_strict: false,
        pin_command: "skill-patch init",
    };
    let mut receiver = Receiver::new(
        &repo,
        examiner,
        main.map(|main| main.tip),
        &branches,
        &updates,
    )?;
    let mut refusals = Vec::new();
    for update in &updates {
        let answer = receiver.judge(update)?;
        super::note_unsigned(&answer.unsigned);
        refusals.extend(end.tell(repo.site(), update, answer.findings));
    }
    if let (Some(root), None) = (receiver.root(), pin)
        && end.is_server
        && refusals.is_empty()
    {
        pin::save(repo.site(), &Pin::seen(root))?;
    }
    Ok(refusals)
}

impl PushEnd {
    /// The names that the default branch may have: the stated one, or else the usual ones.
    fn default_names(&self, repo: &Repo) -> Vec<String> {
        let stated = repo.ref_behind(&self.head);
        match stated.strip_prefix(&self.prefix) {
            Some(name) if name != "HEAD" && repo.tip_of(&stated).is_some() => vec![name.to_owned()],
            Some(name) if name != "HEAD" => [name, "main", "master"].map(str::to_owned).into(),
            _ => ["main", "master"].map(str::to_owned).into(),
        }
    }

    fn default_branch(&self, repo: &Repo, branches: &[Branch]) -> Option<Branch> {
        let named = |name: &String| branches.iter().find(|branch| branch.name == *name);
        self.default_names(repo).iter().find_map(named).cloned()
    }

    /// `None` for a deleted ref, or a tag of a tree or a blob, which bring no text.
    fn update(&self, repo: &Repo, line: &str) -> Result<Option<Update>> {
        let (name, old, new) = match line.split_whitespace().collect::<Vec<_>>()[..] {
            [old, new, name] if self.is_server => (name, old, new),
            [_, new, name, old] if !self.is_server => (name, old, new),
            _ => {
                let hook = self.hook;
                return Err(Error::input(format!(
                    "\"{line}\" is not what git gives a {hook} hook"
                )));
            }
        };
        let is_nothing = |id: &str| id.bytes().all(|digit| digit == b'0');
        if is_nothing(new) {
            return Ok(None);
        }
        let Some(new) = repo.commit_behind(new)? else {
            return Ok(None);
        };
        // A push to a symbolic ref moves the branch behind it.
        let mut names = vec![name.to_owned()];
        if self.is_server {
            names.push(repo.ref_behind(name));
        }
        let mut as_branches = names
            .iter()
            .filter_map(|name| name.strip_prefix("refs/heads/"));
        let is_default = as_branches.any(|name| {
            self.default_names(repo)
                .iter()
                .any(|default| default == name)
        });
        // The pusher may not have fetched what it overwrites. The server always has it.
        let old = match is_nothing(old) {
            true => None,
            false if self.is_server => repo.commit_behind(old)?,
            false => repo.commit_named(old).ok(),
        };
        Ok(Some(Update {
            names,
            old,
            new,
            is_default,
        }))
    }

    /// Prints the warnings, and returns the refusals.
    fn tell(&self, site: &Site, update: &Update, findings: Vec<Finding>) -> Vec<Error> {
        let mut refusals = Vec::new();
        // A shallow clone pushes what it has, and the receiver has the rest.
        for finding in findings
            .iter()
            .filter(|finding| finding.rule != Rule::Shallow)
        {
            let mut error = finding.in_its_commit();
            error.message = format!("{}, {}", update.names[0], error.message);
            if finding.is_error() {
                audit::veto(
                    Some(site),
                    self.hook,
                    finding.rule.id(),
                    &error.message,
                    "git push",
                    "",
                );
                refusals.push(error);
            } else {
                super::say("warning", &error);
            }
        }
        refusals
    }
}

fn trusted_signers(repo: &Repo) -> Result<Vec<Fingerprint>> {
    let parse = |value: &String| {
        value
            .parse()
            .map_err(|error: Error| error.in_file(TRUST_SETTING))
    };
    repo.settings(TRUST_SETTING)?.iter().map(parse).collect()
}
