//! Where a repository of format 1 or 2 stands: its root, and the policy that was signed last.

use base::error::{Error, Result};
use base::text::quote;
use checkout::Project;
use checkout::history::older;
use format::older::{Filed, repository_in};
use format::{Content, Policy, Time, Unit};
use gate::Layout;
use gate::migration::{self, Fault, Past, Start};
use git::CommitId;

const PIN: &str =
    "if the Owner pinned a later root of trust, name it: skill-patch migrate --root COMMIT";

/// A repository of format 1 or 2, as its history up to one commit tells of it.
pub struct Standing<'a> {
    pub project: &'a Project,
    /// The commit that the migration starts from.
    pub commit: CommitId,
    pub past: Past,
    /// The old root.
    pub start: Start,
    pub start_commit: CommitId,
    /// The policy that was signed last. Its signers are "today's signers".
    pub policy: Policy,
}

impl<'a> Standing<'a> {
    pub fn at(project: &'a Project, commit: CommitId, pinned: Option<CommitId>) -> Result<Self> {
        if project.repo.is_shallow() {
            let message = "this clone is shallow, and a migration reads the whole history";
            return Err(Error::refused(message).help("fetch the rest: git fetch --unshallow"));
        }
        let Some((past, commits)) = older::search(&project.repo, &[commit])? else {
            let message = "no commit here holds a policy of format 1 or 2";
            return Err(Error::refused(message).help("start afresh: skill-patch init"));
        };
        let (start, start_commit) = match pinned {
            Some(pinned) => (pinned_start(project, pinned, commit, &past)?, pinned),
            None => only_start(&past, &commits)?,
        };
        let policy = past.last_policy(&start, &project.verifier);
        let policy = policy.map_err(|fault| no_last_policy(&fault, start_commit).help(PIN))?;
        Ok(Self {
            project,
            commit,
            past,
            start,
            start_commit,
            policy,
        })
    }

    pub fn revocations(&self) -> impl Iterator<Item = &Filed> {
        let promoted = self.past.promoted.iter();
        promoted.filter(|filed| filed.is_revocation())
    }

    /// Nobody signed the old root, so only this clone's memory shows that it was rewritten.
    pub fn require_remembered(&self) -> Result<()> {
        match checkout::history::pin::older_root(&self.project.site) {
            Some(remembered) if remembered != self.start_commit => {
                let (theirs, ours) = (self.start_commit.short(), remembered.short());
                let message = format!(
                    "the history starts from {theirs}, and this clone remembers the root of trust {ours}"
                );
                Err(Error::refused(message)
                    .help(format!("see how they differ: git diff {ours} {theirs}"))
                    .help(PIN))
            }
            _ => Ok(()),
        }
    }

    /// A migration changes no signer and no setting. It may renew a key.
    pub fn is_continued_by(&self, files: &Content) -> bool {
        let new = Policy::parse(files);
        new.is_ok_and(|new| migration::continues(&new, &self.policy, &self.project.verifier))
    }

    pub fn require_continued_by(&self, files: &Content) -> Result<()> {
        if self.is_continued_by(files) {
            return Ok(());
        }
        let mut error = Error::refused("the policy has a change that no signed proposal made");
        let source = self.commit_with_policy()?;
        for (path, signed, _) in self.policy.files().changes(files) {
            let quoted = quote(path);
            error = match (signed, source.map(|commit| commit.short())) {
                (None, _) => error.help(format!("delete what was added: rm -- {quoted}")),
                (_, Some(commit)) => error.help(format!(
                    "put it back: git restore --source={commit} -- {quoted}"
                )),
                (_, None) => error.note(format!("{path} differs")),
            };
        }
        Err(error.help(PIN))
    }

    fn commit_with_policy(&self) -> Result<Option<CommitId>> {
        let repo = &self.project.repo;
        for commit in repo.commits(&[self.commit], &[], &Unit::Policy.roots())? {
            let held = Layout::default().content(&Unit::Policy, &repo.tree_of(Some(commit))?)?;
            if held == *self.policy.files() {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }

    /// The time from which a proposal could be live, if today's signers have signed it. Whoever
    /// holds a key that was removed can date a signature as they like, so those do not count.
    pub fn ready_at(&self, filed: &Filed) -> Option<Time> {
        let verifier = &self.project.verifier;
        let mut lenient = self.policy.clone();
        // Raising `min_format` took nothing away from what had landed.
        if filed.is_promoted() && self.landed_before_min_format(filed) {
            lenient.settings.min_format = 1;
        }
        let signed = migration::signed_at(filed, &lenient, None, verifier)?;
        let ready = match filed.state.applied_at.filter(|_| !filed.is_promoted()) {
            _ if self.does_not_wait(filed) => signed.min(self.project.now),
            Some(applied) => signed.max(applied).checked_add_signed(self.policy.wait())?,
            None => signed.checked_add_signed(self.policy.wait())?,
        };
        self.past.could_land(filed, &self.start).then_some(ready)
    }

    /// Whether it is an adoption, or one of today's signers waived its wait.
    fn does_not_wait(&self, filed: &Filed) -> bool {
        let Filed {
            proposal,
            state,
            terms,
        } = filed;
        let waivers = Vec::from_iter(state.waivers.iter().map(|waiver| waiver.signed(proposal)));
        terms.waiver.is_some()
            || proposal.header.proposal_type.as_deref() == Some("adopt")
            || !migration::signers_of(&waivers, &self.policy, None, &self.project.verifier)
                .is_empty()
    }

    /// Whether a proposal was promoted before the last change of the policy.
    fn landed_before_min_format(&self, filed: &Filed) -> bool {
        let promoted = self.past.promoted.iter();
        let later = promoted.skip_while(|other| other.name() != filed.name());
        later.skip(1).any(|other| other.changes(&Unit::Policy))
    }
}

fn no_last_policy(fault: &Fault, start: CommitId) -> Error {
    let Fault::Fork(name) = fault else {
        return Error::refused(format!("the policy in {} cannot be read", start.short()));
    };
    let id = name.id();
    let message = format!("{id} changes the policy, and does not follow the other changes");
    Error::refused(message).note("so it is not known who may sign")
}

fn only_start(past: &Past, commits: &[CommitId]) -> Result<(Start, CommitId)> {
    if let ([start], [commit]) = (&past.starts[..], commits) {
        return Ok((start.clone(), *commit));
    }
    let mut error = Error::refused("the history has several roots of trust");
    for commit in commits {
        error = error.note(format!("{} is one", commit.short()));
    }
    Err(error.help("name the one that the Owner made: skill-patch migrate --root COMMIT"))
}

fn pinned_start(
    project: &Project,
    pinned: CommitId,
    commit: CommitId,
    past: &Past,
) -> Result<Start> {
    let files = project.repo.tree_of(Some(pinned))?;
    if !migration::is_older(&files)? || !project.repo.is_ancestor(pinned, commit) {
        let pinned = pinned.short();
        let message = format!("{pinned} is no commit of this branch that has a policy");
        return Err(Error::input(message).help("name one that is: git log -- .claude"));
    }
    let mut start = older::start_at(&files)?;
    // The first root fixed the repository's id, unless the pinned one states its own.
    if let (None, Some(first)) = (repository_in(&start.policy), past.starts.first()) {
        start.repository.clone_from(&first.repository);
    }
    Ok(start)
}
