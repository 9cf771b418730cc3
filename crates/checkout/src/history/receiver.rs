//! A repository that receives refs: what each is held against.

use std::collections::{HashMap, HashSet};

use base::error::Result;
use format::{FOLDER, StatementId};
use gate::{Layout, ledger_of, migration, present_policy};
use git::{Branch, CommitId, Repo, TreeId};
use ledger::Trust;

use super::{Examiner, History, Report, Span};
use crate::judging::has_records;
use crate::{Finding, relax_on};

/// A ref that a push creates or moves.
pub struct Update {
    /// Its full name, and that of the ref which it stands for if it is symbolic.
    pub names: Vec<String>,
    pub old: Option<CommitId>,
    pub new: CommitId,
    /// It is the receiver's default branch.
    pub is_default: bool,
}

/// What is said of one ref.
#[derive(Default)]
pub struct Answer {
    pub findings: Vec<Finding>,
    /// The edits that wait for their signature, on a branch that is not guarded.
    pub unsigned: Vec<Finding>,
}

pub struct Receiver<'a> {
    repo: &'a Repo,
    examiner: Examiner<'a>,
    /// The tip of its default branch.
    main: Option<CommitId>,
    /// The new tips of this push that the default branch already has behind it.
    received: HashSet<CommitId>,
    /// For each state of the proposals, one of those that passed.
    passed: HashMap<Option<TreeId>, (CommitId, Layout)>,
}

impl<'a> Receiver<'a> {
    pub fn new(
        repo: &'a Repo,
        mut examiner: Examiner<'a>,
        main: Option<CommitId>,
        branches: &[Branch],
        updates: &[Update],
    ) -> Result<Self> {
        if examiner.remembered.is_none() {
            examiner.remembered = root_of_branches(repo, &examiner, main, branches)?;
        }
        let created = updates.iter().filter(|update| update.old.is_none());
        let mut received: HashSet<_> = created.map(|update| update.new).collect();
        if !received.is_empty() {
            for commit in repo.commits(&Vec::from_iter(received.clone()), main.as_slice(), &[])? {
                received.remove(&commit);
            }
        }
        Ok(Self {
            repo,
            examiner,
            main,
            received,
            passed: HashMap::new(),
        })
    }

    /// The root that it holds every ref to. The first one that passes is the only one from then on.
    pub fn root(&self) -> Option<StatementId> {
        self.examiner.remembered
    }

    pub fn judge(&mut self, update: &Update) -> Result<Answer> {
        if self.brings_nothing(update)? {
            return Ok(Answer::default());
        }
        let mut report = self.examiner.commits(self.repo, self.span(update)?)?;
        // A branch that was here before the hook may have another root, which is no pin for it.
        let root = report.verdict.trust.as_ref().map(Trust::root);
        let is_other = root
            .zip(self.root())
            .is_some_and(|(own, pinned)| own != pinned);
        if is_other && self.examiner.chosen.is_none() {
            report = self
                .examiner
                .commits(self.repo, Span::Arrival(update.new))?;
        }
        let mut unsigned = self.relax(update, &mut report);
        if !report.passes()
            && let Some(span) = self.span_from_default_branch(update)
        {
            let mut second = self.examiner.commits(self.repo, span)?;
            let relaxed = self.relax(update, &mut second);
            if second.passes() {
                (report, unsigned) = (second, relaxed);
            }
        }
        if report.passes() {
            self.accept(update, &report, unsigned.is_empty())?;
        }
        Ok(Answer {
            findings: report.findings,
            unsigned,
        })
    }

    fn accept(&mut self, update: &Update, report: &Report, is_signed: bool) -> Result<()> {
        let root = report.verdict.trust.as_ref().map(Trust::root);
        self.examiner.remembered = self.examiner.remembered.or(root);
        if is_signed && self.is_another_name(update) {
            let proposals = self.repo.tree_of(Some(update.new))?.subtree(FOLDER)?.id();
            self.passed
                .insert(proposals, (update.new, report.verdict.layout.clone()));
        }
        Ok(())
    }

    fn is_another_name(&self, update: &Update) -> bool {
        update.old.is_none() && self.received.contains(&update.new)
    }

