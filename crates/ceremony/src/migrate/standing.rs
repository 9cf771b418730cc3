//! Where a repository of format 1 or 2 stands: its root, and the policy that was signed last.

use base::error::{Error, Result};
use base::text::quote;
use checkout::Project;
use checkout::history::older;
use format::older::{Filed, repository_in};
use format::{Content, FOLDER, Policy, ProposalName, Time, Unit};
use gate::migration::{self, Fault, Past, Start};
use gate::{Layout, Snapshot};
use git::CommitId;

const PIN: &str =
    "if the Owner pinned a later root of trust, name it: skill-patch migrate --root COMMIT";

pub(crate) struct Standing<'a> {
    pub project: &'a Project,
    /// The commit that the migration starts from.
    pub commit: CommitId,
    pub past: Past,
    /// The old root.
    pub start: Start,
    pub start_commit: CommitId,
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
        let policy = past
            .last_policy(&start, &project.verifier)
            .map_err(|fault| match fault {
                Fault::Fork(name) => {
                    let message = format!(
                        "{} changes the policy, and does not follow the other changes",
                        name.id()
                    );
                    Error::refused(message)
                        .note("so it is not known who may sign")
                        .help(PIN)
                }
                _ => Error::refused(format!(
                    "the policy in {} cannot be read",
                    start_commit.short()
                ))
                .help(PIN),
            })?;
        Ok(Self {
            project,
            commit,
            past,
            start,
            start_commit,
            policy,
        })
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
    pub fn require_continued_by(&self, files: &Content) -> Result<()> {
        let new = Policy::parse(files);
        if new.is_ok_and(|new| migration::continues(&new, &self.policy, &self.project.verifier)) {
            return Ok(());
        }
        let mut error = Error::refused("the policy has a change that no signed proposal made");
        let source = self.commit_with_policy()?;
        for (path, signed, _) in self.policy.files().changes(files) {
            error = match (signed, source) {
                (None, _) => error.help(format!("delete what was added: rm -- {}", quote(path))),
                (_, Some(commit)) => error.help(format!(
                    "put it back: git restore --source={} -- {}",
                    commit.short(),
                    quote(path)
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
        let waivers = Vec::from_iter(
            filed
                .state
                .waivers
                .iter()
                .map(|waiver| waiver.signed(&filed.proposal)),
        );
        let does_not_wait = filed.terms.waiver.is_some()
            || filed.proposal.header.proposal_type.as_deref() == Some("adopt")
            || !migration::signers_of(&waivers, &self.policy, None, verifier).is_empty();
        let ready = match filed.state.applied_at.filter(|_| !filed.is_promoted()) {
            _ if does_not_wait => signed.min(self.project.now),
            Some(applied) => signed.max(applied).checked_add_signed(self.policy.wait())?,
            None => signed.checked_add_signed(self.policy.wait())?,
        };
        self.past.could_land(filed, &self.start).then_some(ready)
    }

    /// Whether a proposal was promoted before the last change of the policy.
    fn landed_before_min_format(&self, filed: &Filed) -> bool {
        let later = self
            .past
            .promoted
            .iter()
            .skip_while(|other| other.name() != filed.name());
        later.skip(1).any(|other| other.changes(&Unit::Policy))
    }
}

fn only_start(past: &Past, commits: &[CommitId]) -> Result<(Start, CommitId)> {
    if let ([start], [commit]) = (&past.starts[..], commits) {
        return Ok((start.clone(), *commit));
    }
    let error = Error::refused("the history has several roots of trust");
    let error = commits.iter().fold(error, |error, commit| {
        error.note(format!("{} is one", commit.short()))
    });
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
        let message = format!(
            "{} is no commit of this branch that has a policy",
            pinned.short()
        );
        return Err(Error::input(message).help("name one that is: git log -- .claude"));
    }
    let mut start = older::start_at(&files)?;
    // The first root fixed the repository's id, unless the pinned one states its own.
    if let (None, Some(first)) = (repository_in(&start.policy), past.starts.first()) {
        start.repository.clone_from(&first.repository);
    }
    Ok(start)
}

/// A repository is migrated once, with all that its default branch holds.
pub fn require_up_to_date(project: &Project, commit: CommitId) -> Result<()> {
    for branch in project.repo.default_branches() {
        if project.repo.is_ancestor(branch.tip, commit) {
            continue;
        }
        let held = project.repo.tree_of(Some(branch.tip))?.list(FOLDER)?;
        let message = if held.keys().any(|path| ProposalName::is_record(path)) {
            format!(
                "{} is migrated already, and that is done only once",
                branch.name
            )
        } else {
            format!(
                "this branch lacks commits of {}, which a migration must cover",
                branch.name
            )
        };
        return Err(Error::refused(message)
            .help(format!("bring them in: git merge {}", quote(&branch.name))));
    }
    Ok(())
}