    /// Whether there is nothing to judge, or the same has been judged already.
    fn brings_nothing(&self, update: &Update) -> Result<bool> {
        let files = self.repo.tree_of(Some(update.new))?;
        if self.is_another_name(update) {
            // Tags come by the thousand, and most differ in nothing that the gate reads.
            return match self.passed.get(&files.subtree(FOLDER)?.id()) {
                Some((commit, layout)) => {
                    Ok(!layout.judges_any(&self.repo.tree_of(Some(*commit))?.changed(&files)?))
                }
                None => Ok(!has_records(&files)? && self.never_had_a_root(update.new)?),
            };
        }
        // A line of history that never had a policy, such as one for a web site, is not guarded.
        // Its text is judged when it is merged.
        if (update.is_default && self.root().is_some()) || has_policy(self.repo, update.new)? {
            return Ok(false);
        }
        if update
            .old
            .map(|old| has_policy(self.repo, old))
            .transpose()?
            == Some(true)
        {
            return Ok(false);
        }
        let history = History::search(self.repo, &[update.new], update.old.as_slice())?;
        Ok(history.versions().is_empty() && history.older_root().is_none())
    }

    fn never_had_a_root(&self, tip: CommitId) -> Result<bool> {
        Ok(History::search(self.repo, &[tip], &[])?
            .versions()
            .is_empty())
    }

    fn span(&self, update: &Update) -> Result<Span> {
        let tip = update.new;
        // A migration must continue the default branch as it is now, and not as it was when some
        // removed signer was still listed.
        if let (Some(base), None) = (self.main, self.root())
            && has_policy(self.repo, base)?
        {
            return Ok(Span::Range { base, tip });
        }
        let fork = || self.repo.merge_base(self.main?, tip);
        Ok(match update.old.or_else(fork) {
            Some(base) if has_records(&self.repo.tree_of(Some(base))?)? => {
                Span::Range { base, tip }
            }
            None if self.main.is_none() => Span::Whole(tip),
            Some(base) if self.root().is_none() => Span::Range { base, tip },
            _ => Span::Arrival(tip),
        })
    }

    /// A branch that holds all of the default branch may be judged as a change to that. So it can be
    /// rebased, and can drop what only a removed key signed. It cannot be rewritten in place.
    fn span_from_default_branch(&self, update: &Update) -> Option<Span> {
        let (base, old, tip) = (self.main?, update.old?, update.new);
        let is_moved_on = self.repo.is_ancestor(old, tip) || !self.repo.is_ancestor(base, old);
        let may = !update.is_default && self.repo.is_ancestor(base, tip) && is_moved_on;
        may.then_some(Span::Range { base, tip })
    }

    /// Takes out what need not stop a push to a branch that is not guarded. The default branch has
    /// a say, or an old commit could bring back a policy that guarded less.
    fn relax(&self, update: &Update, report: &mut Report) -> Vec<Finding> {
        let (Some(own), false) = (&report.verdict.trust, report.passes()) else {
            return Vec::new();
        };
        let main = self.examiner.default_branch.as_ref();
        let main = main.map(|records| {
            Trust::new(ledger_of(records.all(), self.examiner.verifier), own.root())
        });
        let policies = Vec::from_iter(main.iter().chain([own]).filter_map(present_policy));
        let is_guarded = |name: &String| {
            policies
                .iter()
                .any(|policy| policy.settings.guard_branches.guard(name))
        };
        match update.names.first() {
            Some(name) if !update.names.iter().any(is_guarded) => {
                relax_on(name, &policies, &mut report.findings)
            }
            _ => Vec::new(),
        }
    }
}

/// The root of a receiver with no pin. The first branch with a policy decides, and the default
/// branch is asked first. Its root is judged, since the gate of format 2 let any such file in.
fn root_of_branches(
    repo: &Repo,
    examiner: &Examiner,
    main: Option<CommitId>,
    branches: &[Branch],
) -> Result<Option<StatementId>> {
    for tip in main
        .into_iter()
        .chain(branches.iter().map(|branch| branch.tip))
    {
        if has_policy(repo, tip)? {
            let report = examiner.commits(repo, Span::Whole(tip))?;
            return Ok(report.verdict.trust.as_ref().map(Trust::root));
        }
    }
    Ok(None)
}

/// Of any format.
fn has_policy(repo: &Repo, commit: CommitId) -> Result<bool> {
    let files = repo.tree_of(Some(commit))?;
    Ok(migration::is_older(&files)? || has_records(&files)?)
}
